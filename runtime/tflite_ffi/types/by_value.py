"""Carries records through calls.

ctypes misplaces unions, bit-fields and packed members in registers. So it never sees the real
record, only a plain struct that the target's calling convention treats the same way.
"""

from __future__ import annotations

import ctypes
import functools
from typing import Any

from ..memory.view import Kind
from ..target import ABI, IS_32_BIT

SYSTEM_V = ABI.convention in ("system-v", "system-v-quad", "apple-x64")
UNSIGNED = {1: ctypes.c_uint8, 2: ctypes.c_uint16, 4: ctypes.c_uint32, 8: ctypes.c_uint64}
_FLOATS = (ctypes.c_float, ctypes.c_double)
_LARGEST_IN_REGISTERS = 16 if SYSTEM_V else 64

PADDING = object()
"""The leaf type of an unnamed bit-field, which compilers classify differently."""


def carrier(record: Kind, is_oddly_aligned: bool) -> Any:
    """Return the struct that stands in for a record; raise TypeError where none does."""
    try:
        return _struct(*_members(record, is_oddly_aligned))
    except TypeError as reason:
        raise TypeError(f"{record.name} cannot be passed by value: {reason}") from None


def check_floats(name: str, result: Any, parameters: list[Any], variadic: bool) -> None:
    """Raise TypeError where ctypes would put a float of these wire types in the wrong place."""
    if ABI.convention == "system-v-quad" and ctypes.c_longdouble in (result, *parameters):
        raise TypeError(f"{name}: ctypes cannot pass a long double by value on this target")
    if ABI.convention == "windows-arm" and variadic:
        for wire in parameters:
            if any(part in _FLOATS for _, part in getattr(wire, "_fields_", [("", wire)])):
                raise TypeError(f"{name}: ctypes cannot pass a float ahead of `...` on this target")


def is_in_registers(carried: Any) -> bool:
    """Whether a larger record might be passed in another way than this carrier is."""
    size = ctypes.sizeof(carried)
    return size <= 16 or all(member in _FLOATS for _, member in carried._fields_)


def padded(carried: Any, spare: int) -> Any:
    return _struct(carried, ctypes.c_uint8 * spare)


@functools.cache
def _struct(*members: Any) -> Any:
    fields = [(f"part{index}", member) for index, member in enumerate(members)]
    return type("Carrier", (ctypes.Structure,), {"_fields_": fields})


def _members(record: Kind, is_oddly_aligned: bool) -> list[Any]:
    size, alignment = record.size, record.alignment
    if not size:
        raise TypeError("it has no size")
    if alignment > 8:
        raise TypeError("it is aligned to more than 8 bytes")
    if IS_32_BIT and is_oddly_aligned:
        raise TypeError("attributes or packing leave open which register it starts in")
    words = [UNSIGNED[alignment]] * (size // alignment)
    if size > _LARGEST_IN_REGISTERS:
        return [UNSIGNED[alignment] * len(words)]
    leaves = list(record.leaves(0))
    types = {ctype for _, ctype in leaves}
    if ctypes.c_longdouble in types - {ctypes.c_double}:
        raise TypeError("it holds a long double")
    if PADDING in types and types & set(_FLOATS):
        raise TypeError("it mixes floats and unnamed bit-fields")
    if SYSTEM_V:
        return _eightbytes(leaves, size)
    if ABI.convention in ("arm", "apple-arm", "windows-arm"):
        if alignment > max(ctypes.alignment(each) for each in types - {PADDING} | {ctypes.c_char}):
            raise TypeError("its alignment is raised")
        # Arm passes up to four floats of one type, with no gaps, in floating-point registers.
        count = len({offset for offset, _ in leaves})
        for each in _FLOATS:
            if types == {each} and count <= 4 and count * ctypes.sizeof(each) == size:
                return [each] * count
    return words


def _eightbytes(leaves: list[tuple[int, Any]], size: int) -> list[Any]:
    """System V passes each 8 bytes in a floating-point register if they hold only floats."""
    if any(each is not PADDING and offset % ctypes.alignment(each) for offset, each in leaves):
        raise TypeError("it has a misaligned member")
    members: list[Any] = []
    for start in range(0, size, 8):
        types = {each for offset, each in leaves if start <= offset < start + 8} - {PADDING}
        if not types:
            raise TypeError("eight of its bytes are only padding")
        members.append(ctypes.c_double if types <= set(_FLOATS) else ctypes.c_uint64)
    return members


def split_in_last_register(result: Any, wires: list[Any]) -> int | None:
    """Return the index of a record that must be passed as its two halves.

    Some versions of libffi overrun the last integer register into the first floating-point one when
    a record's integer half lands there.
    """
    if not SYSTEM_V:
        return None
    integers, floats = int(result is not None and ctypes.sizeof(result) > 16), 0
    for index, wire in enumerate(wires):
        if wire is ctypes.c_longdouble or ctypes.sizeof(wire) > 16:
            continue
        parts = [member for _, member in getattr(wire, "_fields_", [("", wire)])]
        wanted = sum(part in _FLOATS for part in parts)
        if integers + len(parts) - wanted > 6 or floats + wanted > 8:
            continue
        if integers == 5 and parts == [ctypes.c_uint64, ctypes.c_double]:
            return index
        integers, floats = integers + len(parts) - wanted, floats + wanted
    return None


def halves(carried: Any) -> tuple[Any, Any]:
    return ctypes.c_uint64(carried.part0), ctypes.c_double.from_buffer(carried, 8)
