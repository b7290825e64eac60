"""Tracks a record's parts: memory that its fields point to, and that C frees along with it."""

import ctypes
from collections.abc import Iterable, Iterator
from typing import Any

from ..errors import ClosedError
from ..memory.owner import FOREVER, HANDLES, Owner
from ..memory.view import Viewed, view_of


def slots_of(record: Any, names: Iterable[str] | None = None) -> Iterator[tuple[str, int]]:
    """Yield the name and address of these pointer fields; by default, of those that C frees.

    A struct stands for those of its own fields that C frees, and a union for its one pointer.
    """
    fields = record._kind_.fields
    for field in fields.values() if names is None else filter(None, map(fields.get, names)):
        if field.is_freed_in(record) or (names is not None and not field.frees):
            if isinstance(field.kind.storage, type(ctypes.Structure)):
                inner = slots_of(getattr(record, field.name))
                yield from ((f"{field.name}.{name}", slot) for name, slot in inner)
            else:
                yield field.name, view_of(record).at(0) + field.offset


def owner_at(record: Any, slot: int) -> Owner | None:
    """Return the owner of what a field points to, if Python has one."""
    address = ctypes.c_void_p.from_address(slot).value
    for held in (view_of(record).owner or FOREVER).held.get(slot, ()) if address else ():
        if held.address <= (address or 0) <= held.address + (held.size or 0):
            return held
    return HANDLES.find(address or 0)


def require_from_c(owner: Owner | None, what: str) -> None:
    """Raise unless C may free an owner's memory."""
    if owner is not None and owner.storage is not None:
        raise TypeError(
            f"C frees {what}, so C must allocate it: use the library's own function for that, "
            "or Pointer.malloc"
        )
    if owner is not None and owner.freed_by_c:
        raise ClosedError(f"{what} {owner.closed}")


def slot_of(pointer: Any) -> int:
    """Return the address of the field that a pointer was read from, if that still owns it."""
    view = view_of(pointer) if isinstance(pointer, Viewed) else None
    if view is None or not view.slot or (view.owner and view.owner.closed):
        return 0
    return view.slot if ctypes.c_void_p.from_address(view.slot).value == view.address else 0


def second_owner(what: str) -> TypeError:
    return TypeError(
        f"C frees {what}, but this belongs to another record's field; pass a copy, or set that "
        "field to None first"
    )


def leave_to_c(owner: Owner | None) -> None:
    """Never free an owner's memory or what it borrows, though Python may go on using them."""
    if owner is not None:
        owner.disown()
        if owner.held:
            FOREVER.hold(owner, [owner])
