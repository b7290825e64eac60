"""The quick way between a running Python kernel and its tensors.

While a kernel runs, C holds all that it touches. So this module reads records at plain addresses,
with no owner or bound, which makes a run of a small operator about eight times faster. Values that
are not plain numbers, or do not fit their tensor, go the checked way through `tensors`. Nothing
about a tensor is remembered: between two runs it can move, change its shape or lose its memory.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import tensorflowlite as tfl
from tflite_shared import operators
from tflite_shared.arrays import Array, Shape

from . import tensors

_NUMPYS_OWN = {
    code: dtype
    for code, element in tensors.ELEMENTS.items()
    if (dtype := np.dtype(element.scalar)).name == element.name
}
_TENSOR_FIELDS = (
    "type name dims bytes allocation_type sparsity delegate buffer_handle data_is_stale"
)
integers = tfl.TfLiteIntArray._unchecked_list_("data")
"""Lists the TfLiteIntArray at an address."""
_bytes_at = tfl.TfLiteTensor._unchecked_bytes_


@functools.cache
def _layouts(library: object) -> tuple[Any, Any, Any]:
    """Return some fields of a context and of a tensor, where this library has them."""
    fields = {name: name for name in _TENSOR_FIELDS.split()}
    tensor = tfl.TfLiteTensor._unchecked_(**fields, data="data.data")
    of_context = tfl.TfLiteContext._unchecked_field_  # some libraries leave its size in doubt
    return of_context("tensors"), of_context("tensors_size"), tensor


@functools.cache
def _node_layout(library: object) -> Any:
    fields = ("inputs", "outputs", "user_data", "delegate")
    return tfl.TfLiteNode._unchecked_(**{name: name for name in fields})


def invoker(run: Callable[[Any], None]) -> Any:
    """Return a registration's `invoke`, which calls `run` with an unchecked node."""
    node_at = _node_layout(tfl.load()).from_address

    def invoke(context: int, address: int) -> int:
        run(node_at(address))
        return tfl.kTfLiteOk

    return tfl.FunctionPointer._unchecked_(invoke)


class NodeTensors:
    """The tensors of a node's subgraph, by index. Only the node's callbacks may use it."""

    def __init__(self, context: tfl.TfLiteContext) -> None:
        self._context, self._address = context, int(context)
        self._first_of, self._count_of, tensor_layout = _layouts(tfl.load())
        self._tensor_at, self._stride = tensor_layout.from_address, tfl.TfLiteTensor.sizeof()

    def unchecked(self, index: int) -> Any:
        if not 0 <= index < self._count_of(self._address):
            raise IndexError(f"a node names the tensor {index}, which its subgraph does not have")
        return self._tensor_at(self._first_of(self._address) + index * self._stride)

    def read(self, index: int) -> Array | None:
        """Return a copy, which an operator may keep or change; None for an absent input."""
        if index < 0:
            return None
        tensor = self.unchecked(index)
        if (shape := _shape_in_memory(tensor)) is None:
            return tensors.read(self._context.tensors[index])
        return _view(tensor, shape).copy()

    def convert(self, name: str, index: int, value: Any) -> Array:
        return convert(name, value, self.unchecked(index))

    def resize(self, index: int, shape: Sequence[int]) -> None:
        tensor = self.unchecked(index)
        # Strings get their memory when they are written.
        is_text = tensor.type == tfl.kTfLiteString
        if (_shape(tensor) if is_text else _shape_in_memory(tensor)) != tuple(shape):
            tensors.resize(self._context, self._context.tensors[index], shape)

    def store(self, name: str, index: int, value: Any) -> None:
        """Write what `name` returned. A dynamic tensor takes its shape."""
        tensor = self.unchecked(index)
        array = convert(name, value, tensor)
        if not (fits := _shape_in_memory(tensor) == array.shape):
            if tensor.allocation_type == tfl.kTfLiteDynamic:
                self.resize(index, array.shape)
                fits = _shape_in_memory(tensor) == array.shape
            elif array.shape != (shape := _shape(tensor)):
                raise ValueError(f"{name} returned the shape {array.shape}, but announced {shape}")
        if fits and tensor.allocation_type not in tensors.CONSTANT:
            _view(tensor, array.shape)[...] = array
        else:
            tensors.write(self._context, self._context.tensors[index], array)


def _shape(tensor: Any) -> Shape:
    return tuple(integers(tensor.dims))


def _shape_in_memory(tensor: Any) -> Shape | None:
    """Return the tensor's shape if its memory is, at present, just a NumPy array of that shape."""
    dtype = _NUMPYS_OWN.get(tensor.type)
    if dtype is None or tensor.sparsity or not tensor.data:
        return None
    shape = _shape(tensor)
    return shape if math.prod(shape) * dtype.itemsize == tensor.bytes else None


def _view(tensor: Any, shape: Shape) -> Array:
    """View the runtime's own memory. Never name the result: a traceback would keep it."""
    return np.ndarray(shape, _NUMPYS_OWN[tensor.type], _bytes_at(tensor.data, tensor.bytes))


def convert(name: str, value: Any, tensor: Any) -> Array:
    """Give a result the type of a tensor, checked or not."""
    if type(value) is np.ndarray and value.dtype is _NUMPYS_OWN.get(tensor.type):
        return value
    return operators.convert(
        name, value, tensors.element_of(tensor).dtype, tensors.describe(tensor)
    )
