"""C's pointer, string and array types."""

from __future__ import annotations

import ctypes
import functools
import os
from collections.abc import Iterator
from typing import Any, overload

from ..memory.arrays import ArrayPointer, BytePointer, encode
from ..memory.owner import FOREVER, HANDLES, NOBODY, Given, Owner, allocate, copy_memory
from ..memory.pointer import Pointer, cast, void
from ..memory.sources import Source, describe, locate
from ..memory.view import FUNCTION, Item, Kind, View, Viewed, kind_of, resolved_once, view_of
from .scalars import c_char, c_wchar, elements

_POINTER_ITEM = ("pointer", ctypes.sizeof(ctypes.c_void_p))
_as_argument = ctypes.c_void_p.from_param


class Argument(ctypes.c_void_p):
    """An address on its way to C, with what keeps it valid."""

    __slots__ = ("guard", "owner", "readonly", "size", "wire", "words")

    def __init__(
        self, address: int, owner: Owner | None, size: int | None, readonly: bool = False
    ) -> None:
        self.value, self.owner, self.size, self.readonly = address, owner, size, readonly
        self.guard = owner or NOBODY
        """The owner that must be open, and that counts the call so that nothing closes it."""
        self.words: memoryview | None = None
        """The addresses in a short array of pointers, once a check has looked at them."""
        self.wire = _as_argument(address)
        """The address as a ready-made ctypes argument, which a call need not convert."""


class PointerKind(Kind):
    """A pointer. What it points to is resolved on first use, so records may refer to each other."""

    storage = ctypes.c_void_p
    item = _POINTER_ITEM

    def __init__(self, target: Any, const: bool = False) -> None:
        self._spelling, self.const = target, const

    @resolved_once
    def target(self) -> Kind:
        return kind_of(self._spelling)

    @property
    def protects(self) -> bool:
        """Whether what C gives through this pointer is read-only. A handle has no memory to see."""
        return self.const and bool(self.target.size)

    @property
    def name(self) -> str:  # type: ignore[override]
        return f"{'const ' if self.const else ''}{self.target.name}*"

    def locate(self, value: Any) -> Source:
        """Find the memory behind a value, and check that this pointer may point at it."""
        target = self.target
        value = target.adapt(value)
        if isinstance(value, list | tuple) and (texts := _texts(value, target)):
            return texts
        if isinstance(value, str) and self.const and target is c_wchar:
            value = ctypes.create_unicode_buffer(value)
        if self.const and isinstance(value, list | tuple) and target.item is not None:
            owner = allocate(len(value) * target.size, target.alignment)
            ArrayKind(target, len(value)).store(owner.address, value, owner)
            return Source(owner.address, owner.size, owner)
        if isinstance(value, str | os.PathLike) and self.const and target.accepts(c_char.item):
            value = os.fsencode(value) if isinstance(value, os.PathLike) else encode(value)
        if isinstance(value, int) and (isinstance(value, bool) or (value and target is not void)):
            raise TypeError(f"expected {self.name}, not {type(value).__name__}; cast() an address")
        try:
            source = locate(value)
        except TypeError as error:
            raise TypeError(f"expected {self.name}, but {error}; pass {self.advice()}") from None
        if source.item is not None and not target.accepts(source.item):
            found = f"a pointer to {describe(source.item)}{target.objection(source.item)}"
            raise TypeError(f"expected {self.name}, not {found}; pass {self.advice()}")
        if source.readonly and not self.const and target.size:
            raise TypeError(
                f"expected {self.name}, which C may write to, not read-only memory; "
                "pass a writable copy"
            )
        if source.size and source.size < target.size:
            raise TypeError(f"expected {self.name}, but there are only {source.size} bytes")
        return source

    def advice(self) -> str:
        """Say what a pointer of this type takes."""
        target, listed = self.target, ", or a list" if self.const else ""
        if isinstance(target, PointerKind):
            inner = target.target.storage
            if hasattr(inner, "_opaque_"):
                return f"a {inner.__name__} or a PointerPointer{listed}"
            if self.const:
                return f"a PointerPointer{listed}"
            read = f"get({inner.__name__})" if hasattr(inner, "_kind_") else "[0]"
            return f"PointerPointer(1), and read its {read}"
        if cls := getattr(target, "pointer_class", None):
            other = ", or text" if self.const and target in (c_char, c_wchar) else listed
            article = "an" if cls.__name__.startswith("Int") else "a"
            return f"{article} {cls.__name__}, or an array of {target.name}{other}"
        if target.item == FUNCTION:
            return f"a function or a {target.name}"
        return "a pointer, a buffer or an address" if target is void else f"a {target.name}"

    def to_c(self, value: Any) -> Argument:
        source = self.locate(value)
        return Argument(source.address, source.owner, source.size, source.readonly)

    def from_c(self, raw: int | None, owner: Owner | None = None, count: int | None = None) -> Any:
        if not raw:
            return None
        target, storage = self.target, owner and owner.storage
        # Python's own memory is as writable as it was.
        readonly = self.protects if storage is None else getattr(storage, "readonly", False)
        return target.pointer(View(raw, target, count, owner, readonly))

    def from_given(self, given: Given, count: int | None = None) -> Any:
        """Return the pointer object for a result or out-parameter that has a contract."""
        size = self.target.size
        count = given.size // size if given.size is not None and size else count
        pointer = self.from_c(given.address, given.owner, count)
        if isinstance(pointer, Viewed):
            view = view_of(pointer)
            view.owns, view.inside = given.owned, not given.owned and given.owner is not None
            view.readonly |= given.readonly
        return pointer

    def load(
        self, address: int, owner: Owner | None, readonly: bool = False, count: int | None = None
    ) -> Any:
        raw = ctypes.c_void_p.from_address(address).value
        if not raw:
            return None
        if owner and owner.given and (given := owner.given.get(address)) and given.address == raw:
            return self.from_given(given, count)
        for held in (owner or FOREVER).held.get(address, ()):
            if held.size is not None and held.address <= raw <= held.address + held.size:
                room = (held.address + held.size - raw) // (self.target.size or 1)
                known = room if count is None else min(count, room)
                return self.from_c(raw, held, known if self.target.size else None)
            if held.address == raw and not (held.closed and held.free is None):
                return self.from_c(raw, held, count)
        # What a C object points to is taken to go away with it.
        inherited = owner.heir or owner if owner is not None and owner.storage is None else None
        handle = HANDLES.find(raw)
        return self.from_c(raw, handle if handle and not handle.closed else inherited, count)

    def store(self, address: int, value: Any, owner: Owner | None) -> None:
        source = self.locate(value)
        ctypes.c_void_p.from_address(address).value = source.address
        if owner and owner.given:
            owner.given.pop(address, None)
        held = source.owner
        if held and HANDLES.find(source.address) is held and not (owner and owner.storage):
            # C objects tend to free what their fields point to, and a leak beats a double free.
            held.collectable = False
            held = held if held.held else None
        (owner or FOREVER).hold(address, [held])

    def pointer(self, view: View) -> PointerPointer:
        return PointerPointer._over_(view)

    def parts(self) -> list[Kind]:
        return [self.target]


class _String(PointerKind):
    """`const char*`, which reads as bytes."""

    def locate(self, value: Any) -> Source:
        source = super().locate(value)
        if source.size is None or isinstance(value, str | bytes | os.PathLike):
            return source
        text = bytes(void.pointer(View(source.address, void, source.size))) if source.size else b""
        if b"\0" in text or isinstance(value, BytePointer) and _ends_in_nul(view_of(value)):
            return source
        # C would read past the end of a buffer that holds no NUL.
        return locate(text)

    def from_c(self, raw: int | None, owner: Owner | None = None, count: int | None = None) -> Any:
        if owner is not None and (owner.lasting is not owner or not owner.borrowers):
            owner.check("text")
        return ctypes.string_at(raw) if raw else None

    def from_given(self, given: Given, count: int | None = None) -> Any:
        if given.size is None or not given.address:
            return super().from_given(given)
        if given.owner:
            given.owner.check("text")
        return self.counted(given.address, given.size)

    @staticmethod
    def counted(address: int | None, count: int) -> bytes | None:
        """Read text that has a count. A negative one means up to the NUL."""
        return ctypes.string_at(address, max(count, -1)) if address else None


def _texts(values: list[Any] | tuple[Any, ...], element: Kind) -> Source | None:
    """Copy a list of strings for a `char**`, with a NULL past its end, as `argv` has."""
    are_texts = [isinstance(each, str | bytes | os.PathLike) for each in values if each is not None]
    if not (isinstance(element, PointerKind) and all(are_texts) and (are_texts or not values)):
        return None
    if element.target not in (c_char, c_wchar):
        return None
    owner = allocate(len(values) * element.size, spare=element.size)
    for index, text in enumerate(values):
        if text is not None and element.target is c_wchar:
            text = ctypes.create_unicode_buffer(os.fsdecode(text))
        elif text is not None:
            text = bytearray((encode(text) if isinstance(text, str) else os.fsencode(text)) + b"\0")
        element.store(owner.address + index * element.size, text, owner)
    return Source(owner.address, owner.size, owner)


def _ends_in_nul(view: View) -> bool:
    """Whether a NUL follows the limit, within the capacity."""
    limit, capacity = view.limit or 0, view.capacity or 0
    return limit < capacity and not c_char.load(view.address + limit, None)


class ArrayKind(Kind):
    """An array. A length of None is a flexible array, which takes no room."""

    def __init__(self, element: Any, length: int | None) -> None:
        self._spelling, self.length = element, length

    @resolved_once
    def element(self) -> Kind:
        return kind_of(self._spelling)

    @resolved_once
    def storage(self) -> Any:
        return self.element.storage * (self.length or 0)

    @property
    def name(self) -> str:  # type: ignore[override]
        return f"{self.element.name}[{'' if self.length is None else self.length}]"

    @property
    def item(self) -> Item | None:  # type: ignore[override]
        return self.element.item

    @property
    def size(self) -> int:
        return self.element.size * (self.length or 0)

    @resolved_once
    def alignment(self) -> int:
        return self.element.alignment

    def accepts(self, item: Item) -> bool:
        return self.element.accepts(item)

    def load(self, address: int, owner: Owner | None, readonly: bool = False) -> Any:
        return self.element.pointer(View(address, self.element, self.length, owner, readonly))

    def store(self, address: int, value: Any, owner: Owner | None) -> None:
        """Assign a sequence; as in a C initializer, the elements that it lacks become zero."""
        element = self.element
        values = encode(value) if isinstance(value, str) and element.size == 1 else value
        if isinstance(value, str) and element is c_wchar:
            values = c_wchar.pointer_class(ctypes.create_unicode_buffer(value))[:-1]
        count = len(values)
        if self.length is not None and count > self.length:
            raise ValueError(f"{count} values do not fit in {self.name}")
        # Build the array elsewhere first, so that a bad value changes nothing.
        # That also lets the source overlap it.
        size = (count if self.length is None else self.length) * element.size
        staged = allocate(size, element.alignment)
        for index, each in enumerate(elements(element, values)):
            element.store(staged.address + index * element.size, each, staged)
        copy_memory(address, owner, staged.address, staged, size)

    def pointer(self, view: View) -> ArrayPointer[Any]:
        return ArrayPointer._over_(view)

    def leaves(self, offset: int) -> Iterator[tuple[int, Any]]:
        if not self.length:
            raise TypeError("it has a flexible or zero-length array")
        for index in range(self.length):
            yield from self.element.leaves(offset + index * self.element.size)

    def parts(self) -> list[Kind]:
        return [self.element]


class _Spelling:
    """Lets generated code write a type as `Ptr[T]` or `Array[T, n]`."""

    def __init__(self, build: Any) -> None:
        self._build = build

    def __getitem__(self, arguments: Any) -> Any:
        return self._build(*arguments) if isinstance(arguments, tuple) else self._build(arguments)


Ptr = _Spelling(PointerKind)
ConstPtr = _Spelling(functools.partial(PointerKind, const=True))
Array = _Spelling(ArrayKind)
String = _String(c_char, const=True)


class _AnyPointer(PointerKind):
    """An element of a `PointerPointer`: it takes read-only memory, but makes none so."""

    protects = False


class PointerPointer(ArrayPointer[Any]):
    """A pointer to pointers. It keeps what is assigned to it alive, and copies strings."""

    __slots__ = ()
    _element_ = _AnyPointer(void, const=True)

    @overload
    def get(self, index: int = 0, /) -> Any: ...
    @overload
    def get(self, cls: type[Pointer], index: int = 0, /) -> Any: ...
    def get(self, first: Any = 0, index: int = 0, /) -> Any:
        """Return an element, optionally as a pointer class. NULL is None."""
        if not isinstance(first, type):
            return self[first]
        untyped = self._element_.load(self._view_.at(index), self._view_.owner)
        if untyped is None:
            return None
        typed: Pointer = cast(first, untyped)
        view = view_of(untyped)
        view_of(typed).owns, view_of(typed).inside = view.owns, view.inside
        view_of(typed).readonly |= self._view_.element.protects  # type: ignore[attr-defined]
        return typed

    def getString(self, index: int = 0, encoding: str = "utf-8") -> str | None:
        text = self.get(BytePointer, index)
        return None if text is None else str(text.getString(encoding))
