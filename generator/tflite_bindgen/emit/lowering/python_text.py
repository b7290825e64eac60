"""Python source for values and text. Whatever a header says stays inside its quotes."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

_WIDTH = 88
_INVISIBLE = (
    r"[\x00-\x09\x0b-\x1f\x7f-\xa0\u061c\u200b-\u200f\u2028-\u202e\u2060-\u206f\ud800-\udfff\ufeff]"
)


def _escape(character: re.Match[str]) -> str:
    code = ord(character[0])
    return f"\\x{code:02x}" if code < 256 else f"\\u{code:04x}"


def _visible(text: str) -> str:
    """Escape backslashes and invisible characters, except line feeds."""
    text = text.replace("\\", "\\\\")
    # Invisible characters are rare, and `isprintable` rules them out sooner than the pattern.
    return text if text.replace("\n", "").isprintable() else re.sub(_INVISIBLE, _escape, text)


def literal(value: Any) -> str:
    if isinstance(value, str):
        return '"' + _visible(value).replace("\n", "\\n").replace('"', '\\"') + '"'
    if value is None or isinstance(value, int):
        return repr(value)
    if isinstance(value, bytes):
        return "b" + re.sub(r"[\x80-\xff]", _escape, literal(value.decode("latin-1")))
    if isinstance(value, float) and not math.isfinite(value):
        return f'float("{value}")'
    if isinstance(value, Mapping):
        return (
            "{" + ", ".join(f"{literal(key)}: {literal(each)}" for key, each in value.items()) + "}"
        )
    if isinstance(value, Sequence):
        return f"({', '.join(map(literal, value))}{',' if len(value) == 1 else ''})"
    return repr(value)


def docstring(*paragraphs: str) -> str:
    text = _visible("\n\n".join(filter(None, paragraphs))).replace('"""', '\\"\\"\\"')
    return f'"""{text}\n"""' if "\n" in text or text.endswith('"') else f'"""{text}"""'


def call(function: str, arguments: Sequence[str], indent: int = 0) -> str:
    """Return a call on one line if it fits, else with an argument to a line."""
    line = f"{function}({', '.join(arguments)})"
    if indent + len(line) < _WIDTH:
        return line
    return f"{function}(\n" + "".join([f"    {each},\n" for each in arguments]) + ")"


def keywords(options: Mapping[str, Any]) -> list[str]:
    return [f"{key}={literal(value)}" for key, value in options.items()]
