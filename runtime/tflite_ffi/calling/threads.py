"""Takes what a callback raises to the call that led to it."""

from __future__ import annotations

import itertools
import operator
import threading
from collections.abc import Callable, Iterator
from typing import Any

_DOORS = 4  # a signal handler or a finalizer may call back while a door is in use


class Calls:
    """The C calls of one thread, since the innermost callback began."""

    __slots__ = ("depth", "error", "interrupt")

    def __init__(self) -> None:
        self.depth = 0
        self.error: BaseException | None = None
        """What a callback raised, until the call raises it again."""
        self.interrupt: BaseException | None = None
        """What a signal handler raised on the way into a callback."""


def _run_callback(callback: Callable[[Any], Any], failure: Any, *raw: Any) -> Any:
    calls = this_thread.calls
    # The callback's own calls must not raise what is meant for the one around it.
    depth, error, calls.depth, calls.error = calls.depth, calls.error, 0, None
    try:
        if calls.interrupt is not None:
            raise calls.interrupt
        return callback(raw)
    except BaseException as raised:  # noqa: BLE001 - raised again by the call
        calls.interrupt = None
        if not depth:
            details = type(raised), raised, raised.__traceback__, None
            threading.excepthook(threading.ExceptHookArgs(details))
        elif error is None or not isinstance(raised, Exception):
            error = raised
        return failure
    finally:
        calls.depth, calls.error = depth, error
        del error  # or it would be in a cycle with its own traceback


def _door(calls: Calls) -> Iterator[Callable[..., Any]]:
    while True:
        try:
            while True:
                yield _run_callback
        except GeneratorExit:
            return
        except BaseException as raised:  # noqa: BLE001 - raised again by the callback
            calls.interrupt = raised


class _ThisThread(threading.local):
    """Calling it is calling `_run_callback`, but safe from Ctrl-C.

    Python handles a signal that arrived while C ran in the next Python code. In a function, that
    is ahead of any `try`, so the exception would be lost and C would get garbage. A generator
    resumes inside its `try`. So the way in leads through one, with no other Python code before it.
    """

    def __init__(self) -> None:
        self.calls = Calls()
        doors = [_door(self.calls) for _ in range(_DOORS)]
        for door in doors:
            next(door)
        unused = itertools.filterfalse(operator.attrgetter("gi_running"), itertools.cycle(doors))
        self.pass_door = map(next, unused).__next__

    __call__: Any = property(operator.methodcaller("pass_door"))


this_thread: Any = _ThisThread()
