"""What a preset can say of a function, a type or a record."""

from __future__ import annotations

from typing import Any

from ..support.toml_schema import ANY_KEY

_NAMES, _NAME_BY_NAME = [str], {ANY_KEY: str}
OF_FUNCTIONS = {
    "frees_with": str,
    "view_of": str,
    "keeps": {ANY_KEY: _NAMES},
    "copies": {ANY_KEY: _NAMES},
    "replaces": (bool, str),
    "takes": _NAMES,
    "during_call": _NAMES,
    "sized": _NAME_BY_NAME,
    "error": (int, str),
    "index_below": _NAME_BY_NAME,
    "needs": _NAME_BY_NAME,
    "needs_callbacks": _NAMES,
}
OF_TYPES: dict[str, Any] = {}
OF_RECORDS = {"accepts": _NAMES, "lengths": _NAME_BY_NAME, "binary": _NAMES}
