"""Gives a record class the layout that the C compiler recorded, or fails."""

import ctypes
from collections.abc import Sequence
from typing import Any, NamedTuple

from ..errors import LayoutError
from ..target import TARGET
from .derived import ArrayKind
from .fields import Field

_ALIGNERS = (ctypes.c_uint8, ctypes.c_uint16, ctypes.c_uint32, ctypes.c_uint64, ctypes.c_longdouble)
# ctypes describes each nested field in a string, which can double with each level of nesting.
_LONGEST_DESCRIPTION = 2000


class Layout(NamedTuple):
    """Size, alignment and one offset for each member: in bytes, but in bits for a bit-field."""

    size: int
    alignment: int
    offsets: tuple[int, ...]
    natural: bool = True
    """Whether members follow each other as their own alignments dictate."""
    realigned: bool = False
    """Whether the record itself has an `aligned` attribute."""
    transparent: bool = False
    """Whether a parameter of this union is passed as its first member."""


def lay_out(cls: Any, members: Sequence[Field], layout: Layout) -> None:
    if len(members) != len(layout.offsets):
        _mismatch(cls, "members", len(members), len(layout.offsets))
    for member, offset in zip(members, layout.offsets, strict=True):
        member.place(offset)
    natural = layout.natural and (described := _described_size(members)) <= _LONGEST_DESCRIPTION
    if natural:
        cls._kind_.described = described
        _let_ctypes_place(cls, members, layout)
    else:
        _place_by_hand(cls, members, layout)
    if ctypes.sizeof(cls) != layout.size:
        _mismatch(cls, "size", ctypes.sizeof(cls), layout.size)
    install(cls, members, natural=natural)


def _described_size(members: Sequence[Field]) -> int:
    """Count the fields in ctypes' description of a record, which repeats each nested one's."""
    count = 0
    for member in members:
        kind: Any = member.kind
        while isinstance(kind, ArrayKind):
            kind = kind.element
        count += 1 + getattr(kind, "described", 0)
    return count


def install(cls: Any, members: Sequence[Field], natural: bool = False) -> None:
    """Give a class a property for each field. With `natural`, these replace ctypes' descriptors."""
    own = vars(cls)
    for member in members:
        if member.name:
            quick = member.has_shortcut and (
                own[member.name] if natural else _descriptor_at(member)
            )
            member.connect(cls, quick)


def _let_ctypes_place(cls: Any, members: Sequence[Field], layout: Layout) -> None:
    cls._fields_ = [(member.name, member.kind.storage) for member in members]
    own = vars(cls)
    for member in members:
        found = own[member.name].offset
        if found != member.offset:
            _mismatch(cls, f"offset of {member.name}", found, member.offset)
    if members and ctypes.alignment(cls) != layout.alignment:
        _mismatch(cls, "alignment", ctypes.alignment(cls), layout.alignment)


def _place_by_hand(cls: Any, members: Sequence[Field], layout: Layout) -> None:
    """Reserve plain bytes, so that no Python version's layout rules take part."""
    # A typedef may align a record to what does not divide its size, which ctypes would pad.
    alignment = min(layout.alignment, layout.size & -layout.size or layout.alignment)
    aligner = [each for each in _ALIGNERS if ctypes.alignment(each) <= alignment][-1]
    cls._align_ = alignment
    cls._fields_ = [("_aligner_", aligner * 0), ("_storage_", ctypes.c_uint8 * layout.size)]
    for member in members:
        if member.offset + member.size > layout.size:
            _mismatch(cls, f"end of {member.name}", member.offset + member.size, layout.size)


def _descriptor_at(member: Field) -> Any:
    fields = [("before", ctypes.c_uint8 * member.offset), ("value", member.kind.storage)]
    packed = {"_layout_": "ms", "_pack_": 1, "_fields_": fields}
    return vars(type("Packed", (ctypes.Structure,), packed))["value"]


def _mismatch(cls: type, what: str, found: int, recorded: int) -> None:
    raise LayoutError(
        f"{cls.__name__}: the {what} is {found} here, but the C compiler recorded {recorded} "
        f"for {TARGET}; regenerate the package"
    )
