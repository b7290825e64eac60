"""Compares the fields and layout of two records."""

from __future__ import annotations

import re
from collections.abc import Callable, Container, Iterator

from ..model import ir
from ..model.c_text import declare, field_text
from ..model.type_index import Member, TypeIndex
from ..surface.surface import Surface
from .change import Change
from .types import BREAKS_LAYOUT, TypeComparison

_NOT_USED = "reserved|rsvd|resv|unused|spare"
_SET_ASIDE = rf"({_NOT_USED}|pad|padding|filler|dummy)_*\d*"
_ROOM = r"bits?|flags?|ptrs?|pointers?|fields?|slots?|words?|(for_)?future(_use)?"


def _is_reserved(field: ir.Field, index: TypeIndex) -> bool:
    """Whether a field only sets room aside; not so an enum `padding`, or `int bytes_reserved`."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", str(field.name)).lower()
    type_ = index.resolve(field.type)
    if isinstance(type_, ir.Array) or name[0] == "_" or name[-1].isdigit():
        return bool(re.fullmatch(rf"(\w*_)?{_SET_ASIDE}(_\w*)?", name))
    # A whole number that is called `reserved_slots` or `padding_bits` counts something.
    is_count = field.bits is None and not isinstance(type_, ir.Pointer)
    if is_count:
        pattern = rf"{_SET_ASIDE}|({_NOT_USED})_(bits|flags|field|(for_)?future(_use)?)"
    else:
        pattern = rf"{_SET_ASIDE}(_({_ROOM}))?|({_ROOM}|p)_({_NOT_USED})"
    return bool(re.fullmatch(pattern, name)) and index.declaration(field.type) is None


def _values(field: ir.Field, index: TypeIndex) -> tuple[int, bool] | None:
    """Return how many bits of an integer field count, and whether they have a sign."""
    number = index.numbers.get(index.primitive(field.type))
    if number is None or number.family == "float":
        return None
    bits = 1 if number.family == "bool" else field.bits or number.size * 8
    return bits, number.family == "signed"


def _bits(member: Member, index: TypeIndex) -> range:
    bits = member.field.bits or index.size(member.field.type) * 8
    return range(member.bit_offset, member.bit_offset + bits)


def _overlaps(bits: range, others: list[range]) -> bool:
    return any(bits.start < each.stop and each.start < bits.stop for each in others)


def _offset(member: Member) -> str:
    byte, bit = divmod(member.bit_offset, 8)
    return f"{byte}" if member.field.bits is None else f"{byte}.{bit}"


class RecordComparison:
    def __init__(self, old: Surface, before: ir.Record, new: Surface, after: ir.Record) -> None:
        self._indexes, self._before, self._after = (old.index, new.index), before, after
        self.name = old.names.of[before.name]
        self._old = {each.field.name: each for each in old.index.members(before) if each.field.name}
        self._new = {each.field.name: each for each in new.index.members(after) if each.field.name}
        self.pairs = {name: name for name in self._old if name in self._new}
        """The new name of each field that is still there."""
        self._retyped_in_place: set[str] = set()
        """The bit-fields whose new type leaves them where they were."""

    def fields(self) -> Iterator[tuple[ir.Field, ir.Field]]:
        return ((self._old[old].field, self._new[new].field) for old, new in self.pairs.items())

    def moved(self) -> list[str]:
        old, new = self._before.layout, self._after.layout
        if old is None or new is None:
            return []
        lines = [
            f"{self.name}.{name}: offset {_offset(self._old[name])} -> {_offset(self._new[other])}"
            for name, other in self.pairs.items()
            if self._old[name].bit_offset != self._new[other].bit_offset
        ]
        if old.size != new.size:
            lines.append(f"{self.name}: size {old.size} -> {new.size} bytes")
        if old.alignment != new.alignment:
            lines.append(f"{self.name}: alignment {old.alignment} -> {new.alignment}")
        return lines

    def resized_members(self) -> list[ir.Type]:
        """Return the old types of the fields that take another size or alignment now."""
        old, new = self._indexes
        return [
            before.type
            for before, after in self.fields()
            if old.shape(before.type) != new.shape(after.type)
            and before.name not in self._retyped_in_place
        ]

    def changes(self, types: TypeComparison, exposure: Callable[[], str | None]) -> list[Change]:
        old, new = self._before.layout, self._after.layout
        if old is None or new is None:
            kind = "record-completed" if new else "record-made-opaque"
            detail = "has a body now" if new else "is opaque now"
            return [] if old == new else [Change(kind, self.name, detail)]
        reserved = [
            name for name, each in self._old.items() if _is_reserved(each.field, self._indexes[0])
        ]
        changes = list(self._renames(types, but=reserved))
        if (old.size, old.alignment) == (new.size, new.alignment):
            changes += self._takeover(reserved, types)
        changes += self._renames(types)
        if gone := tuple(name for name in self._old if name not in self.pairs):
            changes.append(Change("field-removed", self.name, f"removed {', '.join(gone)}", gone))
        changes += self._retyped(types)
        kept = set(self.pairs.values())
        order = [name for name in self._new if name in kept]
        shifted = any(
            self._old[name].bit_offset != self._new[other].bit_offset
            for name, other in self.pairs.items()
        )
        if shifted and order != [self.pairs[name] for name in self._old if name in self.pairs]:
            detail = f"the order is now {', '.join(order)}"
            changes.append(Change("field-moved", self.name, detail, tuple(order)))
        changes += self._additions(kept, exposure)
        explained = any(
            each.kind.startswith(("field-", "record-grew", "bit-width", "width-"))
            and each.kind not in ("field-renamed", "field-added-in-place")
            for each in changes
        )
        realigned = shifted and all(
            each.kind.startswith("record-grew") or each.abi != "break" for each in changes
        )
        if self.moved() and (realigned or not explained) and not self.resized_members():
            detail = "the same fields are laid out differently"
            changes.append(Change("layout-changed", self.name, detail))
        return changes

    def _takeover(self, reserved: list[str], types: TypeComparison) -> list[Change]:
        """Find new fields in room that was free, and leave them out of the further comparison."""
        old, new = self._indexes
        used = {name: each for name, each in self._old.items() if name not in reserved}
        if any(
            name not in self.pairs or each.bit_offset != self._new[self.pairs[name]].bit_offset
            for name, each in used.items()
        ):
            return []
        kept = set(self.pairs.values())
        occupied = [_bits(each, old) for each in used.values()]
        set_aside = [_bits(self._old[name], old) for name in reserved]
        last = max((each.bit_offset for each in self._old.values()), default=0)
        # A field in the padding at the end is an appended one, which has its own rule.
        fresh = {
            name: each
            for name, each in self._new.items()
            if name not in kept
            and not _overlaps(bits := _bits(each, new), occupied)
            and (bits.start < last or _overlaps(bits, set_aside))
        }
        takers = [name for name, each in fresh.items() if not _is_reserved(each.field, new)]
        if not takers:
            return []
        given_up = [
            name
            for name in reserved
            if name not in self._new
            or _bits(self._old[name], old) != _bits(self._new[name], new)
            or types.difference(self._old[name].field.type, self._new[name].field.type)
        ]
        detail = f"added {self._described(takers)}, in {', '.join(given_up) or 'unused room'}"
        for name in (*given_up, *fresh):
            for table in (self._old, self._new, self.pairs):
                table.pop(name, None)
        return [Change("reserved-room-used", self.name, detail, (*takers, *given_up))]

    def _described(self, fields: list[str]) -> str:
        members = [self._new[name] for name in fields]
        return ", ".join(
            f"{declare(each.field.type, str(each.field.name))} at offset {_offset(each)}"
            for each in members
        )

    def _renames(self, types: TypeComparison, but: Container[str] = ()) -> Iterator[Change]:
        kept = set(self.pairs.values())
        fresh: dict[int, list[str]] = {}
        for name, member in self._new.items():
            if name not in kept:
                fresh.setdefault(member.bit_offset, []).append(name)
        for name, member in self._old.items():
            if name in self.pairs or name in but:
                continue
            for other in fresh.get(member.bit_offset, []):
                was, now = member.field, self._new[other].field
                is_alike = was.bits == now.bits and not types.difference(was.type, now.type)
                if is_alike or self._bit_field_rule(name, other) == "bit-field-retyped":
                    self.pairs[name] = other
                    fresh[member.bit_offset].remove(other)
                    yield Change("field-renamed", self.name, f"{name} -> {other}", (name,))
                    break

    def _retyped(self, types: TypeComparison) -> Iterator[Change]:
        for name, other in self.pairs.items():
            before, after = self._old[name].field, self._new[other].field
            kind = types.difference(before.type, after.type)
            is_changed = kind in BREAKS_LAYOUT or before.bits != after.bits
            if is_changed and (rule := self._bit_field_rule(name, other)):
                kind = rule
                self._retyped_in_place |= set() if rule == "width-changed" else {name}
            elif kind in BREAKS_LAYOUT and kind != "callback-signature-changed":
                kind = "field-retyped"
            elif before.bits != after.bits:
                kind = "bit-width-changed"
            if kind:
                detail = f"{field_text(before)} -> {field_text(after)}"
                yield Change(kind, self.name, detail, (str(before.name),))

    def _bit_field_rule(self, name: str, other: str) -> str | None:
        """Judge a bit-field of another type that keeps its width. MSVC may move it all the same."""
        (old, new), was, now = self._indexes, self._old[name], self._new[other]
        before, after = _values(was.field, old), _values(now.field, new)
        if not (was.field.bits or now.field.bits) or not (before and after):
            return None
        if before[0] != after[0] or len(_bits(was, old)) != len(_bits(now, new)):
            return None
        if was.bit_offset != now.bit_offset:
            return "width-changed"
        if before != after:
            return "signedness-changed"
        enum = old.declaration(was.field.type)
        is_lost = enum and enum.name != getattr(new.declaration(now.field.type), "name", None)
        return "enum-type-changed" if is_lost else "bit-field-retyped"

    def _additions(self, kept: set[str], exposure: Callable[[], str | None]) -> Iterator[Change]:
        names = list(self._new)
        last_kept = max((index for index, name in enumerate(names) if name in kept), default=-1)
        starts = {self._new[name].bit_offset for name in kept}
        inserted: list[str] = []
        appended: list[str] = []
        for index, name in enumerate(names):
            if name not in kept:
                # A field that starts where a kept one does is another member of its union.
                is_last = index > last_kept or self._new[name].bit_offset in starts
                (appended if is_last else inserted).append(name)

        if inserted:
            added = inserted + appended
            yield Change("field-inserted", self.name, f"added {self._described(added)}", (*added,))
        elif appended:
            old, new = self._before.layout, self._after.layout
            assert old is not None and new is not None
            kind, detail = "field-added-in-place", f"added {self._described(appended)}"
            if (old.size, old.alignment) != (new.size, new.alignment):
                why = exposure()
                kind = "record-grew" if why else "record-grew-behind-pointer"
                detail += f"; {old.size} -> {new.size} bytes" + (
                    f", and it is {why}" if why else ""
                )
            yield Change(kind, self.name, detail, tuple(appended))
