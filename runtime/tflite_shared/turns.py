"""Lets the threads that share a model take turns."""

from __future__ import annotations

import os
import threading
import weakref
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from .errors import ClosedError

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")


class Turns:
    """One model's lock, and whether the model is busy or closed."""

    __slots__ = ("__weakref__", "_closed", "_subject", "busy", "cancelled", "lock", "threaded")

    def __init__(self, subject: str) -> None:
        self._subject, self._closed = subject, ""
        self.lock = threading.RLock()
        self.busy = False
        """True during a turn, and for good once closed, so that a quick path reads one flag."""
        self.cancelled = False
        """Whether the turn in progress was asked to stop."""
        self.threaded: weakref.ref[object] | None = None
        """What holds the native model, if the library has started threads for it."""
        _all.add(self)

    def take(
        self,
        work: Callable[_Parameters, _Result],
        /,
        *arguments: _Parameters.args,
        **keywords: _Parameters.kwargs,
    ) -> _Result:
        """Wait for other threads, and do the work.

        This is no context manager, since Ctrl-C can stop an `__exit__` in Python before it starts.
        """
        with self.lock:
            if self.busy:
                self.check_open()
                raise RuntimeError(f"an operator cannot use the {self._subject} that runs it")
            try:
                self.busy = True
                return work(*arguments, **keywords)
            finally:
                self.busy, self.cancelled = self._closed != "", False

    def check_open(self) -> None:
        if self._closed:
            raise ClosedError(f"this {self._subject} is closed: {self._closed}")

    def cancel(self) -> None:
        self.check_open()
        self.cancelled = self.busy

    def close(self, free: Callable[[], None], reason: str = "close() was called") -> None:
        """Wait for other threads, and then free the model, once."""

        def finish() -> None:
            self._closed = reason
            free()

        with self.lock:
            if not self._closed:
                self.take(finish)

    def _after_fork(self) -> None:
        """In the child, close a model that would wait for a thread of the parent's."""
        is_free = self.lock.acquire(blocking=False)
        if is_free:
            self.lock.release()
        else:
            self.lock = threading.RLock()
        if not self._closed and (self.threaded or (self.busy and not is_free)):
            state = "had threads of its own" if self.threaded else "was in use"
            self._closed, self.busy = f"it {state} at os.fork(); load it again in the child", True
            _never_freed.append(self.threaded and self.threaded())


_all: weakref.WeakSet[Turns] = weakref.WeakSet()
_never_freed: list[object] = []
"""A fork copies no threads, and freeing a model whose threads are gone crashes."""


def _after_fork() -> None:
    for turns in _all:
        turns._after_fork()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
