"""Memory that C may move or free while the object that it is a part of lives on."""

from __future__ import annotations

import ctypes
import functools
import weakref
from collections.abc import Callable, Hashable, Iterable
from typing import Any

from .owner import FOREVER, Owner

LIVE: dict[weakref.ref[Lease], None] = {}
"""Every lease that has a view, oldest first. Without any, no call looks for what it moves."""


class Lease(Owner):
    """Stands for an owner in the views that end early. Whatever borrows it borrows that owner."""

    __slots__ = (
        "ask",
        "container",
        "parent",
        "place",
        "record",
        "root",
        "seen",
        "subject",
        "target",
        "what",
    )
    record: Any
    """For a field's lease, the type of the record at `subject`."""
    ask: Callable[[], int | None]
    """For a function's lease, repeats the call."""

    def __init__(self, parent: Owner, what: str, subject: int, place: int, target: int) -> None:
        super().__init__()
        self.parent, self.root = parent, parent.lasting
        self.held = self.root.held
        self.what = what
        """The function or the `Record.field` that gave the views."""
        self.subject = subject
        """The address of the object that they were asked of."""
        self.container = 0
        """The address of a record that has the subject as a field."""
        self.place = place
        """The address of that field; 0 for a function."""
        self.seen: dict[object, int] = {}
        """The subject's other fields, as a call last read them."""
        self.target = target
        """The address of the memory."""

    @property
    def lasting(self) -> Owner:
        return self.root

    def hold(self, key: Hashable, owners: Iterable[Owner | None]) -> None:
        self.root.hold(key, owners)

    def close(self, reason: str = "is closed", freed_by_c: bool = False) -> None:
        if not self.closed:
            self.closed, self.freed_by_c = reason, freed_by_c
            for lease in self.live_leases():
                lease.close(reason, freed_by_c)

    def has_moved(self) -> bool:
        now = ctypes.c_size_t.from_address(self.place).value if self.place else self.ask()
        return now != self.target

    def lies_in(self, subject: int) -> bool:
        """Whether the memory is a part of the object at an address, at any depth."""
        parent = self.parent
        is_here = subject in (self.subject, self.container)
        return is_here or (isinstance(parent, Lease) and parent.lies_in(subject))


def lease_on(owner: Owner | None, what: str, subject: int, place: int, target: int) -> Lease:
    """Return the open lease on some memory; the views that share it end together."""
    parent, key = owner or FOREVER, place or (what, subject, target)
    if parent.leases is None:
        parent.leases = {}
    known = parent.leases.get(key)
    lease: Lease | None = known() if known else None
    if lease and not lease.closed:
        if lease.target == target:
            return lease
        lease.close(f"went away when C changed {what}")
    lease = Lease(parent, what, subject, place, target)
    # These callbacks are built-in, since a Python function there could swallow a Ctrl-C.
    parent.leases[key] = weakref.ref(lease, functools.partial(parent.leases.pop, key))
    LIVE[weakref.ref(lease, LIVE.pop)] = None
    return lease


def leases_under(owner: Owner) -> list[Lease]:
    """Return an owner's leases at any depth, each before those inside it."""
    found = owner.live_leases() if owner.leases else []
    for lease in found:
        if lease.leases:
            found += lease.live_leases()
    return found


def leases_near(owner: Owner | None) -> list[Lease]:
    """Return the leases that may lie in an owner's memory. A callback's arguments have no owner."""
    if owner is None or owner.lasting is FOREVER:
        return [lease for each in list(LIVE) if (lease := each())]
    return leases_under(owner.lasting) + leases_under(FOREVER)


def forget_field(owner: Owner | None, place: int) -> None:
    """Let the views from a field go their own way, since Python has put something else in it."""
    for lease in leases_near(owner) if LIVE else ():
        if lease.place == place:
            lease.what, lease.place = "a field", 0
            leases = lease.parent.leases or {}
            leases.pop(place, None)
            leases[id(lease)] = weakref.ref(lease, functools.partial(leases.pop, id(lease)))


def refuse_if_exported(owners: Iterable[Owner], call: str) -> None:
    """Raise if memory that a call moves has a buffer, which cannot be closed as a view can."""
    for owner in owners:
        if owner.exports or any(each.exports for each in leases_under(owner)):
            what = f"the memory from {owner.what}" if isinstance(owner, Lease) else "some memory"
            raise BufferError(
                f"{call} can move or free {what}, and a NumPy array or memoryview of that still "
                "exists; delete it first, or keep a copy"
            )
