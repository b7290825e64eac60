"""The layouts of records, where clang's own answer is too slow or is not gcc's."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from typing import NamedTuple

from ...model.ir import bare_name
from ...model.targets import Target
from ...support.graphs import reachable
from ..macros import Macro
from . import native
from .native import Cursor, Type, TypeKind
from .offsets import offsets_from_copies
from .types import element_of
from .unit import Unit

_MOST_FIELDS_TO_VISIT = 200_000


class _Contents(NamedTuple):
    """What a type holds by value, at any depth."""

    fields: int = 0
    disputed: str | None = None
    """Why compilers lay it out differently."""


class Layouts:
    def __init__(self, target: Target, unit: Unit) -> None:
        self._target, self._unit = target, unit
        self._known: dict[int, _Contents] = {}
        self._disputed: dict[str, str] = {}
        """The reason for each name that rests on a layout on which gcc and clang disagree."""
        self._sized: dict[str, str] = {}
        """The names in `_disputed` whose value or array length uses such a layout's size."""
        self._transparent_for_gcc = unit.dropped_transparency()

    def refusal(self, declaration: Cursor) -> str | None:
        """Return why gcc would not agree on a record, enum, typedef or variable."""
        kind, name = declaration.kind, native.spelling(declaration)
        if kind in (native.STRUCT, native.UNION):
            return self._contents(declaration).disputed
        if reason := self._measures_disputed(declaration):
            members = native.children(declaration) if kind == native.ENUM else []
            self._sized |= dict.fromkeys([name, *map(native.spelling, members)], reason)
            self._disputed |= self._sized
        elif kind == native.TYPEDEF and self._disputed:
            type_, _ = element_of(native.underlying_type(declaration))
            is_record = type_.kind == TypeKind.RECORD
            if is_record and (inner := self._contents(native.declaration_of(type_)).disputed):
                self._disputed[name] = inner
        return reason

    def macro_refusals(
        self, names: Iterable[str], find: Callable[[str], Macro | None]
    ) -> dict[str, str]:
        """Return the macros that mention a disputed layout, as `sizeof` and `offsetof` do."""
        found = {}
        for name in names if self._disputed else ():
            tokens = reachable([name], lambda token: getattr(find(token), "tokens", ()))
            if mentioned := self._disputed.keys() & tokens:
                found[name] = self._disputed[min(mentioned)]
        return found

    def _measures_disputed(self, declaration: Cursor) -> str | None:
        """Return the reason, if a value or a length in a declaration rests on a disputed layout."""
        waiting = [(declaration, False)] if self._disputed else []
        while waiting:
            cursor, in_expression = waiting.pop()
            for child in native.children(cursor):
                kind = child.kind
                if kind in (native.STRUCT, native.UNION):
                    continue
                is_inside = in_expression or kind in native.EXPRESSIONS
                reasons = self._disputed if is_inside else self._sized
                if reason := reasons.get(bare_name(native.spelling(child))):
                    return reason
                waiting.append((child, is_inside))
        return None

    def bit_offsets(self, record: Cursor, members: list[Cursor]) -> tuple[int, ...]:
        if native.size_of(record) >= 2 ** min(8 * self._target.pointer, 60):
            return (-1,)  # larger than the target's memory, or than clang counts in bits
        if record.kind == native.UNION:
            return (0,) * len(members)
        is_slow = self._contents(record).fields * len(members) > _MOST_FIELDS_TO_VISIT
        offsets = self._copied_offsets.get(record.identity) if is_slow else None
        return offsets or tuple(native.bit_offset(member) for member in members)

    @functools.cached_property
    def _copied_offsets(self) -> dict[int, tuple[int, ...]]:
        return offsets_from_copies(self._target, self._unit)

    def is_transparent(self, union: Cursor, members: list[Cursor]) -> bool:
        if union.kind != native.UNION or not members:
            return False
        fills = native.size_of(members[0]) == native.size_of(union)
        return _clang_finds_transparent(union) or (fills and self._gcc_may_find_so(members))

    def unsure_passing(self, union: Cursor, members: list[Cursor]) -> str | None:
        """Return a reason if only gcc's inner workings decide whether a union is transparent.

        That matters only where the first member is a record or an array.
        """
        if union.kind != native.UNION or not members or _is_scalar(native.type_of(members[0])):
            return None
        is_clangs = _clang_finds_transparent(union)
        if self._unit.compiler.family != "gcc" or not (is_clangs or self._gcc_may_find_so(members)):
            return None
        types = list(map(native.type_of, members))
        is_plain = _is_flat_struct(types[0]) and all(
            (_is_scalar(element_of(each)[0]) or _is_flat_struct(each))
            and native.size(each) == native.size_of(union)
            for each in types
        )
        # On 32-bit Arm gcc goes by alignment too, as clang does everywhere.
        if is_plain and (is_clangs or self._target.pointer == 8):
            return None
        return "gcc may or may not honour transparent_union for these members"

    def _gcc_may_find_so(self, members: list[Cursor]) -> bool:
        marked = self._transparent_for_gcc if self._unit.compiler.family == "gcc" else []
        return bool(marked) and any(self._unit.place(each) in marked for each in members)

    def _contents(self, record: Cursor) -> _Contents:
        # No recursion: records nested past our limit must reach the check that names the limit.
        waiting = [record]
        while native.entity(record) not in self._known:
            fields, disputed, unknown = 0, None, []
            current = waiting[-1]
            if native.entity(current) in self._known:
                waiting.pop()
                continue
            for member in native.fields(native.type_of(current)):
                disputed = disputed or self._measures_disputed(member)
                type_, in_array = element_of(native.type_of(member))
                if type_.kind == TypeKind.ATOMIC:
                    if not self._is_agreed(type_, in_array):
                        name = native.spelling(member)
                        disputed = f"gcc and clang lay out the _Atomic member {name} differently"
                    type_, _ = element_of(native.value_type(type_))
                inner = _Contents()
                if type_.kind == TypeKind.RECORD:
                    declaration = native.declaration_of(type_)
                    if native.entity(declaration) in self._known:
                        inner = self._known[native.entity(declaration)]
                    else:
                        unknown.append(declaration)
                fields, disputed = fields + 1 + inner.fields, disputed or inner.disputed
            waiting += unknown
            if not unknown:
                self._known[native.entity(current)] = _Contents(fields, disputed)
                if disputed:
                    self._disputed[native.spelling(current)] = disputed
        return self._known[native.entity(record)]

    def _is_agreed(self, atomic: Type, in_array: bool) -> bool:
        """gcc never pads an atomic. It aligns one of an integer's size, unless in an array."""
        if self._unit.compiler.family == "clang":
            return True
        value = native.value_type(atomic)
        size, alignment = native.shape(value)
        if size in (2, 4, 8, 16) and not in_array:
            alignment = max(alignment, min(size, 2 * self._target.pointer))
        return native.shape(atomic) == (size, alignment)


def _clang_finds_transparent(union: Cursor) -> bool:
    heading = native.printed(union).partition("{")[0] if native.has_attributes(union) else ""
    return "transparent_union))" in heading or "transparent_union]]" in heading


def _is_scalar(type_: Type) -> bool:
    element, in_array = element_of(type_)
    return not in_array and element.kind != TypeKind.RECORD


def _is_flat_struct(type_: Type) -> bool:
    element, in_array = element_of(type_)
    if in_array or native.declaration_of(element).kind != native.STRUCT:
        return False
    fields = native.fields(element)
    return len(fields) > 1 and all(
        _is_scalar(native.type_of(e)) and not native.is_bit_field(e) for e in fields
    )
