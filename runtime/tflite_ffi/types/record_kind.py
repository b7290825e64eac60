"""A record as a C type: its views, copies and passage through calls."""

from __future__ import annotations

import ctypes
import functools
import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ..errors import IncompatibleLibraryError
from ..memory.owner import ASTRAY, FOREVER, Owner, Unfit, allocate, copy_memory
from ..memory.view import Item, Kind, View, view_of
from . import by_value
from .compatible import difference
from .derived import ArrayKind, PointerKind
from .fields import Field, MissingField
from .layout import Layout, install

_LARGEST_IN_REGISTERS = 32
_SPARE = 4096
FITTED: set[str] = set()
"""The packages whose library is not newer than their releases: records need no spare room."""
_DERIVED = ("wire", "counted", "pointers", "_leaves")


class RecordVariant:
    """The base of a record's declaration in an earlier release. It has no instances."""

    _members_: tuple[Field, ...] = ()
    _recorded_: Layout | None = None


class RecordKind(Kind):
    def __init__(self, cls: Any, members: tuple[Field, ...], layout: Layout | None) -> None:
        self.name, self.storage, self.item = cls.__name__, cls, cls
        self.size, self.alignment = layout[:2] if layout else (0, 1)
        self.members, self.is_opaque = members, layout is None
        self.tag: str = vars(cls).get("_tag_", self.name)
        """Its name in C, by which another package's record is the same type."""
        self.is_union = issubclass(cls, ctypes.Union)
        self.realigned = bool(layout and layout.realigned)
        self.transparent = bool(layout and layout.transparent)
        self.described = 0
        """How many fields ctypes' description of the record has, nested ones included."""
        self.fields = {member.name: member for member in members if member.name}
        self.varies = bool(vars(cls).get("_varies_"))
        """Whether another release declares the record differently."""
        self._package = cls.__module__.rpartition(".")[0]
        self.may_be_larger: str | None = None
        """If the library is newer than every release and the record has grown before: the error
        to raise where spare room cannot make up for that."""
        self._smallest, self._earlier = self.size, (self.members, self.size)
        # A field may hide `from_address`, so take the metaclass's.
        # Python 3.13 crashes if `__get__` is not given the type too.
        self.at_address = type(cls).from_address.__get__(cls, type(cls))

    @property
    def spare(self) -> int:  # type: ignore[override]
        return _SPARE if self.varies and self._package not in FITTED else 0

    @property
    def is_returnable(self) -> bool:
        """Whether C can return the record. If its size is unsure, it must come in memory."""
        return not self.doubt or (self._smallest > _LARGEST_IN_REGISTERS and not self.refusal)

    @functools.cached_property
    def wire(self) -> Any:
        if not self.is_returnable:
            self.require_size()
        carrier = by_value.carrier(self, self._is_oddly_aligned())
        if self.may_be_larger:
            if by_value.is_in_registers(carrier):
                raise IncompatibleLibraryError(self.may_be_larger)
            return by_value.padded(carrier, self.spare)
        return carrier

    def expect_growth(self, refusal: str | None) -> None:
        self.may_be_larger = refusal
        vars(self).pop("wire", None)

    def _is_oddly_aligned(self) -> bool:
        """Whether its members may be aligned to 8 though it is not, or the other way round.

        Armv7 goes by the members in choosing the register that a record starts in.
        """
        if self.alignment == 8:
            return self.realigned
        # gcc counts the declared type of a packed bit-field, and clang does not.
        bit_fields = [each for each in self.members if each.bits is not None and each.spelling]
        return any(each.kind.size == 8 for each in bit_fields)

    @functools.cached_property
    def _built(self) -> weakref.WeakValueDictionary[int, Any]:
        """The instances in Python's memory, to review if the layout changes."""
        return weakref.WeakValueDictionary()

    @functools.cached_property
    def counted(self) -> list[tuple[tuple[str, ...], Field]]:
        """Each field that another one counts, with the way to it through nested records."""
        fields = [each for each in self.fields.values() if each.spelling is not None]
        return [((), each) for each in fields if each.length] + [
            ((str(each.name), *way), inner)
            for each in fields
            if isinstance(each.kind, RecordKind)
            for way, inner in each.kind.counted
        ]

    @functools.cached_property
    def pointers(self) -> list[int]:
        """The offset of each pointer in the record, or in one that it holds."""
        members = (each for each in self.members if each.spelling is not None)
        return sorted(
            {each.offset + inner for each in members for inner in _pointers_in(each.kind)}
        )

    def size_at(self, address: int) -> int | None:
        """Return the bytes of a record that ends in an array, as its count has it now."""
        for way, field in self.counted:
            if not way and field.is_flexible:
                count = getattr(self.load(address, None), str(field.length))
                return max(field.offset + count * field.kind.element.size, self.size)  # type: ignore[attr-defined]
        return None

    def check_lengths(self, record: Any) -> None:
        for way, field in self.counted:
            field.check_length(functools.reduce(getattr, way, record))

    def accepts(self, item: Item) -> bool:
        if not isinstance(item, type):
            return False
        return self.is_type(item) or item.__name__ in self.storage._accepts_

    def is_type(self, cls: type) -> bool:
        """Whether a class is this record: its own, or another package's that C would take."""
        if issubclass(cls, self.storage):
            return True
        other = getattr(cls, "_kind_", None)
        return self.is_namesake(other) and not difference(self, other)

    def is_namesake(self, other: object) -> bool:
        """Whether a kind is another package's record with this one's tag."""
        is_foreign = isinstance(other, RecordKind) and other._package != self._package
        return is_foreign and getattr(other, "tag", None) == self.tag

    def objection(self, item: Item) -> str:
        other: Any = getattr(item, "_kind_", None)
        if getattr(other, "tag", None) != self.tag or other._package == self._package:
            return ""
        if not isinstance(other, RecordKind):
            return f" of {other._package}, which runs on another copy of the runtime"
        return f" of {other._package}, whose layout differs: {difference(self, other)}"

    def pointer(self, view: View) -> Any:
        # Does the work of `attach` inline, since every pointer to a record comes this way.
        record, owner = self.at_address(view.address), view.owner or FOREVER
        record._view_, record._argument_ = view, None
        record._guard_ = owner if view.address and view.limit != 0 else ASTRAY
        if self.varies and owner.storage is not None:
            self._built[id(record)] = record
        return record

    def reached(self, address: int, guard: Owner, slot: int) -> Any:
        # Most such records are read once and dropped, so `_first_view_` makes the view on demand.
        record = self.at_address(address)
        record._view_ = record._argument_ = None
        record._guard_, record._slot_ = guard, slot
        return record

    def attach(self, record: Any, view: View) -> None:
        """Give an instance its view."""
        record._view_ = view
        if self.varies and view.owner is not None and view.owner.storage is not None:
            self._built[id(record)] = record
        record._moved_()

    def adopt(self, variants: Sequence[Any], refusal: Callable[..., str]) -> None:
        """Take the loaded library's layout, which is one of `variants`.

        None stands for a release without the record. Of several variants, only the fields that
        all have alike can be used.
        """
        cls, self._earlier = self.storage, (self.members, self.size)
        if self.is_opaque:
            return
        shapes = [shape_of(each) for each in variants]
        members = max(shapes, key=lambda each: each[1])[0]
        identities = [{member.identity for member in each} for each, _ in shapes]
        self.members = tuple(e for e in members if all(e.identity in ones for ones in identities))
        sizes = [size for _, size in shapes]
        self.size, self._smallest = max(sizes) or cls._recorded_.size, min(sizes)
        # A record that only grew at its end is safe to allocate, with room for the largest.
        only_grew = all(sizes) and all(each <= {e.identity for e in members} for each in identities)
        is_exact = only_grew and len(set(sizes)) == 1
        self.doubt = None if is_exact else refusal(f"The size of {self.name}")
        self.refusal = None if only_grew else refusal(self.name)
        names = {each.name for each in (*cls._members_, *self._earlier[0], *members) if each.name}
        self.fields = {member.name: member for member in self.members if member.name}
        for name in names - self.fields.keys():
            setattr(cls, name, MissingField(refusal(f"{self.name}.{name}")))
        for variant in filter(None, variants):
            for name, nested in list(vars(variant).items()):
                if isinstance(nested, type) and name not in vars(cls):
                    setattr(cls, name, nested)
        install(cls, self.members)
        difference.cache_clear()
        for name in _DERIVED:
            vars(self).pop(name, None)

    def review_instances(self, refusal: Callable[..., str]) -> None:
        """After `adopt`, refuse each existing instance that the library would misread."""
        for record in list(self._built.values()):
            view, size = view_of(record), self._earlier[1]
            if view.owner and not view.owner.closed:
                count = view.capacity or 0
                fits = all(self._reads_alike(view.address + place * size) for place in range(count))
                if not fits or (count > 1 and size != self.size):
                    cause = "this one was built before that was loaded, in another layout"
                    view.owner = Unfit(
                        refusal(self.name, cause, "Build it again, or call load() first")
                    )
            record._moved_()

    def _reads_alike(self, address: int) -> bool:
        """Whether the library reads a value of the earlier layout as it was meant."""
        (members, size), now = self._earlier, {member.identity for member in self.members}
        if self.refusal or not now <= {member.identity for member in members}:
            return False
        end = max((member.offset + member.size for member in self.members), default=0)
        return not any(ctypes.string_at(address, size)[end:]) and all(
            each.kind._reads_alike(address + each.offset)
            for each in self.members
            if each.spelling is not None and isinstance(each.kind, RecordKind)
        )

    def load(self, address: int, owner: Owner | None, readonly: bool = False) -> Any:
        return self.pointer(View(address, self, 1, owner, readonly))

    def _source(self, value: Any) -> tuple[int, Owner | None]:
        if not (isinstance(value, self.storage) or self.is_type(type(value))):
            found = type(value).__name__ + self.objection(type(value))
            raise TypeError(f"expected {self.name}, not {found}")
        view = view_of(value)
        return view.at(0), view.owner

    def store(self, address: int, value: Any, owner: Owner | None) -> None:
        if isinstance(value, tuple):
            value = self.storage(*value)
        copy_memory(address, owner, *self._source(value), self.size)

    def to_c(self, value: Any) -> Any:
        self.require_size()
        carried = self.wire()
        address, carried.owner = self._source(value)
        size, owner = self.size, carried.owner
        # A record that the library filled may have fields in its spare room.
        if self.may_be_larger and owner and (owner.address, owner.size) == (address, size):
            room = len(owner.storage) if isinstance(owner.storage, bytearray) else 0
            size += self.spare if room > size + self.spare else 0
        ctypes.memmove(ctypes.byref(carried), address, size)
        return carried

    def from_c(self, raw: Any) -> Any:
        owner = allocate(self.size, self.alignment, self.spare)
        size = self.size + self.spare if self.may_be_larger else self.size
        ctypes.memmove(owner.address, ctypes.byref(raw), size)
        view = View(owner.address, self, 1, owner)
        view.owns = True
        return self.pointer(view)

    def leaves(self, offset: int) -> Iterator[tuple[int, Any]]:
        if not self.size:
            raise TypeError("it holds an empty record")
        if offset not in self._leaves:
            self._leaves[offset] = {leaf for each in self.members for leaf in each.leaves(offset)}
        return iter(self._leaves[offset])

    @functools.cached_property
    def _leaves(self) -> dict[int, set[tuple[int, Any]]]:
        """The results of `leaves` by offset. Sets, since nested unions repeat the same leaves."""
        return {}

    def parts(self) -> list[Kind]:
        return [member.kind for member in self.members if member.spelling is not None]


def _pointers_in(kind: Kind) -> list[int]:
    if isinstance(kind, ArrayKind):
        inner = _pointers_in(kind.element)
        return [start + each for each in inner for start in range(0, kind.size, kind.element.size)]
    if isinstance(kind, RecordKind):
        return kind.pointers
    return [0] if isinstance(kind, PointerKind) else []


def shape_of(variant: Any) -> tuple[Sequence[Field], int]:
    """Return the members and size of a record's class or variant; none if it has no layout."""
    if getattr(variant, "_recorded_", None) is None:
        return (), 0
    for member, offset in zip(variant._members_, variant._recorded_.offsets, strict=True):
        member.place(offset)
    return variant._members_, variant._recorded_.size
