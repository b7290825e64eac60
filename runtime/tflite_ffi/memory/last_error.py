"""ctypes' copies of errno and of Windows' last error, which a deleter would overwrite."""

from __future__ import annotations

import ctypes
import sys


def saved() -> tuple[int, int]:
    if sys.platform == "win32":
        return ctypes.get_errno(), ctypes.get_last_error()
    return ctypes.get_errno(), 0


def restore(errors: tuple[int, int]) -> None:
    ctypes.set_errno(errors[0])
    if sys.platform == "win32":
        ctypes.set_last_error(errors[1])
