"""Variable arguments: the `...` of a call, and a callback's `va_list`."""

from __future__ import annotations

import ctypes
import re
from collections.abc import Sequence
from typing import Any

from ..errors import ClosedError
from ..memory.arrays import encode
from ..memory.pointer import Pointer, void
from ..memory.system import vsnprintf
from ..memory.view import Kind
from ..target import ABI
from .constants import Typed, c_value
from .derived import Argument, ConstPtr, String
from .scalars import (
    Integer,
    c_byte,
    c_int,
    c_int64,
    c_long,
    c_short,
    c_size_t,
    c_ssize_t,
    c_ubyte,
    c_uint,
    c_uint64,
    c_ulong,
    c_ushort,
)

_ANY_POINTER = ConstPtr[void]
_CONVERSION = re.compile(rb"%[-+ #0']*(\*|\d*)(?:\.(\*|\d*))?(hh|ll|[hljzt]|)(.?)", re.DOTALL)
_WANTED = {
    **dict.fromkeys(b"diouxXc", "an integer"),
    **dict.fromkeys(b"aAeEfFgG", "a float"),
    ord("s"): "text",
    ord("p"): "a pointer",
}
_SIGNED_AND_UNSIGNED = {
    b"": (c_int, c_uint),
    b"hh": (c_byte, c_ubyte),
    b"h": (c_short, c_ushort),
    b"l": (c_long, c_ulong),
    **dict.fromkeys((b"ll", b"j"), (c_int64, c_uint64)),
    **dict.fromkeys((b"z", b"t"), (c_ssize_t, c_size_t)),
}


class VaList:
    """The arguments of a `printf`-style callback. Valid until the callback returns."""

    def __init__(self, address: int) -> None:
        """Internal."""
        self._address: int | None = address

    def expire(self) -> None:
        """Internal. The callback has returned."""
        self._address = None

    @property
    def _as_parameter_(self) -> Argument:
        if self._address is None:
            raise ClosedError("a va_list is only valid during its callback")
        if not ABI.va_list:
            return _ANY_POINTER.to_c(self._address)  # type: ignore[no-any-return]
        # Where va_list is a struct, reading an argument changes it, so each use gets a copy.
        return _ANY_POINTER.to_c(bytearray(ctypes.string_at(self._address, ABI.va_list)))  # type: ignore[no-any-return]

    def format(self, template: str | bytes) -> str:
        """Return what `printf` would print for the template and these arguments."""
        size = vsnprintf(None, 0, encode(template), self._as_parameter_) + 1
        text = ctypes.create_string_buffer(max(size, 1))
        vsnprintf(text, len(text), encode(template), self._as_parameter_)
        return text.value.decode("utf-8", "replace")


class _VaListKind(Kind):
    name = "va_list"
    storage = ctypes.c_void_p

    def to_c(self, value: Any) -> Argument:
        if not isinstance(value, VaList):
            raise TypeError(f"expected the va_list of a callback, not {type(value).__name__}")
        return value._as_parameter_

    def from_c(self, raw: int) -> VaList:
        return VaList(raw)


va_list = _VaListKind()


def promote(value: Any) -> Any:
    """Convert an argument for `...` as C's default promotions do."""
    if isinstance(value, ctypes._SimpleCData):
        if isinstance(value, ctypes.c_float):
            return ctypes.c_double(value.value)
        if ctypes.sizeof(value) >= 4:
            return value
        value = ord(value.value) if isinstance(value.value, bytes | str) else value.value
    if getattr(value, "ndim", None) == 0 and hasattr(value, "item"):
        value = value.item()
    if isinstance(value, Typed):
        if value._c_type_.endswith("64"):
            return ctypes.c_int64(c_value(value))
        value = c_value(value)
    if isinstance(value, int):
        # On 64-bit targets every argument has a whole slot, so this suits %d and %lld alike.
        narrow = ctypes.sizeof(ctypes.c_void_p) == 4 and -(2**31) <= value < 2**32
        return ctypes.c_int(value) if narrow else (c_int64, c_uint64)[value > 0].to_c(value)
    if isinstance(value, float):
        return ctypes.c_double(value)
    return _ANY_POINTER.to_c(value)


def promote_to_integer(value: Any) -> Any:
    """Windows on Arm takes the floats of `...` from the integer registers."""
    promoted = promote(value)
    is_float = isinstance(promoted, ctypes.c_double)
    return ctypes.c_int64.from_buffer_copy(promoted) if is_float else promoted


def check_format(function: str, template: Any, given: Sequence[Any]) -> None:
    """Raise unless the variable arguments of a call are what its `printf` format asks for."""
    source = String.locate(template)
    wanted: list[tuple[str, Integer]] = []
    for width, precision, length, letter in _CONVERSION.findall(
        String.from_c(source.address) or b""
    ):
        if letter != b"%":
            if not letter or letter[0] not in _WANTED:
                raise ValueError(
                    f"{function}(): %{letter.decode('latin-1')} is not supported; write %% for a %"
                )
            kind = c_int if letter == b"c" else _SIGNED_AND_UNSIGNED[length][letter in b"ouxX"]
            wanted += [("an integer", c_int)] * [width, precision].count(b"*")
            wanted.append((_WANTED[letter[0]], kind))
    if len(given) < len(wanted):
        raise TypeError(
            f"{function}(): the format takes {len(wanted)} values, not {len(given)}; "
            "write %% for a %"
        )
    for place, ((what, kind), value) in enumerate(zip(wanted, given, strict=False), 1):
        if not _is(what, value):
            raise TypeError(
                f"{function}(): value {place} of the format must be {what}, "
                f"not {type(value).__name__}"
            )
        if what == "an integer" and hasattr(value, "__index__") and not isinstance(value, Pointer):
            try:
                kind.check(value)
            except OverflowError as error:
                raise OverflowError(f"{function}(): value {place} of the format: {error}") from None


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
