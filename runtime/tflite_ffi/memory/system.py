"""The C library of the process, and figures about memory."""

import contextlib
import ctypes
import functools
import os
import re
import sys
from typing import Any

_UNITS = "KMGT"
_C99_RESULT, _C99_ROUNDING = 0x02, 0x20


@functools.cache
def libc(name: str, result: Any, *parameters: Any) -> Any:
    """Return a function of the C library."""
    library = ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None)
    return ctypes.CFUNCTYPE(result, *parameters)((name, library))


def vsnprintf(text: Any, size: int, template: bytes, arguments: Any) -> int:
    """Call C99's function. Windows' headers make it of another, with options."""
    first, last = (ctypes.c_char_p, ctypes.c_size_t, ctypes.c_char_p), ctypes.c_void_p
    if sys.platform == "win32":
        common = libc("__stdio_common_vsprintf", ctypes.c_int, ctypes.c_uint64, *first, last, last)
        return int(common(_C99_RESULT | _C99_ROUNDING, text, size, template, None, arguments))
    return int(libc("vsnprintf", ctypes.c_int, *first, last)(text, size, template, arguments))


def narrow_path(path: str | bytes | os.PathLike[Any]) -> bytes:
    """Return a path as `fopen` reads it. Bytes stay as they are.

    On Windows that is the ANSI code page. A name with other characters gives way to its short name,
    and raises ValueError if it has none.
    """
    if sys.platform == "win32" and isinstance(text := os.fspath(path), str):
        with contextlib.suppress(UnicodeEncodeError):
            return text.encode("mbcs")
        folder, name = os.path.split(text.rstrip("\\/"))
        try:
            spelled = name.encode("mbcs")
        except UnicodeEncodeError:
            short, kernel = ctypes.create_unicode_buffer(2**15), ctypes.WinDLL("kernel32")
            kernel.GetShortPathNameW(os.path.join(folder, name), short, len(short))
            name = os.path.basename(short.value)
            spelled = name.encode() if name.isascii() else b""
        if not spelled:
            raise ValueError(
                f"C cannot open {text!r}: Windows' ANSI code page lacks some of its characters, "
                "and it does not exist or has no short name. Use a path in ASCII"
            )
        head = narrow_path(folder)
        return head + (b"\\" if folder and folder[-1] not in "\\/:" else b"") + spelled
    return os.fsencode(path)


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
