"""What the runtime needs to know about a C type."""

from __future__ import annotations

import ctypes
import functools
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from ..errors import IncompatibleLibraryError
from .view import View, view_from_field

if TYPE_CHECKING:
    from .owner import Owner

# What a piece of memory holds, for type checks: a record class, or a family and a size.
Item = type | tuple[str, int]
FUNCTION: Item = ("function", 0)


class Kind:
    """How the values of one C type cross between Python and C."""

    name: str
    storage: Any
    """The ctypes type with this type's size and alignment."""
    item: Item | None = None
    """None where any memory will do."""
    doubt: str | None = None
    """Why the size in the loaded library is not known, though a value fits in `size`."""
    refusal: str | None = None
    """Why no value can be made for the loaded library."""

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
        """The types that a value holds or points to."""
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


def reaches_callback(kind: Kind) -> bool:
    """Whether C can get from a value of this type to a function pointer."""
    seen, waiting = {kind}, [kind]
    while waiting:
        for part in waiting.pop().parts():
            if part.item == FUNCTION:
                return True
            if part not in seen:
                seen.add(part)
                waiting.append(part)
    return False
