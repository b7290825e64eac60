"""Runs C's deleters so that each object is freed once, after its last borrower."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Iterable
from typing import Any

from ..memory import last_error
from ..memory.owner import HANDLES, Owner
from ..memory.pointer import Pointer, void
from ..memory.view import view_of
from ..types.parts import second_owner, slot_of
from .signature import Signature


def delete(signature: Signature, bare: Callable[[int], Any], pointer: Any) -> Any:
    kind: Any = signature.parameters[0]
    results = [None if signature.result is void else signature.result.from_c(0)]
    if isinstance(pointer, Pointer):
        view = view_of(pointer)
        known = view.owner
        if known and known.closed and known.address == view.address:
            return results[-1]
    source = kind.locate(pointer)
    owner = HANDLES.find(source.address)
    if owner is None:
        if source.owner is not None and source.owner.storage is not None:
            raise TypeError(f"{signature.name}() cannot free memory that Python allocated")
        refuse_to_free(pointer, signature)
        if slot := slot_of(pointer):
            ctypes.c_void_p.from_address(slot).value = None  # or its record would free it again
        try:
            return bare(source.address)
        finally:
            retire(pointer, "is closed")
    if owner.retained:
        owner.retained -= 1
        return bare(source.address)
    owner.refuse_if_in_use(kind.target.name)
    errors = [last_error.saved()]
    if (free := owner.free) is not None:

        def free_and_note() -> None:
            results.append(free())
            errors.append(last_error.saved())

        owner.free = free_and_note
    owner.close()
    last_error.restore(errors[-1])
    return results[-1]


def refuse_to_free(pointer: Any, signature: Signature) -> None:
    view = view_of(pointer) if isinstance(pointer, Pointer) else None
    if view and view.inside and view.address not in HANDLES:
        raise TypeError(
            f"{signature.name}() cannot free this {view.element.name}: it is a part of another "
            "object, and goes when that does"
        )


def refuse_second_owner(pointer: Any, others: Iterable[Any], what: str) -> None:
    """A field's value may only be given to a call that is about that field's own record."""
    if slot := slot_of(pointer):
        records = (view_of(each) for each in others if isinstance(each, Pointer) and each)
        if not any(0 <= slot - view.here() < view.element.size for view in records):
            raise second_owner(what)


def retire(pointer: Any, reason: str) -> None:
    """Make a pointer that owns nothing unusable."""
    if isinstance(pointer, Pointer) and pointer:
        view = view_of(pointer)
        view.owner = Owner(None, view.address)
        view.owner.close(reason)
        pointer._moved_()
