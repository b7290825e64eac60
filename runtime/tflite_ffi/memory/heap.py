"""The static members of JavaCPP's Pointer: totals, `free` and the `mem*` functions."""

from __future__ import annotations

import ctypes
import gc
from ctypes import c_int, c_size_t, c_void_p
from typing import Any

from . import system
from .owner import HANDLES, Totals
from .sources import locate
from .system import libc
from .view import Viewed, view_of


def address_of(memory: Any, size: int, *, write: bool = False) -> int:
    source = locate(memory)
    if write and source.readonly:
        raise TypeError("the destination is read-only")
    if size < 0 or (source.size is not None and size > source.size):
        raise IndexError(f"out of range: {size} bytes of {source.size}")
    if size and not source.address:
        raise ValueError("the pointer is NULL")
    return source.address


def as_byte(value: int) -> int:
    if not -128 <= value <= 255:
        raise OverflowError(f"{value} does not fit in a byte")
    return value


def from_malloc(pointer: Any) -> int:
    """Return the address of memory that `free` and `realloc` may take."""
    source = locate(pointer)
    if source.address in HANDLES or (source.owner and source.owner.storage is not None):
        raise TypeError("this memory did not come from malloc; close() it instead")
    if isinstance(pointer, Viewed) and view_of(pointer).inside:
        raise TypeError("this memory is a part of another object, and goes when that does")
    return source.address


def make_null(pointer: Any) -> None:
    if isinstance(pointer, Viewed):
        view_of(pointer).address = view_of(pointer).position = 0
        pointer._moved_()


class Heap:
    """Memory from `malloc`, `calloc` and `realloc` has no owner: pass it to `free`."""

    __slots__ = ()

    physicalBytes = physicalBytesInaccurate = staticmethod(system.physicalBytes)
    totalPhysicalBytes = staticmethod(system.totalPhysicalBytes)
    availablePhysicalBytes = staticmethod(system.availablePhysicalBytes)
    trimMemory = staticmethod(system.trimMemory)
    formatBytes = staticmethod(system.formatBytes)
    parseBytes = staticmethod(system.parseBytes)

    @staticmethod
    def totalBytes() -> int:
        """Return the bytes in live allocations."""
        return Totals.bytes

    @staticmethod
    def totalCount() -> int:
        """Return the number of live allocations, owned C handles and callbacks."""
        return Totals.count

    @staticmethod
    def deallocateReferences() -> None:
        """Free every unreachable owner now."""
        gc.collect()

    @staticmethod
    def free(pointer: Any) -> None:
        source = locate(pointer)
        owner = HANDLES.find(source.address)
        if owner is not None and getattr(owner.free, "func", None) is system.free:
            owner.refuse_if_in_use("pointer")
            owner.close()
            return
        system.free(from_malloc(pointer))
        make_null(pointer)

    @staticmethod
    def memcmp(left: Any, right: Any, size: int) -> int:
        compare = libc("memcmp", c_int, c_void_p, c_void_p, c_size_t)
        return int(compare(address_of(left, size), address_of(right, size), size))

    @staticmethod
    def memmove(destination: Any, source: Any, size: int) -> Any:
        ctypes.memmove(address_of(destination, size, write=True), address_of(source, size), size)
        return destination

    memcpy = memmove

    @staticmethod
    def memset(destination: Any, byte: int, size: int) -> Any:
        ctypes.memset(address_of(destination, size, write=True), as_byte(byte), size)
        return destination
