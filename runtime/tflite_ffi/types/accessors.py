"""Quick ways to read and write a field. Each leaves all but the usual case to the `Field`.

A `Field` works out the address, checks it and converts the value, in several Python calls. An
accessor asks one question, whether the record's `_guard_` is open, and then uses ctypes' own
descriptor, which the class keeps under the name `stored`. A record that ctypes made has no guard
until it is used. Reading a number is about 15 times as quick that way, and a pointer 4 times.
"""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from typing import Any

from ..memory.owner import HANDLES
from ..memory.view import FUNCTION, view_of
from .derived import PointerKind
from .scalars import Integer, Scalar

Reader = Callable[[Any], Any]
Writer = Callable[[Any, Any], None]


def number_reader(stored: str, slowly: Reader) -> Reader:
    def read(record: Any) -> Any:
        try:
            if not record._guard_.closed:
                return getattr(record, stored)
        except AttributeError:
            pass
        return slowly(record)

    return read


def number_writer(stored: str, kind: Scalar) -> Writer:
    usual, lowest, highest = (
        (int, kind.lowest, kind.highest) if isinstance(kind, Integer) else (None, 0, 0)
    )

    def write(record: Any, value: Any) -> None:
        if type(value) is not usual or not lowest <= value <= highest:
            value = kind.check(value)
        view = view_of(record)
        if record._guard_.closed or view.readonly:
            record = record._kind_.at_address(view.at(0, write=True))
        setattr(record, stored, value)

    return write


def enum_reader(stored: str, slowly: Reader, members: dict[int, int]) -> Reader:
    def read(record: Any) -> Any:
        try:
            if not record._guard_.closed:
                return members[getattr(record, stored)]
        except (AttributeError, KeyError):
            pass
        return slowly(record)

    return read


def pointer_reader(
    stored: str, slowly: Reader, kind: PointerKind, offset: int, is_freed: bool, new_lease: Any
) -> Reader:
    """`new_lease` is the field's `lease` if it is fleeting, and else None."""

    def read(record: Any) -> Any:
        try:
            guard, view = record._guard_, record._view_
        except AttributeError:
            return slowly(record)
        slot = (view.address if view else ctypes.addressof(record)) + offset
        # The usual case: C's memory points to more of it, and Python has had no hand in either.
        if guard.closed or guard.storage is not None or guard.given or slot in guard.held:
            return slowly(record)
        address = getattr(record, stored)
        if not address or address in HANDLES or (view and view.outer):
            return slowly(record) if address else None
        if (target := kind.target).item is FUNCTION:
            return slowly(record)
        if new_lease:
            lease = getattr(record, "_lease_", None)  # making one takes three times a whole read
            if not lease or lease.closed or lease.target != address or lease.place != slot:
                lease = new_lease(guard, slot - offset, view.container if view else 0)
            guard = record._lease_ = lease
        elif guard.heir:
            guard = guard.heir
        return target.reached(address, guard, slot if is_freed else 0)

    return read
