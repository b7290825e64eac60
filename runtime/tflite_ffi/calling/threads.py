"""Takes what a callback raises to the call that led to it."""

from __future__ import annotations

import itertools
import operator
import threading
from collections.abc import Callable, Iterator
from typing import Any

_DOORS = 4  # a signal handler or a finalizer may call back while a door is in use
NULL_ON_ERROR = 2
"""Stands for True in `in_call`, during a function whose contract says `null_on_error`."""


class Calls:
    """The C calls of one thread, since the innermost callback began."""

    __slots__ = ("entering", "error", "in_call", "interrupt")

    def __init__(self) -> None:
        self.in_call: int = False
        self.error: Any = None
        """What a callback raised, until the call raises it again."""
        self.interrupt: BaseException | None = None
        """What a signal handler raised inside a door."""
        self.entering = 0
        """How many callbacks have passed a door and not yet started."""


threads = threading.local()
"""Has `calls` once `calls_of_this_thread` has run. A subclass would be slower to read."""


def calls_of_this_thread() -> Calls:
    calls: Calls = vars(threads).setdefault("calls", Calls())
    return calls


def _run_callback(callback: Callable[[Any], Any], failure: Callable[[int], Any], *raw: Any) -> Any:
    calls = threads.calls
    in_call, error, entering = calls.in_call, calls.error, calls.entering and calls.entering - 1
    if error is KeyboardInterrupt and not entering:
        error = None
    # The callback's own calls must not raise what is meant for the one around it.
    calls.in_call, calls.error, calls.entering = False, None, 0
    try:
        if calls.interrupt is not None:
            raise calls.interrupt
        return callback(raw)
    except BaseException as raised:  # noqa: BLE001 - raised again by the call
        calls.interrupt = None
        if not in_call:
            details = type(raised), raised, raised.__traceback__, None
            threading.excepthook(threading.ExceptHookArgs(details))
        elif error is None or not isinstance(raised, Exception):
            error = raised
        return failure(in_call)
    finally:
        calls.in_call, calls.error, calls.entering = in_call, error, entering
        del error  # or it would be in a cycle with its own traceback


def _door(calls: Calls) -> Iterator[Callable[..., Any]]:
    is_open = False
    while True:
        try:
            while True:
                # A signal in the instant after the door stops the callback from starting, and
                # ctypes swallows it. So the call is told to raise, until the callback does start.
                if is_open and calls.in_call:
                    calls.entering += 1
                    calls.error = KeyboardInterrupt if calls.error is None else calls.error
                is_open = True
                yield _run_callback
        except GeneratorExit:
            return
        except BaseException as raised:  # noqa: BLE001 - raised again by the callback
            calls.interrupt = raised


class _Entrance(threading.local):
    """Calling it is calling `_run_callback`, but safe from Ctrl-C.

    Python handles a signal that arrived while C ran in the next Python code. In a function, that
    is ahead of any `try`, so the exception would be lost and C would get garbage. A generator
    resumes inside its `try`. So the way in leads through one, with no other Python code before it.
    """

    def __init__(self) -> None:
        doors = [_door(calls_of_this_thread()) for _ in range(_DOORS)]
        for door in doors:
            next(door)
        unused = itertools.filterfalse(operator.attrgetter("gi_running"), itertools.cycle(doors))
        self.pass_door = map(next, unused).__next__

    __call__: Any = property(operator.methodcaller("pass_door"))


entrance: Any = _Entrance()
