"""What Python operators and delegates share: a registration, and a node's inputs and outputs."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Protocol, cast

import tensorflowlite as tfl
from tflite_shared import operators
from tflite_shared.arrays import Array

from . import tensors
from .errors import require, supports


class Kernel(Protocol):
    """The state of one node."""

    def prepare(self, context: tfl.TfLiteContext, node: tfl.TfLiteNode) -> None: ...
    def invoke(self, context: tfl.TfLiteContext, node: tfl.TfLiteNode) -> None: ...


def registration(
    name: str, code: int, make: Callable[[tfl.TfLiteContext, Any, int], Kernel]
) -> tfl.TfLiteRegistration:
    """`make` gets the context, a pointer to the node's initial data, and its length."""
    kernels: dict[int, Kernel] = {}
    keys = itertools.count(1)

    def init(context: tfl.TfLiteContext, buffer: Any, length: int) -> int:
        kernels[key := next(keys)] = make(context, buffer, length)
        return key

    def free(context: tfl.TfLiteContext, key: Any) -> None:
        kernels.pop(int(key or 0), None)

    def step(method: str) -> Callable[[tfl.TfLiteContext, tfl.TfLiteNode], int]:
        def run(context: tfl.TfLiteContext, node: tfl.TfLiteNode) -> int:
            if node.user_data is None:
                return tfl.kTfLiteError  # its init raised
            getattr(kernels[int(node.user_data)], method)(context, node)
            return tfl.kTfLiteOk

        return run

    return tfl.TfLiteRegistration(
        init=init,
        free=free,
        prepare=step("prepare"),
        invoke=step("invoke"),
        builtin_code=code,
        custom_name=name,
        version=1,
    )


def tensors_at(context: tfl.TfLiteContext, indices: Iterable[int]) -> list[Any]:
    """An optional input that the model leaves out is None."""
    table = context.tensors
    return [table[index] if index >= 0 else None for index in indices]


def make_dynamic(tensor: tfl.TfLiteTensor) -> None:
    if tensor.allocation_type != tfl.kTfLiteDynamic:
        tensor.allocation_type, tensor.data.data = tfl.kTfLiteDynamic, None


def _int_array(context: tfl.TfLiteContext, size: int) -> tfl.TfLiteIntArray:
    # Windows' libraries do not export the function. Their contexts, and no others, carry it.
    if not supports("TfLiteIntArrayCreate"):
        create = getattr(context, "TfLiteIntArrayCreate", None)
        if create:
            return cast(tfl.TfLiteIntArray, create(size))
        require("TfLiteIntArrayCreate", "resizing an output from Python")
    return tfl.TfLiteIntArrayCreate(size)


def resize(context: tfl.TfLiteContext, tensor: tfl.TfLiteTensor, shape: Sequence[int]) -> None:
    if min(shape, default=0) < 0:
        raise ValueError(f"{tensors.describe(tensor)} cannot have the shape {tuple(shape)}")
    dims = _int_array(context, len(shape))
    dims.data = list(shape)
    if context.ResizeTensor(context, tensor, dims):
        raise RuntimeError(f"cannot resize {tensors.describe(tensor)} to {tuple(shape)}")


def convert(name: str, value: Any, tensor: tfl.TfLiteTensor) -> Array:
    return operators.convert(name, value, tensors.dtype_of(tensor), tensors.describe(tensor))


def store(name: str, context: tfl.TfLiteContext, tensor: tfl.TfLiteTensor, value: Any) -> None:
    array = convert(name, value, tensor)
    if tensor.allocation_type == tfl.kTfLiteDynamic:
        resize(context, tensor, array.shape)
    elif array.shape != (shape := tensors.shape_of(tensor)):
        raise ValueError(f"{name} returned the shape {array.shape}, but announced {shape}")
    tensors.write(tensor, array)
