"""Runs that go on in the background."""

from __future__ import annotations

import threading
from collections.abc import Callable, Generator, Iterable
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from tflite_shared.errors import CancelledError

if TYPE_CHECKING:
    from concurrent.futures import Future, ThreadPoolExecutor

    from .session import Session

T = TypeVar("T")
_worker = threading.local()


class Queue:
    """One model's asynchronous runs, which take turns on a thread of their own."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self._executor: ThreadPoolExecutor | None = None
        self._last: Future[None] | None = None

    def submit(self, work: Callable[[], None]) -> Future[None]:
        from concurrent.futures import ThreadPoolExecutor

        with self.lock:
            if self._executor is None:
                self._executor = ThreadPoolExecutor(1, "litert_numpy", _mark_worker)
            self._last = self._executor.submit(work)
            return self._last

    def drain(self) -> None:
        if self._last is not None:
            _wait_for(self._last)

    def close(self) -> None:
        self._executor = None  # its thread ends with the last reference


def _mark_worker() -> None:
    _worker.is_one = True


def _wait_for(turn: Future[None]) -> None:
    if not turn.done() and hasattr(_worker, "is_one"):
        raise RuntimeError("an operator cannot wait for an asynchronous run")
    turn.result()


class Run(Generic[T]):
    """A run in the background. Wait for it with `result()`, or with `await`."""

    def __init__(self, session: Session, work: Callable[[], T], after: Iterable[Run[Any]]) -> None:
        self._lock = threading.RLock()
        self._running: Session | None = None
        self._cancelled = self._ended = self._reported = False
        self._error: BaseException | None = None
        self._value: T
        earlier = [run._turn for run in after]
        self._turn: Future[None] = session.queue.submit(lambda: self._work(session, work, earlier))

    def _work(self, session: Session, work: Callable[[], T], earlier: list[Future[None]]) -> None:
        for turn in earlier:
            turn.result()
        with session.lock:
            try:
                with self._lock:
                    if self._cancelled:
                        return
                    self._running = session
                self._value = work()
            except BaseException as error:  # noqa: BLE001 - raised again by result()
                self._error = error
            finally:
                with self._lock:
                    self._running, self._ended = None, True
                    session.activity.cancelled = False

    def done(self) -> bool:
        """Whether the run is over, with a result, an error or a cancellation."""
        return self._turn.done()

    def cancelled(self) -> bool:
        """Whether `cancel()` came in time."""
        return self._cancelled

    def cancel(self) -> bool:
        """Stop the run before its next operator. Return False if it was over already."""
        with self._lock:
            if not self._ended:
                if self._running:
                    self._running.cancel(always=True)
                self._cancelled = True
            return self._cancelled

    def wait(self, timeout: float | None = None) -> bool:
        """Wait until the run is over, for at most `timeout` seconds; return whether it is."""
        from concurrent.futures import wait

        return bool(wait([self._turn], timeout).done)

    def result(self, timeout: float | None = None) -> T:
        """Wait, and return the outputs. Raise the run's error, CancelledError or TimeoutError."""
        if timeout is not None and not self.wait(timeout):
            raise TimeoutError(f"the run did not end within {timeout} seconds")
        _wait_for(self._turn)
        self._reported = True
        if self._cancelled:
            raise CancelledError("the run was cancelled")
        if self._error is not None:
            raise self._error
        return self._value

    def __await__(self) -> Generator[Any, None, T]:
        import asyncio

        try:
            # Shielded, since the turn must last as long as the library has the buffers.
            yield from asyncio.shield(asyncio.wrap_future(self._turn)).__await__()
        except asyncio.CancelledError:
            self.cancel()
            raise
        return self.result()

    def _catch_up(self) -> None:
        """Wait on behalf of a buffer, and raise an error that nobody has been told of."""
        _wait_for(self._turn)
        if not (self._reported or self._cancelled):
            self.result()
