"""Questions about the types of one API: what a typedef stands for, how big, how laid out."""

from __future__ import annotations

import functools
import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from . import ir
from .targets import TARGETS

_LONGEST_SPELLING = 2000


class Member(NamedTuple):
    """A field at its offset in the outermost record."""

    field: ir.Field
    bit_offset: int


def qualified(type_: ir.Type, const: bool) -> ir.Type:
    """Add a `const`, which on an array belongs to the elements."""
    if not const or isinstance(type_, ir.Signature | ir.Unsupported):
        return type_
    if isinstance(type_, ir.Array):
        return ir.Array(qualified(type_.of, const), type_.length)
    if isinstance(type_, ir.Pointer):
        return ir.Pointer(type_.to, True)
    return type(type_)(type_.name, True)


def natural_layout(shapes: Sequence[tuple[int, int]], union: bool) -> ir.Layout:
    """Lay out members of the given sizes and alignments by C's ordinary rules."""
    offsets, end, alignment = [], 0, 1
    for member_size, member_alignment in shapes:
        start = 0 if union else end + -end % member_alignment
        offsets.append(start * 8)
        end, alignment = max(end, start + member_size), max(alignment, member_alignment)
    return ir.Layout(end + -end % alignment, alignment, tuple(offsets))


class TypeIndex:
    def __init__(self, target: str, declarations: Iterable[ir.Declaration]) -> None:
        self.target = TARGETS[target]
        self.numbers = self.target.numbers
        self.declared = {declaration.name: declaration for declaration in declarations}

    def typedefs(self, type_: ir.Type) -> list[ir.Typedef]:
        """Return the chain of typedefs that a type goes through."""
        chain = []
        while type(type_) is ir.Named and type(found := self.declared[type_.name]) is ir.Typedef:
            chain.append(found)
            type_ = found.type
        return chain

    def resolve(self, type_: ir.Type) -> ir.Type:
        """Look through typedefs at the outermost level."""
        while type(type_) is ir.Named and type(found := self.declared[type_.name]) is ir.Typedef:
            type_ = qualified(found.type, True) if type_.const else found.type
        return type_

    def declaration(self, type_: ir.Type) -> ir.Declaration | None:
        """Return the record, enum or skipped type that a type stands for."""
        resolved = self.resolve(type_)
        return self.declared[resolved.name] if isinstance(resolved, ir.Named) else None

    def primitive(self, type_: ir.Type) -> str:
        """Return the name of the built-in type that a type is stored as, if it is one."""
        if isinstance(resolved := self.resolve(type_), ir.Primitive):
            return resolved.name
        return found.base if isinstance(found := self.declaration(resolved), ir.Enum) else ""

    def decay(self, type_: ir.Type) -> ir.Type:
        """Return the type that a parameter really has."""
        resolved = self.resolve(type_)
        if isinstance(resolved, ir.Array):
            return ir.Pointer(resolved.of)
        return ir.Pointer(type_) if isinstance(resolved, ir.Signature) else type_

    def element(self, type_: ir.Type) -> ir.Type:
        """Look through typedefs and arrays."""
        while isinstance(type_ := self.resolve(type_), ir.Array):
            type_ = type_.of
        return type_

    def is_const(self, type_: ir.Type) -> bool:
        return getattr(self.element(type_), "const", False)

    def held_by_value(self, type_: ir.Type) -> ir.Declaration | None:
        """Return the declared type that a value, or an array of them, is made of."""
        return self.declaration(self.element(type_))

    def shape(self, type_: ir.Type) -> tuple[int, int] | None:
        """Return a type's size and natural alignment, or None if it has none that is known."""
        type_, declaration = self.resolve(type_), self.declaration(type_)
        if isinstance(type_, ir.Pointer):
            return self.target.pointer, self.target.pointer
        if number := self.numbers.get(self.primitive(type_)):
            return number.size, number.size
        if isinstance(type_, ir.Array) and (element := self.shape(type_.of)):
            return element[0] * (type_.length or 0), element[1]
        if isinstance(declaration, ir.Record) and declaration.layout:
            return declaration.layout.size, declaration.layout.alignment
        return None

    def size(self, type_: ir.Type) -> int:
        return (self.shape(type_) or (0, 0))[0]

    def members(self, record: ir.Record, start: int = 0) -> Iterator[Member]:
        """Yield a record's fields, with those of anonymous members in their place."""
        offsets = record.layout.bit_offsets if record.layout else ()
        for field, offset in zip(record.fields, offsets, strict=True):
            inner = self.declaration(field.type) if field.name is None else None
            if isinstance(inner, ir.Record):
                yield from self.members(inner, start + offset)
            else:
                yield Member(field, start + offset)

    def members_named(self, name: str, type_: ir.Type | None) -> list[tuple[ir.Record, Member]]:
        """Return a type's field of this name or, without a type, that of every record."""
        if not type_:
            return self._members_by_name.get((name, ""), [])
        record = self.declaration(type_)
        return self._members_by_name.get((name, record.name), []) if record else []

    def fields_named(self, name: str) -> list[ir.Field]:
        """Return the different fields that records have under a name."""
        if name not in self._fields_by_name:
            fields = (
                member.field._replace(comment="") for _, member in self.members_named(name, None)
            )
            self._fields_by_name[name] = list(dict.fromkeys(fields))
        return self._fields_by_name[name]

    @functools.cached_property
    def _fields_by_name(self) -> dict[str, list[ir.Field]]:
        return {}

    @functools.cached_property
    def _members_by_name(self) -> dict[tuple[str | None, str], list[tuple[ir.Record, Member]]]:
        found: dict[tuple[str | None, str], list[tuple[ir.Record, Member]]] = {}
        for record in self.declared.values():
            if isinstance(record, ir.Record):
                for member in self.members(record):
                    for holder in ("", record.name):
                        found.setdefault((member.field.name, holder), []).append((record, member))
        return found

    def transparent_members(self, type_: ir.Type) -> list[ir.Field]:
        """Return the members that a parameter takes values for, if it is a transparent union."""
        union = self.declaration(type_)
        if isinstance(union, ir.Record) and union.layout and union.layout.transparent:
            return list(union.fields)
        return []

    def is_natural(self, record: ir.Record) -> bool:
        """Whether a record has only named, whole members, placed by C's ordinary rules."""
        shapes = [
            shape
            for field in record.fields
            if field.name and field.bits is None and (shape := self.shape(field.type))
        ]
        if not record.fields or len(shapes) != len(record.fields):
            return False
        # Before Python 3.13, ctypes cannot align a record more than its own types are.
        limit = max(self.target.long_double, 8)
        fits = all(alignment <= limit for _, alignment in shapes)
        return fits and natural_layout(shapes, record.union) == record.layout


class Spellings:
    """Spells types with typedefs resolved, so that equal text means the same type."""

    def __init__(self, index: TypeIndex, leaf: Callable[[ir.Primitive | ir.Named], str]) -> None:
        self._index, self._leaf = index, leaf
        self._known: dict[ir.Type, str] = {}

    def __call__(self, type_: ir.Type) -> str:
        if type_ not in self._known:
            text = self._spell(self._index.resolve(type_))
            # Typedefs of callbacks that take each other can double in length at every step.
            if len(text) > _LONGEST_SPELLING:
                text = hashlib.sha256(text.encode()).hexdigest()
            self._known[type_] = text
        return self._known[type_]

    def _spell(self, type_: ir.Type) -> str:
        if isinstance(type_, ir.Pointer):
            return f"{self(type_.to)}{' const' if self._index.is_const(type_.to) else ''}*"
        if isinstance(type_, ir.Array):
            return f"{self(type_.of)}[{'' if type_.length is None else type_.length}]"
        if isinstance(type_, ir.Signature):
            parts = [self(self._index.decay(each.type)) for each in type_.parameters]
            parts += ["..."] if type_.variadic else []
            return f"{self(type_.result)}({', '.join(parts)})"
        return type_.spelling if isinstance(type_, ir.Unsupported) else self._leaf(type_)
