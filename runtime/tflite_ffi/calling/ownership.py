"""Follows a contract around a call: what C keeps, and what it takes over."""

from __future__ import annotations

import ctypes
from typing import Any

from ..memory.leases import Lease, refuse_if_exported
from ..memory.owner import FOREVER, HANDLES, Owner
from ..types.derived import PointerKind
from ..types.parts import require_from_c
from .arguments import HandleSlot
from .contract import RESULT, Use
from .counts import reader
from .deleting import (
    Step,
    adoption,
    refuse_second_owner,
    refuse_to_free,
    retire,
)
from .receiving import Receiver
from .signature import Functions, Signature, Values

Plan = tuple[list[Use], list[Step]]
"""What C takes over in one call, and the steps to run when it has returned."""


class Ownership:
    """The steps that one function's contract asks for, before and after each call."""

    def __init__(self, signature: Signature, functions: Functions) -> None:
        self._signature, self._receiver = signature, Receiver(signature, functions)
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
        self._retained = [use for use in uses if use.retains]
        self._holders = [e.name for e in uses if (e.keeps or e.copies) and e.name in self._place]
        given_to_c = self._holders or self._taken or self._swapped or self._freed or self._adopted
        self.has_before = bool(
            given_to_c or self._once or self._receiver.outs or self._receiver.filled
        )
        self.gives_away = bool(self._taken)
        self.has_after = bool(
            self.has_before or self._retained or self._receiver.says_of_given(RESULT)
        )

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
            address = owner.target if isinstance(owner, Lease) else owner and owner.address
            refuse_if_exported(
                [owner] if owner and address == arguments[place].value else [], self._call
            )
        for use in self._once:
            owner = arguments[self._place[use.name]].owner
            if owner and use.once in owner.lasting.spent:
                raise RuntimeError(
                    f"{self._call}: an earlier call used up the {use.once} of {use.name}"
                )
        for name in self._swapped:
            # Only a handle object can be closed and refilled if C replaces its pointer.
            argument = arguments[self._place[name]]
            if not isinstance(argument, HandleSlot):
                raise TypeError(f"{self._call} may free {name}, so pass the handle itself")
            refuse_to_free(argument.handle, self._signature)
        self._receiver.prepare(values, arguments)
        for name in self._holders:
            holder, kept = self._holder(name, arguments), self._receiver.kept(name, arguments)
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
                holder.hold(
                    self._key(name, values, arguments), self._receiver.kept(name, arguments)
                )
        for use in self._once:
            if owner := arguments[self._place[use.name]].owner:
                owner.lasting.spent |= {str(use.once)}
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
        result = self._receiver.receive(raw, succeeded, values, arguments)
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
        if (
            self._contract[name].direction == "in_out"
            and name in self._receiver.outs
            and argument.value
        ):
            return HANDLES.find(ctypes.c_void_p.from_address(argument.value).value or 0) or owner
        return owner

    def _holder(self, name: str, arguments: Values) -> Owner:
        argument = arguments[self._place[name]]
        if (
            isinstance(argument, HandleSlot)
            and not argument.slot.value
            and self._receiver.says_of_given(f"*{name}")
        ):
            return Owner()  # a dummy: the object that C stores in the handle will borrow
        return (self._owner(name, arguments) or FOREVER).lasting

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
