"""The targets, one row each and named as in the generator, and the one that this process has."""

import ctypes
import os
import sys
from ctypes import c_byte, c_int32, c_ubyte, c_uint16, c_uint32

from .errors import LayoutError


class Abi:
    """`va_list` is the size of its record, or 0 for a pointer. `compiler` is the usual one."""

    def __init__(
        self, convention: str, char: type, wchar: type, enum: type, va_list: int, compiler: str
    ) -> None:
        self.convention, self.va_list, self.compiler = convention, va_list, compiler
        self.char, self.wchar, self.enum = char, wchar, enum


TARGETS = {
    "linux-x86_64": Abi("system-v", c_byte, c_int32, c_uint32, 24, "gcc"),
    "linux-arm64": Abi("arm", c_ubyte, c_uint32, c_uint32, 32, "gcc"),
    "linux-armv7": Abi("arm", c_ubyte, c_uint32, c_uint32, 0, "gcc"),
    "macos-arm64": Abi("apple-arm", c_byte, c_int32, c_uint32, 0, "clang"),
    "windows-x86_64": Abi("windows-x64", c_byte, c_uint16, c_int32, 0, "msvc"),
    "macos-x86_64": Abi("apple-x64", c_byte, c_int32, c_uint32, 24, "clang"),
    "windows-arm64": Abi("windows-arm", c_byte, c_uint16, c_int32, 0, "msvc"),
    "android-arm64": Abi("arm", c_ubyte, c_uint32, c_uint32, 32, "clang"),
    "android-x86_64": Abi("system-v-quad", c_byte, c_int32, c_uint32, 24, "clang"),
}
_PROCESSORS = {
    **dict.fromkeys([("x86_64", 64), ("amd64", 64)], "x86_64"),
    **dict.fromkeys([("aarch64", 64), ("arm64", 64)], "arm64"),
    **dict.fromkeys([("armhf", 32), ("armv7l", 32), ("armv8l", 32), ("aarch64", 32)], "armv7"),
}


def running_target() -> str:
    system = {"darwin": "macos", "win32": "windows"}.get(sys.platform, sys.platform)
    if hasattr(sys, "getandroidapilevel"):  # before 3.13, Android's platform is "linux"
        system = "android"
    # The kernel names its own processor, so what Python was built for comes first.
    built_for = getattr(sys.implementation, "_multiarch", "")
    if sys.platform == "win32":
        machine = next((e for e in ("amd64", "arm64") if f"({e})" in sys.version.lower()), "other")
    elif "-linux-" in built_for:
        machine = built_for.partition("-")[0] + ("hf" if built_for.endswith("hf") else "")
    else:
        machine = os.uname().machine
    bits = 64 if sys.maxsize > 2**32 else 32
    return f"{system}-{_PROCESSORS.get((machine, bits), f'{machine}-{bits}bit')}"


TARGET = running_target()
if TARGET not in TARGETS:
    raise LayoutError(
        f"this Python is built for {TARGET}, whose C types and calls are not known; "
        f"use a Python that is built for one of {', '.join(TARGETS)}"
    )
ABI = TARGETS[TARGET]
IS_32_BIT = ctypes.sizeof(ctypes.c_void_p) == 4
