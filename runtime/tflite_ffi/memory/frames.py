"""The C calls in progress, found on the stack so that a call pays nothing to be known."""

from __future__ import annotations

import sys
import threading
from types import CodeType, FrameType

from .owner import Owner
from .view import Viewed, view_of

CALL_FILE = "<C call>"
"""The file name of the code that calls.py compiles."""

pending: dict[FrameType, BaseException] = {}
"""For each call in progress, the exception that a callback raised during it."""


def defer(error: BaseException, caller: FrameType | None) -> None:
    """Keep a callback's exception for the call that led to it, or report it if none did."""
    if caller is None or caller.f_code.co_filename != CALL_FILE:
        thread = threading.current_thread() if caller else None
        details = (type(error), error, error.__traceback__, thread)
        threading.excepthook(threading.ExceptHookArgs(details))
    elif caller not in pending or not isinstance(error, Exception):
        pending[caller] = error


def raise_pending() -> None:
    """Raise the exception kept for the calling frame, if there is one."""
    caller = sys._getframe(1)
    if caller in pending:
        raise pending.pop(caller)


def refuse_if_in_use(owner: Owner) -> None:
    """Raise if C is working on the owner's memory, in a callback's caller or another thread."""
    frames: list[FrameType | None] = list(sys._current_frames().values())
    for frame in frames:
        while frame is not None:
            code = frame.f_code
            if code.co_filename == CALL_FILE:
                for value in list(frame.f_locals.values()):
                    if isinstance(value, Viewed) and view_of(value).owner is owner:
                        name = type(value).__name__
                        raise RuntimeError(f"cannot close a {name} during {code.co_name}()")
            frame = frame.f_back


def guard_entry(code: CodeType) -> CodeType:
    """Stretch the `try` that opens a function back over the function's entry.

    A signal that arrived while C ran is handled on entering the next Python function. Since
    3.11 that is ahead of any `try`, so Ctrl-C would escape a callback and C would get garbage.
    """
    if sys.version_info >= (3, 11):
        # An entry opens with its start and length: big-endian base 64, bit 6 to continue.
        table = code.co_exceptiontable
        end = 2 if table[1] < 64 else 3
        length = table[0] % 64 + (table[1] if end == 2 else table[1] % 64 * 64 + table[2])
        opening = [length] if length < 64 else [64 + length // 64, length % 64]
        code = code.replace(co_exceptiontable=bytes([128, *opening]) + table[end:])
    return code
