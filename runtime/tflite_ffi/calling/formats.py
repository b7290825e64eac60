"""Holds the variable arguments of a call against its `printf` format."""

from __future__ import annotations

import ctypes
import re
from collections.abc import Sequence
from typing import Any

from ..types.derived import Argument, String
from ..types.varargs import promote

_CONVERSION = re.compile(rb"%[-+ #0']*(\*|\d*)(?:\.(\*|\d*))?(?:hh|ll|[hljzt])?(.?)", re.DOTALL)
_WANTED = {
    **dict.fromkeys(b"diouxXc", "an integer"),
    **dict.fromkeys(b"aAeEfFgG", "a float"),
    ord("s"): "text",
    ord("p"): "a pointer",
}


def check_format(function: str, template: Any, given: Sequence[Any]) -> None:
    source = String.locate(template)
    wanted = []
    for width, precision, letter in _CONVERSION.findall(String.from_c(source.address) or b""):
        if letter != b"%":
            if not letter or letter[0] not in _WANTED:
                raise ValueError(
                    f"{function}(): %{letter.decode('latin-1')} is not supported; write %% for a %"
                )
            wanted += ["an integer"] * [width, precision].count(b"*") + [_WANTED[letter[0]]]
    if len(given) < len(wanted):
        raise TypeError(
            f"{function}(): the format takes {len(wanted)} values, not {len(given)}; "
            "write %% for a %"
        )
    for place, (what, value) in enumerate(zip(wanted, given, strict=False), 1):
        if not _is(what, value):
            raise TypeError(
                f"{function}(): value {place} of the format must be {what}, "
                f"not {type(value).__name__}"
            )


def _is(what: str, value: Any) -> bool:
    promoted = promote(value)
    is_float = isinstance(promoted, ctypes.c_double)
    is_pointer = isinstance(promoted, ctypes.c_void_p | ctypes.c_char_p)
    if what == "text" and isinstance(promoted, Argument):
        # A buffer that has no NUL would be copied to give it one, which `...` does not do.
        return isinstance(value, str | bytes) or 0 < String.locate(value).address == promoted.value
    return {"a float": is_float, "text": is_pointer, "a pointer": not is_float}.get(
        what, not (is_float or is_pointer)
    )
