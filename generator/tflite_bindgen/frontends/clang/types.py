"""clang's types as IR types."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from ...model import ir
from ...model.type_index import qualified
from ...model.validation import MAX_NESTING
from . import native
from .native import Cursor, Type, TypeKind


def primitive_name(canonical: Type) -> str | None:
    """Return the name of a built-in type, or of the one that an enum is stored as."""
    if canonical.kind == TypeKind.ENUM:
        canonical = native.canonical(native.enum_base(native.declaration_of(canonical)))
    return native.PRIMITIVES.get(canonical.kind)


def element_of(type_: Type) -> tuple[Type, bool]:
    """Look through typedefs and arrays; also return whether there was an array."""
    in_array = False
    while True:
        kind = type_.kind
        if kind == TypeKind.ELABORATED:
            type_ = native.named_type(type_)
        elif kind == TypeKind.TYPEDEF:
            type_ = native.underlying_type(native.declaration_of(type_))
        elif kind in (TypeKind.ARRAY, TypeKind.INCOMPLETE_ARRAY):
            type_, in_array = native.element(type_), True
        elif (canonical := native.canonical(type_)).kind != kind:
            type_ = canonical
        else:
            return type_, in_array


def _parameter_cursors(cursor: Cursor | None) -> Iterator[Cursor]:
    """Yield the parameters in a declarator: those of its result come before its own."""
    for child in native.children(cursor) if cursor else ():
        if child.kind == native.PARAMETER:
            yield child


class TypeReader:
    """`refer` gives the type that stands for a record, enum or typedef, at a place."""

    def __init__(self, refer: Callable[[Cursor, str], ir.Type]) -> None:
        self._refer, self._depth = refer, 0
        self._plain: dict[int, ir.Type] = {}
        """Converted types, by identity. A function type is left out: its parameter names vary."""

    def read(self, type_: Type, cursor: Cursor | None, place: str) -> ir.Type:
        """Convert the type of a declaration. `place` names any unnamed record in it."""
        known = self._plain.get(type_.identity)
        return known or self._convert(type_, _parameter_cursors(cursor), place)

    def _convert(self, type_: Type, parameters: Iterator[Cursor], place: str) -> ir.Type:
        if known := self._plain.get(type_.identity):
            return known
        # Python's own limit might strike in a call to libclang, which would disguise it.
        if self._depth > 4 * MAX_NESTING:
            raise RecursionError
        self._depth += 1
        converted = self._convert_anew(type_, parameters, place)
        self._depth -= 1
        if not ir.inline_signature(converted):
            self._plain[type_.identity] = converted
        return converted

    def _convert_anew(self, type_: Type, parameters: Iterator[Cursor], place: str) -> ir.Type:
        kind, const = type_.kind, native.is_const(type_)
        if kind in native.PRIMITIVES:
            return ir.Primitive(native.PRIMITIVES[kind], const)
        if kind == TypeKind.POINTER:
            return ir.Pointer(self._convert(native.pointee(type_), parameters, place), const)
        if kind in (TypeKind.ELABORATED, TypeKind.TYPEDEF, TypeKind.RECORD, TypeKind.ENUM):
            return qualified(self._refer(native.declaration_of(type_), place), const)
        if kind in (TypeKind.ARRAY, TypeKind.INCOMPLETE_ARRAY, TypeKind.VARIABLE_ARRAY):
            element = self._convert(native.element(type_), parameters, place)
            length = native.length(type_) if kind == TypeKind.ARRAY else None
            return qualified(ir.Array(element, length), const)
        if kind in (TypeKind.PROTOTYPE, TypeKind.NO_PROTOTYPE) and native.has_c_calling_convention(
            type_
        ):
            return self._signature(type_, parameters, place)
        canonical = native.canonical(type_)
        if canonical.kind != kind:
            return self._convert(canonical, parameters, place)
        return ir.Unsupported(re.sub(r" at [^)]*:\d+:\d+", "", native.type_spelling(canonical)))

    def _signature(self, type_: Type, cursors: Iterator[Cursor], place: str) -> ir.Signature:
        result = self._convert(native.result_type(type_), cursors, f"{place}.return")
        if type_.kind == TypeKind.NO_PROTOTYPE:
            return ir.Signature(result, (), unprototyped=True)
        parameters = []
        for index, declared in enumerate(native.argument_types(type_)):
            cursor = next(cursors, None)
            name = native.spelling(cursor) if cursor else ""
            converted = self.read(declared, cursor, f"{place}.{name or index}")
            parameters.append(ir.Parameter(name or None, converted))
        return ir.Signature(result, tuple(parameters), native.is_variadic(type_))
