"""The state behind every pointer object: where it points, how far, and who owns that."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .owner import FOREVER, Owner

if TYPE_CHECKING:
    from .kind import Kind


class View:
    """An address with bounds, counted in elements. A bound of None is unknown."""

    __slots__ = (
        "address",
        "capacity",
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
        """Whether a contract says that this is a part of its owner, which nothing else frees."""
        self.outer: tuple[Any, Any] | None = None
        """For a union inside a record that knows more of its pointers: that record and field."""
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
    """What the last call made of this pointer, for as long as the next one can use that."""

    def _first_view_(self) -> View:
        """Make the view of an instance that was built without one."""
        raise ValueError(f"this {type(self).__name__} was never initialized")

    def _moved_(self) -> None:
        """React to a change of address, position, limit or owner."""
        self._argument_ = None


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
