"""Lets commands that change one folder take turns."""

from __future__ import annotations

import contextlib
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from .console import notify

_WAITING = "waiting for another tflite-bindgen, which is writing in {}"


@contextlib.contextmanager
def turn_at(folder: Path, *, create: bool = False) -> Iterator[None]:
    """Wait for the folder's lock. The system frees it when we end, so it is never stale."""
    with contextlib.ExitStack() as held:
        # A folder that is not there, or is on a file system without locks, goes without.
        with contextlib.suppress(OSError):
            if create:
                folder.mkdir(parents=True, exist_ok=True)
            _lock(folder, held)
        yield


if sys.platform == "win32":

    def _lock(folder: Path, held: contextlib.ExitStack) -> None:
        """Windows cannot lock a folder, so a temporary file that is named after it stands in."""
        import hashlib
        import msvcrt
        import tempfile

        name = hashlib.sha256(os.fsencode(os.path.normcase(folder.resolve()))).hexdigest()
        path = Path(tempfile.gettempdir(), f"tflite-bindgen-{name[:32]}.lock")
        handle = os.open(path, os.O_RDWR | os.O_CREAT)
        held.callback(os.close, handle)

        def take() -> bool:
            try:
                msvcrt.locking(handle, msvcrt.LK_NBLCK, 1)
            except PermissionError:
                return False
            held.callback(msvcrt.locking, handle, msvcrt.LK_UNLCK, 1)
            return True

        if not take():
            notify(_WAITING.format(folder))
            while not take():  # msvcrt's own waiting gives up after ten seconds
                time.sleep(0.1)

else:

    def _lock(folder: Path, held: contextlib.ExitStack) -> None:
        import fcntl

        handle = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        held.callback(os.close, handle)
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            notify(_WAITING.format(folder))
            fcntl.flock(handle, fcntl.LOCK_EX)
