"""The C library of the process, and figures about memory."""

import ctypes
import functools
import os
import re
import sys
from typing import Any

_UNITS = "KMGT"


@functools.cache
def libc(name: str, result: Any, *parameters: Any) -> Any:
    """Return a function of the C library."""
    # Today's compilers for Windows use ucrtbase's heap, but only msvcrt exports vsnprintf.
    windows = "msvcrt" if name == "vsnprintf" else "ucrtbase"
    library = ctypes.CDLL(windows if sys.platform == "win32" else None)
    return ctypes.CFUNCTYPE(result, *parameters)((name, library))


def free(address: int) -> None:
    """Free what a library got from `malloc`."""
    libc("free", None, ctypes.c_void_p)(address)


def saved_errors() -> tuple[int, int]:
    """Return ctypes' copies of errno and of Windows' last error, which a deleter overwrites."""
    if sys.platform == "win32":
        return ctypes.get_errno(), ctypes.get_last_error()
    return ctypes.get_errno(), 0


def restore_errors(errors: tuple[int, int]) -> None:
    ctypes.set_errno(errors[0])
    if sys.platform == "win32":
        ctypes.set_last_error(errors[1])


def _pages(count: int) -> int:
    return count * os.sysconf("SC_PAGE_SIZE")


def _linux_only(name: str) -> None:
    if sys.platform != "linux":
        raise NotImplementedError(f"{name}() works on Linux only")


def physicalBytes() -> int:
    """Return the resident memory of this process."""
    _linux_only("physicalBytes")
    with open("/proc/self/statm", "rb") as figures:
        return _pages(int(figures.read().split()[1]))


def totalPhysicalBytes() -> int:
    """Return the memory installed in this machine."""
    _linux_only("totalPhysicalBytes")
    return _pages(os.sysconf("SC_PHYS_PAGES"))


def availablePhysicalBytes() -> int:
    """Return the free memory of this machine."""
    _linux_only("availablePhysicalBytes")
    return _pages(os.sysconf("SC_AVPHYS_PAGES"))


def trimMemory() -> bool:
    """Hand unused heap back to the system; return whether there was any."""
    _linux_only("trimMemory")
    return bool(libc("malloc_trim", ctypes.c_int, ctypes.c_size_t)(0))


def formatBytes(count: int) -> str:
    """Return a count as text, moving up a unit at 102400."""
    unit = ""
    for larger in _UNITS:
        if count < 102400:
            break
        count, unit = count // 1024, larger
    return f"{count}{unit}"


def parseBytes(text: str, relative_to: int = 0) -> int:
    """Return the count in text such as "64k", "2 GB" or "50%" (of `relative_to`)."""
    match = re.fullmatch(r"\s*(\d+)\s*(?:([KMGT])B?|(%))?\s*", text.upper())
    if match is None:
        raise ValueError(f"{text!r} is not a number of bytes")
    if match[3]:
        return int(match[1]) * relative_to // 100
    return int(match[1]) << (10 * (_UNITS.index(match[2]) + 1) if match[2] else 0)
