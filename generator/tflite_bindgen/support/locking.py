"""Lets commands that change one folder take turns."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path


@contextlib.contextmanager
def turn_at(folder: Path, notify: Callable[[str], None]) -> Iterator[None]:
    """Wait for the folder's lock. The system frees it when we end, so it is never stale."""
    with contextlib.ExitStack() as held:
        # A folder that is not there yet, or is on a file system without locks, goes without.
        with contextlib.suppress(OSError):
            if sys.platform != "win32":
                import fcntl

                handle = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
                held.callback(os.close, handle)
                try:
                    fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    notify(f"waiting for another tflite-bindgen, which is writing in {folder}")
                    fcntl.flock(handle, fcntl.LOCK_EX)
        yield
