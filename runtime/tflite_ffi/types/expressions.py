"""Evaluates the expression of a macro, an inline function or a constant.

An expression is a tuple of an operator and its operands. Its type is found here, since that of
a macro depends on the arguments.
"""

from __future__ import annotations

import ctypes
import functools
import operator
from typing import Any

from ..memory.kind import kind_of
from ..memory.owner import allocate
from .arithmetic import COMPARISONS, bits_of, calculate, common_type, convert, is_float, promoted
from .arithmetic import wrapped as wrapped_to

Expression = tuple[Any, ...]
_NO_NUMBER = "void"
_CTYPES_CODES = {"bool": "?", "int": "bhilq", "uint": "BHILQ", "float": "fd"}


def _typed(value: Any) -> tuple[str, Any]:
    """Return an argument's type and value. A plain number has the type of a decimal literal."""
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
        return _NO_NUMBER, value
    for type_ in ("int32", "int64", "uint64"):
        if wrapped_to(value, type_) == value:
            return type_, int(value)
    raise OverflowError(f"{value} does not fit in any of C's integers")


def _parameter(type_: str, argument: Any) -> Any:
    """Take an argument as a bound function does: in either sign, but not if it is too wide."""
    given, value = _typed(argument)
    if given == _NO_NUMBER or (is_float(given) and not is_float(type_)):
        wanted = "a number" if is_float(type_) else "an integer"
        raise TypeError(f"expected {wanted}, not {type(argument).__name__}")
    bits = bits_of(type_)
    if "int" in type_ and not -(1 << bits - 1) <= value < 1 << bits:
        raise OverflowError(f"{value} does not fit in {type_}")
    return convert(value, type_)


def _type_of(expression: Expression) -> str:
    """Return the type of an expression, without calling anything."""
    symbol, *operands = expression
    if symbol == "argument":
        return _typed(operands[0])[0]
    if symbol in ("value", "parameter", "cast", "call"):
        return str(operands[0])
    if symbol == "object":
        return _NO_NUMBER
    if symbol in COMPARISONS or symbol in ("!", "&&", "||"):
        return "int32"
    if symbol == "?:":
        types = [_type_of(each) for each in operands[1:]]
        return _NO_NUMBER if _NO_NUMBER in types else common_type(*types)
    if len(operands) == 1 or symbol in ("<<", ">>"):
        return promoted(_number_type(operands[0]))
    return common_type(*map(_number_type, operands))


def _number_type(expression: Expression) -> str:
    type_ = _type_of(expression)
    if type_ == _NO_NUMBER:
        given = f", not {type(expression[1]).__name__}" * (expression[0] == "argument")
        raise TypeError(f"expected a number{given}")
    return type_


def _number(expression: Expression) -> Any:
    type_ = _number_type(expression)
    value = evaluate(expression)
    return convert(_typed(value)[1] if expression[0] == "argument" else value, type_)


def evaluate(expression: Expression) -> Any:
    """Return the value that C gives an expression."""
    symbol, *operands = expression
    if symbol in ("argument", "value"):
        return operands[-1]
    if symbol == "parameter":
        return _parameter(*operands)
    if symbol == "cast":
        return convert(_number(operands[1]), operands[0])
    if symbol == "call":
        return operands[1](*map(evaluate, operands[2:]))
    if symbol == "object":
        return _object(operands[0], operands[1:], readonly=False)
    if symbol == "!":
        return int(not _number(operands[0]))
    if symbol in ("&&", "||"):
        return int((all if symbol == "&&" else any)(map(_number, operands)))
    if symbol in COMPARISONS:
        type_ = common_type(*map(_number_type, operands))
        return int(COMPARISONS[symbol](*(convert(_number(each), type_) for each in operands)))
    type_ = _type_of(expression)
    if symbol == "?:":
        chosen = operands[1 if _number(operands[0]) else 2]
        return evaluate(chosen) if type_ == _NO_NUMBER else convert(_number(chosen), type_)
    values = [_number(each) for each in operands]
    if len(values) == 2:
        return calculate(symbol, values[0], values[1], type_)
    if symbol == "~":
        return calculate("^", values[0], -1, type_)
    return calculate("*", values[0], -1 if symbol == "-" else 1, type_)


def constant(expression: Expression) -> Any:
    """Return a constant record or array, which cannot be written to."""
    return _object(expression[1], expression[2:], readonly=True)


def _object(spelling: Any, members: Any, *, readonly: bool) -> Any:
    """Each member is the names and indices that lead to it, and then its value."""
    kind = kind_of(spelling)
    owner = allocate(kind.size, kind.alignment)
    whole = kind.load(owner.address, owner)
    for *path, last, value in members:
        store = setattr if isinstance(last, str) else operator.setitem
        store(functools.reduce(_part, path, whole), last, evaluate(value))
    return kind.load(owner.address, owner, True) if readonly else whole


def _part(whole: Any, step: str | int) -> Any:
    return getattr(whole, step) if isinstance(step, str) else whole[step]
