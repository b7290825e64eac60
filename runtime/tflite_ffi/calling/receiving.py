"""Gives an owner and a size to each pointer that a call returns, or stores in its arguments."""

from __future__ import annotations

import ctypes
import weakref
from typing import Any

from ..memory.owner import FOREVER, HANDLES, UNCLAIMED, Given, Owner
from ..memory.scope import take_charge
from ..memory.view import View, Viewed, view_of
from ..types.derived import PointerKind, String
from ..types.record_kind import RecordKind
from .arguments import HandleSlot, handle_class
from .contract import RESULT, Count, Use
from .counts import reader
from .deleters import deleter_for
from .deleting import closing_fields, expect_disposal
from .moving import owner_of_view
from .signature import Functions, Signature, Values

_POINTER_SIZE = ctypes.sizeof(ctypes.c_void_p)


class Receiver:
    """`outs` names the parameters in which C stores a pointer, and `filled` has its records."""

    def __init__(self, signature: Signature, functions: Functions) -> None:
        self._signature, self._functions = signature, functions
        self._contract = contract = signature.contract
        self._place = {name: place for place, name in enumerate(signature.names)}
        uses = contract.uses.values()
        self.filled = [e for e in uses if e.name in self._place and (e.view_of or e.frees_with)]
        self.outs = [
            name
            for name, kind in zip(signature.names, signature.parameters, strict=True)
            if contract[name].direction != "in"
            and (handle_class(kind) or self.says_of_given(f"*{name}") or _gives_const(kind))
        ]
        self._counts = {
            use.name: reader(use.extent, signature, functions)
            for use in uses
            if isinstance(use.extent, Count)
        }

    def says_of_given(self, name: str) -> bool:
        """Whether the contract gives a pointer from C an owner, a size or something to keep."""
        use = self._contract[name]
        keeps = use.keeps or use.copies
        return bool(use.frees_with or use.view_of or isinstance(use.extent, Count) or keeps)

    def prepare(self, values: Values, arguments: Values) -> None:
        for use in self.filled:
            if use.frees_with and use.direction == "out":
                self._dispose_of_earlier(use, values, arguments)
        for name in self.outs:
            # Clear each out-parameter, so that an old value is not taken for a result.
            if self._contract[name].direction == "out":
                for slot in self._slots(name, values, arguments):
                    ctypes.memset(slot, 0, _POINTER_SIZE)

    def receive(self, raw: Any, succeeded: bool, values: Values, arguments: Values) -> Any:
        """Take what C stored, and return the call's result."""
        for use in self.filled:
            place = self._place[use.name]
            # A plain buffer's owner lasts only for this call.
            if isinstance(values[place], Viewed) and (succeeded or use.even_on_failure):
                self._fill_record(use, values[place], values, arguments)
        for name in self.outs:
            self._receive(name, succeeded, values, arguments)
        return self._result(raw, values, arguments)

    def _result(self, raw: Any, values: Values, arguments: Values) -> Any:
        kind = self._signature.result
        if isinstance(kind, RecordKind):
            record = kind.from_c(raw)
            view: Any = view_of(record)
            # Keyed like a pointer inside the record, so that a copy of the record borrows them too.
            view.owner.hold(view.address + 1, self.kept(RESULT, arguments))
            self._fill_record(self._contract[RESULT], record, values, arguments)
            return record
        if kind is String:
            for each in self.kept(RESULT, arguments):
                FOREVER.hold(each, [each])
            count_of = self._counts.get(RESULT)
            return String.counted(raw, count_of(values, arguments)) if count_of else raw
        if not raw or not isinstance(kind, PointerKind):
            return kind.from_c(raw)
        given = self._given(self._contract[RESULT], kind, raw, values, arguments)
        pointer = kind.from_given(given)
        if given.owned:
            take_charge(pointer)
        return pointer

    def _fill_record(self, use: Use, record: Any, values: Values, arguments: Values) -> None:
        """Give owners to what C put in a record, or an array of them, in the caller's memory."""
        view, kind = view_of(record), self._record_kind(use)
        if view.owner is None or not view.address:
            return
        start, owner = view.here(), view.owner
        if use.frees_with and owner.storage is not None:
            dispose, needed = deleter_for(
                use, kind.load(start, None), self._signature, self._functions, (values, arguments)
            )
            owner.hold((expect_disposal, start), needed)
            expect_disposal(owner, start, dispose)
        elif use.view_of:
            count = self._counts[use.name](values, arguments) if use.name in self._counts else 1
            parent, _ = owner_of_view(use, self._signature, 0, arguments)
            owner.given = owner.given or {}
            for each in range(start, start + count * kind.size, kind.size):
                for offset in kind.pointers:
                    address = ctypes.c_size_t.from_address(each + offset).value
                    owner.given[each + offset] = Given(address, parent, None, False)

    def _record_kind(self, use: Use) -> Any:
        if use.name == RESULT:
            return self._signature.result
        return self._signature.parameters[self._place[use.name]].target  # type: ignore[attr-defined]

    def _dispose_of_earlier(self, use: Use, values: Values, arguments: Values) -> None:
        """Free what a record holds, since C is about to overwrite it."""
        argument = arguments[self._place[use.name]]
        disposals = (argument.owner and argument.owner.disposals) or {}
        if dispose := disposals.get(argument.value):
            places = [argument.value + offset for offset in self._record_kind(use).pointers]
            closing_fields(argument.owner, places, f"{self._signature.name}()")()
            disposals[argument.value] = None
            dispose()

    def _receive(self, name: str, succeeded: bool, values: Values, arguments: Values) -> None:
        """Take what C stored in an out-parameter."""
        place, use = self._place[name], self._contract[f"*{name}"]
        argument, direction = arguments[place], self._contract[name].direction
        kind: Any = self._signature.parameters[place]
        for slot in self._slots(name, values, arguments):
            stored = ctypes.c_void_p.from_address(slot)
            if not (succeeded or use.even_on_failure) and direction == "out":
                stored.value = None
            address = stored.value or 0
            is_handle = isinstance(argument, HandleSlot)
            earlier = view_of(argument.handle).address if is_handle else None
            is_known = address == earlier if is_handle else _is_known(address, slot, argument.owner)
            if direction != "out" and is_known:
                continue
            given = self._given(use, kind.target, address, values, arguments)
            if is_handle:
                _fill(argument.handle, given)
            elif isinstance(values[place], Viewed) and argument.owner is not None:
                argument.owner.given = {**(argument.owner.given or {}), slot: given}
            elif given.owner and given.owned:
                UNCLAIMED.add(given.owner)

    def _slots(self, name: str, values: Values, arguments: Values) -> range:
        start = arguments[self._place[name]].value or 0
        count = self._counts[name](values, arguments) if name in self._counts else 1
        return range(start, start and start + count * _POINTER_SIZE, _POINTER_SIZE)

    def _given(
        self, use: Use, kind: PointerKind, address: int, values: Values, arguments: Values
    ) -> Given:
        if not address:
            return Given(0, None, None, False)
        size, kept = None, self.kept(use.name, arguments)
        if use.name in self._counts:
            count = self._counts[use.name](values, arguments)
            count = count if kind is String else max(count, 0)
            size = count if getattr(use.extent, "in_bytes", False) else count * kind.target.size
        if use.frees_with:
            made = kind.target.pointer(View(address, kind.target))
            free, needed = deleter_for(
                use, made, self._signature, self._functions, (values, arguments)
            )
            # A flexible array has room only for the count that C made it with.
            room = kind.target.size_at(address) if isinstance(kind.target, RecordKind) else None
            owner = Owner(None, address, room)
            HANDLES.add(owner)
            owner.free = free
            owner.hold(RESULT, kept)
            owner.hold(deleter_for, needed)
            for each in (e for e in owner.held.get(RESULT, ()) if HANDLES.find(e.address) is e):
                each.kept_by = each.kept_by or weakref.WeakSet()
                each.kept_by.add(owner)
            owner.count()
            return Given(address, owner, size, True, kind.protects)
        parent, readonly = None, False
        if use.view_of:
            parent, readonly = owner_of_view(use, self._signature, address, arguments)
        for each in kept:
            (parent or FOREVER).hold(each, [each])
        return Given(address, parent, size, False, readonly or kind.protects)

    def kept(self, holder: str, arguments: Values) -> list[Owner]:
        """Return what a holder borrows in one call."""
        use, kept = self._contract[holder], list[Owner]()
        for name in use.keeps + use.copies:
            if owner := arguments[self._place[name]].owner:
                kept += [owner.lasting] if name in use.keeps else ()
                is_copied = name in use.copies and owner.lasting is not FOREVER
                kept += owner.borrowed() if is_copied else ()
        return kept


def _is_known(address: int, slot: int, array: Owner | None) -> bool:
    """Whether a pointer in an array is to a handle, or into what Python put there."""
    held = array.held.get(slot, ()) if array else ()
    return address in HANDLES or any(0 <= address - e.address <= (e.size or 0) for e in held)


def _gives_const(kind: Any) -> bool:
    is_writable = isinstance(kind, PointerKind) and not kind.const
    return is_writable and getattr(kind.target, "protects", False)


def _fill(handle: Any, given: Given) -> None:
    """Make a handle stand for what C gave. What it stood for before is let go."""
    view = View(given.address, handle._kind_, None, given.owner)
    view.inside = not given.owned and given.owner is not None
    handle._attach_(view)
    if given.owned:
        take_charge(handle)
