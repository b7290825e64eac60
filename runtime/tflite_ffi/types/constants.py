"""A header's constants: Python numbers and strings that know their C type."""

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
        return _typed(~int(self), promoted(self._c_type_))


def c_value(constant: Any) -> int:
    """Return the value of a `Typed`, as a plain int."""
    return wrapped(int(constant), constant._c_type_)


def _typed(value: int, type_: str) -> int:
    return number_class(type_)(value)  # type: ignore[no-any-return]


def _combine(operation: Callable[[int, int], int], left: Any, right: Any) -> int:
    if isinstance(right, Typed):
        type_ = common_type(left._c_type_, right._c_type_)
        return _typed(wrapped(operation(c_value(left), c_value(right)), type_), type_)
    if not isinstance(right, int):
        return NotImplemented  # type: ignore[no-any-return]
    type_, result = promoted(left._c_type_), operation(int(left), int(right))
    if wrapped(int(right), type_) != right:
        return result  # plain, so it must fit wherever it goes
    return _typed(wrapped(result, type_), type_)


class Constant:
    """Pickles as the built-in type `_plain_`, and NumPy calculates with it as with that."""

    __slots__ = ()
    _plain_: Any

    def __reduce__(self: Any) -> tuple[Any, ...]:
        return self._plain_, self.__getnewargs__()

    def __copy__(self, memo: object = None) -> Any:
        return self

    __deepcopy__ = __copy__

    def __array_ufunc__(self, ufunc: Any, method: str, *operands: Any, **options: Any) -> Any:
        # NumPy takes a subclass of int for an int64, so `flags &= MASK` would fail on uint8.
        plain = (each._plain_(each) if isinstance(each, Constant) else each for each in operands)
        return getattr(ufunc, method)(*plain, **options)


@functools.cache
def number_class(type_: str) -> Any:
    """Return the class of the constants that have a type, such as `uint32` or `float32`."""
    bases = (Constant, Typed, int) if "int" in type_ or type_ == "bool" else (Constant, float)
    return type(type_, bases, {"__slots__": (), "_c_type_": type_, "_plain_": bases[-1]})


class Text(Constant, bytes):
    """A string whose size or elements a macro could not tell from plain bytes."""

    _plain_ = bytes
    _size_: int
    _element_: Any


class WideText(Constant, str):
    """A wide string. A macro can pass it on, but not read it."""

    __slots__ = ()
    _plain_ = str


def text_constant(value: bytes | str, size: int = 0, element: Any = None) -> Any:
    """Return a header's string. By default, its `sizeof` and its elements are a literal's."""
    if isinstance(value, str):
        return WideText(value)
    text = Text(value)
    text._size_, text._element_ = size or len(value) + 1, element
    return text
