"""Runs a signature on arrays, through buffers that the model keeps for the purpose."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from tflite_shared.arrays import Array, Shape

from .binding import Binding, OutgrownError
from .element_types import array_shape, dtype_of
from .errors import ArgumentError
from .session import Session
from .signatures import Port, Signature
from .tensor_buffer import TensorBuffer


def as_arrays(signature: Signature, values: Sequence[Any]) -> list[Array]:
    if len(values) != len(signature.inputs):
        raise ArgumentError(f"the model takes {len(signature.inputs)} inputs, not {len(values)}")
    return list(map(_as_array, signature.inputs, values))


def _as_array(port: Port, value: Any) -> Array:
    """An array must have the right dtype already; Python's numbers need only be of its kind."""
    dtype, array = dtype_of(port.element_type), np.asarray(value)
    if array.dtype == dtype:
        return array
    is_integral = array.dtype.kind in "iu" and dtype.kind in "iu"
    if not hasattr(value, "dtype") and (
        is_integral or np.can_cast(array.dtype, dtype, "same_kind")
    ):
        converted = array.astype(dtype)
        if not is_integral or np.array_equal(converted, array):
            return converted
    raise ArgumentError(f"input {port.name!r} is {dtype}, which cannot take this {array.dtype}")


def create_buffers(session: Session, signature: Signature, is_input: bool) -> list[TensorBuffer]:
    shapes = session.input_shapes(signature) if is_input else session.output_shapes(signature)
    return _buffers(session, signature, is_input, shapes)


def _buffers(
    session: Session, signature: Signature, is_input: bool, shapes: Sequence[Shape]
) -> list[TensorBuffer]:
    return [
        TensorBuffer(session.create_storage(signature, place, is_input, shape))
        for place, shape in enumerate(shapes)
    ]


def _bind(
    session: Session, signature: Signature, inputs: list[TensorBuffer], outputs: list[TensorBuffer]
) -> Binding:
    sources, targets = ([each._alive() for each in side] for side in (inputs, outputs))
    binding = Binding(session, signature, inputs, outputs, sources, targets)
    session.own[signature.number] = binding
    return binding


def _bind_for(session: Session, signature: Signature, arrays: Sequence[Array]) -> Binding:
    """The dimensions that the model leaves open follow the arrays."""
    shapes = [
        shape if array.shape == array_shape(port.element_type, shape) else array.shape
        for port, array, shape in zip(
            signature.inputs, arrays, session.input_shapes(signature), strict=True
        )
    ]
    session.follow(signature, shapes)
    inputs, outputs = (create_buffers(session, signature, side) for side in (True, False))
    return _bind(session, signature, inputs, outputs)


def call(session: Session, signature: Signature, arrays: Sequence[Array]) -> list[Array]:
    """Return a new array for each output."""
    binding = session.own.get(signature.number)
    if binding is None or [a.shape for a in arrays] != [s.shape for s in binding.sources]:
        binding = _bind_for(session, signature, arrays)
    for buffer, array in zip(binding.inputs, arrays, strict=True):
        buffer.write(array)
    # Each try can show one more output to be larger than was known.
    for tries_left in range(len(signature.outputs), -1, -1):
        try:
            binding.run(session)
            break
        except OutgrownError:
            if not tries_left:
                raise
            outputs = _buffers(session, signature, False, session.output_shapes(signature))
            binding = _bind(session, signature, binding.inputs, outputs)
    return [
        each.contents() if each.array is None else each.contents().copy()
        for each in binding.targets
    ]
