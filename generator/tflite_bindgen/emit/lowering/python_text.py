"""Python source for values and text. Whatever a header says stays inside its quotes."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

_WIDTH = 88
_INVISIBLE = {*range(0x20), *range(0x7F, 0xA1), *range(0x200B, 0x2010), *range(0x2028, 0x202F)}
_INVISIBLE |= {*range(0x2060, 0x2070), *range(0xD800, 0xE000), 0x61C, 0xFEFF}
_ESCAPES = {code: f"\\x{code:02x}" if code < 256 else f"\\u{code:04x}" for code in _INVISIBLE}
_IN_DOCSTRING = _ESCAPES | {ord("\n"): "\n", ord("\\"): "\\\\"}
_IN_STRING = _ESCAPES | {ord("\n"): "\\n", ord("\\"): "\\\\", ord('"'): '\\"'}


def literal(value: Any) -> str:
    if isinstance(value, str):
        return f'"{value.translate(_IN_STRING)}"'
    if isinstance(value, bytes):
        escaped = (
            _IN_STRING.get(each) or (chr(each) if each < 128 else f"\\x{each:02x}")
            for each in value
        )
        return f'b"{"".join(escaped)}"'
    if isinstance(value, float) and not math.isfinite(value):
        return f'float("{value}")'
    if isinstance(value, Mapping):
        return (
            "{" + ", ".join(f"{literal(key)}: {literal(each)}" for key, each in value.items()) + "}"
        )
    if isinstance(value, Sequence):
        return f"({', '.join(map(literal, value))}{',' * (len(value) == 1)})"
    return repr(value)


def docstring(*paragraphs: str) -> str:
    text = (
        "\n\n".join(filter(None, paragraphs)).translate(_IN_DOCSTRING).replace('"""', '\\"\\"\\"')
    )
    return f'"""{text}\n"""' if "\n" in text or text.endswith('"') else f'"""{text}"""'


def call(function: str, arguments: Sequence[str], indent: int = 0) -> str:
    """Return a call on one line if it fits, else with an argument to a line."""
    line = f"{function}({', '.join(arguments)})"
    if indent + len(line) < _WIDTH:
        return line
    return f"{function}(\n" + "".join(f"    {argument},\n" for argument in arguments) + ")"


def keywords(options: Mapping[str, Any]) -> list[str]:
    return [f"{key}={literal(value)}" for key, value in options.items()]
