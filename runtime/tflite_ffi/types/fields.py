"""The fields of records, and the descriptors that read and write them."""

from __future__ import annotations

import ctypes
import sys
from collections.abc import Iterator
from typing import Any

from ..errors import IncompatibleLibraryError, SkippedError
from ..memory.leases import Lease, forget_field, lease_on
from ..memory.owner import FOREVER, HANDLES, Owner
from ..memory.view import FUNCTION, Kind, View, Viewed, kind_of, unwrapped, view_of
from .accessors import Reader, Writer, enum_reader, number_reader, number_writer, pointer_reader
from .by_value import PADDING, UNSIGNED
from .derived import ArrayKind, PointerKind
from .parts import leave_to_c, owner_at, require_from_c, second_owner, slot_of, slots_of
from .scalars import EnumKind, Scalar

_address_at = ctypes.c_size_t.from_address
_Among = tuple[str, tuple[int, ...]]


class Field(property):
    """A member of a record, as `Record.name` shows it.

    `length` names the field that counts the elements of an array or pointer, or its bytes with
    `in_bytes`. With `frees`, C frees what it points to; a `fleeting` one, while the record lives.
    `only_if` and `read_only_if` have another field, and the values for which they hold. Said of a
    union, these are about its pointers. A field with no name is an unnamed bit-field, and one with
    no type was skipped, with `doc` as the reason. A bit-field is `direct` unless it is in a union
    or an anonymous member.
    """

    kind: Kind
    offset: int
    """In bytes. For a bit-field, of the first byte that it touches."""
    size: int

    def __init__(
        self,
        name: str | None,
        spelling: Any,
        *,
        bits: int | None = None,
        direct: bool = True,
        length: str | None = None,
        in_bytes: bool = False,
        frees: bool = False,
        only_if: _Among | None = None,
        read_only: bool = False,
        read_only_if: _Among | None = None,
        fleeting: bool = False,
        doc: str | None = None,
    ) -> None:
        self.in_bytes, self.frees, self.fleeting = in_bytes, frees, fleeting
        self.only_if, self.read_only_if = only_if, read_only_if
        self.read_only = read_only or bool(read_only_if)
        self.name, self.spelling, self.bits, self.length = name, spelling, bits, length
        self._direct, self.__doc__ = direct, doc

    def place(self, offset: int) -> None:
        """Put the field at a recorded offset, which for a bit-field is in bits."""
        self.offset, self.shift = (offset, 0) if self.bits is None else divmod(offset, 8)
        self.size = 0
        if self.spelling is not None:
            self.kind = kind_of(self.spelling)
            self.size = self.kind.size if self.bits is None else (self.shift + self.bits + 7) // 8

    @property
    def has_shortcut(self) -> bool:
        """Whether ctypes' own descriptor, which is the fastest, can read the field's bytes."""
        if self.spelling is None or self.bits is not None or self.length is not None:
            return False
        if isinstance(self.kind, PointerKind):
            return not (self.kind.const or self.read_only)
        return isinstance(self.kind, Scalar)

    def connect(self, cls: Any, descriptor: Any = None) -> None:
        """Become a property of a class. Given ctypes' descriptor of the field, use `accessors`."""
        doc, self._record, self._site = self.__doc__, cls._kind_, f"{cls.__name__}.{self.name}"
        if descriptor:
            stored = sys.intern(f"_stored_{self.name}_")
            setattr(cls, stored, descriptor)
            super().__init__(*self._accessors(stored))
        else:
            super().__init__(self.read, self.write)
        self.__doc__ = doc
        setattr(cls, str(self.name), self)

    def _accessors(self, stored: str) -> tuple[Reader, Writer]:
        kind = self.kind
        if isinstance(kind, PointerKind):
            is_freed, lease = self.frees and not self.only_if, self.lease if self.fleeting else None
            return pointer_reader(stored, self.read, kind, self.offset, is_freed, lease), self.write
        if isinstance(kind, EnumKind):
            return enum_reader(stored, self.read, kind.members), self.write
        assert isinstance(kind, Scalar)
        return number_reader(stored, self.read), number_writer(stored, kind)

    @property
    def is_flexible(self) -> bool:
        if self.spelling is None or not isinstance(self.kind, ArrayKind):
            return False
        # Before C99, and still for MSVC, a flexible array is written with no or one element.
        return not self.kind.length or (self.kind.length == 1 and self.length is not None)

    def leaves(self, offset: int) -> Iterator[tuple[int, Any]]:
        start = offset + self.offset
        if self.spelling is None:
            raise TypeError(f"its member {self.name} is not bound")
        if self.bits is None:
            yield from self.kind.leaves(start)
        else:
            leaf = ctypes.c_uint8 if self.name else PADDING
            yield from ((start + byte, leaf) for byte in range(self.size or 1))
            # gcc may take a bit-field for the integer that covers it, and find that misaligned.
            word = next(each for width, each in UNSIGNED.items() if width * 8 >= self.bits)
            is_askew = not self.shift and start % ctypes.sizeof(word)
            if is_askew and (offset % ctypes.sizeof(word) or not self._direct):
                yield start, word

    def read(self, record: Any) -> Any:
        view = view_of(record)
        address, kind = self._address(view, write=False), self.kind
        if self.bits is not None:
            return self._read_bits(address, self.bits)
        if not isinstance(kind, PointerKind):
            value = self._sized(record, view, address).load(address, view.owner, view.readonly)
            has_terms = self.length or self.frees or self.fleeting or self.read_only
            if has_terms and isinstance(value, ctypes.Union):
                view_of(value).outer = record, self
            if isinstance(value, ctypes.Structure):
                view_of(value).container = view.container or view.here()
            return value
        is_counted = self.length is not None and not self.in_bytes
        count = max(getattr(record, str(self.length)), 0) if is_counted else None
        pointer = kind.load(address, view.owner, count=count)
        if isinstance(pointer, Viewed):
            is_in_c = view.owner is None or view.owner.storage is None
            if self.frees and not (self.only_if or self.length) and is_in_c:
                view_of(pointer).slot = address
            if kind.target.item is FUNCTION:
                view_of(pointer).outer = record, self
            holder, field = view.outer or (record, self)
            field._apply_terms(pointer, holder)
        return pointer

    def _apply_terms(self, pointer: Viewed, record: Any) -> None:
        """Bound, protect and lease a pointer from this field, or from the union that it is."""
        view, outer = view_of(pointer), view_of(record)
        if self.in_bytes and view.limit is None:
            size = getattr(record, str(self.length))
            # In a record that Python is still filling in, 0 means not set.
            if size > 0 or outer.owner is None or outer.owner.storage is None:
                view.limit = view.capacity = max(size, 0) // (view.element.size or 1)
        owner = view.owner
        if owner is None or owner.storage is None:
            view.readonly |= self.is_read_only_in(record)
        # What Python still owns is not C's to move, and what C filled in has its source's owner.
        is_owned = owner and (
            owner.storage is not None or (owner.free and owner.address == view.address)
        )
        if self.fleeting and not is_owned and not view.inside:
            view.owner = self.lease(outer.owner, outer.here(), outer.container)
            pointer._moved_()

    def write(self, record: Any, value: Any) -> None:
        view, value = view_of(record), unwrapped(value)
        address = self._address(view, write=True)
        if self.bits is not None:
            self._write_bits(address, self.bits, value)
        else:
            parts = self._parts_in(value, record, view)
            self._sized(record, view, address).store(address, value, view.owner)
            if (view.outer[1] if view.outer else self).fleeting:
                forget_field(view.owner, address)
            for part in parts:
                leave_to_c(part)
                if isinstance(self.kind, PointerKind):
                    (view.owner or FOREVER).hold(address, [part])  # lets `owner_at` find it

    def is_freed_in(self, record: Any) -> bool:
        return self.frees and (not self.only_if or _holds(self.only_if, record))

    def is_read_only_in(self, record: Any) -> bool:
        return self.read_only and (not self.read_only_if or _holds(self.read_only_if, record))

    def lease(self, owner: Owner | None, record: int, container: int = 0) -> Lease:
        """Return the lease on what this field points to, in the record at an address."""
        place = record + self.offset
        lease = lease_on(owner, self._site, record, place, _address_at(place).value)
        lease.record, lease.container = self._record, container
        return lease

    def _parts_in(self, value: Any, record: Any, view: View) -> list[Owner]:
        """Return the owners that C takes over if this field is set: none, in Python's memory."""
        holder, field = view.outer or (record, self)
        is_pythons = view.owner is not None and view.owner.storage is not None
        if not field.frees or is_pythons or not field.is_freed_in(holder):
            return []
        kind, what = self.kind, f"{holder._kind_.name}.{field.name}"
        if isinstance(kind, PointerKind):
            source = kind.locate(value)
            if slot_of(value) not in (0, view.at(0) + self.offset):
                raise second_owner(what)
            require_from_c(source.owner, what)
            # A view into another C object has that object's owner, which stays as it is.
            owners = [source.owner] if HANDLES.find(source.address) is source.owner else []
        else:
            value = kind.storage(*value) if isinstance(value, tuple) else value
            if not (isinstance(value, Viewed) and kind.accepts(type(value))):
                return []  # storing it raises
            is_union = isinstance(value, ctypes.Union)
            slots = [view_of(value).at(0)] if is_union else [slot for _, slot in slots_of(value)]
            owners = [owner_at(value, slot) for slot in slots]
            for owner in owners:
                require_from_c(owner, what)
        return [each for each in owners if each is not None and HANDLES.find(each.address) is each]

    def check_length(self, record: Any) -> None:
        """Raise if the count is more than there is room for, where Python knows the room."""
        view, count = view_of(record), getattr(record, str(self.length))
        start, kind = view.at(0) + self.offset, self.kind
        if isinstance(kind, ArrayKind):
            owner, unit = view.owner, kind.element.size
        else:
            owner, start = owner_at(record, start), ctypes.c_void_p.from_address(start).value or 0
            unit = kind.target.size if isinstance(kind, PointerKind) and not self.in_bytes else 1
        if owner is not None and owner.size is not None:
            is_fixed = isinstance(kind, ArrayKind) and not self.is_flexible
            room = (kind.size if is_fixed else owner.address + owner.size - start) // (unit or 1)
            if not 0 <= count <= room:
                name = view.element.name
                raise ValueError(
                    f"{name}.{self.length} is {count}, but {self.name} has room for {room}"
                )

    def _address(self, view: View, write: bool) -> int:
        if self.spelling is None:
            raise SkippedError(f"{view.element.name}.{self.name} is not bound: {self.__doc__}")
        return view.at(0, write=write) + self.offset

    def _sized(self, record: Any, view: View, address: int) -> Kind:
        """Return the field's type, with the length that a flexible array has right now."""
        kind, owner = self.kind, view.owner
        if not isinstance(kind, ArrayKind) or not self.is_flexible:
            return kind
        counts = [] if self.length is None else [max(getattr(record, self.length), 0)]
        if owner is not None and owner.size is not None and kind.element.size:
            counts.append((owner.address + owner.size - address) // kind.element.size)
        return ArrayKind(kind.element, min(counts, default=None))

    def _read_bits(self, address: int, bits: int) -> Any:
        word = int.from_bytes(ctypes.string_at(address, self.size), "little")
        value = word >> self.shift & (1 << bits) - 1
        if self.kind.storage is ctypes.c_bool:
            return bool(value)
        if self.kind.storage(-1).value < 0 and value >> bits - 1:
            value -= 1 << bits
        return self.kind.from_c(value)

    def _write_bits(self, address: int, bits: int, value: Any) -> None:
        mask = (1 << bits) - 1 << self.shift
        word = int.from_bytes(ctypes.string_at(address, self.size), "little")
        word = word & ~mask | self.kind.check(value, bits) << self.shift & mask  # type: ignore[attr-defined]
        ctypes.memmove(address, word.to_bytes(self.size, "little"), self.size)

    def __repr__(self) -> str:
        return f"<field {self.name} at offset {self.offset}>"

    @property
    def identity(self) -> tuple[object, ...]:
        """A key that is equal for two releases' fields if they have one name, place and type."""
        type_ = None if self.spelling is None or self.bits else self.kind.name.replace("const ", "")
        return self.name, self.offset, self.shift, self.bits, type_


def _holds(condition: _Among, record: Any) -> bool:
    return getattr(record, condition[0]) in condition[1]


class MissingField:
    """Stands for a field that the loaded library may not have."""

    def __init__(self, refusal: str) -> None:
        self.refusal = refusal

    def __get__(self, record: Any, cls: type | None = None) -> Any:
        raise IncompatibleLibraryError(self.refusal)

    def __set__(self, record: Any, value: Any) -> None:
        raise IncompatibleLibraryError(self.refusal)
