"""Carries what a callback raises, Ctrl-C included, out to the Python call that led to it.

An exception cannot pass through C. So `_run_callback` catches it and leaves it in the thread's
`Calls`, and the compiled call raises it once C returns.

Ctrl-C needs more. Python handles a signal that arrived while C ran as soon as Python code runs
again. In a callback that is the start of the function, ahead of any `try`: ctypes would print the
`KeyboardInterrupt` and drop it, every time, and C would get garbage for a result. A paused
generator, however, resumes inside its `try`. So the first Python code of each callback is such a
generator, `_signal_catcher`.
"""

from __future__ import annotations

import itertools
import operator
import threading
from collections.abc import Callable, Iterator
from typing import Any

_CATCHERS = 4  # a signal handler or a finalizer may start a callback while one of them runs
NULL_ON_ERROR = 2
"""The value of `Calls.in_call` during a function whose contract says `null_on_error`."""


class Calls:
    """The state of one thread's calls into C. Each callback starts with a fresh state."""

    __slots__ = ("entering", "error", "in_call", "interrupt")

    def __init__(self) -> None:
        self.in_call: int = False
        """Whether a call from Python is in progress, which can raise what a callback does."""
        self.error: Any = None
        """What a callback raised, until the call raises it again."""
        self.interrupt: BaseException | None = None
        """What a signal handler raised in `_signal_catcher`, for the callback to raise."""
        self.entering = 0
        """How many callbacks have left `_signal_catcher` but not reached `_run_callback`."""


threads = threading.local()
"""Its attribute `calls` is this thread's `Calls`, once `calls_of_this_thread` has run."""


def calls_of_this_thread() -> Calls:
    calls: Calls = vars(threads).setdefault("calls", Calls())
    return calls


def _run_callback(callback: Callable[[Any], Any], failure: Callable[[int], Any], *raw: Any) -> Any:
    calls = threads.calls
    in_call, error, entering = calls.in_call, calls.error, calls.entering and calls.entering - 1
    if error is KeyboardInterrupt and not entering:
        error = None  # `_signal_catcher` set it in case this function never started
    # Calls that the callback makes must not raise an error that is waiting for the outer call.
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


def _signal_catcher(calls: Calls) -> Iterator[Callable[..., Any]]:
    """Yield `_run_callback` each time, after catching what a waiting signal raises."""
    has_started = False
    while True:
        try:
            while True:
                # A signal just after the yield would stop `_run_callback` from starting, and
                # ctypes would drop it. So assume that it came, until that function does start.
                if has_started and calls.in_call:
                    calls.entering += 1
                    calls.error = KeyboardInterrupt if calls.error is None else calls.error
                has_started = True
                yield _run_callback
        except GeneratorExit:
            return
        except BaseException as raised:  # noqa: BLE001 - raised again by the callback
            calls.interrupt = raised


class _Entrance(threading.local):
    """Calling it resumes an idle `_signal_catcher`, and then calls the function that it yields.

    It is made of built-in functions, since a Python function would get the signal first.
    """

    def __init__(self) -> None:
        catchers = [_signal_catcher(calls_of_this_thread()) for _ in range(_CATCHERS)]
        for catcher in catchers:
            next(catcher)
        idle = itertools.filterfalse(operator.attrgetter("gi_running"), itertools.cycle(catchers))
        self.catch_signal = map(next, idle).__next__

    __call__: Any = property(operator.methodcaller("catch_signal"))


entrance: Any = _Entrance()
