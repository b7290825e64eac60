"""Closes the views of memory that a call moves, or refuses the call while an array has one."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ..memory.leases import Lease, lease_on, leases_near, leases_under, refuse_if_exported
from ..memory.owner import FOREVER, HANDLES, Owner
from ..memory.view import View, kind_of
from .arguments import HandleSlot
from .contract import RESULT, Move, Use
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
        self.uses = [
            (
                signature.names.index(e.name),
                e,
                e.only_if and reader(e.only_if, signature, functions),
            )
            for e in signature.contract.uses.values()
            if e.changes or e.moves or e.may_move
        ]

    def before(self, values: Values, arguments: Values) -> Plan:
        ending, doubted = list[Lease](), list[Lease]()
        for place, use, holds in self.uses:
            found = list(_leases_in(arguments[place], use))
            if found and (holds is None or holds(values, arguments)):
                for lease, is_own in found:
                    is_changed = use.changes and is_own and lease.what == _FLEETING
                    if is_changed or _is_among(lease, use.moves):
                        ending.append(lease)
                    elif _is_among(lease, use.may_move):
                        doubted.append(lease)
        refuse_if_exported(ending, self._call)
        return ending, doubted

    def after(self, plan: Plan) -> None:
        reason, dangling = f"went away in {self._call}", None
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


def _leases_in(argument: Any, use: Use) -> Iterator[tuple[Lease, bool]]:
    """Yield the open leases in an argument's object, and whether each has the same owner."""
    address, owner = argument.value, argument.owner
    if address and (isinstance(argument, HandleSlot) or use.direction == "in_out" and use.changes):
        address = ctypes.c_void_p.from_address(address).value
        owner = HANDLES.find(address or 0) or owner
    root = owner.lasting if owner else None
    is_whole = root is not None and root.address == address
    for lease in leases_near(owner) if address else ():
        is_own = lease.root is root
        is_inside = (is_own and (is_whole or lease.what == _FLEETING)) or lease.lies_in(address)
        if is_inside and not lease.closed:
            yield lease, is_own
    # An object that keeps another may be a second way to the same memory.
    for other in [*root.held.get(RESULT, ()), *(root.kept_by or ())] if root and is_whole else ():
        yield from ((each, False) for each in leases_under(other) if not each.closed)


def _is_among(lease: Lease, moves: Sequence[Move]) -> bool:
    return any(
        what == lease.what
        and (
            not when or getattr(lease.record.load(lease.subject, None), str(when.of)) in when.among
        )
        for what, when in moves
    )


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
    if use.is_moved:
        owner = lease = lease_on(owner, signature.name, subject, 0, address)
        # Asking again cannot tell whether the pointers in a filled record have moved.
        lease.ask = _asker(use, signature, arguments) if address else lambda: None
    return owner, readonly


def _asker(use: Use, signature: Signature, arguments: Values) -> Callable[[], int | None]:
    """Return a function that repeats a call, to learn where the view would point now."""
    function, passed = arguments[-1], dict(zip(signature.names, arguments, strict=False))
    sizes = {
        n: passed.pop(n).size for n in signature.names if signature.contract[n].direction == "out"
    }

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
