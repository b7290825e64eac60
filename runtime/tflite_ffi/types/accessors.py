"""Quick ways to read and write a field. Each leaves all but the usual case to the `Field`.

They use ctypes' own descriptor, which the class has under the name `stored`. That is right for as
long as the record's `_guard_` is open. A record that ctypes made has no guard until it is used.
"""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ..memory.owner import HANDLES
from ..memory.view import view_of
from .derived import PointerKind
from .scalars import EnumKind

if TYPE_CHECKING:
    from .fields import Field

Reader = Callable[[Any], Any]
Writer = Callable[[Any, Any], None]


def accessors(field: Field, stored: str) -> tuple[Reader, Writer]:
    kind = field.kind
    if isinstance(kind, PointerKind):
        return _pointer_reader(field, kind, stored), field.write
    if isinstance(kind, EnumKind):
        return _enum_reader(field, kind.members, stored), field.write
    writer = field.write if kind.name == "char" else _number_writer(stored)
    return _number_reader(field, stored), writer


def _number_reader(field: Field, stored: str) -> Reader:
    def read(record: Any) -> Any:
        try:
            if not record._guard_.closed:
                return getattr(record, stored)
        except AttributeError:
            pass
        return field.read(record)

    return read


def _number_writer(stored: str) -> Writer:
    def write(record: Any, value: Any) -> None:
        view = view_of(record)
        if record._guard_.closed or view.readonly:
            record = record._kind_.at_address(view.at(0, write=True))
        setattr(record, stored, value)

    return write


def _enum_reader(field: Field, members: dict[int, int], stored: str) -> Reader:
    def read(record: Any) -> Any:
        try:
            if not record._guard_.closed:
                return members[getattr(record, stored)]
        except (AttributeError, KeyError):
            pass
        return field.read(record)

    return read


def _pointer_reader(field: Field, kind: PointerKind, stored: str) -> Reader:
    offset, is_freed = field.offset, field.freed is True

    def read(record: Any) -> Any:
        try:
            guard, view = record._guard_, record._view_
        except AttributeError:
            return field.read(record)
        slot = (view.address if view else ctypes.addressof(record)) + offset
        # The usual case: C's memory points to more of it, and Python has had no hand in either.
        if guard.closed or guard.storage is not None or guard.given or slot in guard.held:
            return field.read(record)
        address = getattr(record, stored)
        if not address or address in HANDLES or (view and view.outer):
            return field.read(record) if address else None
        return kind.target.reached(address, guard, slot if is_freed else 0)

    return read
