"""Spells what a caller must know of each declaration, so that releases can be compared."""

from __future__ import annotations

import functools
from collections.abc import Hashable, Mapping
from typing import NamedTuple

from ..model import ir
from ..model.type_index import Member, Spellings
from .callback_classes import CallbackClass
from .surface import Surface


class Identity(NamedTuple):
    name: str
    """The Python name in the declaration's own release."""
    declaration: ir.Declaration | CallbackClass
    facts: Hashable
    """Equal in two releases exactly when the binding of one serves for the other."""


def renames(surface: Surface) -> dict[str, str]:
    """Return what each alias of a class or function stands for: it may be an earlier name."""
    names, found = surface.names, {}
    for each in surface.api.declarations:
        if isinstance(each, ir.Alias):
            found[names.of[each.name]] = names.of[each.target]
        elif isinstance(each, ir.Typedef):
            target = surface.index.declaration(each.type)
            if isinstance(target, ir.Record | ir.Enum) and target.name in names.of:
                found[names.of[each.name]] = names.of[target.name]
    return found


def identities(surface: Surface, renamed: Mapping[str, str]) -> dict[str, Identity]:
    """Return the functions, variables, records and callback classes, by their newest names."""
    index = surface.index

    def name_of(c_name: str) -> str:
        name = surface.names.of.get(c_name, c_name)
        return renamed.get(name, name)

    def leaf(type_: ir.Primitive | ir.Named) -> str:
        found = index.declaration(type_)
        if isinstance(found, ir.Enum):
            return f"enum{index.numbers[found.base].size}"
        if isinstance(type_, ir.Named):
            return name_of(type_.name)
        return str(index.numbers.get(type_.name, type_.name))

    spellings, shapes = Spellings(index, leaf), dict[str, Hashable]()

    @functools.cache
    def spell(type_: ir.Type) -> str:
        return spellings(type_).replace(" const*", "*")  # const changes nothing in a call

    def member(each: Member) -> Hashable:
        field, inner = each.field, index.held_by_value(each.field.type)
        if field.bits is not None:  # of a bit-field's type, only the sign matters
            return field.name, each.bit_offset, field.bits, "'signed'" in spell(field.type)
        # A union that gains a member leaves what holds it as it was.
        is_union = isinstance(inner, ir.Record) and inner.union
        return field.name, each.bit_offset, spell(field.type), None if is_union else shape(inner)

    def shape(record: ir.Declaration | None) -> Hashable:
        if not isinstance(record, ir.Record) or not record.layout:
            return None
        if record.name not in shapes:
            members = tuple(map(member, index.members(record)))
            shapes[record.name] = record.layout.size, record.layout.alignment, members
        return shapes[record.name]

    found: dict[str, Identity] = {}

    def add(name: str, declaration: ir.Declaration | CallbackClass, facts: Hashable) -> None:
        # Where a release has both an old name and its new one, the new one counts.
        if name not in renamed or renamed[name] not in found:
            found[renamed.get(name, name)] = Identity(name, declaration, facts)

    for each in surface.api.declarations:
        if isinstance(each, ir.Function | ir.Variable) and not surface.refusal(each):
            add(surface.names.of[each.name], each, (each.symbol or each.name, spell(each.type)))
        elif isinstance(each, ir.Record) and each.layout and each.name in surface.names.of:
            add(surface.names.of[each.name], each, shape(each))
    for callback in surface.callbacks.all:
        if callback.scope is None and not surface.signature_refusal(callback.signature):
            add(callback.name, callback, spell(callback.signature))
    return found
