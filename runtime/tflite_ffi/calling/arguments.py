"""Converts one argument, whatever it is. calls.py handles the usual cases inline."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Callable
from typing import Any

from ..memory.arrays import ArrayPointer
from ..memory.owner import FOREVER, Owner
from ..memory.system import narrow_path
from ..memory.view import FUNCTION, Kind, Viewed, reaches_callback, view_of
from ..types.derived import Argument, PointerKind
from ..types.record_kind import RecordKind
from ..types.records import Opaque, Record
from ..types.scalars import EnumKind, Integer, c_char, c_wchar
from .contract import Count, Use
from .signature import Signature

_PLAUSIBLE = range(2**16, 2**56)  # a union that has any other value holds a number, not an address


class OutOfRangeError(OverflowError, IndexError, ValueError):
    """A count or index does not fit its type: it is caught as any other bad count or index is."""


class Code:
    """The storage of a callback: the machine code that C calls."""

    def __init__(self, thunk: Any) -> None:
        self.thunk = thunk


class HandleSlot(Argument):
    """Stands for `&handle`: it points to a slot that holds a handle's address."""

    __slots__ = ("handle", "slot")

    def __init__(self, handle: Opaque, direction: str | None) -> None:
        view = view_of(handle)
        self.handle, self.slot = handle, ctypes.c_void_p(0 if direction == "out" else view.here())
        owner = view.owner if direction in ("in", "in_out") else None
        super().__init__(ctypes.addressof(self.slot), owner, ctypes.sizeof(self.slot))


def handle_class(kind: Kind) -> Any:
    """Return T if the type is `T**` and T is opaque."""
    if isinstance(kind, PointerKind) and isinstance(kind.target, PointerKind):
        record = kind.target.target
        if isinstance(record, RecordKind) and record.is_opaque:
            return record.storage
    return None


def converter(signature: Signature, index: int) -> Callable[[Any], Any]:
    kind: Any = signature.parameters[index]
    use = signature.contract[signature.names[index]]
    place = f"{signature.name}() argument {index + 1} ({use.name})"
    is_pointer, handles = isinstance(kind, PointerKind), handle_class(kind)
    # Unless the contract says for how long C keeps a callback, it must live for good.
    pin = not signature.contract.has_lifetime(use.name) and reaches_callback(kind)
    pin_function = pin and is_pointer and kind.target.item == FUNCTION

    is_text = is_pointer and kind.target in (c_char, c_wchar)

    counts = [e.extent.of for e in signature.contract.uses.values() if isinstance(e.extent, Count)]
    overflow = (
        OutOfRangeError if use.index_below or use.valid_if or use.name in counts else OverflowError
    )

    is_read = not is_pointer or kind.const or use.direction == "in_out"

    length = getattr(use.extent, "of", None)

    gets_integer = use.direction in ("out", "in_out") and isinstance(kind.target, Integer)

    def convert(value: Any) -> Any:
        try:
            if handles and (
                isinstance(handle := getattr(value, "_obj", value), handles)
                or (isinstance(handle, Opaque) and handles._kind_.is_type(type(handle)))
            ):
                return HandleSlot(handle, use.direction)
            if use.direction == "out" and isinstance(value, list | tuple):
                raise TypeError(f"C writes to it, so a list will not do; pass {kind.advice()}")
            if use.path and isinstance(value, str | os.PathLike):
                value = narrow_path(value)
            if is_text and isinstance(value, str) and isinstance(length, int):
                value = value.ljust(length, "\0")  # as C fills an array
            argument = kind.to_c(kind.target.pinned(value) if pin_function else value)
        except OverflowError as error:
            raise overflow(f"{place}: {error}") from None
        except TypeError as error:
            raise TypeError(f"{place}: {error}") from None
        if use.direction != "out" and isinstance(value, Record) and value._kind_.counted:
            view = view_of(value)
            if view.owner is not None and view.owner.size is not None and view.remaining != 0:
                value._kind_.check_lengths(value)
        if is_read and isinstance(value, Record):
            _refuse_if_stale(value, place)
        if is_pointer:
            _refuse_if_empty(argument, value, use, place, kind)
            if isinstance(value, Viewed):
                _remember(value, argument)
            if gets_integer and isinstance(value, ArrayPointer):
                _read_as(value, kind.target)
        if pin:
            _pin_callbacks(argument.owner)
        return argument

    return convert


def _refuse_if_empty(
    argument: Argument, value: Any, use: Use, place: str, kind: PointerKind
) -> None:
    if argument.value:
        if argument.size == 0 and use.extent == "one":
            raise ValueError(f"{place}: it has no element, and C needs one")
    # A counted pointer may be NULL if its count is 0, which checks.py sees to.
    elif use.nullable is False and isinstance(getattr(use.extent, "of", 0), int):
        error = TypeError if value is None else ValueError
        raise error(f"{place}: it must not be None or NULL; pass {kind.advice()}")


def _refuse_if_stale(records: Record, place: str) -> None:
    """Raise if a pointer that C put in a record leads to what has been closed since."""
    view = view_of(records)
    if not (view.owner and view.owner.given and view.remaining != 0):
        return
    start, size = view.span()
    for slot, given in view.owner.given.items():
        is_there = (
            0 <= slot - start < size and ctypes.c_size_t.from_address(slot).value == given.address
        )
        if is_there and given.owner and given.address in _PLAUSIBLE:
            given.owner.check(f"pointer in {place}")


def _read_as(pointer: ArrayPointer[Any], written: Integer) -> None:
    """Let a pointer read as the enum that C writes to it, until C writes another type."""
    view = view_of(pointer)
    if isinstance(written, EnumKind):
        view.element = written
    elif isinstance(view.element, EnumKind):
        view.element = pointer._element_


def _remember(pointer: Viewed, argument: Argument) -> None:
    """Keep a checked argument on its pointer, so that later calls need not check it."""
    view, owner = view_of(pointer), argument.owner
    is_whole = argument.value and argument.size != 0 and owner is view.owner
    # Python may yet put a pointer or a count in its own memory, which the next call must see.
    is_pythons = owner is not None and (owner.storage is not None or owner.size is not None)
    kind = view.element
    may_change = is_pythons and isinstance(kind, RecordKind) and (kind.pointers or kind.counted)
    if is_whole and not may_change:
        pointer._argument_ = argument


def _pin_callbacks(owner: Owner | None) -> None:
    """Keep for good every callback that C can reach from Python's memory."""
    waiting, seen = [owner] if owner else [], set()
    while waiting:
        owner = waiting.pop()
        if owner.storage is None or owner in seen:
            continue
        seen.add(owner)
        if isinstance(owner.storage, Code) or hasattr(owner.storage, "_flags_"):
            FOREVER.hold(owner, [owner])
        waiting += owner.borrowed()
