"""Struct, Union and Opaque: the bases of generated records."""

from __future__ import annotations

import ctypes
import operator
from typing import TYPE_CHECKING, Any, ClassVar

from ..errors import IncompatibleLibraryError
from ..memory.owner import ASTRAY, FOREVER, Owner
from ..memory.pointer import Indexable, Pointer, cast, new_array
from ..memory.view import View, view_from_field, view_of
from . import unchecked
from .derived import ArrayKind
from .fields import Field, MissingField
from .layout import Layout, lay_out
from .record_kind import RecordKind
from .showing import fields_as_text

if TYPE_CHECKING:
    from typing_extensions import Self


_SLOTS = ("__weakref__", "_argument_", "_guard_", "_lease_", "_slot_", "_view_")


def _declares_record(bases: tuple[type, ...], namespace: dict[str, Any]) -> bool:
    return "_members_" in namespace or any("_opaque_" in vars(base) for base in bases)


def _record_type(native: Any) -> Any:
    class RecordType(native):  # type: ignore[misc]
        """Builds a class from its `_members_` and its `_recorded_` layout."""

        def __new__(mcs, name: str, bases: tuple[type, ...], namespace: dict[str, Any]) -> Any:
            if _declares_record(bases, namespace):
                namespace["__slots__"] = ()  # so that a misspelt field raises
            return super().__new__(mcs, name, bases, namespace)

        def __init__(cls, name: str, bases: tuple[type, ...], namespace: dict[str, Any]) -> None:
            super().__init__(name, bases, namespace)
            if _declares_record(bases, namespace):
                members, layout = namespace.get("_members_", ()), namespace.get("_recorded_")
                cls._element_ = cls._kind_ = RecordKind(cls, members, layout)
                if layout is not None:
                    lay_out(cls, members, layout)

    return RecordType


class Record(Indexable):
    """A struct or union, or an array of them whose fields are read at the position.

    A field may hide any public method, so this package never calls one through a record.
    """

    __slots__ = ()
    _kind_: ClassVar[RecordKind]
    _members_: ClassVar[tuple[Field, ...]]
    _recorded_: ClassVar[Layout]
    _accepts_: ClassVar[tuple[str, ...]] = ()
    """The names of other records that may stand where a pointer to this one is asked for."""
    _guard_: Owner
    """While this is open, ctypes' own descriptors read the fields. As a rule it is the owner."""
    _lease_: Owner | None
    """The lease on the `fleeting` field that was read last."""
    _slot_: int
    """Set only on a record that was reached through a pointer field: the `slot` for its view."""

    def __new__(cls, /, *values: Any, **fields: Any) -> Self:
        given = dict(zip(cls._kind_.fields, values, strict=False)) | fields
        return new_array(cls, 1, extra=_flexible_room(cls._kind_, given))

    def __init__(self, /, *values: Any, **fields: Any) -> None:
        known = self._kind_.fields
        if len(values) > len(known):
            raise TypeError(f"{type(self).__name__} has {len(known)} fields, not {len(values)}")
        given = dict(zip(known, values, strict=False))
        if twice := given.keys() & fields.keys():
            raise TypeError(f"field {min(twice)!r} is given twice")
        given |= fields
        for name, field in known.items():
            if name in given and field.is_flexible and field.length:
                given = {field.length: len(given[name])} | given
                setattr(self, field.length, given[field.length])
        for name, value in given.items():
            setattr(self, name, value)

    @classmethod
    def _over_(cls, view: View) -> Self:
        record = type(cls).from_address(cls, view.address)  # type: ignore[attr-defined]
        cls._kind_.attach(record, view)
        return record  # type: ignore[no-any-return]

    def _attach_(self, view: View) -> None:
        self._kind_.attach(self, view)

    def _first_view_(self) -> View:
        address = ctypes.addressof(self)  # type: ignore[arg-type]
        if hasattr(self, "_slot_"):
            return view_from_field(address, self._kind_, self._guard_, self._slot_)
        if self._kind_.size != ctypes.sizeof(self):  # type: ignore[arg-type]
            raise IncompatibleLibraryError(
                f"ctypes made this {self._kind_.name} in the newest release's size, which is not "
                f"the loaded library's; use {self._kind_.name}() or .array(n)"
            )
        self._guard_ = Owner(self, address)  # type: ignore[misc]
        return View(address, self._kind_, 1, self._guard_)

    def _moved_(self) -> None:
        view = view_of(self)
        is_in_place = not view.position and view.address == ctypes.addressof(self)  # type: ignore[arg-type]
        is_readable = is_in_place and view.address and view.limit != 0
        self._argument_ = self._lease_ = None  # type: ignore[misc]
        self._guard_ = (view.owner or FOREVER) if is_readable else ASTRAY  # type: ignore[misc]

    _unchecked_ = classmethod(unchecked.structure)
    _unchecked_field_ = classmethod(unchecked.one_field)
    _unchecked_list_ = classmethod(unchecked.elements)
    _unchecked_bytes_ = staticmethod(unchecked.memory)

    @classmethod
    def sizeof(cls) -> int:
        if cls._kind_.is_opaque:
            raise TypeError(f"{cls.__name__} is opaque: its size is unknown")
        cls._kind_.require_size()
        return cls._kind_.size

    @classmethod
    def offsetof(cls, field: str) -> int:
        if isinstance(missing := vars(cls._kind_.storage).get(field), MissingField):
            raise IncompatibleLibraryError(missing.refusal)
        found = cls._kind_.fields.get(field)
        return found.offset if found else super().offsetof(field)

    def __getitem__(self, index: int) -> Self:
        view, kind = view_of(self), self._kind_
        if kind.is_opaque and index:
            raise TypeError(f"{kind.name} is opaque: it cannot be indexed")
        element: Self = kind.load(view.at(operator.index(index)), view.owner, view.readonly)
        return element

    def __copy__(self) -> Self:
        return Pointer.put(new_array(type(self), 1), self[0])

    def _contents_(self) -> str:
        if view_of(self).remaining == 0:
            return ""
        return f": {shown}" if (shown := fields_as_text(self)) else ""


def _flexible_room(kind: RecordKind, given: dict[str, Any]) -> int:
    """Return the bytes that the initial values ask for past the end of the record."""
    for name, field in kind.fields.items():
        if field.is_flexible and isinstance(field.kind, ArrayKind):
            count = max(len(given.get(name, ())), operator.index(given.get(field.length or "", 0)))
            return max(field.offset + count * field.kind.element.size - kind.size, 0)
    return 0


if TYPE_CHECKING:
    # To a type checker, ctypes.Structure has every attribute, so it would miss misspelt fields.

    class Struct(Record, ctypes._CData): ...

    class Union(Record, ctypes._CData): ...

else:

    class Struct(Record, ctypes.Structure, metaclass=_record_type(type(ctypes.Structure))):
        """A C struct. `T()` allocates a zeroed one, and `T(field=value)` sets fields too."""

        __slots__ = _SLOTS

    class Union(Record, ctypes.Union, metaclass=_record_type(type(ctypes.Union))):
        """A C union. `T()` allocates a zeroed one, and `T(field=value)` sets a field too."""

        __slots__ = _SLOTS


class Opaque(Struct):
    """A record that has no body. `T()` is NULL, and C fills it in if passed for a `T**`."""

    __slots__ = ()
    _opaque_ = True

    def __new__(cls, source: Any = None, /) -> Self:
        return cast(cls, source)

    def __init__(self, source: Any = None, /) -> None:
        pass
