"""C's arithmetic. A type is `bool`, or a family and its bits: `int8`, `uint32`, `float64`.

Where C gives an operation no value, it raises.
"""

import ctypes
import functools
import math
import operator
from typing import Any

COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
_EXACT = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
}


@functools.cache
def bits_of(type_: str) -> int:
    return 1 if type_ == "bool" else int(type_.rpartition("t")[2])


def is_float(type_: str) -> bool:
    return type_.startswith("float")


def promoted(type_: str) -> str:
    return "int32" if bits_of(type_) < 32 else type_


@functools.cache
def common_type(left: str, right: str) -> str:
    """Return the type that the usual arithmetic conversions give two operands."""
    types = promoted(left), promoted(right)
    return max(types, key=lambda each: (is_float(each), bits_of(each), each.startswith("u")))


def wrapped(value: int, type_: str) -> int:
    bits = bits_of(type_)
    value %= 1 << bits
    return value - (1 << bits) if type_.startswith("int") and value >> bits - 1 else value


def _fitting(value: int, type_: str) -> int:
    if wrapped(value, type_) != value:
        raise OverflowError(f"{value} does not fit in {type_}, so C gives it no value")
    return value


def convert(value: Any, type_: str) -> Any:
    if type_ == "bool":
        return bool(value)
    if type_ == "float64":
        return float(value)
    if type_ == "float32":
        if isinstance(value, int) and abs(value) >> 53 and value & 0xFFF:
            value = value & ~0xFFF | 0x800  # exact as a double, so that it is rounded only once
        return ctypes.c_float(value).value
    if isinstance(value, float):
        return _fitting(int(value), type_)
    return wrapped(int(value), type_)


def calculate(symbol: str, left: Any, right: Any, type_: str) -> Any:
    """Apply a binary operator in the type of its result."""
    if symbol not in ("+", "-", "*", "/") and float in (type(left), type(right)):
        raise TypeError(f"C's {symbol} takes integers, not floats")
    left = convert(left, type_)
    if symbol in ("<<", ">>"):
        if not 0 <= right < bits_of(type_):
            raise OverflowError(f"{type_} cannot be shifted by {right}, so C gives it no value")
        # gcc and clang let a signed value's bits be shifted out, as an unsigned one's are.
        return wrapped(left << right if symbol == "<<" else left >> right, type_)
    right = convert(right, type_)
    if symbol in _EXACT:
        result = _EXACT[symbol](left, right)
    elif is_float(type_):
        result = left / right if right else left * math.copysign(math.inf, right)
    else:
        quotient = abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)
        result = _fitting(quotient, type_) if symbol == "/" else left - quotient * right
    return _fitting(result, type_) if type_.startswith("int") else convert(result, type_)
