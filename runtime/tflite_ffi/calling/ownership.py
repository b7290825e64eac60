"""Follows a contract around a call: what C keeps, what it takes over, and what it gives."""

from __future__ import annotations

import ctypes
import weakref
from typing import Any

from ..memory.owner import FOREVER, HANDLES, UNCLAIMED, Given, Owner
from ..memory.scope import take_charge
from ..memory.view import View, Viewed, view_of
from ..types.derived import PointerKind, String
from ..types.parts import require_from_c
from ..types.record_kind import RecordKind
from .arguments import HandleSlot, handle_class
from .contract import RESULT, Count, Use
from .counts import reader
from .deleters import deleter_for
from .deleting import (
    Step,
    adoption,
    closing_fields,
    expect_disposal,
    refuse_second_owner,
    refuse_to_free,
    retire,
)
from .moving import owner_of_view
from .signature import Functions, Signature, Values

_POINTER_SIZE = ctypes.sizeof(ctypes.c_void_p)
Plan = tuple[list[Use], list[Step]]
"""What C takes over in one call, and the steps to run when it has returned."""


class Ownership:
    """The steps that one function's contract asks for, before and after each call."""

    def __init__(self, signature: Signature, functions: Functions) -> None:
        self._signature, self._functions = signature, functions
        self._contract = contract = signature.contract
        self._call = f"{signature.name}()"
        self._place = {name: place for place, name in enumerate(signature.names)}
        uses = contract.uses.values()
        self._taken = [use for use in uses if use.takes and use.name in self._place]
        self._swapped = [use.name[1:] for use in uses if use.takes and use.name[0] == "*"]
        self._freed = [use for use in uses if use.frees_if]
        self._adopted = [use for use in uses if use.adopts or use.frees_fields]
        self._conditions = {
            use.name: reader(use.only_if, signature, functions) for use in uses if use.only_if
        }
        self._once = [use for use in uses if use.once]
        self._filled = [e for e in uses if e.name in self._place and (e.view_of or e.frees_with)]
        self._retained = [use for use in uses if use.retains]
        self._holders = [e.name for e in uses if (e.keeps or e.copies) and e.name in self._place]
        self._outs = [
            name
            for name, kind in zip(signature.names, signature.parameters, strict=True)
            if contract[name].direction != "in"
            and (handle_class(kind) or self._says_of_given(f"*{name}") or _gives_const(kind))
        ]
        self._counts = {
            use.name: reader(use.extent, signature, functions)
            for use in uses
            if isinstance(use.extent, Count)
        }
        given_to_c = self._holders or self._taken or self._swapped or self._freed or self._adopted
        self.has_before = bool(given_to_c or self._outs or self._once or self._filled)
        self.gives_away = bool(self._taken)
        self.has_after = bool(self.has_before or self._retained or self._says_of_given(RESULT))

    def _says_of_given(self, name: str) -> bool:
        """Whether the contract gives a pointer from C an owner, a size or something to keep."""
        use = self._contract[name]
        keeps = use.keeps or use.copies
        return bool(use.frees_with or use.view_of or isinstance(use.extent, Count) or keeps)

    def needs_owner_of(self, name: str) -> bool:
        uses = self._contract.uses.values()
        return (
            self._contract.is_lent(name)
            or any(use.name == name for use in self._taken + self._adopted)
            or any(name == use.view_of or name in use.frees_arguments for use in uses)
            or name in self._holders
        )

    def before(self, values: Values, arguments: Values) -> Plan:
        """Check and prepare a call. Plan now, since C may change what the conditions read."""
        taken, steps = self._applying(self._taken, values, arguments), list[Step]()
        for use in self._applying(self._adopted, values, arguments):
            place = self._place[use.name]
            steps += adoption(use, self._signature, values[place], arguments[place])
        for use in taken + self._freed_now(values) if self._freed else taken:
            place = self._place[use.name]
            owner = arguments[place].owner
            require_from_c(owner, f"{use.name} of {self._call}")
            refuse_second_owner(values[place], values, f"{use.name} of {self._call}")
            if not self._goes_back(place, arguments):
                refuse_to_free(values[place], self._signature)
            if use.frees_if and owner and (owner.borrowers or owner.retained or owner.calls > 1):
                raise RuntimeError(
                    f"{self._call} cannot free {use.name} while another object or "
                    f"call uses it; close that first, or pass {use.frees_if}=False"
                )
        for use in self._once:
            if (
                owner := arguments[self._place[use.name]].owner
            ) and use.once in owner.lasting.spent:
                raise RuntimeError(
                    f"{self._call}: an earlier call used up the {use.once} of {use.name}"
                )
        for name in self._swapped:
            # Only a handle object can be closed and refilled if C replaces its pointer.
            argument = arguments[self._place[name]]
            if not isinstance(argument, HandleSlot):
                raise TypeError(f"{self._call} may free {name}, so pass the handle itself")
            refuse_to_free(argument.handle, self._signature)
        for use in self._filled:
            if use.frees_with and use.direction == "out":
                self._dispose_of_earlier(use, values, arguments)
        for name in self._outs:
            # Clear each out-parameter, so that an old value is not taken for a result.
            if self._contract[name].direction == "out":
                for slot in self._slots(name, values, arguments):
                    ctypes.memset(slot, 0, _POINTER_SIZE)
        for name in self._holders:
            holder, kept = self._holder(name, arguments), self._kept(name, arguments)
            if self._contract.replaces:
                key = self._key(name, values, arguments)
                holder.hold(key, [*holder.held.get(key, ()), *kept])
            else:
                for owner in kept:
                    holder.hold(owner, [owner])
        return taken, steps

    def _goes_back(self, place: int, arguments: Values) -> bool:
        """Whether the call also gets the object that a handle is part of, which may free it."""
        kind: Any = self._signature.parameters[place]
        owner = arguments[place].owner
        return (
            owner is not None
            and not kind.target.size
            and any(
                each.value == owner.lasting.address != arguments[place].value
                for each, other in zip(arguments, self._signature.parameters, strict=False)
                if isinstance(other, PointerKind)
            )
        )

    def _applying(self, uses: list[Use], values: Values, arguments: Values) -> list[Use]:
        if not self._conditions:
            return uses
        return [
            use for use in uses if not use.only_if or self._conditions[use.name](values, arguments)
        ]

    def after(self, raw: Any, values: Values, arguments: Values, plan: Plan = ([], [])) -> Any:
        success, (taken, steps) = self._contract.success, plan
        for step in steps:
            step()
        succeeded = not success or raw in success
        # If the contract lists no results for success, None and 0 count as that.
        if self._contract.replaces and (succeeded if success else not raw):
            for name in self._holders:
                holder = self._holder(name, arguments)
                holder.hold(self._key(name, values, arguments), self._kept(name, arguments))
        for use in self._once:
            if owner := arguments[self._place[use.name]].owner:
                owner.lasting.spent |= {str(use.once)}
        for use in self._filled:
            place = self._place[use.name]
            # A plain buffer's owner lasts only for this call.
            if isinstance(values[place], Viewed) and (succeeded or use.even_on_failure):
                self._fill_record(use, values[place], values, arguments)
        for name in self._swapped:
            argument = arguments[self._place[name]]
            if argument.owner and argument.owner.address != argument.slot.value:
                self._forget(argument.owner)
        for use in self._freed_now(values) if self._freed else ():
            # Even after a failure C may have freed it, and a leak beats a double free.
            place = self._place[use.name]
            if owner := HANDLES.find(arguments[place].value):
                self._forget(owner)
            retire(values[place], f"was freed by {self._call}", freed_by_c=True)
        for name in self._outs:
            self._receive(name, succeeded, values, arguments)
        result = self._result(raw, values, arguments)
        for use in taken:
            if succeeded or use.even_on_failure:
                self._hand_over(use, values, arguments)
        for use in self._retained if succeeded else ():
            if owner := HANDLES.find(arguments[self._place[use.name]].value):
                owner.retained += 1
        return result

    def interrupted(self, values: Values, arguments: Values, plan: Plan) -> None:
        """After Ctrl-C, assume that C took over what it was to: a leak beats a double free."""
        for use in plan[0]:
            self._hand_over(use, values, arguments)

    def _freed_now(self, values: Values) -> list[Use]:
        return [use for use in self._freed if values[self._place[str(use.frees_if)]]]

    def _forget(self, owner: Owner) -> None:
        owner.disown()
        owner.close(f"was freed by {self._call}", freed_by_c=True)

    def _owner(self, name: str, arguments: Values) -> Owner | None:
        """Return the owner of an argument; for a handle that C updates, that of the handle."""
        argument = arguments[self._place[name]]
        owner: Owner | None = argument.owner
        if self._contract[name].direction == "in_out" and name in self._outs and argument.value:
            return HANDLES.find(ctypes.c_void_p.from_address(argument.value).value or 0) or owner
        return owner

    def _holder(self, name: str, arguments: Values) -> Owner:
        argument = arguments[self._place[name]]
        if (
            isinstance(argument, HandleSlot)
            and not argument.slot.value
            and self._says_of_given(f"*{name}")
        ):
            return Owner()  # a dummy: the object that C stores in the handle will borrow
        return (self._owner(name, arguments) or FOREVER).lasting

    def _result(self, raw: Any, values: Values, arguments: Values) -> Any:
        kind = self._signature.result
        if isinstance(kind, RecordKind):
            record = kind.from_c(raw)
            view: Any = view_of(record)
            # Keyed like a pointer inside the record, so that a copy of the record borrows them too.
            view.owner.hold(view.address + 1, self._kept(RESULT, arguments))
            self._fill_record(self._contract[RESULT], record, values, arguments)
            return record
        if kind is String:
            for each in self._kept(RESULT, arguments):
                FOREVER.hold(each, [each])
            return raw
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
            closing_fields(argument.owner, places, self._call)()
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
            if direction != "out" and (
                address == earlier or (not is_handle and address in HANDLES)
            ):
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
        size, kept = None, self._kept(use.name, arguments)
        if use.name in self._counts:
            count = max(self._counts[use.name](values, arguments), 0)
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

    def _kept(self, holder: str, arguments: Values) -> list[Owner]:
        use, kept = self._contract[holder], list[Owner]()
        for name in use.keeps + use.copies:
            if owner := arguments[self._place[name]].owner:
                kept += [owner.lasting] if name in use.keeps else ()
                kept += (
                    owner.borrowed() if name in use.copies and owner.lasting is not FOREVER else ()
                )
        return kept

    def _key(self, holder: str, values: Values, arguments: Values) -> object:
        """Return the key of what a call lends. A later call with the same key replaces that."""
        by = self._contract.replaces
        which = int(values[self._place[by]]) if isinstance(by, str) else None
        return self._signature.name, arguments[self._place[holder]].value, which

    def _hand_over(self, use: Use, values: Values, arguments: Values) -> None:
        place = self._place[use.name]
        owner, reason = arguments[place].owner, f"was taken over by {self._call}"
        if owner is None or owner.address != arguments[place].value:
            retire(values[place], reason)
            return
        is_copied = any(use.name in each.copies for each in self._contract.uses.values())
        for borrowed in () if is_copied else owner.borrowed():
            FOREVER.hold(borrowed, [borrowed])
        owner.disown()
        owner.close(reason)


def _gives_const(kind: Any) -> bool:
    return (
        isinstance(kind, PointerKind) and not kind.const and getattr(kind.target, "protects", False)
    )


def _fill(handle: Any, given: Given) -> None:
    """Make a handle stand for what C gave. What it stood for before is let go."""
    view = View(given.address, handle._kind_, None, given.owner)
    view.inside = not given.owned and given.owner is not None
    handle._attach_(view)
    if given.owned:
        take_charge(handle)
