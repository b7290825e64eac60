"""Closes the views of memory that a call moves, or refuses the call while an array has one."""

from __future__ import annotations

import ctypes
import functools
from collections.abc import Callable
from typing import Any

from ..memory.leases import Lease, lease_on, leases_near, leases_under, refuse_if_exported
from ..memory.owner import FOREVER, HANDLES, Owner
from ..memory.view import View, kind_of
from .arguments import handle_class
from .contract import RESULT, Count, Move, Use
from .counts import reader
from .signature import Functions, Signature, Values

_FLEETING = "a getter"
"""What the lease of a `fleeting` view is called; `changes` ends those."""

_SCRATCH = 4096  # bytes for an out-parameter of unknown size

Plan = tuple[list[Lease], list[Lease]]
"""The leases that a call ends, and those that it may."""


class Moving:
    """The steps that `changes`, `moves` and `may_move` ask for, before and after each call."""

    def __init__(self, signature: Signature, functions: Functions) -> None:
        self._call = f"{signature.name}()"
        self._reason = f"went away in {self._call}"
        self.arguments = [
            _Argument(use, signature, functions)
            for use in signature.contract.uses.values()
            if use.changes or use.moves or use.may_move
        ]

    def before(self, values: Values, arguments: Values) -> Plan:
        plan: Plan = [], []
        for each in self.arguments:
            each.add_to(plan, values, arguments)
        if plan[0]:
            refuse_if_exported(plan[0], self._call)
        return plan

    def after(self, plan: Plan) -> None:
        reason, dangling = self._reason, None
        for lease in plan[0]:
            lease.close(reason)
        for lease in plan[1]:  # a lease comes before those inside it, which it closes
            if not lease.closed and lease.has_moved():
                lease.close(reason)
                dangling = lease.what if lease.exports else dangling
        if dangling:
            raise BufferError(
                f"{self._call} has run, and moved the memory from {dangling}; "
                "the NumPy array or memoryview that you have of it must not be used again"
            )


class _Argument:
    """One parameter whose object has memory that the call moves."""

    def __init__(self, use: Use, signature: Signature, functions: Functions) -> None:
        self._place = signature.names.index(use.name)
        self._holds = use.only_if and reader(use.only_if, signature, functions)
        kind: Any = signature.parameters[self._place]
        self._is_indirect = handle_class(kind) is not None
        self._rules: dict[str, list[tuple[Count | None, int]]] = {}
        """By what gave a view: each condition, and the list of a `Plan` that it leads to."""
        changed = (Move(_FLEETING),) if use.changes else ()
        for goal, moves in enumerate([use.moves + changed, use.may_move]):
            for what, when in moves:
                self._rules.setdefault(what, []).append((when, goal))

    def add_to(self, plan: Plan, values: Values, arguments: Values) -> None:
        address, owner = arguments[self._place].value, arguments[self._place].owner
        if address and self._is_indirect:
            address = ctypes.c_void_p.from_address(address).value
        found = _leases_in(address, owner) if address else []
        found = [each for each in found if each[0].what in self._rules]
        if found and (self._holds is None or self._holds(values, arguments)):
            for lease, is_sure in found:
                if not lease.closed or lease.exports:  # an array outlives the closing of its view
                    for when, goal in self._rules[lease.what]:
                        if when is None or _holds(when, lease):
                            plan[goal if is_sure else 1].append(lease)
                            break


def _holds(when: Count, lease: Lease) -> bool:
    """Test a field of a lease's record. Once that may be gone, the last value seen stands in."""
    field = lease.record.fields[when.of]
    if lease.closed and (when.of in lease.seen or not lease.root.closed):
        return when.of not in lease.seen or lease.seen[when.of] in when.among
    if field.bits is None:  # quicker than making a record, which a call on every run would notice
        value = field.kind.storage.from_address(lease.subject + field.offset).value
    else:
        value = getattr(lease.record.load(lease.subject, None), field.name)
    lease.seen[when.of] = value
    return value in when.among


def _leases_in(address: int, owner: Owner | None) -> list[tuple[Lease, bool]]:
    """Return the leases that may lie in the object at an address, and whether each surely does."""
    root = owner and owner.lasting
    whole = root if root and root.address == address else HANDLES.find(address)
    found = []
    if whole is not root or root is None or FOREVER.leases:
        found = [
            (each, True)
            for each in leases_near(owner)
            if each.root is not whole
            and (each.lies_in(address) or (each.root is root and each.what == _FLEETING))
        ]
    if whole is not None:
        found += [(each, True) for each in leases_under(whole)]
        # An object that keeps this one, or that this one keeps, is another way to its memory.
        # So may be one that keeps the same.
        kept = whole.held.get(RESULT, ())
        for other in [*kept, *(whole.kept_by or ())]:
            found += [(each, True) for each in leases_under(other) if each.what != _FLEETING]
        for other in (e for each in kept for e in each.kept_by or () if e is not whole):
            found += [(each, False) for each in leases_under(other) if each.what != _FLEETING]
    return found


def owner_of_view(
    use: Use, signature: Signature, address: int, arguments: Values
) -> tuple[Owner | None, bool]:
    """Return the owner for a view that a call gives, and whether its field makes it read-only."""
    place = signature.names.index(str(use.view_of))
    subject, owner, readonly = arguments[place].value, arguments[place].owner, False
    if use.in_field and subject:
        parameter: Any = signature.parameters[place]
        kind: Any = kind_of(use.in_field.record) if use.in_field.record else parameter.target
        if field := kind.fields.get(use.in_field.fields[0]):
            owner = field.lease(owner, subject)
            readonly = field.is_read_only_in(kind.pointer(View(subject, kind)))
    if use.fleeting and owner and owner.lasting is not FOREVER:
        owner = lease_on(owner.lasting, _FLEETING, 0, 0, 0)
    if use.named_by:
        owner = lease = lease_on(owner, signature.name, subject, 0, address)
        # Asking again cannot tell whether the pointers in a filled record have moved.
        lease.ask = _asker(use, signature, arguments) if address else lambda: None
        if use.named_by == "may_move":  # the record gets a new place, and its pointers stay good
            lease.heir = lease.parent.heir or lease.parent
    return owner, readonly


def _asker(use: Use, signature: Signature, arguments: Values) -> Callable[[], int | None]:
    """Return a function that repeats a call, to learn where the view would point now."""
    function, passed = arguments[-1], dict(zip(signature.names, arguments, strict=False))
    sizes = {
        n: passed.pop(n).size for n in signature.names if signature.contract[n].direction == "out"
    }

    if not sizes:
        repeat = functools.partial(function, *(getattr(e, "wire", e) for e in passed.values()))
        vars(repeat)["arguments"] = passed  # which keep the memory behind the addresses
        return repeat

    def ask() -> int | None:
        outs = {name: ctypes.create_string_buffer(size or _SCRATCH) for name, size in sizes.items()}
        given = (
            outs.get(name) or getattr(passed[name], "wire", passed[name])
            for name in signature.names
        )
        result: int | None = function(*given)
        stored = outs.get(use.name.removeprefix("*"))
        return result if stored is None else ctypes.c_void_p.from_buffer(stored).value

    return ask
