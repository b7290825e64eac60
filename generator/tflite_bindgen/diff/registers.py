"""Which registers carry a record that is passed by value, as far as its members decide that.

Where compilers differ, this follows the one that builds the target's libraries.
"""

from __future__ import annotations

import functools
from typing import NamedTuple

from ..model import ir
from ..model.type_index import TypeIndex

_INTEGER, _FLOAT, _LONG_DOUBLE, _REST, _MEMORY = "integer", "float", "x87", "x87 rest", "memory"
_UPPER = "upper half"  # of the register that holds a 128-bit float


class _Floats(NamedTuple):
    size: int
    number: int


class Registers:
    def __init__(self, index: TypeIndex) -> None:
        self._index, self._convention = index, index.target.convention
        self._is_gcc = index.target.os.compilers[0] == "gcc"
        # Uncached, records that each hold two of the one before would take exponential time.
        self._classes = functools.cache(self._find_classes)
        self._floats = functools.cache(self._find_floats)

    def of(self, record: ir.Record, is_result: bool) -> str:
        """Describe how the record travels. Only records of one size can be compared by this."""
        type_: ir.Type = ir.Named(record.name)
        if not is_result and (members := self._index.transparent_members(type_)):
            type_ = members[0].type
        return {
            "system-v": self._x86_64,
            "system-v-quad": self._x86_64,
            "apple-x64": self._x86_64,
            "windows-x64": lambda type_, is_result: "by its size",
            "arm": self._arm,
            "apple-arm": self._arm,
            "windows-arm": self._arm,
        }[self._convention](type_, is_result)

    def _is_float(self, type_: ir.Type) -> bool:
        number = self._index.numbers.get(self._index.primitive(type_))
        return number is not None and number.family == "float"

    def _x86_64(self, type_: ir.Type, is_result: bool) -> str:
        classes = self._classes(type_, 0)
        if _LONG_DOUBLE in classes and is_result:
            return "as a long double"
        if _LONG_DOUBLE in classes or _MEMORY in classes:
            return "in memory"
        taken = [each for each in classes if each not in ("", _UPPER)]
        return f"in {' and '.join(taken) or 'no'} registers"

    def _find_classes(self, type_: ir.Type, start: int) -> list[str]:
        """Return System V's class for each eight bytes that a value at this offset touches."""
        type_, record = self._index.resolve(type_), self._index.declaration(type_)
        size = self._index.size(type_)
        classes = [""] * ((start % 8 + size + 7) // 8 if size <= 16 else 3)
        if len(classes) > 2:
            return [_MEMORY]
        if isinstance(type_, ir.Array):
            if type_.length is None or not classes or not (size or self._is_gcc):
                return []
            return (self._classes(type_.of, start) * 2)[: len(classes)]
        if not (isinstance(record, ir.Record) and record.layout):
            if not size or start % size:
                return [_MEMORY]
            if not self._is_float(type_):
                return [_INTEGER] * len(classes)
            if size == 16 and self._convention == "system-v-quad":
                return [_FLOAT, _UPPER]
            return [_LONG_DOUBLE, _REST] if size == 16 else [_FLOAT]
        for field, offset in zip(record.fields, record.layout.bit_offsets, strict=True):
            first, bit = divmod(start % 8 * 8 + offset, 64)
            if field.bits is None:
                inner = self._classes(field.type, start + offset // 8)
            elif (field.bits or record.union) if self._is_gcc else field.name:
                inner = [_INTEGER, _INTEGER] if bit + field.bits > 64 else [_INTEGER]
            else:
                continue
            for word, each in zip(range(first, len(classes)), inner, strict=False):
                classes[word] = _merged(classes[word], each)
        if _UPPER in classes and classes[0] != _FLOAT:
            classes[1] = _FLOAT
        is_torn = _REST in classes and _LONG_DOUBLE not in classes
        if is_torn and self._convention == "apple-x64":
            classes[1], is_torn = _FLOAT, False
        return [_MEMORY] if is_torn or _MEMORY in classes else classes

    def _arm(self, type_: ir.Type, is_result: bool) -> str:
        if (floats := self._floats(type_)) and 1 <= floats.number <= 4:
            return f"in {floats.size * 8}-bit float registers"
        target = self._index.target
        pair = 2 * target.pointer
        # On arm64, a larger record goes by its address.
        may_skip = not is_result and (target.pointer == 4 or self._index.size(type_) <= pair)
        if may_skip and self._convention != "apple-arm" and self._natural_alignment(type_) >= pair:
            return "in integer registers, from an even one"
        return "in integer registers or memory"

    def _natural_alignment(self, type_: ir.Type) -> int:
        """Arm, but for Windows, disregards an `aligned` attribute on the record itself."""
        record, shape = self._index.declaration(type_), self._index.shape
        is_realigned = isinstance(record, ir.Record) and record.layout and record.layout.realigned
        is_realigned = is_realigned and self._convention == "arm"
        parts = ir.types_of(record) if record and is_realigned else [type_]
        return max((found[1] for each in parts if (found := shape(each))), default=1)

    def _find_floats(self, type_: ir.Type) -> _Floats | None:
        """Count the floats of a value that holds nothing else: all of one size, with no gap."""
        type_, record = self._index.resolve(type_), self._index.declaration(type_)
        if isinstance(type_, ir.Array):
            inner = self._floats(type_.of)
            return (
                _Floats(inner.size, inner.number * type_.length) if inner and type_.length else None
            )
        if not isinstance(record, ir.Record):
            return _Floats(self._index.size(type_), 1) if self._is_float(type_) else None
        if not record.fields:  # which has a size on Windows
            return _Floats(0, 0)
        # gcc passes over a bit-field of no width only in a struct.
        keeps_all = record.union and self._is_gcc
        parts = [self._floats(each.type) for each in record.fields if each.bits != 0 or keeps_all]
        found = [each for each in parts if each]
        size, *other_sizes = {each.size for each in found if each.number} or {0}
        numbers = [each.number for each in found]
        number = max(numbers, default=0) if record.union else sum(numbers)
        if len(found) < len(parts) or other_sizes or size * number != self._index.size(type_):
            return None
        return _Floats(size, number)


def _merged(one: str, other: str) -> str:
    """An integer outweighs a float, and a long double shares with nothing else."""
    if one == other or not (one and other):
        return one or other
    if {one, other} == {_FLOAT, _UPPER}:
        return _FLOAT
    return _INTEGER if _INTEGER in (one, other) and _MEMORY not in (one, other) else _MEMORY
