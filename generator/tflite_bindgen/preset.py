"""A preset: what a library's headers cannot say about it. docs/presets.md is the reference."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from . import toml_schema
from .toml_schema import ANY_KEY

VERSION = 1
_NAMES, _NAME_BY_NAME = [str], {ANY_KEY: str}
_FUNCTION = {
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
_SCHEMA = {
    "defines": _NAMES,
    "library": {"names": _NAMES, "in_packages": _NAMES, "hint": str, "version_function": str},
    "source": {
        "roots": _NAME_BY_NAME,
        "headers": _NAMES,
        "optional": _NAMES,
        "version_header": str,
        "package": str,
        "prefix": str,
    },
    "errors": {ANY_KEY: (int, str)},
    "rename": _NAME_BY_NAME,
    "records": {ANY_KEY: {"accepts": _NAMES, "lengths": _NAME_BY_NAME, "binary": _NAMES}},
    "functions": {ANY_KEY: _FUNCTION},
}


@dataclass(frozen=True)
class Preset:
    defines: list[str] = field(default_factory=list)
    library: dict[str, Any] = field(default_factory=dict)
    source: dict[str, Any] = field(default_factory=dict)
    errors: dict[str, int | str] = field(default_factory=dict)
    rename: dict[str, str] = field(default_factory=dict)
    records: dict[str, dict[str, Any]] = field(default_factory=dict)
    functions: dict[str, dict[str, Any]] = field(default_factory=dict)

    @classmethod
    def load(cls, path: Path) -> Preset:
        document = toml_schema.read(path, _SCHEMA, VERSION)
        document.pop("format", None)
        return cls(**document)
