"""The target that this interpreter runs on, named as the generator names it."""

import ctypes
import os
import sys

_SYSTEMS = {"darwin": "macos", "win32": "windows"}
_MACHINES = {
    ("x86_64", 8): "x86_64",
    ("amd64", 8): "x86_64",
    ("aarch64", 8): "arm64",
    ("arm64", 8): "arm64",
    # A 32-bit process on a 64-bit kernel still reports the kernel's machine.
    ("aarch64", 4): "armv7",
    ("armv7l", 4): "armv7",
    ("armv8l", 4): "armv7",
}


def _running_target() -> str:
    if sys.platform == "win32":
        machine = "amd64" if "amd64" in sys.version.lower() else "other"
    else:
        machine = os.uname().machine
    width = ctypes.sizeof(ctypes.c_void_p)
    architecture = _MACHINES.get((machine, width), f"{machine}-{width * 8}bit")
    return f"{_SYSTEMS.get(sys.platform, sys.platform)}-{architecture}"


TARGET = _running_target()
