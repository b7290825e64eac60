"""Which registers carry a record that is passed by value, as far as its members decide that."""

from __future__ import annotations

from typing import NamedTuple

from ..model import ir
from ..model.type_index import TypeIndex

_LARGEST = 64
"""Four `long double`s on ARM. A larger record travels in the same way whatever it holds."""


class _Scalar(NamedTuple):
    start: int
    bits: int
    is_float: bool
    is_bit_field: bool = False


class Registers:
    def __init__(self, index: TypeIndex) -> None:
        self._index = index
        self._known: dict[str, set[_Scalar]] = {}

    def of(self, record: ir.Record) -> str:
        """Describe how the record travels. Only records of one size can be compared by this."""
        triple = self._index.target.triple
        if record.layout is None or record.layout.size > _LARGEST or "windows" in triple:
            return "by its size"
        scalars = self._scalars(ir.Named(record.name))
        return (_x86_64 if triple.startswith("x86_64") else _arm)(scalars, record.layout.size * 8)

    def _scalars(self, type_: ir.Type) -> set[_Scalar]:
        index = self._index
        type_, record, shape = index.resolve(type_), index.declaration(type_), index.shape(type_)
        if not shape or not shape[0]:
            return set()
        if isinstance(type_, ir.Array) and type_.length:
            inner, bits = self._scalars(type_.of), shape[0] * 8
            starts = range(0, bits, bits // type_.length)
            return {each._replace(start=each.start + at) for at in starts for each in inner}
        if not isinstance(record, ir.Record):
            number = index.numbers.get(type_.name) if isinstance(type_, ir.Primitive) else None
            return {_Scalar(0, shape[0] * 8, number is not None and number.family == "float")}
        if record.name not in self._known:
            found = self._known[record.name] = set()
            for field, at in index.members(record):
                if field.bits is None:
                    inner = self._scalars(field.type)
                    found |= {each._replace(start=each.start + at) for each in inner}
                elif field.bits:
                    found.add(_Scalar(at, field.bits, is_float=False, is_bit_field=True))
        return self._known[record.name]


def _x86_64(scalars: set[_Scalar], bits: int) -> str:
    """System V gives each eight bytes a class, and an integer among them outweighs a float."""
    if bits > 128 or any(each.start % each.bits for each in scalars if not each.is_bit_field):
        return "in memory"
    if scalars and all(each.bits == 128 and each.is_float for each in scalars):
        return "as a long double"
    classes = []
    for start in range(0, bits, 64):
        inside = [each for each in scalars if start - each.bits < each.start < start + 64]
        if not all(each.is_float for each in inside):
            classes.append("integer")
        elif any(each.bits == 128 for each in inside):
            return "in memory"
        elif inside:
            classes.append("float")
    return f"in {' and '.join(classes) or 'no'} registers"


def _arm(scalars: set[_Scalar], bits: int) -> str:
    """Up to four floats of one width, with no gap between them, go in float registers."""
    widths = {each.bits for each in scalars}
    if len(widths) == 1 and all(each.is_float for each in scalars):
        (width,) = widths
        if len(scalars) <= 4 and len(scalars) * width == bits:
            return f"in {width}-bit float registers"
    return "in integer registers or memory"
