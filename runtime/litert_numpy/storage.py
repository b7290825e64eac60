"""The memory of one tensor: NumPy's, or a buffer on a device."""

from __future__ import annotations

import functools
import math
import mmap
import threading
from collections.abc import Callable
from typing import TypeVar

import numpy as np

import litert_c as lrt
from tflite_shared.arrays import (
    ALIGNMENT,
    Array,
    Shape,
    address_of,
    aligned_zeros,
    bytes_of,
    memory_for,
)
from tflite_shared.elements import Element
from tflite_shared.errors import UnsupportedError
from tflite_shared.flatbuffer.model_file import Tensor

from .element_types import array_shape, dtype_of, tensor_type
from .errors import check

T = TypeVar("T")
DEVICE_LOCK = threading.RLock()
"""Held for all work on an accelerator, whose driver is not safe to share between threads."""
_OVERREAD = 16  # how far XNNPACK may read past the end of an input


class Storage:
    """NumPy owns host memory, not the library, so a view of it can never dangle."""

    is_host = True

    def __init__(self, element: Element, shape: Shape, memory: Array) -> None:
        """`memory` is flat bytes."""
        self.element, self.shape, self.memory, self.nbytes = element, shape, memory, memory.size

    @staticmethod
    def zeros(element: Element, shape: Shape) -> Storage:
        if element.scalar is np.object_:
            raise UnsupportedError(f"no buffer holds a {element.name}; use tflite_numpy")
        with memory_for(shape):
            if element.name != "string":
                return Storage(element, shape, aligned_zeros(element.byte_count(shape), np.uint8))
            count = math.prod(shape)
            header = aligned_zeros(count + 2, np.int32)  # the count, and where each one ends
        header[0], header[1:] = count, header.nbytes
        return Storage(element, shape, bytes_of(header))

    @staticmethod
    def of_constant(tensor: Tensor) -> Storage:
        if tensor.is_sparse:
            raise UnsupportedError(f"{tensor} is sparse, so no buffer holds it; use tflite_numpy")
        memory = tensor.memory[: tensor.element.byte_count(tensor.shape)]
        return Storage(tensor.element, tensor.shape, memory)

    @functools.cached_property
    def array(self) -> Array:
        """View host memory as a `TensorBuffer` shows it."""
        return self.memory.view(dtype_of(self.element)).reshape(
            array_shape(self.element, self.shape)
        )

    def access(self, action: Callable[[Array], T], reads: bool = True, writes: bool = True) -> T:
        """Call a function with the bytes, which it must not keep."""
        return action(self.memory)

    def store(self, raw: Array) -> None:
        """Copy bytes to the start."""
        self.access(lambda memory: np.copyto(memory[: raw.size], raw), raw.size < self.nbytes)

    def copy_from(self, other: Storage) -> None:
        other.access(lambda memory: self.store(memory[: self.nbytes]), writes=False)

    def used_by_strings(self) -> Storage:
        """Return a copy of the part that strings fill, whose header says where they end."""
        header = self.memory.view(np.int32)
        return Storage(self.element, self.shape, self.memory[: header[header[0] + 1]].copy())


class DeviceStorage(Storage):
    """Memory that the library allocated for an accelerator."""

    is_host = False

    def __init__(
        self,
        element: Element,
        shape: Shape,
        environment: lrt.LiteRtEnvironmentT,
        requirements: lrt.LiteRtTensorBufferRequirementsT,
    ) -> None:
        self.element, self.shape, self.nbytes = element, shape, element.byte_count(shape)
        self.environment, self.native = environment, lrt.LiteRtTensorBufferT()
        self._address, self._is_locked = lrt.PointerPointer(1), False
        status = lrt.LiteRtCreateManagedTensorBufferFromRequirements(
            environment, tensor_type(element, shape), requirements, self.native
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
            if self._is_locked:  # Ctrl-C came between the last locking and its unlocking
                lrt.LiteRtUnlockTensorBuffer(self.native)
            self._is_locked = True
            check(lrt.LiteRtLockTensorBuffer(self.native, self._address, mode), "mapping a buffer")
            try:
                memory = self._address.get(lrt.BytePointer).capacity(self.nbytes).limit(self.nbytes)
                # A traceback may keep the array, and must not stop the unlocking.
                return action(np.frombuffer(memory._unleased_().asBuffer(), np.uint8))
            finally:
                status = lrt.LiteRtUnlockTensorBuffer(self.native)
                self._is_locked = False
                check(status, "copying to the device")


def overlap(one: Storage, other: Storage) -> bool:
    if one.is_host and other.is_host:
        return np.may_share_memory(one.memory, other.memory)
    return one is other


def is_usable_in_place(storage: Storage) -> bool:
    if not (storage.is_host and storage.nbytes and storage.memory.flags.writeable):
        return False
    start, base = address_of(storage.memory), storage.memory.base
    end = start + storage.nbytes
    spare = address_of(base) + base.nbytes - end if isinstance(base, np.ndarray) else 0
    return not start % ALIGNMENT and max(spare, -end % mmap.PAGESIZE) >= _OVERREAD


def wrap(storage: Storage) -> lrt.LiteRtTensorBufferT:
    """Return a native buffer over aligned host memory, which it keeps alive."""
    native, create = lrt.LiteRtTensorBufferT(), lrt.LiteRtCreateTensorBufferFromHostMemory
    memory = storage.memory if storage.nbytes else aligned_zeros(_OVERREAD, np.uint8)
    with tensor_type(storage.element, storage.shape) as ranked:
        status = create(ranked, memory, memory.size, None, native)
    if status and (not storage.nbytes or storage.element.name == "string"):
        what = "string" if storage.nbytes else "empty"
        raise UnsupportedError(f"{lrt.load().path} takes no {what} tensor; use tflite_numpy")
    check(status, f"creating a buffer of shape {storage.shape}")
    return native
