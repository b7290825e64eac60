"""The layouts of records, where clang's own answer is too slow or is not gcc's."""

from __future__ import annotations

from typing import NamedTuple

from ...model.targets import Target
from ...model.type_index import natural_layout
from . import native
from .native import Cursor, Type
from .types import element_of
from .unit import Unit

_RECORD, _ATOMIC = 105, 177
_MOST_FIELDS_TO_ASK = 500


class _Contents(NamedTuple):
    """What a type holds by value, at any depth."""

    fields: int = 0
    disputed: str | None = None
    """An atomic member that compilers lay out differently."""


class Layouts:
    def __init__(self, target: Target, unit: Unit) -> None:
        self._target, self._unit = target, unit
        self._known: dict[int, _Contents] = {}
        # gcc lets a later member be smaller than the first; clang then drops the attribute.
        self._transparent_for_gcc = [
            (each.path, each.line)
            for each in unit.complaints()
            if "transparent_union attribute ignored" in each.message and "match" in each.message
        ]

    def refusal(self, record: Cursor) -> str | None:
        member = self._contents(record).disputed
        if member is None or self._target.name.startswith("macos"):  # there clang is the compiler
            return None
        return f"gcc and clang lay out the _Atomic member {member} differently"

    def bit_offsets(self, record: Cursor, members: list[Cursor]) -> tuple[int, ...]:
        # For each offset, libclang visits every nested field, and those can double at each level.
        is_slow = self._contents(record).fields > _MOST_FIELDS_TO_ASK
        offsets = self._plain_offsets(record, members) if is_slow else None
        return offsets or tuple(member.get_field_offsetof() for member in members)

    def is_transparent(self, union: Cursor, members: list[Cursor]) -> bool:
        if native.kind(union) != native.UNION or not members:
            return False
        heading = native.printed(union).partition("{")[0] if native.has_attributes(union) else ""
        if "transparent_union))" in heading or "transparent_union]]" in heading:
            return True
        if self._target.name.startswith("linux") and self._transparent_for_gcc:
            is_marked = any(self._unit.place(e) in self._transparent_for_gcc for e in members)
            return is_marked and members[0].type.get_size() == union.type.get_size()
        return False

    def _plain_offsets(self, record: Cursor, members: list[Cursor]) -> tuple[int, ...] | None:
        """Place the members by C's ordinary rules and the record's packing, if those are all."""
        if any(each.is_bitfield() or native.has_attributes(each) for each in members):
            return None
        if native.has_attributes(record) and (
            self._target.name.startswith("windows")
            or any(native.kind(each) == native.ALIGNED for each in native.children(record))
        ):
            return None
        whole = record.type.get_size(), record.type.get_align()
        shapes = [(max(e.type.get_size(), 0), min(e.type.get_align(), whole[1])) for e in members]
        if any(alignment < 1 for _, alignment in shapes):
            return None
        layout = natural_layout(shapes, native.kind(record) == native.UNION)
        return layout.bit_offsets if (layout.size, layout.alignment) == whole else None

    def _contents(self, record: Cursor) -> _Contents:
        # A worklist, so that nesting past the limit gets that message, and no recursion.
        waiting = [record]
        while native.identity(record.canonical) not in self._known:
            fields, disputed, unknown = 0, None, []
            current = waiting[-1]
            if native.identity(current.canonical) in self._known:
                waiting.pop()
                continue
            for member in current.type.get_fields():
                type_, in_array = element_of(member.type)
                if native.kind(type_) == _ATOMIC:
                    if not self._is_agreed(type_, in_array):
                        disputed = disputed or native.spelling(member)
                    type_, _ = element_of(native.value_type(type_))
                inner = _Contents()
                if native.kind(type_) == _RECORD:
                    declaration = type_.get_declaration()
                    if native.identity(declaration.canonical) in self._known:
                        inner = self._known[native.identity(declaration.canonical)]
                    else:
                        unknown.append(declaration)
                fields, disputed = fields + 1 + inner.fields, disputed or inner.disputed
            waiting += unknown
            if not unknown:
                self._known[native.identity(current.canonical)] = _Contents(fields, disputed)
        return self._known[native.identity(record.canonical)]

    def _is_agreed(self, atomic: Type, in_array: bool) -> bool:
        """gcc never pads an atomic. It aligns one of an integer's size, but not an array of them."""
        value = native.value_type(atomic)
        size, alignment = value.get_size(), value.get_align()
        if size in (2, 4, 8, 16) and not in_array:
            alignment = max(alignment, min(size, 2 * self._target.pointer))
        return bool((atomic.get_size(), atomic.get_align()) == (size, alignment))
