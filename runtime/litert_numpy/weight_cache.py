"""Ties XNNPACK's file of packed weights to the model, the library and the options that wrote it.

The library takes any such file for any model. So a second file beside it, ending in `.key`, says
what it is for.
"""

from __future__ import annotations

import contextlib
import hashlib
import os
import platform
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import litert_c as lrt
from tflite_shared.errors import ArgumentError

T = TypeVar("T")


def compile_with(path: str, content: memoryview, options: str, compile_: Callable[[str], T]) -> T:
    """Call `compile_` with the path of a cache that is right for the model, or else with ""."""
    cache = Path(os.path.realpath(path))
    if cache.is_dir() or not cache.parent.is_dir():
        raise ArgumentError(f"xnnpack_weight_cache_path must be a file in a folder, not {path!r}")
    with contextlib.suppress(OSError), cache.open("rb") as present:
        if present.read(8)[4:] == b"TFL3":
            raise ArgumentError(f"xnnpack_weight_cache_path would overwrite the model {path!r}")
    key = Path(f"{cache}.key")
    purpose = hashlib.sha256(content)
    purpose.update(ascii((options, _stamp(Path(lrt.load().path)), platform.machine())).encode())

    def is_right() -> bool:
        with contextlib.suppress(OSError):
            return key.read_bytes() == f"{purpose.hexdigest()} {_stamp(cache)}".encode()
        return False

    if not is_right():
        # Built aside and renamed, since another model may have the old file mapped.
        with contextlib.suppress(OSError), tempfile.TemporaryDirectory(dir=cache.parent) as aside:
            compile_(str(built := Path(aside, "cache")))
            stamp = _stamp(built)
            built.replace(cache)
            key.write_bytes(f"{purpose.hexdigest()} {stamp}".encode())
    if is_right():
        compiled = compile_(str(cache))
        if is_right():  # another process may have replaced it in between
            return compiled
    return compile_("")


def _stamp(file: Path) -> tuple[int, ...]:
    status = file.stat() if file.is_file() else None
    return (status.st_ino, status.st_size, status.st_mtime_ns) if status else ()
