"""The bases of the generated classes, their sequences, and their error."""

from __future__ import annotations

import contextlib
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar, overload

from ..memory.pointer import Pointer, cast
from ..memory.view import Wrapper, kind_of, unwrapped, view_of

if TYPE_CHECKING:
    from typing_extensions import Self

Handle_co = TypeVar("Handle_co", bound=Pointer, covariant=True)
Item = TypeVar("Item")


class StatusError(RuntimeError):
    """A C function failed. `status` is what it returned, or None if it gave NULL for a result."""

    def __init__(self, status: object, function: str) -> None:
        super().__init__(status, function)
        self.status, self.function = status, function

    def __str__(self) -> str:
        if self.status is None:
            return f"{self.function} gave NULL"
        return f"{self.function} failed with {getattr(self.status, 'name', self.status)}"


class Object(Wrapper[Handle_co]):
    """A C object. `raw` is its handle, which a raw function takes as it takes this."""

    __slots__ = ("__weakref__",)
    _record_: ClassVar[object]
    """The raw class."""
    _shown_: ClassVar[tuple[str, ...]] = ()
    """The properties that `repr` shows."""

    def __init__(self, handle: Handle_co, /) -> None:
        """Wrap a raw handle. The two are then closed together."""
        raw, kind = unwrapped(handle), kind_of(self._record_)
        if not (isinstance(raw, Pointer) and kind.accepts(type(raw))):
            cls, found = type(self).__name__, type(handle).__name__ + kind.objection(type(raw))
            raise TypeError(f"{cls}() wraps a {kind.name}, not {found}; a class method makes one")
        if not view_of(raw).here():
            raise ValueError(f"this {kind.name} is NULL")
        if not isinstance(raw, kind.storage):  # another record, which it `accepts`
            owns, raw = view_of(raw).owns, cast(kind.storage, raw)
            view_of(raw).owns = owns
        self._handle_ = raw

    def close(self) -> None:
        """Free it, once nothing borrows it. This does nothing to a part of another object."""
        Pointer.close(self._handle_)

    def __enter__(self) -> Self:
        view_of(self._handle_).here()
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Object):
            return NotImplemented
        # A new object may have the address of a closed one.
        alike = bool(self._handle_) == bool(other._handle_)
        return alike and self._handle_ == other._handle_

    def __hash__(self) -> int:
        return hash(self._handle_)

    def __reduce__(self) -> str:
        raise TypeError(f"a {type(self).__name__} is C's, and cannot be copied or pickled")

    def __repr__(self) -> str:
        if not self._handle_:
            return f"<{type(self).__name__}, closed>"
        facts = list(self._facts_()) or [f"at {view_of(self._handle_).address:#x}"]
        return f"<{type(self).__name__} {' '.join(facts)}>"

    def _facts_(self) -> Iterator[str]:
        for name in self._shown_:
            with contextlib.suppress(StatusError, NotImplementedError, ValueError):
                value = getattr(self, name)
                if isinstance(value, memoryview):
                    yield f"{name}={value.nbytes}"
                elif value is not None:
                    yield f"{name}={getattr(value, 'name', None) or repr(value)}"


class ArrayObject(Object[Handle_co], Generic[Handle_co, Item]):
    """A C object that ends in a counted array of numbers, and is indexed as that."""

    __slots__ = ()
    _field_: ClassVar[str]

    @property
    def _array_(self) -> Any:
        return getattr(self._handle_, self._field_)

    def __len__(self) -> int:
        return len(self._array_)

    def __iter__(self) -> Iterator[Item]:
        return iter(self[:])

    @overload
    def __getitem__(self, index: int) -> Item: ...
    @overload
    def __getitem__(self, index: slice) -> list[Item]: ...
    def __getitem__(self, index: int | slice) -> Item | list[Item]:
        return Indexed[Item](self.__len__, self._array_.__getitem__)[index]

    @overload
    def __setitem__(self, index: int, value: Item) -> None: ...
    @overload
    def __setitem__(self, index: slice, value: Iterable[Item]) -> None: ...
    def __setitem__(self, index: int | slice, value: Any) -> None:
        if isinstance(index, slice):
            self._array_[index] = list(value)
        else:
            self._array_[_place(index, len(self))] = value

    def _facts_(self) -> Iterator[str]:
        yield repr(self[:])


def _place(index: int, count: int) -> int:
    if not -count <= (index := operator.index(index)) < count:
        raise IndexError(f"index {index} is out of range; there are {count}")
    return index % count


class Indexed(Sequence[Item]):
    """What a count and a getter by index give. Each use asks C again."""

    __slots__ = ("_count", "_get")

    def __init__(self, count: Callable[[], int], get: Callable[[int], Item]) -> None:
        self._count, self._get = count, get

    def __len__(self) -> int:
        return max(self._count(), 0)

    @overload
    def __getitem__(self, index: int) -> Item: ...
    @overload
    def __getitem__(self, index: slice) -> list[Item]: ...
    def __getitem__(self, index: int | slice) -> Item | list[Item]:
        if isinstance(index, slice):
            return list(map(self._get, range(len(self))[index]))
        return self._get(_place(index, len(self)))

    def __iter__(self) -> Iterator[Item]:
        index = 0
        while index < len(self):  # which the loop's body may change
            yield self._get(index)
            index += 1

    def __eq__(self, other: object) -> bool:
        return self[:] == list(other) if isinstance(other, Indexed | list | tuple) else False

    def __repr__(self) -> str:
        return repr(self[:])
