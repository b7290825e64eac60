"""Finds the C type of an expression, which in a macro depends on the arguments."""

from __future__ import annotations

import ctypes
from typing import Any

from ..memory.pointer import void
from ..memory.view import Kind, kind_of
from ..target import ABI
from .addresses import Address, field_of, target_of
from .arithmetic import COMPARISONS, common_type, promoted, wrapped
from .constants import Constant, Typed, c_value
from .scalars import Integer, Scalar, c_char, c_size_t, c_ssize_t

Expression = tuple[Any, ...]
Type = str | Kind
"""A number's type, or what a pointer points to."""
_UNTYPED = Kind()
"""The target type of an argument that is None."""
NO_NUMBER = "void"
_LONG_DOUBLE = "Python cannot calculate with long double"
PLACES = ("field", "[]")
_TYPE_FIRST = ("value", "parameter", "cast", "pointer", "call", "apply", "object", "copy", "swap")
"""The operators whose first operand is the type of their result."""
_CTYPES_CODES = {"bool": "?", "int": "bhilq", "uint": "BHILQ", "float": "fd"}


class UntypedError(ValueError):
    """An expression reads through None, so its type is not known."""


def typed(value: Any) -> tuple[str, Any]:
    """Return an argument's type and value. A plain number has the type of a decimal literal."""
    if isinstance(value, Typed):
        return value._c_type_, c_value(value)
    if isinstance(value, Constant):
        type_ = getattr(value, "_c_type_", NO_NUMBER)
        if type_ == "long double":
            raise TypeError(_LONG_DOUBLE)
        return type_, value
    if isinstance(value, ctypes.c_char):
        value = c_char.storage(ord(value.value))
    is_ctypes = isinstance(value, ctypes._SimpleCData)
    if is_ctypes or (getattr(value, "shape", None) == () and hasattr(value, "dtype")):
        code = value._type_ if is_ctypes else value.dtype.char
        for family, codes in _CTYPES_CODES.items():
            if code in codes:
                bits = 8 * (ctypes.sizeof(value) if is_ctypes else value.itemsize)
                type_ = family if family == "bool" else f"{family}{bits}"
                return type_, value.value if is_ctypes else value.item()
    if isinstance(value, float):
        return "float64", float(value)
    if isinstance(value, bytes | str) and len(value) == 1 and value.isascii():
        return "int32", ord(value)
    if not isinstance(value, int):
        return NO_NUMBER, value
    for type_ in ("int32", "int64", "uint64"):
        if wrapped(value, type_) == value:
            return type_, int(value)
    raise OverflowError(f"{value} does not fit in any of C's integers")


def _declared(spelling: Any, bits: int | None = None) -> Type:
    """Return the type that a value has in an expression, given the one that it is declared with."""
    if isinstance(spelling, str):
        return void if spelling == NO_NUMBER else spelling
    kind = kind_of(spelling)
    if not isinstance(kind, Scalar):
        return target_of(kind)
    if kind.name == "long double":
        raise TypeError(_LONG_DOUBLE)
    if not isinstance(kind, Integer):
        return kind.c_type
    # Only gcc calculates in the width of a bit-field that is wider than an int.
    if bits is None or (bits > 32 and ABI.compiler != "gcc"):
        bits = kind.size * 8
    return f"{'int' if kind.signed else 'uint'}{bits}"


def stored(expression: Expression) -> tuple[Kind, int | None]:
    """Return the declared type and the bits of a field or an element."""
    symbol, operand, *rest = expression
    target = target_type(operand)
    if target is _UNTYPED:
        if symbol == "[]" or len(rest) == 1:
            raise UntypedError("this pointer is NULL, and None does not say what it would point to")
        return kind_of(rest[1]), rest[2]  # the type that the generator found for the field
    if symbol == "[]":
        return target, None
    field = field_of(target, rest[0])
    return field.kind, field.bits


def target_type(expression: Expression) -> Kind:
    if expression[0] == "argument" and not isinstance(expression[1], int | None):
        return Address.of(expression[1]).target
    type_ = type_of(expression)
    if isinstance(type_, str):
        raise TypeError("expected a pointer, not a number")
    return type_


def type_of(expression: Expression) -> Type:
    """Return the type of an expression, without calling or reading anything."""
    symbol, *operands = expression
    if symbol == "argument":
        if (name := typed(operands[0])[0]) != NO_NUMBER:
            return name
        try:
            return _UNTYPED if operands[0] is None else Address.of(operands[0]).target
        except TypeError:  # only a bound function may know what to make of it
            return void
    if symbol == "value" and isinstance(operands[1], bytes):
        return c_char
    if symbol in _TYPE_FIRST:
        return _declared(operands[0])
    if symbol == "sizeof":
        return _declared(c_size_t)
    if symbol in PLACES:
        return _declared(*stored(expression))
    if symbol == "address":
        return stored(operands[0])[0] if operands[0][0] in PLACES else target_type(operands[0])
    if symbol in COMPARISONS or symbol in ("!", "&&", "||"):
        return "int32"
    if symbol not in ("+", "-", "?:") or len(operands) == 1:
        types = [number_type(each) for each in operands]
        is_own = len(operands) == 1 or symbol in ("<<", ">>")
        return promoted(types[0]) if is_own else common_type(*types)
    left, right = map(type_of, operands[-2:])
    if isinstance(left, str):
        return common_type(left, right) if isinstance(right, str) else right
    if symbol == "-" and not isinstance(right, str):
        return _declared(c_ssize_t)
    return right if left in (void, _UNTYPED) and not isinstance(right, str) else left


def is_number(expression: Expression) -> bool:
    return isinstance(type_of(expression), str)


def number_type(expression: Expression) -> str:
    type_ = type_of(expression)
    if not isinstance(type_, str):
        given = f", not {type(expression[1]).__name__}" if expression[0] == "argument" else ""
        raise TypeError(f"expected a number{given}")
    return type_
