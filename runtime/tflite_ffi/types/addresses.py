"""C's pointer arithmetic, on addresses that keep the bounds of what they point into."""

from __future__ import annotations

import os
from typing import Any, NamedTuple

from ..memory.arrays import encode
from ..memory.owner import Owner
from ..memory.pointer import void
from ..memory.sources import Source, locate
from ..memory.view import Kind, View, Viewed, view_of
from . import scalars
from .constants import Text, WideText
from .derived import ArrayKind, PointerKind, String
from .fields import Field
from .record_kind import RecordKind

_NUMBERS: dict[object, Kind] = {
    kind.item: kind
    for kind in vars(scalars).values()
    if isinstance(kind, scalars.Scalar) and "long" not in kind.name and "size" not in kind.name
} | {scalars.c_char.item: scalars.c_ubyte}
"""The type of a buffer's items. Bytes are unsigned, as Python has them."""


class Address(NamedTuple):
    """A pointer's value. A record stands for its address, and an array for its first element's."""

    target: Kind
    value: int
    bounds: tuple[int, int] | None = None
    owner: Owner | None = None
    readonly: bool = False
    const: bool = False

    @classmethod
    def of(cls, value: Any) -> Address:
        """Take whatever a bound function takes for a pointer."""
        if isinstance(value, WideText):
            raise TypeError("a macro cannot read a wide string")
        if isinstance(value, Text):
            return cls.of(bytes(value))._replace(target=value._element_ or scalars.c_char)
        if isinstance(value, str):
            return cls.of(encode(value))._replace(target=scalars.c_char, const=True)
        source = locate(value)
        if not isinstance(value, Viewed):
            found = cls._of_source(_NUMBERS.get(source.item, void), source)
            return found._widened() if isinstance(value, bytes) else found
        view = view_of(value)
        found = cls._of_source(view.element, source._replace(size=None))
        if view.limit is None or not view.element.size or not view.address:
            return found._widened()
        end = view.address + view.limit * view.element.size
        return found._replace(bounds=(view.address, end + _is_terminated(view)))

    @classmethod
    def _of_source(cls, target: Kind, source: Source) -> Address:
        size = source.size if source.address else 0
        bounds = None if size is None else (source.address, source.address + size)
        return cls(target, source.address, bounds, source.owner, source.readonly)

    @classmethod
    def converted(cls, value: Any, kind: PointerKind) -> Address:
        """Like `of`, but also take what needs a type to become a pointer, such as a list."""
        is_wide = isinstance(value, str) and kind.target is scalars.c_wchar
        if isinstance(value, Viewed) or not (
            is_wide or isinstance(value, int | list | tuple | os.PathLike) or callable(value)
        ):
            return cls.of(value).cast(kind)
        return cls._of_source(kind.target, kind.locate(value)).cast(kind)

    def _widened(self) -> Address:
        """Return this address with the bounds of its whole allocation, if those are known."""
        owner = self.owner
        if owner and owner.size is not None and 0 <= self.value - owner.address <= owner.size:
            return self._replace(
                bounds=(owner.address, owner.address + owner.size + _has_nul(owner))
            )
        return self

    def cast(self, kind: PointerKind) -> Address:
        # A cast is how C reaches what lies before or after a record.
        is_bytes = self.target.size == 1 and self._holds(self)
        found = self if is_bytes or self.target is kind.target else self._widened()
        return found._replace(target=kind.target, const=kind.const)

    def _step(self) -> int:
        if self.target is void or not self.target.size:
            raise TypeError(f"expected a number or a typed pointer, not {self.target.name}*")
        self.target.require_size()
        return self.target.size

    def moved(self, count: int) -> Address:
        return self._replace(value=self.value + count * self._step()) if count else self

    def distance(self, other: Address) -> int:
        if self._step() != other._step():
            raise TypeError(f"cannot subtract {other.target.name}* from {self.target.name}*")
        self.require_same_object(other)
        return (self.value - other.value) // self._step()

    def require_same_object(self, other: Address) -> None:
        if self.bounds and other.bounds and not (self._holds(other) or other._holds(self)):
            raise ValueError("the pointers point into different objects")

    def _holds(self, other: Address) -> bool:
        return not self.bounds or self.bounds[0] <= other.value <= self.bounds[1]

    def _checked(self, size: int) -> int:
        """Return the address, at which there must be `size` bytes."""
        if self.bounds == (0, 0):
            raise ValueError(f"this {self.target.name} pointer is NULL")
        if self.bounds and not self.bounds[0] <= self.value <= self.bounds[1] - size:
            start, end = self.bounds
            raise IndexError(f"out of range: byte {self.value - start} of {end - start}")
        if self.owner:
            self.owner.check(f"{self.target.name} pointer")
        return self.value

    def read(self, *, text: bool = True) -> Any:
        """Return what is pointed to. Without `text`, a `const char*` stays a pointer."""
        kind = self.target
        if kind is String and not text:
            kind = PointerKind(scalars.c_char)
        size = 0 if kind is void else kind.size
        return kind.load(self._checked(size), self.owner, self.readonly)

    def member(self, name: str) -> Address:
        field = field_of(self.target, name)
        if field.bits is not None:
            raise TypeError(f"{name} is a bit-field, which has no address")
        start, bounds = self.value + field.offset, self.bounds
        if bounds and bounds[0] <= start <= bounds[1] - field.size and not field.is_flexible:
            bounds = start, start + field.size
        return self._replace(target=field.kind, value=start, bounds=bounds, const=False)

    def to_python(self) -> Any:
        """Return what a bound function would: None, bytes for a C string, or a pointer."""
        if not self.value:
            return None
        self._checked(0)
        size = self.target.size
        count = (self.bounds[1] - self.value) // size if self.bounds and size else None
        pointer = self.target.pointer(
            View(self.value, self.target, count, self.owner, self.readonly)
        )
        is_text = self.const and self.target is scalars.c_char
        return pointer.getStringBytes() if is_text else pointer


def _has_nul(owner: Owner) -> bool:
    """Whether the memory is a bytes object, which Python ends with a NUL."""
    whole = getattr(owner.storage, "obj", None)
    return isinstance(whole, bytes) and len(whole) == owner.size


def _is_terminated(view: View) -> bool:
    """Whether a string's NUL may lie just past the limit."""
    if view.element is not scalars.c_char:
        return False
    return view.limit != view.capacity or bool(view.owner and _has_nul(view.owner))


def field_of(record: Kind, name: str) -> Field:
    if not isinstance(record, RecordKind):
        raise TypeError(f"expected a record with the field {name}, not {record.name}*")
    field = record.fields.get(name)
    if field is None and name not in vars(record.storage):
        raise TypeError(f"expected a record with the field {name}, not {record.name}")
    if field is None or field.spelling is None:
        getattr(record.storage.cast(bytearray(record.size)), name)  # raises, and says why
    return record.fields[name]


def target_of(kind: Kind) -> Kind:
    """Return what a pointer, array or record gives the address of."""
    if isinstance(kind, PointerKind):
        return kind.target
    return kind.element if isinstance(kind, ArrayKind) else kind
