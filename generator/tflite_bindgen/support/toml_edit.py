"""Spells a TOML value, and changes one in a text, leaving comments and layout as they are."""

from __future__ import annotations

import contextlib
import functools
import json
import operator
import re
import sys
from collections.abc import Sequence
from typing import Any

from .errors import BindgenError

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

Value = str | list[str] | dict[str, str]

_STRING = r"""(?:"(?:[^"\\\n]|\\.)*"|'[^'\n]*')"""
_VALUE = rf"""{_STRING}|\[(?:{_STRING}|#.*\n|[\s,])*\]"""


def spelled(value: Value) -> str:
    """Spell text for TOML, which has no surrogate pairs and takes no bare DEL."""
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{spelled(key)} = {spelled(e)}' for key, e in value.items())} }}"
    text = json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
    if re.search("[\ud800-\udfff]", text):
        raise BindgenError(f"{text}: is not UTF-8, so TOML cannot hold it")
    return text


def with_value(text: str, keys: Sequence[str], value: str | list[str]) -> str | None:
    """Replace a string or a list of strings; return None if the text does not spell one there."""

    def parsed(each: str) -> Any:
        return tomllib.loads(each.removeprefix("\ufeff"))

    wanted = parsed(text)
    table = functools.reduce(operator.getitem, keys[:-1], wanted)
    if table.get(keys[-1], []) == value:
        return text
    table[keys[-1]] = value
    for match in re.finditer(rf"""{re.escape(keys[-1])}["']?[ \t]*=[ \t]*({_VALUE})""", text):
        edited = text[: match.start(1)] + spelled(value) + text[match.end(1) :]
        with contextlib.suppress(tomllib.TOMLDecodeError):
            if parsed(edited) == wanted:
                return edited
    return None
