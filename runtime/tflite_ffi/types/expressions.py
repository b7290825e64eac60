"""Evaluates the expression of a macro, an inline function or a constant.

An expression is a tuple of an operator and its operands.
"""

from __future__ import annotations

import contextlib
import copy
import ctypes
import functools
import operator
from typing import Any

from ..memory.arrays import encode
from ..memory.owner import allocate
from ..memory.pointer import void
from ..memory.view import Kind, Viewed, kind_of
from .addresses import Address, field_of
from .arithmetic import COMPARISONS, bits_of, calculate, common_type, convert, is_float
from .constants import Typed, WideText, number_class
from .derived import PointerKind, String
from .expression_types import (
    PLACES,
    Expression,
    UntypedError,
    is_number,
    number_type,
    stored,
    target_type,
    type_of,
    typed,
)
from .record_kind import RecordKind
from .scalars import NAMED, Scalar, c_char, c_ssize_t


def _parameter(spelling: Any, argument: Any) -> Any:
    """Take a number as a bound function does. `_address` checks a pointer."""
    kind = NAMED[spelling] if isinstance(spelling, str) else spelling
    if not isinstance(kind, Scalar):
        return argument
    if isinstance(argument, bytes | str) and kind.size > 1:
        argument = typed(argument)[1]  # a character constant
    if is_float(kind.c_type) and isinstance(argument, int):
        return convert(typed(argument)[1], kind.c_type)  # rounds only once
    return convert(kind.check(argument), kind.c_type)


def _number(expression: Expression) -> Any:
    type_ = number_type(expression)
    value = evaluate(expression)
    return convert(typed(value)[1] if expression[0] == "argument" else value, type_)


def _index(expression: Expression) -> int:
    return operator.index(_number(expression))


def _is_true(expression: Expression) -> bool:
    return bool(_number(expression) if is_number(expression) else _address(expression).value)


def _place(expression: Expression) -> Address:
    """Return where a field, an element or a record is."""
    symbol, *operands = expression
    if symbol == "[]":
        return _address(operands[0]).moved(_index(operands[1]))
    if symbol == "field":
        return _address(operands[0]).member(operands[1])
    address = _address(expression)
    if not isinstance(address.target, RecordKind) or address.target.is_opaque:
        raise TypeError("expected a record, whose address can be taken")
    return address


def _address(expression: Expression) -> Address:
    """Evaluate a pointer, an array or a record."""
    symbol, *operands = expression
    if symbol == "argument":
        if isinstance(operands[0], int) and operands[0]:
            raise TypeError("expected a pointer, not int; cast() an address")
        return Address.of(operands[0])
    if symbol == "address":
        return _place(operands[0])
    if symbol == "?:":
        return _address(operands[1 if _is_true(operands[0]) else 2])
    if symbol == "pointer":
        kind, operand = operands
        if operand[0] == "argument" or is_number(operand):
            return Address.converted(evaluate(operand), kind)
        return _address(operand).cast(kind)
    if is_number(expression):
        if _number(expression):
            raise TypeError("expected a pointer, not a number")
        return Address.of(None)
    if symbol in ("+", "-"):
        pointer, count = operands[::-1] if symbol == "+" and is_number(operands[0]) else operands
        return _address(pointer).moved(_index(count) * (1 if symbol == "+" else -1))
    if symbol in PLACES and stored(expression)[0] is String:
        return Address.converted(_place(expression).read(text=False), String)
    if symbol == "parameter":
        kind = kind_of(operands[0])
        if not isinstance(kind, PointerKind):
            kind = PointerKind(kind, const=True)
        kind.locate(operands[1])  # refuses what a bound function would
        return Address.converted(operands[1], kind)
    value, target = evaluate(expression), target_type(expression)
    if isinstance(value, bytes):
        text = Address.converted(value, String)
        return text if target is void else text._replace(target=target)
    return Address.of(value)._replace(target=target)


def _cast(type_: str, operand: Expression) -> Any:
    """Cast to a number. A pointer gives its address, but a buffer or text argument is refused."""
    is_meant = operand[0] != "argument" or isinstance(operand[1], Viewed | ctypes.c_void_p)
    holds_address = bits_of(type_) in (1, c_ssize_t.size * 8) and not is_float(type_)
    if is_meant and holds_address and not is_number(operand):
        return convert(_address(operand).value, type_)
    return convert(_number(operand), type_)


def _size(expression: Expression) -> int:
    """Evaluate `sizeof`, whose argument may be a value or a type."""
    given = expression[1] if expression[0] == "argument" else None
    if expression[0] in PLACES:
        given = stored(expression)[0]
    if isinstance(given, Kind) or (isinstance(given, type) and hasattr(given, "_kind_")):
        kind = kind_of(given)
        kind.require_size()
        if kind is void or getattr(kind, "is_opaque", False):
            raise TypeError(f"the size of {kind.name} is unknown")
        return kind.size
    if isinstance(given, bytes | str) and not isinstance(given, WideText):
        return getattr(given, "_size_", len(encode(given)) + 1)  # plain text is a string literal
    if isinstance(given, type | ctypes.Array):
        return ctypes.sizeof(given)
    if not is_number(expression):
        raise TypeError("sizeof expected a type or a number: this may be a pointer or its target")
    return next(size for size in (1, 2, 4, 8) if size * 8 >= bits_of(number_type(expression)))


def _choose(expression: Expression) -> Any:
    """Evaluate `?:`, whose type depends on both branches."""
    chosen = expression[2 if _is_true(expression[1]) else 3]
    try:
        type_ = type_of(expression)
    except UntypedError:  # the branch that is not taken reads through None
        if is_number(chosen) and not 0 <= (value := _number(chosen)) < 2**24:
            raise
        return value if is_number(chosen) else evaluate(chosen)  # exact in any type
    if isinstance(type_, str):
        return convert(_number(chosen), type_)
    is_null = chosen[0] != "argument" and is_number(chosen)
    return _address(chosen).to_python() if is_null else evaluate(chosen)


def _passed(expression: Expression) -> Any:
    """Evaluate an argument for C. A `const char*` stays a pointer, and is not copied to bytes.

    An integer that C calculates keeps its type, so that it converts as in C.
    """
    if expression[0] in (*PLACES, "pointer", "address", "+", "-", "?:"):
        with contextlib.suppress(UntypedError):
            if type_of(expression) is c_char:
                return _address(expression)._replace(const=False).to_python()
    value = evaluate(expression)
    if type(value) is int and expression[0] != "argument":
        with contextlib.suppress(UntypedError):
            if isinstance(type_ := type_of(expression), str):
                return number_class(type_)(value)
    return value


def _compare(symbol: str, operands: list[Expression]) -> int:
    if not all(map(is_number, operands)):
        left, right = map(_address, operands)
        if symbol not in ("==", "!="):
            left.require_same_object(right)
        return int(COMPARISONS[symbol](left.value, right.value))
    type_ = common_type(*map(number_type, operands))
    return int(COMPARISONS[symbol](*(convert(_number(each), type_) for each in operands)))


def evaluate(expression: Expression) -> Any:
    """Return the value that C gives an expression."""
    symbol, *operands = expression
    if symbol in ("argument", "value"):
        return operands[-1]
    if symbol == "parameter":
        return _parameter(*operands)
    if symbol == "cast":
        return _cast(*operands)
    if symbol == "call":
        return operands[1](*map(_passed, operands[2:]))
    if symbol == "apply":
        if (function := evaluate(operands[1])) is None:
            raise ValueError("this function pointer is NULL")
        return function(*map(_passed, operands[2:]))
    if symbol == "sizeof":
        return _size(operands[0])
    if symbol == "swap":
        return int.from_bytes(_cast(*operands).to_bytes(bits_of(operands[0]) // 8, "big"), "little")
    if symbol == "object":
        return _object(operands[0], operands[1:], readonly=False)
    if symbol == "copy":
        return copy.copy(_address(operands[1]).read())
    if symbol == "[]":
        return _place(expression).read()
    if symbol == "field":
        record = _address(operands[0])
        if record.value:
            field_of(record.target, operands[1])
        return getattr(record.read(), operands[1])
    if symbol == "!":
        return int(not _is_true(operands[0]))
    if symbol in ("&&", "||"):
        return int((all if symbol == "&&" else any)(map(_is_true, operands)))
    if symbol in COMPARISONS:
        return _compare(symbol, operands)
    if symbol == "?:":
        return _choose(expression)
    if not isinstance(type_ := type_of(expression), str):
        return _address(expression).to_python()
    if symbol == "-" and not is_number(operands[0]):
        return _address(operands[0]).distance(_address(operands[1]))
    values = [_number(each) for each in operands]
    if len(values) == 2:
        return calculate(symbol, values[0], values[1], type_)
    if symbol == "~":
        return calculate("^", values[0], -1, type_)
    return calculate("*", values[0], -1 if symbol == "-" else 1, type_)


def macro(expression: Expression) -> Any:
    """Return a macro's value. On a header's constant it keeps its C type, for the next macro."""
    value = evaluate(expression)
    if type(value) is int and _has_constant(expression):
        with contextlib.suppress(UntypedError):
            return number_class(number_type(expression))(value)
    return value


def _has_constant(operand: Any) -> bool:
    return (
        any(map(_has_constant, operand)) if type(operand) is tuple else isinstance(operand, Typed)
    )


def constant(expression: Expression) -> Any:
    """Return a constant record or array, which cannot be written to."""
    return _object(expression[1], expression[2:], readonly=True)


def _object(spelling: Any, members: Any, *, readonly: bool) -> Any:
    """Build a record or array. Each of `members` is a path of names and indices, then a value."""
    kind = kind_of(spelling)
    owner = allocate(kind.size, kind.alignment)
    whole = kind.load(owner.address, owner)
    for *path, last, value in members:
        store = setattr if isinstance(last, str) else operator.setitem
        store(functools.reduce(_part, path, whole), last, _passed(value))
    return kind.load(owner.address, owner, True) if readonly else whole


def _part(whole: Any, step: str | int) -> Any:
    return getattr(whole, step) if isinstance(step, str) else whole[step]
