"""Sees that what C frees is freed once, after its last borrower, and is not used afterwards."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ..memory import system
from ..memory.owner import HANDLES, Owner
from ..memory.pointer import Pointer, void
from ..memory.view import Viewed, view_of
from ..types.derived import PointerKind
from ..types.parts import leave_to_c, owner_at, require_from_c, second_owner, slot_of, slots_of
from .contract import Use
from .signature import Signature

Step = Callable[[], None]


def delete(signature: Signature, bare: Callable[[int], Any], pointer: Any) -> Any:
    """Do what calling a deleter means: close the owner, which runs `bare` once it is free to."""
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
            retire(pointer)
    if owner.retained:
        owner.retained -= 1
        return bare(source.address)
    owner.refuse_if_in_use(kind.target.name)
    errors = [system.saved_errors()]
    if (free := owner.free) is not None:

        def free_and_note() -> None:
            results.append(free())
            errors.append(system.saved_errors())

        owner.free = free_and_note
    owner.close()
    system.restore_errors(errors[-1])
    return results[-1]


def refuse_to_free(pointer: Any, signature: Signature) -> None:
    view = view_of(pointer) if isinstance(pointer, Pointer) else None
    if view and view.inside and view.address not in HANDLES:
        raise TypeError(
            f"{signature.name}() cannot free this {view.element.name}: it is a part of another "
            "object, and goes when that does"
        )


def refuse_second_owner(pointer: Any, others: Iterable[Any], what: str) -> None:
    """Raise if a record's field owns the pointer, unless that record is among `others`."""
    if slot := slot_of(pointer):
        records = (view_of(each) for each in others if isinstance(each, Pointer) and each)
        if not any(0 <= slot - view.here() < view.element.size for view in records):
            raise second_owner(what)


def retire(pointer: Any, reason: str = "is closed", freed_by_c: bool = False) -> None:
    """Make a pointer that owns nothing unusable."""
    if isinstance(pointer, Pointer) and pointer:
        view = view_of(pointer)
        view.owner = Owner(None, view.address)
        view.owner.close(reason, freed_by_c)
        pointer._moved_()


def adoption(use: Use, signature: Signature, value: Any, argument: Any) -> Iterator[Step]:
    """Raise if C cannot free what it adopts or frees; else yield the steps for after the call."""
    kind, call = signature.parameters[signature.names.index(use.name)], f"{signature.name}()"
    if use.adopted and argument.value:
        require_from_c(argument.owner, f"{use.name} of {call}")
        yield lambda: _adopt(value, argument)
    if use.freed_fields:
        if isinstance(kind, PointerKind):
            value = kind.from_c(argument.value, argument.owner)
        for name, slot in slots_of(value, use.freed_fields) if value else ():
            owner = owner_at(value, slot)
            require_from_c(owner, f"{use.name}.{name} in {call}")
            if owner is not None:
                yield _after_freeing(owner, slot, f"was freed by {call}")


def _adopt(value: Any, argument: Any) -> None:
    if argument.owner is not None and argument.owner.address == argument.value:
        leave_to_c(argument.owner)
    if isinstance(value, Viewed):
        view_of(value).inside = True


def _after_freeing(owner: Owner, slot: int, reason: str) -> Step:
    def step() -> None:
        leave_to_c(owner)
        # If the field still points there, C frees it later.
        if ctypes.c_void_p.from_address(slot).value != owner.address:
            owner.close(reason, freed_by_c=True)

    return step
