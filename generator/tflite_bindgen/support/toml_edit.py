"""Changes one value of a TOML text, and leaves its comments and layout as they are."""

from __future__ import annotations

import contextlib
import functools
import json
import operator
import re
import sys
from collections.abc import Sequence
from typing import Any

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

_STRING = r"""(?:"(?:[^"\\\n]|\\.)*"|'[^'\n]*')"""
_VALUE = rf"""{_STRING}|\[(?:{_STRING}|#.*\n|[\s,])*\]"""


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
        edited = text[: match.start(1)] + json.dumps(value) + text[match.end(1) :]
        with contextlib.suppress(tomllib.TOMLDecodeError):
            if parsed(edited) == wanted:
                return edited
    return None
