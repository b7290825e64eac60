"""clang's types as IR types."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Iterator

from ...model import ir
from ...model.type_index import qualified
from . import native
from .native import Cursor, Type

POINTER, _RECORD, _ENUM, _TYPEDEF, _NO_PROTOTYPE, _PROTOTYPE = 101, 105, 106, 107, 110, 111
_ARRAY, _INCOMPLETE_ARRAY, _VARIABLE_ARRAY, _ELABORATED = 112, 114, 115, 119
_PRIMITIVES = {
    2: "void",
    3: "bool",
    4: "char",
    5: "unsigned char",
    8: "unsigned short",
    9: "unsigned int",
    10: "unsigned long",
    11: "unsigned long long",
    13: "char",
    14: "signed char",
    16: "short",
    17: "int",
    18: "long",
    19: "long long",
    21: "float",
    22: "double",
    23: "long double",
}


_primitive = functools.cache(ir.Primitive)


def primitive_name(canonical: Type) -> str | None:
    """Return the name of a built-in type, or of the one that an enum is stored as."""
    if native.kind(canonical) == _ENUM:
        canonical = canonical.get_declaration().enum_type.get_canonical()
    return _PRIMITIVES.get(native.kind(canonical))


def element_of(type_: Type) -> tuple[Type, bool]:
    """Look through typedefs and arrays; also return whether there was an array."""
    in_array = False
    while True:
        kind = native.kind(type_)
        if kind == _ELABORATED:
            type_ = type_.get_named_type()
        elif kind == _TYPEDEF:
            type_ = type_.get_declaration().underlying_typedef_type
        elif kind in (_ARRAY, _INCOMPLETE_ARRAY):
            type_, in_array = type_.get_array_element_type(), True
        elif native.kind(canonical := type_.get_canonical()) != kind:
            type_ = canonical
        else:
            return type_, in_array


def _parameter_cursors(cursor: Cursor | None) -> Iterator[Cursor]:
    """Yield the parameters in a declarator: those of its result come before its own."""
    for child in native.children(cursor) if cursor else ():
        if native.kind(child) == native.PARAMETER:
            yield child


class TypeReader:
    """`refer` gives the type that stands for a record, enum or typedef, at a place."""

    def __init__(self, refer: Callable[[Cursor, str], ir.Type]) -> None:
        self._refer = refer

    def read(self, type_: Type, cursor: Cursor | None, place: str) -> ir.Type:
        """Convert the type of a declaration. `place` names any unnamed record in it."""
        return self._convert(type_, _parameter_cursors(cursor), place)

    def _convert(self, type_: Type, parameters: Iterator[Cursor], place: str) -> ir.Type:
        kind, const = native.kind(type_), type_.is_const_qualified()
        if kind in _PRIMITIVES:
            return _primitive(_PRIMITIVES[kind], const)
        if kind == POINTER:
            return ir.Pointer(self._convert(type_.get_pointee(), parameters, place), const)
        if kind in (_ELABORATED, _TYPEDEF, _RECORD, _ENUM):
            return qualified(self._refer(type_.get_declaration(), place), const)
        if kind in (_ARRAY, _INCOMPLETE_ARRAY, _VARIABLE_ARRAY):
            element = self._convert(type_.get_array_element_type(), parameters, place)
            length = type_.get_array_size() if kind == _ARRAY else None
            return qualified(ir.Array(element, length), const)
        if kind in (_PROTOTYPE, _NO_PROTOTYPE) and native.has_c_calling_convention(type_):
            return self._signature(type_, parameters, place)
        canonical = type_.get_canonical()
        if native.kind(canonical) != kind:
            return self._convert(canonical, parameters, place)
        return ir.Unsupported(re.sub(r" at [^)]*:\d+:\d+", "", canonical.spelling))

    def _signature(self, type_: Type, cursors: Iterator[Cursor], place: str) -> ir.Signature:
        result = self._convert(type_.get_result(), cursors, f"{place}.return")
        if native.kind(type_) == _NO_PROTOTYPE:
            return ir.Signature(result, (), unprototyped=True)
        parameters = []
        for index, declared in enumerate(native.argument_types(type_)):
            cursor = next(cursors, None)
            name = native.spelling(cursor) if cursor else ""
            converted = self.read(declared, cursor, f"{place}.{name or index}")
            parameters.append(ir.Parameter(name or None, converted))
        return ir.Signature(result, tuple(parameters), type_.is_function_variadic())
