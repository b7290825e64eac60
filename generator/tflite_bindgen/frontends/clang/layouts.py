"""The layouts of records, where clang's own answer is too slow or is not gcc's."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple

from ...model.ir import bare_name
from ...model.targets import Target
from ...model.type_index import natural_layout
from ..macros import Macro
from . import native
from .native import Cursor, Type
from .types import element_of
from .unit import Unit

_RECORD, _ATOMIC = 105, 177
_FIRST_EXPRESSION, _LAST_EXPRESSION = 100, 199
_MOST_FIELDS_TO_ASK = 500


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
        """The reason for each tag, typedef and constant that rests on a disputed layout."""
        self._sized: dict[str, str] = {}
        """Those of them that have its size in a value or in an array's length."""
        # gcc lets a later member be smaller than the first; clang then drops the attribute.
        self._transparent_for_gcc = [
            (each.path, each.line)
            for each in unit.complaints()
            if "transparent_union attribute ignored" in each.message and "match" in each.message
        ]

    def refusal(self, declaration: Cursor) -> str | None:
        """Return why gcc would not agree on a record, enum, typedef or variable."""
        kind, name = native.kind(declaration), native.spelling(declaration)
        if kind in (native.STRUCT, native.UNION):
            return self._contents(declaration).disputed
        if reason := self._measures_disputed(declaration):
            members = native.children(declaration) if kind == native.ENUM else []
            self._sized |= dict.fromkeys([name, *map(native.spelling, members)], reason)
            self._disputed |= self._sized
        elif kind == native.TYPEDEF and self._disputed:
            type_, _ = element_of(declaration.underlying_typedef_type)
            is_record = native.kind(type_) == _RECORD
            if is_record and (inner := self._contents(type_.get_declaration()).disputed):
                self._disputed[name] = inner
        return reason

    def macro_refusals(
        self, names: Iterable[str], find: Callable[[str], Macro | None]
    ) -> dict[str, str]:
        """Return the macros that mention a disputed layout, as `sizeof` and `offsetof` do."""
        found = {}
        for name in names if self._disputed else ():
            tokens, seen = [name], {name}
            for token in tokens:
                if macro := find(token):
                    tokens += [each for each in macro.tokens if each not in seen]
                    seen.update(macro.tokens)
            if mentioned := seen & self._disputed.keys():
                found[name] = self._disputed[min(mentioned)]
        return found

    def _measures_disputed(self, declaration: Cursor) -> str | None:
        """Return the reason, if a value or a length in a declaration rests on a disputed layout."""
        waiting = [(declaration, False)] if self._disputed else []
        while waiting:
            cursor, in_expression = waiting.pop()
            for child in native.children(cursor):
                kind = native.kind(child)
                if kind in (native.STRUCT, native.UNION):
                    continue
                is_inside = in_expression or _FIRST_EXPRESSION <= kind <= _LAST_EXPRESSION
                reasons = self._disputed if is_inside else self._sized
                if reason := reasons.get(bare_name(native.spelling(child))):
                    return reason
                waiting.append((child, is_inside))
        return None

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
                disputed = disputed or self._measures_disputed(member)
                type_, in_array = element_of(member.type)
                if native.kind(type_) == _ATOMIC:
                    if not self._is_agreed(type_, in_array):
                        name = native.spelling(member)
                        disputed = f"gcc and clang lay out the _Atomic member {name} differently"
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
                if disputed:
                    self._disputed[native.spelling(current)] = disputed
        return self._known[native.identity(record.canonical)]

    def _is_agreed(self, atomic: Type, in_array: bool) -> bool:
        """gcc never pads an atomic. It aligns one of an integer's size, unless in an array."""
        if self._target.name.startswith("macos"):  # there clang is the compiler
            return True
        value = native.value_type(atomic)
        size, alignment = value.get_size(), value.get_align()
        if size in (2, 4, 8, 16) and not in_array:
            alignment = max(alignment, min(size, 2 * self._target.pointer))
        return bool((atomic.get_size(), atomic.get_align()) == (size, alignment))
