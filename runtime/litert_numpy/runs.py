"""Runs that go on in the background.

They use only primitives that are written in C. Ctrl-C can strike inside those of `threading` and
`concurrent.futures`, and leave a lock held for good.
"""

from __future__ import annotations

import _thread
import atexit
import collections
import contextlib
import os
import threading
import weakref
from collections.abc import Callable, Generator
from typing import Any, Generic, TypeVar

from tflite_shared.errors import CancelledError
from tflite_shared.turns import Turns

T = TypeVar("T")
_worker = threading.local()


class _Failure:
    """The error of a run, and of the runs that needed its outputs."""

    def __init__(self, error: BaseException) -> None:
        self.error, self.is_seen = error, False


class Run(Generic[T]):
    """A run in the background. Wait for it with `result`, or with `await`.

    Get one from `CompiledModel.run_async`, `run_by_index_async` or `run_by_name_async`. A model's
    runs take turns in the order in which they were started.

    Example:
        >>> import asyncio
        >>> import tiny_models  # with PYTHONPATH=examples
        >>> from litert_numpy import CompiledModel
        >>> model = CompiledModel.from_buffer(tiny_models.negate())
        >>> async def main():
        ...     return await model.run_async([1, 2])
        >>> asyncio.run(main())
        array([-1., -2.], dtype=float32)
    """

    def __init__(self, turns: Turns, work: Callable[[], T], stop: Callable[[], None]) -> None:
        """Internal. A model's asynchronous methods start runs."""
        self._task: tuple[Any, ...] = turns, work, stop
        self._after: list[Run[Any]] = []
        """The runs that must end before it starts."""
        self._needs: list[Run[Any]] = []
        """Those of them that write its inputs, and whose failure is its own."""
        self._lock = threading.RLock()
        self._stop: Callable[[], None] | None = None
        self._cancelled = self._is_settled = self._is_done = False
        self._failure: _Failure | None = None
        self._value: T
        self._listeners: list[Callable[[], object]] = []

    def _work(self) -> None:
        (turns, work, stop), after, needs = self._task, self._after, self._needs
        self._task, self._after, self._needs = (), [], []  # a finished run keeps nothing alive

        def in_turn() -> None:
            with self._lock:
                self._stop = None if self._cancelled else stop
            try:
                if self._stop:
                    self._value = work()
            finally:
                with self._lock:
                    self._stop, self._is_settled = None, True

        try:
            for run in after:
                run._await()
            self._failure = next(filter(None, (run._outcome() for run in needs)), None)
            if self._failure is None:
                turns.take(in_turn)
        except BaseException as error:  # noqa: BLE001 - raised again by result()
            self._failure = _Failure(error)

    def _end(self) -> None:
        self._is_settled = self._is_done = True
        for listener in self._listeners:
            listener()

    def _outcome(self) -> _Failure | None:
        return (
            _Failure(CancelledError("the run was cancelled")) if self._cancelled else self._failure
        )

    def done(self) -> bool:
        """Return whether the run is over, with a result, an error or a cancellation."""
        return self._is_done

    def cancelled(self) -> bool:
        """Return whether `cancel` came in time."""
        return self._cancelled

    def cancel(self) -> bool:
        """Stop the run before its next operator, or before it starts. This does not wait.

        Returns:
            True if `result` will raise `CancelledError`; False if the run had ended already.
        """
        with self._lock:
            if not self._is_settled:
                if self._stop:
                    self._stop()
                self._cancelled = True
            return self._cancelled

    def wait(self, timeout: float | None = None) -> bool:
        """Wait until the run is over. Its error, if any, is left to `result`.

        Args:
            timeout: The most seconds to wait; None is no limit.

        Returns:
            Whether the run is over.

        Raises:
            RuntimeError: A Python operator of an asynchronous run waits with no limit.
        """
        if not self._is_done and timeout is None and hasattr(_worker, "is_one"):
            raise RuntimeError("an operator cannot wait for an asynchronous run")
        return self._await(timeout)

    def _await(self, timeout: float | None = None) -> bool:
        if not self._is_done:
            signal = threading.Lock()
            signal.acquire()
            self._listeners.append(signal.release)
            if not self._is_done:
                seconds = -1 if timeout is None else min(max(timeout, 0), threading.TIMEOUT_MAX)
                signal.acquire(timeout=seconds)
        return self._is_done

    def result(self, timeout: float | None = None) -> T:
        """Wait until the run is over, and give its outputs or raise its error.

        Args:
            timeout: The most seconds to wait; None is no limit.

        Returns:
            For `run_async`, what a call of the model returns. For a run on buffers, None.

        Raises:
            TimeoutError: The time is up. The run goes on, and you may ask again.
            CancelledError: The run was cancelled, or one that was to write its input.
            ArgumentError: An input's shape is wrong, or an output's buffer is too small.
            RuntimeError: The library cannot prepare or run the model.
        """
        if not self.wait(timeout):
            raise TimeoutError(f"the run did not end within {timeout} seconds")
        if failure := self._outcome():
            failure.is_seen = True
            raise failure.error
        return self._value

    def __await__(self) -> Generator[object, None, T]:
        """Wait without blocking the event loop. Cancelling the task cancels the run.

        Returns:
            To `await`, what `result` returns. It raises what that raises, too.
        """
        import asyncio  # a program that awaits has it already, and any other would wait 30 ms

        loop, ended = asyncio.get_running_loop(), asyncio.Event()

        def wake() -> None:
            with contextlib.suppress(RuntimeError):  # the loop has been closed
                loop.call_soon_threadsafe(ended.set)

        self._listeners.append(wake)
        try:
            if not self._is_done:
                yield from ended.wait().__await__()
        except asyncio.CancelledError:
            self.cancel()
            raise
        return self.result()

    def _catch_up(self) -> None:
        """Wait on behalf of a buffer, and raise an error that nobody has been told of."""
        self.wait()
        if self._failure and not (self._failure.is_seen or self._cancelled):
            self.result()


class Queue:
    """One model's runs, in order. A thread works on them while there are any."""

    def __init__(self) -> None:
        self.waiting: collections.deque[Run[Any]] = collections.deque()
        self._working = threading.Lock()
        _queues.add(self)

    def submit(self, run: Run[Any]) -> None:
        try:
            self.waiting.append(run)
        finally:  # even after Ctrl-C, or whoever waits for that run would hang
            _thread.start_new_thread(self._work, ())

    def _work(self) -> None:
        _worker.is_one = True
        while self.waiting and self._working.acquire(blocking=False):
            while self.waiting:
                (run := self.waiting[0])._work()
                run._end()
                self.waiting.popleft()
            self._working.release()

    def drain(self) -> None:
        for run in list(self.waiting)[-1:]:
            run.wait()

    def _leave_to_the_parent(self) -> None:
        for run in self.waiting:
            if not run.done():
                run._failure = _Failure(RuntimeError("the run was started before os.fork()"))
                run._is_settled = run._is_done = True
        self.waiting, self._working = collections.deque(), threading.Lock()


_queues: weakref.WeakSet[Queue] = weakref.WeakSet()


@atexit.register
def _finish_all() -> None:
    """The library's own destructors would crash a run that is still going on."""
    for queue in list(_queues):
        queue.drain()


def _after_fork() -> None:
    for queue in _queues:
        queue._leave_to_the_parent()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
