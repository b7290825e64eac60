"""Copies values between a TfLiteTensor and NumPy, and resizes one."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import cast

import numpy as np

import tensorflowlite as tfl
from tflite_shared import elements
from tflite_shared.arrays import Array, Shape
from tflite_shared.details import TensorState

from .errors import require, supports

CONSTANT = (tfl.kTfLiteMmapRo, tfl.kTfLitePersistentRo)
ELEMENTS: dict[int, elements.Element] = {
    member.value: elements.BY_NAME[name]
    for member in tfl.TfLiteType
    if (name := member.name.removeprefix("kTfLite").lower()) in elements.BY_NAME
}


def describe(tensor: tfl.TfLiteTensor) -> str:
    return f"tensor {name_of(tensor)!r}"


def name_of(tensor: tfl.TfLiteTensor) -> str:
    return (tensor.name or b"").decode(errors="replace")


def shape_of(tensor: tfl.TfLiteTensor) -> Shape:
    dims = tensor.dims
    return tuple(dims.data) if dims else ()


def element_of(tensor: tfl.TfLiteTensor) -> elements.Element:
    return ELEMENTS.get(tensor.type, elements.UNKNOWN)


def state_of(tensor: tfl.TfLiteTensor) -> TensorState:
    return TensorState(name_of(tensor), element_of(tensor), shape_of(tensor))


def is_plain(tensor: tfl.TfLiteTensor) -> bool:
    """Whether its memory is laid out as a NumPy array's."""
    return element_of(tensor).is_plain and tensor.sparsity is None


def memory_of(tensor: tfl.TfLiteTensor) -> Array:
    """Return the runtime's own bytes. They can be freed at any later call, so never keep them."""
    if not tensor.bytes:
        return np.empty(0, np.uint8)
    if (data := tensor.data.uint8) is None:
        raise ValueError(
            f"{describe(tensor)} has no data: call allocate_tensors() first. "
            "A dynamic tensor gets it from invoke(), and one inside a delegate never does"
        )
    # A traceback may keep the array, and must not stop a later resize.
    return np.frombuffer(data.limit(tensor.bytes)._unleased_().asByteBuffer(), np.uint8)


def read(tensor: tfl.TfLiteTensor) -> Array:
    """Return a copy. Of a sparse tensor, that is its stored values."""
    element, shape = element_of(tensor), shape_of(tensor)
    if element.scalar is np.object_:
        raise ValueError(f"{describe(tensor)} is a resource or variant, which holds no array")
    values = element.decode(memory_of(tensor), math.prod(shape))
    if tensor.sparsity is not None:
        return values
    if values.size < math.prod(shape):
        raise ValueError(f"{describe(tensor)} has no data yet: call invoke() first")
    return values[: math.prod(shape)].reshape(shape)


def write(context: tfl.TfLiteContext, tensor: tfl.TfLiteTensor, value: Array) -> None:
    """Copy in an array of the tensor's type."""
    if tensor.allocation_type in CONSTANT:
        raise ValueError(f"cannot set {describe(tensor)}: it is a constant")
    if value.shape != (shape := shape_of(tensor)):
        raise ValueError(f"cannot set {describe(tensor)}: its shape is {shape}, not {value.shape}")
    encoded = element_of(tensor).encode(value)
    if tensor.type == tfl.kTfLiteString:
        # Not TfLiteOpaqueTensorWriteStrings, which flattens the shape.
        reallocate(context, tensor, encoded.size)
    memory_of(tensor)[: encoded.size] = encoded


def reallocate(context: tfl.TfLiteContext, tensor: tfl.TfLiteTensor, size: int) -> None:
    """Give a dynamic tensor so many bytes, from the library's heap. Its values may be lost."""
    if supports("TfLiteTensorRealloc"):
        tfl.TfLiteTensorRealloc(size, tensor)
    elif tensor.allocation_type == tfl.kTfLiteDynamic:
        # Windows' libraries do not export it. Resizing allocates too, though not for strings.
        type_, shape = tensor.type, shape_of(tensor)
        try:
            tensor.type = tfl.kTfLiteUInt8
            resize(context, tensor, (size,))
        finally:
            try:
                tensor.type = tfl.kTfLiteString
                resize(context, tensor, shape)
            finally:
                tensor.type = type_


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
        raise ValueError(f"{describe(tensor)} cannot have the shape {tuple(shape)}")
    dims = _int_array(context, len(shape))
    dims.data = list(shape)
    if context.ResizeTensor(context, tensor, dims):
        raise RuntimeError(f"cannot resize {describe(tensor)} to {tuple(shape)}")
