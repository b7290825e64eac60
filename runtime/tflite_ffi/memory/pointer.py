"""Pointer, the base of every record, array and callback class."""

from __future__ import annotations

import ctypes
import operator
from collections.abc import Callable, Iterator
from ctypes import c_int, c_size_t, c_void_p
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar, overload

from ..errors import IncompatibleLibraryError
from . import scope
from .heap import Heap, address_of, as_byte, from_malloc, make_null
from .owner import Owner, allocate, copy_memory
from .sources import describe, locate
from .system import libc
from .view import Kind, View, Viewed, view_of

if TYPE_CHECKING:
    from typing_extensions import Self

_P = TypeVar("_P", bound="Pointer")


class Number(int):
    """An int that can also be called, since JavaCPP has both `p.limit` and `p.limit()`."""

    _assign: Callable[[int], Any]

    @overload
    def __call__(self, /) -> int: ...
    @overload
    def __call__(self, value: int, /) -> Any: ...
    def __call__(self, value: int | None = None, /) -> Any:
        return int(self) if value is None else self._assign(value)


class _Bound:
    """`position`, `limit` or `capacity`: read, assigned, or called with a new value."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, pointer: Pointer | None, owner: type | None = None) -> Number:
        if pointer is None:
            return self  # type: ignore[return-value]
        number = Number(getattr(view_of(pointer), self._name) or 0)
        number._assign = lambda value: self._move(pointer, value)
        return number

    def __set__(self, pointer: Pointer, value: int) -> None:
        self._move(pointer, value)

    def _move(self, pointer: Pointer, value: int) -> Pointer:
        view, value = view_of(pointer), operator.index(value)
        view.here()
        ceiling = view.limit if self._name == "position" else view.capacity
        if value < 0 or (ceiling is not None and value > ceiling):
            raise IndexError(f"{self._name} {value} is out of range; the end is {ceiling}")
        if not view.element.size:
            raise TypeError(f"{view.element.name} has no size")
        if value and self._name == "position":
            view.element.require_size()
        setattr(view, self._name, value)
        if self._name == "capacity":
            view.limit = value
        pointer._moved_()
        return pointer


class Pointer(Viewed, Heap):
    """A native address with a position, bounds and, where it allocated, ownership.

    `Pointer()` is NULL, and `Pointer(p)` is an untyped view of `p`.
    """

    __slots__ = ()
    _element_: ClassVar[Kind]

    position = _Bound()
    limit = _Bound()
    capacity = _Bound()

    def __new__(cls, source: Any = None) -> Self:
        return cls.cast(source)

    @classmethod
    def _over_(cls, view: View) -> Self:
        """Return an instance with the given view."""
        pointer: Any = object.__new__(VoidPointer if cls is Pointer else cls)
        pointer._view_, pointer._argument_ = view, None
        return pointer  # type: ignore[no-any-return]

    @staticmethod
    def malloc(size: int) -> VoidPointer | Any:
        return _untyped(libc("malloc", c_void_p, c_size_t)(size), size)

    @staticmethod
    def calloc(count: int, size: int) -> VoidPointer | Any:
        return _untyped(libc("calloc", c_void_p, c_size_t, c_size_t)(count, size), count * size)

    @staticmethod
    def realloc(pointer: Any, size: int) -> VoidPointer | Any:
        address = libc("realloc", c_void_p, c_void_p, c_size_t)(from_malloc(pointer), size)
        if address or not size:
            make_null(pointer)
        return _untyped(address, size)

    @staticmethod
    def memchr(memory: Any, byte: int, size: int) -> VoidPointer | Any:
        search = libc("memchr", c_void_p, c_void_p, c_int, c_size_t)
        return _untyped(search(address_of(memory, size), byte, size), None)

    @classmethod
    def array(cls, count: int, *, alignment: int = 1) -> Self:
        """Allocate `count` zeroed elements, at a multiple of `alignment` bytes."""
        return new_array(cls, count, alignment)

    @classmethod
    def cast(cls, source: Any) -> Self:
        """View a pointer, buffer or address as this class; the view keeps its source alive."""
        return cast(cls, source)

    @classmethod
    def sizeof(cls) -> int:
        """Return the size of one element in bytes."""
        return cls._element_.size

    @classmethod
    def offsetof(cls, field: str) -> int:
        """Return the byte offset of a field."""
        raise AttributeError(f"{cls.__name__} has no field {field!r}")

    @property
    def address(self) -> Number:
        """The base address, whatever the position; 0 once closed."""
        view = view_of(self)
        return Number(0 if view.owner and view.owner.closed else view.address)

    def isNull(self) -> bool:
        return not self

    def setNull(self) -> None:
        """Make this pointer NULL without freeing anything."""
        Pointer.deallocate(self, False)
        self._attach_(View(0, view_of(self).element))

    @overload
    def getPointer(self, index: int = 0, /) -> Self: ...
    @overload
    def getPointer(self, cls: type[_P], index: int = 0, /) -> _P: ...
    def getPointer(self, first: Any = 0, index: int = 0, /) -> Any:
        """Return a new view, `index` elements past the position, optionally as another class."""
        if isinstance(first, type):
            return Pointer.getPointer(cast(first, self), index)
        view, index = view_of(self), operator.index(first)
        address = view.at(index) if index else view.here()
        count = None if view.limit is None else max(view.limit - view.position - index, 0)
        shifted = View(address, view.element, count, view.owner, view.readonly)
        return view.element.pointer(shifted) if view.element.size else self._over_(shifted)

    def put(self, source: Any, /) -> Self:
        """Copy `source`'s position..limit (one element if that is unknown) to this position."""
        view, found = view_of(self), locate(source)
        if found.item is not None and not view.element.accepts(found.item):
            raise TypeError(f"cannot put {describe(found.item)} into {view.element.name}")
        address, size = found.address, found.size
        if isinstance(source, Viewed):
            address, size = view_of(source).span()
        if size is None or source is None:
            raise TypeError(f"the size of this {type(source).__name__} is unknown")
        target = view.at(0, -(-size // view.element.size), write=True)
        copy_memory(target, view.owner, address, found.owner, size)
        return self

    def fill(self, byte: int) -> Self:
        """Set every byte of position..limit."""
        address, size = view_of(self).span(write=True)
        ctypes.memset(address, as_byte(byte), size)
        return self

    def zero(self) -> Self:
        return Pointer.fill(self, 0)

    def asByteBuffer(self) -> memoryview:
        """Return position..limit without a copy. The memory lasts as long as the result."""
        view = view_of(self)
        address, size = view.span()
        window = _Window.from_address(address)
        window.owner, window.borrower = view.owner, view.owner and view.owner.export()
        memory = memoryview(window).cast("B")[:size]
        return memory.toreadonly() if view.readonly else memory

    def asBuffer(self) -> memoryview:
        """Return `asByteBuffer()`, with typed items where the elements are numbers."""
        return Pointer.asByteBuffer(self)

    def retainReference(self) -> Self:
        scope.retain(view_of(self))
        return self

    def releaseReference(self) -> bool:
        """Drop a reference; when none is left, free the memory and return True."""
        return scope.release(view_of(self))

    def referenceCount(self) -> int:
        """Return the count, which starts at 0, or -1 when nothing is owned."""
        view = view_of(self)
        return view.owner.references if view.owns and view.owner and not view.owner.closed else -1

    def close(self) -> None:
        """Release one reference. Does nothing to borrowed memory, or a second time."""
        scope.release(view_of(self))

    def deallocate(self, now: bool = True) -> None:
        """Free whatever the count. With False, only stop the collector from ever doing so."""
        view = view_of(self)
        if now:
            scope.release(view, force=True)
        elif view.owns and view.owner is not None:
            view.owner.collectable = False
            if view.owner.storage is not None or view.owner.held:
                _uncollected.append(view.owner)

    def deallocator(self, action: Callable[[Self], object]) -> Self:
        """Own the memory, and call `action` once, with a view of it, to free it.

        The action replaces a C deleter. Memory allocated by Python is freed after it.
        """
        view = view_of(self)
        base = View(view.at(-view.position, 0), view.element, view.capacity)
        if not view.owns or view.owner is None:
            parent, view.owner = view.owner, Owner(None, view.address)
            view.owner.hold(None, [parent])
            self._attach_(view)
            scope.take_charge(self)
        argument = self._over_(base)
        view.owner.need_finalizer()
        view.owner.free = lambda: action(argument)
        return self

    withDeallocator = deallocator

    def _unleased_(self) -> Self:
        """Let this view last as long as its object: the caller knows when C moves the memory."""
        view = view_of(self)
        view.owner = view.owner and view.owner.lasting
        self._moved_()
        return self

    def _attach_(self, view: View) -> None:
        self._view_ = view  # type: ignore[misc]
        self._moved_()

    @property
    def _as_parameter_(self) -> c_void_p:
        return c_void_p(view_of(self).here())

    def __enter__(self) -> Self:
        view_of(self).here()
        return self

    def __exit__(self, *exception: object) -> None:
        scope.release(view_of(self))

    def __bool__(self) -> bool:
        view = view_of(self)
        return bool(view.address) and not (view.owner and view.owner.closed)

    def __int__(self) -> int:
        return view_of(self).here()

    def __bytes__(self) -> bytes:
        return bytes(Pointer.asByteBuffer(self))  # string_at would cut the size to an int

    def __len__(self) -> int:
        view = view_of(self)
        view.here()
        if view.remaining is None:
            raise TypeError(f"the length of this {type(self).__name__} is unknown; set its limit")
        return view.remaining

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Pointer):
            return NotImplemented
        kinds: Any = view_of(self).element, view_of(other).element
        items = kinds[0].item, kinds[1].item
        related = None in items or isinstance(self, type(other)) or items[0] == items[1]
        if not related and all(isinstance(each, type) for each in items):
            related = any(one.accepts(two.item) for one, two in (kinds, kinds[::-1]))
        return related and _place(self) == _place(other)

    def __hash__(self) -> int:
        return hash(_place(self))

    def __reduce__(self) -> Any:
        raise TypeError(f"a {type(self).__name__} cannot be copied or pickled; use put()")

    def __repr__(self) -> str:
        view = view_of(self)
        if view.owner and view.owner.closed:
            return f"<{type(self).__qualname__}, closed>"
        if not view.address:
            return f"<{type(self).__qualname__} NULL>"
        bounds = f", position={view.position}, limit={view.limit}"
        plain = not view.position and view.limit in (None, 1)
        where = f"{view.address:#x}{'' if plain else bounds}"
        return f"<{type(self).__qualname__} at {where}{self._contents_()}>"

    def _contents_(self) -> str:
        return ""


class Indexable(Pointer):
    """A pointer to elements that have a size."""

    __slots__ = ()

    def __getitem__(self, index: int) -> Any:
        raise NotImplementedError

    def __setitem__(self, index: int, value: Any) -> None:
        view = view_of(self)
        view.element.store(view.at(operator.index(index), write=True), value, view.owner)

    def __iter__(self) -> Iterator[Any]:
        return (self[index] for index in range(len(self)))


class VoidPointer(Pointer):
    """What a `void*` reads as. It equals its address as an int, and counts in bytes."""

    __slots__ = ("__weakref__", "_argument_", "_view_")

    def __index__(self) -> int:
        return view_of(self).here()

    def __eq__(self, other: object) -> bool:
        return _place(self) == other if isinstance(other, int) else super().__eq__(other)

    __hash__ = Pointer.__hash__


class _Void(Kind):
    name = "void"
    storage = ctypes.c_char
    wire = None

    def pointer(self, view: View) -> VoidPointer:
        return VoidPointer._over_(view)


class _Window(ctypes.c_char * (2**31 - 1 if ctypes.sizeof(c_void_p) == 4 else 2**47)):  # type: ignore[misc]
    """A byte array of the largest size, to slice. ctypes would keep a class for every real size."""


void = Pointer._element_ = _Void()
_uncollected: list[Owner] = []


def _untyped(address: int | None, size: int | None) -> VoidPointer | None:
    return VoidPointer._over_(View(address, void, size)) if address else None


def _place(pointer: Pointer) -> int:
    """Return the address at the position, even of a closed pointer."""
    view = view_of(pointer)
    return view.address + (view.position and view.position * view.element.size)


def cast(cls: type[_P], source: Any) -> _P:
    """`cls.cast(source)`, also for a record with a field named `cast`."""
    found, element = locate(source), cls._element_
    count = None
    if found.size is not None and element.size:
        count = found.size // element.size
        if found.size and not count:
            raise ValueError(f"{element.name} needs {element.size} bytes; there are {found.size}")
    return cls._over_(View(found.address, element, count, found.owner, found.readonly))


def new_array(cls: type[_P], count: int, alignment: int = 1, extra: int = 0) -> _P:
    """`cls.array(count)`, also for a record with a field named `array`."""
    count, element = operator.index(count), cls._element_
    if not element.size and not hasattr(cls, "_recorded_"):
        raise TypeError(f"the size of {element.name} is unknown, so only C can allocate one")
    if element.refusal:
        raise IncompatibleLibraryError(element.refusal)
    if count > 1:
        element.require_size()
    if count < 0:
        raise ValueError(f"cannot allocate {count} elements")
    if alignment > 0 and not alignment & (alignment - 1):
        alignment = max(alignment, element.alignment)
    owner = allocate(count * element.size + extra, alignment, element.spare)
    pointer = cls._over_(View(owner.address, element, count, owner))
    scope.take_charge(pointer)
    return pointer
