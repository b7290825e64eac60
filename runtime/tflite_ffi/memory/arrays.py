"""Pointers to numbers: IntPointer and its kin, and their NumPy views."""

from __future__ import annotations

import ctypes
import enum
import math
import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar, overload

from .pointer import Indexable, Pointer, cast, new_array
from .sources import describe, locate
from .view import view_of

if TYPE_CHECKING:
    from typing_extensions import Self

_T = TypeVar("_T")
_SHOWN = 8


def _numpy_type(storage: Any) -> Any:
    import numpy

    # Pass the type's code: given a ctypes class, NumPy can swallow a Ctrl-C and give dtype(object).
    code = getattr(storage, "_type_", None)
    return numpy.dtype(code if isinstance(code, str) and code in "?bBhHiIlLqQfdg" else storage)


def _shown(value: Any) -> str:
    return value.name if isinstance(value, enum.Enum) else repr(value)


class ArrayPointer(Indexable, Generic[_T]):
    """A pointer to values.

    The constructor takes a count to allocate, a list to copy, or a pointer or contiguous array
    to view without a copy.
    """

    __slots__ = ("__weakref__", "_argument_", "_view_")
    _slices_to_bytes_: ClassVar[bool] = False

    def __new__(cls, source: Any = None, *values: Any, alignment: int = 1) -> Self:
        if values:
            source = (source, *values)
        if source is None or isinstance(source, Pointer):
            return cast(cls, source)
        if isinstance(source, list | tuple | range):
            pointer = new_array(cls, len(source), alignment)
            pointer[:] = source
            return pointer
        if hasattr(source, "__index__") and not getattr(source, "ndim", 0):
            return new_array(cls, source, alignment)
        item = locate(source).item
        if item is not None and not cls._element_.accepts(item):
            raise TypeError(f"{cls.__name__} cannot view {describe(item)}; use cast() to force it")
        return cast(cls, source)

    @overload
    def __getitem__(self, index: int) -> _T: ...
    @overload
    def __getitem__(self, index: slice) -> Any: ...
    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            values = [self[each] for each in self._range(index)]
            return bytes(value & 0xFF for value in values) if self._slices_to_bytes_ else values  # type: ignore[operator]
        view = self._view_
        return view.element.load(view.at(operator.index(index)), view.owner, view.readonly)

    def __setitem__(self, index: int | slice, value: Any) -> None:
        if not isinstance(index, slice):
            super().__setitem__(index, value)
            return
        places = self._range(index)
        if len(places) != len(value):
            raise ValueError(f"cannot assign {len(value)} values to {len(places)} elements")
        element = self._view_.element
        if isinstance(value, bytes | bytearray) and element.item == ("signed", 1):
            value = memoryview(value).cast("b")
        if check := getattr(element, "check", None):  # so that a bad number changes nothing
            value = list(map(check, value))
        for place, each in zip(places, value, strict=True):
            super().__setitem__(place, each)

    def _range(self, places: slice) -> range:
        open_ended = self._view_.limit is None and places.stop is not None and places.stop >= 0
        return range(*places.indices(places.stop if open_ended else len(self)))

    def get(self, index: int = 0, /) -> _T:
        return self[index]

    def put(self, first: Any, /, *value: Any) -> Self:
        """`put(value)`, `put(index, value)`, or copy a list, pointer or array here."""
        if value:
            (self[first],) = value
        elif isinstance(first, list | tuple):
            self[: len(first)] = first
        elif isinstance(first, int | float) or getattr(first, "ndim", None) == 0:
            self[0] = first
        else:
            super().put(first)
        return self

    def asBuffer(self) -> memoryview:
        code: Any = getattr(self._view_.element.storage, "_type_", None)
        memory: Any = self.asByteBuffer()
        typed = isinstance(code, str) and code != "g" and len(memory)
        return memory.cast(code) if typed else memory  # type: ignore[no-any-return]

    def asNumpy(self, shape: int | Sequence[int] | None = None) -> Any:
        """Return position..limit, or `shape` elements, as a NumPy array without a copy."""
        import numpy

        if shape is None:
            shape = len(self)
        dimensions = (shape,) if isinstance(shape, int) else tuple(shape)
        view, count = self._view_, math.prod(dimensions)
        view.at(0, count)
        memory = self.getPointer().limit(count).asByteBuffer()
        elements = numpy.frombuffer(memory, _numpy_type(view.element.storage))
        return elements.reshape(dimensions + elements.shape[1:])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        elements = self.asNumpy()
        return elements.astype(dtype or elements.dtype, copy=bool(copy))

    def _contents_(self) -> str:
        count = self._view_.remaining
        # Showing a pointer's target would follow it, and it may dangle.
        if count is None or self._view_.element.storage is ctypes.c_void_p:
            return ""
        shown = [_shown(self[index]) for index in range(min(count, _SHOWN))]
        return f": [{', '.join(shown)}{', ...' if count > _SHOWN else ''}]"


class BytePointer(ArrayPointer[int]):
    """A pointer to `char`. From `str` or `bytes` it copies, and adds a NUL past the limit."""

    __slots__ = ()
    _slices_to_bytes_ = True

    def __new__(cls, source: Any = None, *values: Any, alignment: int = 1) -> Self:
        if not isinstance(source, str | bytes):
            return super().__new__(cls, source, *values, alignment=alignment)
        text = encode(source)
        return new_array(cls, len(text) + 1, alignment).putString(text).limit(len(text))  # type: ignore[no-any-return]

    def getStringBytes(self) -> bytes:
        """Return the bytes up to the first NUL, or up to the limit."""
        view = view_of(self)
        if view.remaining is None:
            return ctypes.string_at(view.at(0))
        return bytes(self).partition(b"\0")[0]

    def getString(self, encoding: str = "utf-8") -> str:
        return self.getStringBytes().decode(encoding)

    def putString(self, text: str | bytes) -> Self:
        """Write text and a NUL at the position."""
        return self.put(encode(text) + b"\0")


class SBytePointer(BytePointer):
    """A pointer to `signed char`, whose slices are lists."""

    __slots__ = ()
    _slices_to_bytes_ = False


def encode(text: str | bytes) -> bytes:
    return text.encode("utf-8", "surrogateescape") if isinstance(text, str) else text


class UBytePointer(BytePointer):
    """A pointer to `unsigned char`."""

    __slots__ = ()


class ShortPointer(ArrayPointer[int]):
    """A pointer to `short`."""

    __slots__ = ()


class UShortPointer(ShortPointer):
    """A pointer to `unsigned short`."""

    __slots__ = ()


class IntPointer(ArrayPointer[int]):
    """A pointer to `int`."""

    __slots__ = ()


class UIntPointer(IntPointer):
    """A pointer to `unsigned int`."""

    __slots__ = ()


class LongPointer(ArrayPointer[int]):
    """A pointer to `int64_t`."""

    __slots__ = ()


class ULongPointer(LongPointer):
    """A pointer to `uint64_t`."""

    __slots__ = ()


class CLongPointer(ArrayPointer[int]):
    """A pointer to `long`."""

    __slots__ = ()


class SizeTPointer(ArrayPointer[int]):
    """A pointer to `size_t`."""

    __slots__ = ()


class CharPointer(ArrayPointer[int]):
    """A pointer to `wchar_t`."""

    __slots__ = ()


class BoolPointer(ArrayPointer[bool]):
    """A pointer to `bool`."""

    __slots__ = ()


class FloatPointer(ArrayPointer[float]):
    """A pointer to `float`."""

    __slots__ = ()


class DoublePointer(ArrayPointer[float]):
    """A pointer to `double`."""

    __slots__ = ()
