"""Closes the views into a C object that do not survive a change to it."""

from __future__ import annotations

import weakref

from ..memory.owner import Finalized, Owner


class Lease(Finalized):
    """Owns an object's fleeting views, until the object is changed or closed."""

    __slots__ = ("parent",)

    def __init__(self, parent: Owner) -> None:
        super().__init__()
        self.parent = parent
        self.hold(parent, [parent])
        parent.watch(self)

    def _moved_(self) -> None:
        self.close(self.parent.closed or "is closed")


_current: weakref.WeakValueDictionary[int, Lease] = weakref.WeakValueDictionary()
"""By the id of the parent, which its lease keeps from being reused."""


def lasting(owner: Owner) -> Owner:
    """Return the owner of the object itself."""
    return owner.parent if isinstance(owner, Lease) else owner


def lease_on(owner: Owner) -> Lease:
    parent = lasting(owner)
    return _current.get(id(parent)) or _current.setdefault(id(parent), Lease(parent))


def end_lease(owner: Owner, reason: str) -> None:
    if lease := _current.pop(id(lasting(owner)), None):
        lease.close(reason)
