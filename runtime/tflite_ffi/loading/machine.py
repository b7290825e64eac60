"""Tells whether this machine can run a library, without loading it."""

from __future__ import annotations

import ctypes
import sys

from ..target import TARGET

# Linux's names for the bits of AT_HWCAP on arm64, lowest first.
_ARM64_FEATURES = """
    fp asimd evtstrm aes pmull sha1 sha2 crc32 atomics fphp asimdhp cpuid asimdrdm jscvt fcma lrcpc
    dcpop sha3 sm3 sm4 asimddp sha512 sve asimdfhm dit uscat ilrcpc flagm ssbs sb paca pacg
"""
_AT_HWCAP = 16
_BAD_EXE_FORMAT = 193


def lacks(feature: str) -> bool:
    """Whether the processor is known to lack a feature, named as in Linux's /proc/cpuinfo."""
    # An emulator or a container may show another processor's cpuinfo, but not its AT_HWCAP.
    if TARGET.endswith("-arm64") and feature in (names := _ARM64_FEATURES.split()):
        getauxval = ctypes.CFUNCTYPE(ctypes.c_ulong, ctypes.c_ulong)(
            ("getauxval", ctypes.CDLL(None))
        )
        return not getauxval(_AT_HWCAP) >> names.index(feature) & 1
    try:
        with open("/proc/cpuinfo", errors="replace") as lines:
            listed = next((each for each in lines if each.startswith(("flags", "Features"))), None)
    except OSError:
        return False
    return listed is not None and feature not in listed.split()


def is_for_another(path: str, error: OSError | None = None) -> bool:
    """Whether a file is no library of this system and architecture. `error` is the loader's."""
    if sys.platform == "win32":
        return getattr(error, "winerror", None) == _BAD_EXE_FORMAT
    if sys.platform == "darwin":
        return any(each in str(error) for each in ("incompatible architecture", "mach-o file"))
    try:
        return _elf_kind(path) != _elf_kind("/proc/self/exe")
    except OSError:
        return False


def _elf_kind(path: str) -> bytes:
    """Return the magic number, the width, the byte order and the architecture."""
    with open(path, "rb") as file:
        header = file.read(20)
    return header[:6] + header[18:]
