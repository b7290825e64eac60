"""The quick way between a running Python kernel and its buffers.

The library makes these buffers for one run and holds them until it ends. So they go by plain
addresses through unchecked calls, which spares making and tracking a pointer object for each.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

import litert_c as lrt
from tflite_shared.arrays import Array, address_of

from .errors import check

_bytes_at = lrt.LiteRtTensorBufferT._unchecked_bytes_
_POINTER_SIZE = np.dtype(np.uintp).itemsize


def runner(run: Callable[[KernelBuffers, list[int], list[int]], None]) -> Any:
    """Return a kernel's `Run`, which calls `run` with the buffers of its inputs and outputs."""
    access = KernelBuffers()

    def call(data: object, given: int, inputs: int, count: int, outputs: int) -> int:
        run(access, _handles(inputs, given), _handles(outputs, count))
        return lrt.kLiteRtStatusOk

    return lrt.FunctionPointer._unchecked_(call)


def _handles(table: int | None, count: int) -> list[int]:
    """List the buffers in one of a kernel's arguments."""
    found: list[int] = np.frombuffer(
        _bytes_at(table or 0, count * _POINTER_SIZE), np.uintp
    ).tolist()
    return found


class KernelBuffers:
    def __init__(self) -> None:
        function = lrt.load()._unchecked_
        self._packed_size = function("LiteRtGetTensorBufferPackedSize")
        self._lock = function("LiteRtLockTensorBuffer")
        self._unlock = function("LiteRtUnlockTensorBuffer")

    def read(self, buffer: int) -> Array:
        try:
            return self._map(buffer, lrt.kLiteRtTensorBufferLockModeRead).copy()
        finally:
            self._unlock(buffer)

    def write(self, buffer: int, memory: Array) -> None:
        try:
            self._map(buffer, lrt.kLiteRtTensorBufferLockModeWrite)[: memory.size] = memory
        finally:
            self._unlock(buffer)

    def _map(self, buffer: int, mode: int) -> Array:
        """View the library's own memory. Never name the result: a traceback would keep it."""
        answers = np.zeros(2, np.uintp)
        first = address_of(answers)
        check(self._packed_size(buffer, first), "reading an operator's buffer")
        check(self._lock(buffer, first + _POINTER_SIZE, mode), "mapping an operator's buffer")
        size, address = answers.tolist()
        if size and not address:
            raise RuntimeError("an operator's buffer has no memory")
        return np.frombuffer(_bytes_at(address, size), np.uint8) if size else np.empty(0, np.uint8)
