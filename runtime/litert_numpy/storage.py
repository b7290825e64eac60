"""The memory behind a tensor buffer: a NumPy array, or a buffer on a device."""

from __future__ import annotations

import mmap
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

import litert_c as lrt
from tflite_shared.arrays import ALIGNMENT, Array, Shape, address_of

from .element_types import array_shape, byte_count, dtype_of, tensor_type
from .errors import check

if TYPE_CHECKING:
    from .runs import Run

T = TypeVar("T")
DEVICE_LOCK = threading.RLock()
"""Held for all work on an accelerator, whose driver is not safe to share between threads."""
_OVERREAD = 16  # how far XNNPACK may read past the end of an input


def bytes_of(array: Array) -> Array:
    return array.reshape(-1).view(np.uint8)


def is_usable_in_place(array: Array) -> bool:
    start = address_of(array)
    end = start + array.nbytes
    if start % ALIGNMENT or not array.flags.writeable or not array.size:
        return False
    base = array.base
    spare = address_of(base) + base.nbytes - end if isinstance(base, np.ndarray) else 0
    return max(spare, -end % mmap.PAGESIZE) >= _OVERREAD


def wrap(memory: Array, element_type: int, shape: Shape) -> lrt.LiteRtTensorBufferT:
    """Return a native buffer over aligned bytes, which it keeps alive."""
    native, create = lrt.LiteRtTensorBufferT(), lrt.LiteRtCreateTensorBufferFromHostMemory
    with tensor_type(element_type, shape) as ranked:
        status = create(ranked, memory, memory.nbytes, None, native)
    check(status, f"creating a buffer of shape {shape}")
    return native


class Storage:
    """NumPy owns host memory, not the library, so a view of it can never dangle."""

    def __init__(self, element_type: int, shape: Shape, array: Array | None) -> None:
        self.element_type, self.shape, self.array = element_type, shape, array
        self.dtype, self.nbytes = dtype_of(element_type), byte_count(element_type, shape)
        self.is_users = False
        """Whether the array came from the user, who need not have given it the tensor's shape."""
        self.filled: Shape | None = None
        """The shape of the latest output, if that did not fill the buffer."""
        self.run: Run[Any] | None = None
        """The latest asynchronous run that was given this buffer."""

    def access(self, action: Callable[[Array], T], reads: bool = True, writes: bool = True) -> T:
        """Call a function with the bytes, which it must not keep."""
        assert self.array is not None
        return action(bytes_of(self.array))

    def contents(self) -> Array:
        """Return a view of host memory, or a copy of a device's."""
        if self.array is not None and self.filled is None:
            return self.array.view()
        shape = self.shape if self.filled is None else self.filled
        raw = self.access(np.copy, writes=False) if self.array is None else bytes_of(self.array)
        used = raw[: byte_count(self.element_type, shape)]
        return used.view(self.dtype).reshape(array_shape(self.element_type, shape))

    def store(self, values: Array) -> None:
        """Copy values to the start of the buffer."""
        raw = bytes_of(np.ascontiguousarray(values))
        self.access(lambda memory: np.copyto(memory[: raw.size], raw), raw.size < self.nbytes)


class DeviceStorage(Storage):
    """Memory that the library allocated for an accelerator."""

    def __init__(
        self,
        element_type: int,
        shape: Shape,
        environment: lrt.LiteRtEnvironmentT,
        requirements: lrt.LiteRtTensorBufferRequirementsT,
    ) -> None:
        super().__init__(element_type, shape, None)
        self.environment, self.native = environment, lrt.LiteRtTensorBufferT()
        self._address, self._is_locked = lrt.PointerPointer(1), False
        status = lrt.LiteRtCreateManagedTensorBufferFromRequirements(
            environment, tensor_type(element_type, shape), requirements, self.native
        )
        check(status, f"creating a device buffer of shape {shape}")
        kind = np.zeros(1, np.int32)
        check(lrt.LiteRtGetTensorBufferType(self.native, kind), "reading a buffer's type")
        self.kind = int(kind[0])

    def access(self, action: Callable[[Array], T], reads: bool = True, writes: bool = True) -> T:
        mode = lrt.kLiteRtTensorBufferLockModeRead
        if writes:
            both = lrt.kLiteRtTensorBufferLockModeReadWrite
            mode = both if reads else lrt.kLiteRtTensorBufferLockModeWrite
        with DEVICE_LOCK:
            if self._is_locked:  # an interrupt came in between
                lrt.LiteRtUnlockTensorBuffer(self.native)
            self._is_locked = True
            check(lrt.LiteRtLockTensorBuffer(self.native, self._address, mode), "mapping a buffer")
            try:
                memory = self._address.get(lrt.BytePointer).capacity(self.nbytes).limit(self.nbytes)
                return action(np.frombuffer(memory.asBuffer(), np.uint8))
            finally:
                status = lrt.LiteRtUnlockTensorBuffer(self.native)
                self._is_locked = False
                check(status, "copying to the device")
