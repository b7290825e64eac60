"""Views of memory, and the C types of their elements. Every pointer object has one of each."""

from __future__ import annotations

import ctypes
import functools
from collections.abc import Callable, Iterator
from typing import Any, Generic, TypeVar

from ..errors import IncompatibleLibraryError
from .owner import FOREVER, Owner

_T = TypeVar("_T")
Handle_co = TypeVar("Handle_co", covariant=True)
# What a piece of memory holds, for type checks: a record class, or a family and a size.
Item = type | tuple[str, int]
FUNCTION: Item = ("function", 0)


class resolved_once(Generic[_T]):
    """A cached property that may import a module of the package.

    Before Python 3.12, the standard one holds a lock, which that module's importer may need.
    """

    def __init__(self, find: Callable[[Any], _T]) -> None:
        self._find = find

    def __get__(self, instance: object, owner: type | None = None) -> _T:
        if instance is None:
            return self  # type: ignore[return-value]
        found = vars(instance)[self._find.__name__] = self._find(instance)
        return found


class Kind:
    """How the values of one C type cross between Python and C."""

    name: str
    storage: Any
    """The ctypes type with this type's size and alignment."""
    item: Item | None = None
    """What memory of this type holds; None if a pointer to it may point at anything."""
    doubt: str | None = None
    """The error to raise if the loaded library's size is uncertain. `size` is then the largest."""
    refusal: str | None = None
    """The error to raise if no value of this type can be made for the loaded library."""
    spare = 0
    """The zeroed bytes to allocate past a value, in case the library's type has grown."""

    @functools.cached_property
    def size(self) -> int:
        return ctypes.sizeof(self.storage)

    @functools.cached_property
    def alignment(self) -> int:
        return ctypes.alignment(self.storage)

    @property
    def wire(self) -> Any:
        """The ctypes type that carries a value through a call."""
        return self.storage

    def require_size(self) -> None:
        if self.doubt:
            raise IncompatibleLibraryError(self.doubt)

    def accepts(self, item: Item) -> bool:
        """Whether a pointer to this type may point at such memory."""
        return self.item is None or self.item == item

    def objection(self, item: Item) -> str:
        """Return what to add to the name of memory that is refused, if the name does not tell."""
        return ""

    def adapt(self, value: Any) -> Any:
        """Turn a value that is given for a pointer to this type into a pointer, if need be."""
        return value

    def load(self, address: int, owner: Owner | None, readonly: bool = False) -> Any:
        raise TypeError(f"cannot read {self.name}; cast the pointer first")

    def store(self, address: int, value: Any, owner: Owner | None) -> None:
        raise TypeError(f"cannot write {self.name}; cast the pointer first")

    def to_c(self, value: Any) -> Any:
        """Check an argument and return it as an instance of `wire`."""
        raise TypeError(f"{self.name} cannot be passed by value")

    def from_c(self, raw: Any) -> Any:
        """Convert what ctypes made of a `wire` value."""
        return raw

    def pointer(self, view: View) -> Any:
        """Return the Python object for a pointer to this type."""
        raise NotImplementedError

    def reached(self, address: int, guard: Owner, slot: int) -> Any:
        """Return the Python object for a pointer to this type in a field of C's memory."""
        return self.pointer(view_from_field(address, self, guard, slot))

    def leaves(self, offset: int) -> Iterator[tuple[int, Any]]:
        """Yield the offset and ctypes type of each scalar inside a value."""
        yield offset, self.storage

    def parts(self) -> list[Kind]:
        """Return the types that a value holds or points to."""
        return []

    def __repr__(self) -> str:
        return self.name


def kind_of(spelling: Any) -> Kind:
    """Resolve what generated code writes for a type: a kind, a class or a reference."""
    kind: Kind = spelling if isinstance(spelling, Kind) else spelling._kind_
    return kind


def storage_of(spelling: Any) -> Any:
    """Return the plain ctypes type that a typedef stands for."""
    return kind_of(spelling).storage


def reachable(*kinds: Kind) -> Iterator[Kind]:
    """Yield these types, and each that they hold or point to at any depth."""
    seen, waiting = set[Kind](), list(kinds)
    while waiting:
        if (kind := waiting.pop()) not in seen:
            seen.add(kind)
            yield kind
            waiting += kind.parts()


def reaches_callback(kind: Kind) -> bool:
    """Whether C can get from a value of this type to a function pointer."""
    return any(each.item == FUNCTION for each in reachable(kind))


class View:
    """An address with bounds, counted in elements. A bound of None is unknown."""

    __slots__ = (
        "address",
        "capacity",
        "container",
        "element",
        "inside",
        "limit",
        "outer",
        "owner",
        "owns",
        "position",
        "readonly",
        "slot",
    )

    def __init__(
        self,
        address: int,
        element: Kind,
        count: int | None = None,
        owner: Owner | None = None,
        readonly: bool = False,
    ) -> None:
        self.address = address
        self.element = element
        self.position = 0
        self.limit = self.capacity = count
        self.owner = owner
        self.owns = False
        """Whether closing this pointer closes the owner."""
        self.inside = False
        """Whether a contract says that the memory is a part of another object, so is not freed."""
        self.outer: tuple[Any, Any] | None = None
        """The record and field that this was read from, if it is a function or a union."""
        self.container = 0
        """For a record that is a field of another: the address of the outermost one."""
        self.slot = 0
        """The address of the field that this was read from, if C frees what that points to."""
        self.readonly = readonly

    @property
    def remaining(self) -> int | None:
        return None if self.limit is None else max(self.limit - self.position, 0)

    def here(self) -> int:
        """Return the address at the position, which must not have been released."""
        if self.owner is not None and self.owner.closed:
            self.owner.check(self.element.name + " pointer")
        return self.address + self.position * self.element.size if self.position else self.address

    def at(self, index: int, count: int = 1, *, write: bool = False) -> int:
        """Return the address of `count` elements, `index` places past the position."""
        here = self.here()
        if not self.address:
            raise ValueError(f"this {self.element.name} pointer is NULL")
        if write and self.readonly:
            raise TypeError("this pointer views read-only memory")
        if index:
            self.element.require_size()
        first = self.position + index
        if first < 0 or (self.limit is not None and first + count > self.limit):
            wanted = f"element {first}" if count == 1 else f"elements {first} to {first + count}"
            bound = "" if self.limit is None else f"; the limit is {self.limit}"
            raise IndexError(f"out of range: {wanted}{bound}")
        return here + index * self.element.size if index else here

    def span(self, *, write: bool = False) -> tuple[int, int]:
        """Return the address and byte size of position..limit: one element if that is unknown."""
        count = 1 if self.remaining is None else self.remaining
        return self.at(0, count, write=write), count * self.element.size


class Viewed:
    """An object with a view."""

    __slots__ = ()
    _view_: View
    _argument_: Any
    """This pointer as a checked `Argument`, kept for the next call; None if it must be redone."""

    def _first_view_(self) -> View:
        """Make the view of an instance that was built without one."""
        raise ValueError(f"this {type(self).__name__} was never initialized")

    def _moved_(self) -> None:
        """React to a change of address, position, limit or owner."""
        self._argument_ = None


class Wrapper(Generic[Handle_co]):
    """An instance of a class of `objects`. It stands for its handle wherever that is taken."""

    __slots__ = ("_handle_",)
    _handle_: Any

    @property
    def raw(self) -> Handle_co:
        """The handle, as the raw package has it."""
        handle: Handle_co = self._handle_
        return handle

    _as_parameter_ = raw


def unwrapped(value: Any) -> Any:
    return value._handle_ if isinstance(value, Wrapper) else value


def view_of(pointer: Any) -> View:
    try:
        view: View | None = pointer._view_
    except AttributeError:
        view = None
    if view is None:
        view = pointer._view_ = pointer._first_view_()
    return view


def view_from_field(address: int, element: Kind, guard: Owner, slot: int) -> View:
    """Return the view of what a field in C's memory points to. `FOREVER` stands for no owner."""
    view = View(address, element, None, None if guard is FOREVER else guard)
    view.slot = slot
    return view
