"""A header's constants: Python numbers that know their C type."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import Any

from .arithmetic import common_type, promoted, wrapped


class Typed:
    """An int that converts as in C. Its `|`, `&`, `^` and `~` keep the type."""

    __slots__ = ()
    _c_type_: str

    def __or__(self, other: int) -> int:
        return _combine(operator.or_, self, other)

    def __and__(self, other: int) -> int:
        return _combine(operator.and_, self, other)

    def __xor__(self, other: int) -> int:
        return _combine(operator.xor, self, other)

    __ror__, __rand__, __rxor__ = __or__, __and__, __xor__

    def __invert__(self: Any) -> int:
        # Python's value, so that `wide & ~MASK` loses no bits. `c_value` gives C's.
        return integer_class(promoted(self._c_type_))(~int(self))


def c_value(constant: Any) -> int:
    """Return the value of a `Typed`, as a plain int."""
    return wrapped(int(constant), constant._c_type_)


def _combine(operation: Callable[[int, int], int], left: Any, right: Any) -> int:
    if isinstance(right, Typed):
        type_ = common_type(left._c_type_, right._c_type_)
        return integer_class(type_)(wrapped(operation(c_value(left), c_value(right)), type_))
    if not isinstance(right, int):
        return NotImplemented  # type: ignore[no-any-return]
    type_, result = promoted(left._c_type_), operation(int(left), int(right))
    if wrapped(int(right), type_) != right:
        return result  # plain, so it must fit wherever it goes
    return integer_class(type_)(wrapped(result, type_))


class _IntegerConstant(Typed, int):
    __slots__ = ()

    def __reduce__(self) -> tuple[Any, ...]:
        return int, (int(self),)

    def __copy__(self, memo: object = None) -> int:
        return self

    __deepcopy__ = __copy__


@functools.cache
def integer_class(type_: str) -> type[int]:
    """Return the class of the constants that have a type, such as `uint32`."""
    return type(type_, (_IntegerConstant,), {"__slots__": (), "_c_type_": type_})
