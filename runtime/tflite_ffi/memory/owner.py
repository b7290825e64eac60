"""Who frees a piece of memory, and what must live as long as it does."""

from __future__ import annotations

import ctypes
import sys
import threading
import weakref
from collections.abc import Callable, Hashable, Iterable
from typing import Any, NamedTuple

from ..errors import ClosedError, IncompatibleLibraryError
from . import system

# Reentrant, because the collector can run a finalizer while the lock is held.
_lock = threading.RLock()
_MALLOC_ALIGNMENT = 16
_NOTHING = frozenset[str]()


class Totals:
    """The size and number of live allocations and C handles, for `Pointer.totalBytes`."""

    bytes = 0
    count = 0


class Given(NamedTuple):
    """A pointer that C handed over or lent."""

    address: int
    owner: Owner | None
    size: int | None
    owned: bool
    """Whether Python must free the memory. If not, it is a part of `owner`."""
    readonly: bool = False


class Owner:
    """One allocation, C handle or callback.

    Closing it ends Python's use of it at once, but it is freed only when nothing borrows it.
    """

    __slots__ = (
        "__weakref__",
        "address",
        "borrowers",
        "caller",
        "calls",
        "closed",
        "collectable",
        "counted",
        "counted_bytes",
        "disposals",
        "exports",
        "free",
        "freed_by_c",
        "given",
        "heir",
        "held",
        "kept_by",
        "leases",
        "references",
        "retained",
        "size",
        "spent",
        "storage",
        "unreachable",
    )

    def __init__(self, storage: Any = None, address: int = 0, size: int | None = None) -> None:
        self.storage = storage
        """The Python object behind the memory; None where C allocated it."""
        self.address = address
        self.size = size
        self.free: Callable[[], object] | None = None
        self.collectable = True
        self.counted = False
        self.closed: str | None = None
        """Why it can no longer be used, as the end of a sentence; None while it can."""
        self.freed_by_c = False
        self.unreachable = False
        self.references = 0
        self.retained = 0
        """How many extra references C counts to the object. Each needs its own call of `free`."""
        self.borrowers = 0
        self.calls = 0
        """How many C calls that were given this memory have yet to return."""
        self.caller = ""
        """The name of the C function that was given this memory last."""
        self.given: dict[int, Given] | None = None
        """What C stored in this memory as an out-parameter, by the address of the pointer."""
        self.held: dict[Hashable, tuple[Owner, ...]] = {}
        """The owners that this one borrows. An integer key is the address of a pointer to them."""
        self.leases: dict[Hashable, weakref.ref[Any]] | None = None
        """Each `Lease` on a part of this object. It is closed when this is."""
        self.exports: set[weakref.ref[Owner]] | None = None
        """The borrower behind each buffer of this memory, as NumPy has them."""
        self.heir: Owner | None = None
        """The owner of what the pointers in this memory lead to, if that outlasts it."""
        self.kept_by: weakref.WeakSet[Owner] | None = None
        """The C objects that were made from this one, and keep it."""
        self.disposals: dict[int, Callable[[], object] | None] | None = None
        """By address, what frees the contents of a record in this memory; None once it has."""
        self.spent: frozenset[str] = _NOTHING
        """What `once` has used up of this object."""

    @property
    def lasting(self) -> Owner:
        """The owner of the object itself, where this may be a lease on a part of it."""
        return self

    def live_leases(self) -> list[Any]:
        return [lease for each in list((self.leases or {}).values()) if (lease := each())]

    def need_finalizer(self) -> None:
        """Give this owner a `__del__`, since it now has something to undo. See `Finalized`."""
        if type(self) is Owner:
            self.__class__ = Finalized

    def count(self, step: int = 1) -> None:
        """Add this owner to the totals, or with -1 take it out."""
        if step > 0:
            self.need_finalizer()
        with _lock:
            if self.counted != (step > 0):
                self.counted = step > 0
                if self.counted:
                    self.counted_bytes = 0 if self.storage is None else self.size or 0
                Totals.count += step
                Totals.bytes += step * self.counted_bytes

    def check(self, what: str) -> None:
        if self.closed:
            raise ClosedError(f"this {what} {self.closed}")

    def refuse_if_in_use(self, what: str) -> None:
        """Raise if C is working on the memory, in a callback's caller or on another thread."""
        if self.calls:
            raise RuntimeError(f"cannot close a {what} during {self.caller}()")
        for lease in self.live_leases() if self.leases else ():
            lease.refuse_if_in_use(what)

    def hold(self, key: Hashable, owners: Iterable[Owner | None]) -> None:
        """Borrow `owners`, in place of whatever was borrowed under `key`."""
        borrowed = tuple(e.lasting for e in owners if e is not None and e.lasting is not self)
        if borrowed:
            self.need_finalizer()
        with _lock:
            for owner in borrowed:
                owner.borrowers += 1
            replaced = self.held.pop(key, ())
            if borrowed:
                self.held[key] = borrowed
        _give_back(replaced)

    def export(self) -> Owner:
        """Return the borrower for a buffer of this memory to keep."""
        borrower, self.exports = Owner(), self.exports or set()
        self.exports.add(weakref.ref(borrower, self.exports.discard))
        if self.lasting is not FOREVER:
            borrower.hold(None, [self])
        return borrower

    def borrowed(self) -> list[Owner]:
        return [owner for owners in list(self.held.values()) for owner in owners]

    def close(self, reason: str = "is closed", freed_by_c: bool = False) -> None:
        with _lock:
            if self.closed:
                return
            self.closed, self.freed_by_c = reason, freed_by_c
            unborrowed = not self.borrowers
        for lease in self.live_leases() if self.leases else ():
            lease.close(reason, freed_by_c)
        if unborrowed:
            _give_back(self._release())

    def disown(self) -> None:
        """Forget how to free the memory, because it is freed or someone else will free it."""
        self.free = None
        self.count(-1)
        if self.storage is None:
            self.size = None  # C may put something of another size at the same address
        UNCLAIMED.discard(self)
        if HANDLES.find(self.address) is self:
            del HANDLES[self.address]

    def _release(self) -> list[Owner]:
        """Free the memory and return what it borrowed."""
        free, self.closed = self.free, self.closed or "was collected"
        self.disown()
        try:
            if free is not None:
                for _ in range(1 + self.retained):
                    # A collection can come between a call and the reading of its errno.
                    errors = system.saved_errors()
                    free()
                    system.restore_errors(errors)
        except BaseException:
            _give_back(self._let_go())
            raise
        return self._let_go()

    def _let_go(self) -> list[Owner]:
        borrowed = self.borrowed()
        self.held.clear()  # in place, since leases share it
        self.storage = self.given = None
        if type(self) is Finalized:
            self.__class__ = Owner  # type: ignore[assignment]
        return borrowed


class Finalized(Owner):
    """An owner that has something to free or let go of when it is collected.

    Python drops a `KeyboardInterrupt` that lands in a `__del__`. So an owner takes this class only
    while it needs to, and the brief owners of a call's buffers never do. In a loop of calls with a
    buffer, that loses none of 1,000 Ctrl-Cs, where a `__del__` on every owner loses about 80.
    """

    __slots__ = ()

    def __del__(self, finalizing: Callable[[], bool] = sys.is_finalizing) -> None:
        # At exit a C deleter could call back into modules that are half gone.
        if finalizing():
            return
        # Stay open while borrowed: in a garbage cycle, a borrower's deleter may yet use this.
        if not self.collectable:
            self.free = None
        self.unreachable = True
        if self.free is None:
            self.count(-1)
        if self.borrowers:
            return
        if self.free is not None:
            self.close()
        elif self.held:
            borrowed, self.held = self.borrowed(), {}
            _give_back(borrowed)


class Unfit(Owner):
    """Replaces the owner of a record whose layout is not the loaded library's. Any use raises."""

    __slots__ = ()

    def __init__(self, refusal: str) -> None:
        super().__init__()
        self.closed = refusal

    def check(self, what: str) -> None:
        raise IncompatibleLibraryError(self.closed)


def _give_back(borrowed: Iterable[Owner]) -> None:
    """End one borrow of each owner, newest first, and free those that waited for it."""
    waiting = list(borrowed)
    while waiting:
        owner = waiting.pop()
        with _lock:
            owner.borrowers -= 1
            due = (owner.closed or owner.unreachable) and not owner.borrowers
        if due:
            try:
                waiting += owner._release()
            except BaseException:
                _give_back(waiting)
                raise


class _Handles(dict[int, "weakref.ref[Owner]"]):
    """Owners by address, held weakly. A WeakValueDictionary is ten times slower on a miss."""

    def find(self, address: int) -> Owner | None:
        reference = self.get(address)
        return reference() if reference else None

    def add(self, owner: Owner) -> None:
        address = owner.address

        def forget(reference: weakref.ref[Owner]) -> None:
            if self.get(address) is reference:
                del self[address]

        self[address] = weakref.ref(owner, forget)


HANDLES = _Handles()
"""The owner of each live C handle, so that any pointer to it finds the same one."""

UNCLAIMED: set[Owner] = set()
"""Keeps the handles that C stored in a plain buffer, until their deleter is called."""

NOBODY = Owner()
"""Takes the place of an owner in a call, for an argument that has none."""

FOREVER = Owner()
"""Keeps for good whatever is borrowed by C memory of unknown lifetime."""

ASTRAY = Owner()
"""An always closed `_guard_`, for a record that is NULL, empty or moved to another position."""
ASTRAY.closed = "is astray"


def allocate(size: int, alignment: int = 1, spare: int = 0) -> Owner:
    """Return the owner of `size` zeroed bytes. `spare` more follow, which only C may use."""
    if alignment < 1 or alignment & (alignment - 1):
        raise ValueError(f"alignment must be a power of two, not {alignment}")
    alignment = max(alignment, _MALLOC_ALIGNMENT)
    storage = bytearray(size + alignment + spare)
    start = ctypes.addressof(ctypes.c_char.from_buffer(storage))
    return Owner(storage, start + -start % alignment, size)


def copy_memory(
    target: int, target_owner: Owner | None, source: int, source_owner: Owner | None, size: int
) -> None:
    """Copy bytes; the copy borrows whatever the pointers among them borrow."""
    for start, dispose in (source_owner and source_owner.disposals or {}).items():
        if dispose and source <= start < source + size:
            raise TypeError(
                "this record holds memory that is freed with it, so a copy would dangle; "
                "have C fill the target instead"
            )
    ctypes.memmove(target, source, size)
    holder = target_owner or FOREVER
    copied = {
        slot - source + target: owners
        for slot, owners in _slots(source_owner or FOREVER, source, size).items()
    }
    overwritten = _slots(holder, target, size)
    # Borrow everything first, so that nothing which only changes slots is freed on the way.
    carrier = Owner()
    carrier.hold(None, [owner for owners in copied.values() for owner in owners])
    for slot in overwritten.keys() | copied.keys():
        holder.hold(slot, copied.get(slot, ()))
    if target_owner and source_owner and source_owner.given:
        target_owner.given = (target_owner.given or {}) | {
            slot - source + target: given._replace(owned=False)
            for slot, given in source_owner.given.items()
            if source <= slot < source + size
        }


def _slots(owner: Owner, start: int, size: int) -> dict[int, tuple[Owner, ...]]:
    """Return what the pointers in a range of bytes borrow, by the address of each pointer."""
    candidates = range(start, start + size) if size < len(owner.held) else list(owner.held)
    return {
        slot: owner.held[slot]
        for slot in candidates
        if isinstance(slot, int) and start <= slot < start + size and slot in owner.held
    }
