"""Sees that what C frees is freed once, after its last borrower, and is not used afterwards."""

from __future__ import annotations

import ctypes
import functools
from collections.abc import Callable, Container, Iterable, Iterator
from typing import Any

from ..memory import system
from ..memory.leases import leases_near, refuse_if_exported
from ..memory.owner import HANDLES, Owner
from ..memory.pointer import Pointer
from ..memory.sources import Source
from ..memory.view import Kind, Viewed, unwrapped, view_of
from ..types.derived import Argument, PointerKind
from ..types.parts import leave_to_c, owner_at, require_from_c, second_owner, slot_of, slots_of
from ..types.record_kind import RecordKind
from ..types.scalars import Scalar
from .contract import Use
from .deleters import bare_pointer
from .signature import Signature

Step = Callable[[], None]


def with_bookkeeping(signature: Signature, bare: Callable[..., Any]) -> Callable[..., Any]:
    """Return a function as it is or, if it is a deleter, what calling one means."""
    for use in signature.contract.uses.values():
        if use.deletes or use.disposes:
            return functools.partial(_delete, signature, bare, signature.names.index(use.name))
    return bare


def _delete(signature: Signature, function: Callable[..., Any], place: int, *values: Any) -> Any:
    """Close an object's owner, which calls the deleter once nothing borrows it."""
    if len(values) != len(signature.names):
        return function(*values)  # which raises
    kind: Any = signature.parameters[place]
    pointer, has_result = unwrapped(values[place]), isinstance(signature.result, Scalar)
    results = [signature.result.from_c(0) if has_result else None]

    def bare(address: int) -> Any:
        return function(*values[:place], bare_pointer(address), *values[place + 1 :])

    if isinstance(pointer, Pointer):
        view = view_of(pointer)
        known = view.owner
        if known and known.closed and known.address == view.address:
            return results[-1]
    source = PointerKind(kind.target, const=True).locate(pointer)  # what is const is freed too
    owner = HANDLES.find(source.address)
    if owner is None and signature.contract[signature.names[place]].disposes:
        return _dispose(signature, kind, source, lambda: function(*values), results[0])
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
    free = owner.free
    if free is not None and len(values) > 1:
        # The call may have to wait, and the other arguments may be closed meanwhile.
        values = (*values[:place], bare_pointer(source.address), *values[place + 1 :])
        converted = [
            each.to_c(value) for each, value in zip(signature.parameters, values, strict=True)
        ]
        owner.hold(_delete, [getattr(each, "owner", None) for each in converted])
        values = tuple(
            bare_pointer(each.value) if isinstance(each, Argument) else value
            for each, value in zip(converted, values, strict=True)
        )
        free = functools.partial(bare, source.address)
    elif free is not None and _is_another_packages(pointer, kind.target):
        free = functools.partial(bare, source.address)  # its owner knows only that package's
    if free is not None:

        def free_and_note() -> None:
            results.append(free())
            errors.append(system.saved_errors())

        owner.free = free_and_note
    owner.close()
    system.restore_errors(errors[-1])
    return results[-1]


def _is_another_packages(pointer: object, target: Kind) -> bool:
    return isinstance(target, RecordKind) and target.is_namesake(getattr(pointer, "_kind_", None))


def _dispose(
    signature: Signature, kind: Any, record: Source, call: Callable[[], Any], done: Any
) -> Any:
    """Free what a record in the caller's memory holds. It may be filled again afterwards."""
    disposals = (record.owner and record.owner.disposals) or {}
    if record.address in disposals and disposals[record.address] is None:
        return done
    places = [record.address + offset for offset in kind.target.pointers]
    close = closing_fields(record.owner, places, f"{signature.name}()")
    result = call()
    close()
    if record.address in disposals:
        disposals[record.address] = None
    return result


def expect_disposal(owner: Owner, address: int, dispose: Callable[[], object]) -> None:
    """Have the record at an address disposed of before its owner's memory goes."""
    if owner.disposals is None:
        disposals = owner.disposals = {}
        earlier = owner.free

        def free() -> None:
            for each in [*disposals.values(), earlier]:
                if each is not None:
                    each()

        owner.need_finalizer()
        owner.free = free
    owner.disposals[address] = dispose


def closing_fields(owner: Owner | None, places: Container[int], call: str) -> Step:
    """Raise if an array views what some fields point to; else return the step that closes views."""
    leases = [each for each in leases_near(owner) if each.place in places and not each.closed]
    refuse_if_exported(leases, call)

    def close() -> None:
        for lease in leases:
            lease.close(f"was freed by {call}", freed_by_c=True)

    return close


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
    if use.adopts and argument.value:
        require_from_c(argument.owner, f"{use.name} of {call}")
        yield lambda: _adopt(value, argument)
    if use.frees_fields:
        if isinstance(kind, PointerKind):
            value = kind.from_c(argument.value, argument.owner)
        slots = dict(slots_of(value, use.frees_fields)) if value else {}
        yield closing_fields(view_of(value).owner if value else None, slots.values(), call)
        for name, slot in slots.items():
            if _is_anothers(value, slot, is_copy=not isinstance(kind, PointerKind)):
                raise second_owner(f"{use.name}.{name} in {call}")
            owner = owner_at(value, slot)
            require_from_c(owner, f"{use.name}.{name} in {call}")
            if owner is not None:
                refuse_if_exported([owner], call)
                yield _after_freeing(owner, slot, f"was freed by {call}")


def _is_anothers(record: Any, slot: int, is_copy: bool) -> bool:
    """Whether a field's target stays with another record: this one was filled or copied from it."""
    owner, address = view_of(record).owner, ctypes.c_void_p.from_address(slot).value
    if given := owner and owner.given and owner.given.get(slot):
        return bool(address) and given.address == address and not given.owned
    is_in_c = owner is None or owner.storage is None
    return bool(address) and is_copy and is_in_c and slot in dict(slots_of(record)).values()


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
