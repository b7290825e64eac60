"""Spells a path for a library, which opens it with C's narrow functions."""

from __future__ import annotations

import os
from typing import Any

from tflite_ffi.memory.system import narrow_path

from .errors import UnsupportedError


def for_library(path: str | bytes | os.PathLike[Any]) -> bytes:
    try:
        return narrow_path(path)
    except ValueError as error:
        raise UnsupportedError(str(error)) from None
