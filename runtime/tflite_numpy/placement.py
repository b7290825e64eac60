"""Moves tensors out of the runtime's arena into NumPy's memory.

The arena moves and is freed behind Python's back. An array that Python owns cannot dangle, so
only such arrays are cached or shown to the user.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

import tensorflowlite as tfl
from tflite_shared.arrays import ALIGNMENT, Array, address_of, aligned_zeros, memory_for
from tflite_shared.details import TensorState
from tflite_shared.interpreter.engine import QuickArrays

from . import tensors

_MOVABLE = (tfl.kTfLiteArenaRw, tfl.kTfLiteArenaRwPersistent)


def can_move(tensor: tfl.TfLiteTensor) -> bool:
    in_arena = tensor.allocation_type in _MOVABLE and tensor.data.data is not None
    return in_arena and tensor.bytes > 0 and tensors.is_plain(tensor)


def move_to_heap(context: tfl.TfLiteContext, tensor: tfl.TfLiteTensor) -> None:
    """Give a tensor memory that no other reuses, and that the runtime resizes during a run."""
    if tensor.allocation_type == tfl.kTfLiteArenaRw:
        tensor.allocation_type, tensor.data.data = tfl.kTfLiteDynamic, None
        tensors.reallocate(context, tensor, tensor.bytes)
        tensors.memory_of(tensor)[:] = 0


class _Placed(NamedTuple):
    array: Array
    home: int
    """The allocation type that the tensor had."""
    state: TensorState


class Placement:
    """The tensors of a subgraph that live in arrays."""

    def __init__(self, context: tfl.TfLiteContext) -> None:
        self._context = context
        self._placed: dict[int, _Placed] = {}
        self._earlier: dict[int, Array] = {}
        self.bound: dict[int, Array] = {}
        """The arrays that the user supplied."""
        self.quick: QuickArrays = {}

    def array(self, index: int) -> Array | None:
        return self._placed[index].array if index in self._placed else None

    def state(self, index: int) -> TensorState | None:
        return self._placed[index].state if index in self._placed else None

    def move(self, index: int, with_values: bool) -> None:
        """Give the tensor an array: the one it had before if that still fits, else a new one."""
        tensor = self._context.tensors[index]
        if index in self._placed or not can_move(tensor):
            return
        _, element, shape = state = tensors.state_of(tensor)
        array = self.bound.get(index, self._earlier.get(index))
        if array is None or array.shape != shape:
            with memory_for(shape):
                array = aligned_zeros(shape, element.dtype)
            if with_values or tensor.allocation_type == tfl.kTfLiteArenaRwPersistent:
                array[...] = tensors.memory_of(tensor).view(array.dtype).reshape(shape)
        self._place(index, _Placed(array, tensor.allocation_type, state))

    def bind(self, index: int, array: Array | None) -> None:
        """Make the user's array the tensor's memory; with None, go back to one of our own."""
        tensor, current = self._context.tensors[index], self._placed[index].array
        if array is None:
            array = aligned_zeros(current.shape, current.dtype)
            array[...] = current
            self.bound.pop(index, None)
        else:
            _check_bindable(tensor, array)
            self.bound[index] = array = array.view(current.dtype, np.ndarray)
        self._place(index, self._placed[index]._replace(array=array))

    def misfits(self) -> list[int]:
        """Return the tensors that no longer fit the arrays bound to them."""
        return [index for index, array in self.bound.items() if self.array(index) is not array]

    def _place(self, index: int, placed: _Placed) -> None:
        try:
            self._point_at(index, placed)
        except BaseException:
            self._point_at(index, placed)  # after Ctrl-C, half of it would dangle
            raise

    def _point_at(self, index: int, placed: _Placed) -> None:
        tensor, array = self._context.tensors[index], placed.array
        # Not TfLiteInterpreterSetCustomAllocationForTensor, which cannot be undone: once a tensor
        # is back in the arena, allocating under a delegate that needs static shapes would fail.
        tensor.allocation_type, tensor.data.data = tfl.kTfLiteCustom, address_of(array)
        self._placed[index] = placed
        if array.ndim:
            self.quick[index] = array, array.dtype, array.shape

    def release(self, index: int) -> None:
        """Send a tensor back to the arena, as it must be before its size can change."""
        self.quick.pop(index, None)
        if index in self._placed:
            tensor, placed = self._context.tensors[index], self._placed[index]
            tensor.allocation_type, tensor.data.data = placed.home, None
            self._earlier[index] = self._placed.pop(index).array

    def release_all(self) -> None:
        for index in list(self._placed):
            self.release(index)

    def earlier(self) -> list[int]:
        """Return the tensors that were in arrays before the last resize."""
        return list(self._earlier)

    def settle(self) -> None:
        """Finish an allocation."""
        self._earlier.clear()
        self.reset_variables()

    def reset_variables(self) -> None:
        """Do for placed variables what the runtime does for those in its arena."""
        for index, (array, *_) in self._placed.items():
            tensor = self._context.tensors[index]
            if tensor.is_variable:
                array[...] = tensor.params.zero_point if array.dtype == np.int8 else 0

    def forget(self) -> None:
        for table in (self.quick, self._placed, self._earlier, self.bound):
            table.clear()


def _check_bindable(tensor: tfl.TfLiteTensor, array: Array) -> None:
    # The runtime itself lets a buffer that is too small through, and then overruns it.
    if not isinstance(array, np.ndarray):
        raise TypeError(f"only a NumPy array can be bound, not a {type(array).__name__}")
    if not (array.flags.c_contiguous and array.flags.writeable and array.dtype.isnative):
        raise ValueError("a bound array must be C-contiguous, writeable and in native byte order")
    _, element, shape = tensors.state_of(tensor)
    if array.shape != shape or not (array.dtype == element.dtype or element.is_bits_of(array)):
        raise ValueError(
            f"{tensors.describe(tensor)} takes {element.dtype} of shape {shape}, "
            f"not {array.dtype} of shape {array.shape}"
        )
    if address_of(array) % ALIGNMENT:
        raise ValueError(f"a bound array must be aligned to {ALIGNMENT} bytes; use aligned_zeros()")
