"""Runs a signature on arrays, in a workspace that the model keeps for the purpose."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from tflite_shared.arrays import Array
from tflite_shared.conversion import as_input
from tflite_shared.errors import ArgumentError
from tflite_shared.flatbuffer.ports import Port, Signature

from .element_types import array_shape, dtype_of
from .signatures import check_shape, names_of
from .workspace import Workspace


def as_arrays(signature: Signature, values: Sequence[Any], by_name: dict[str, Any]) -> list[Array]:
    if by_name:
        rest = names_of(signature.inputs[len(values) :])
        if sorted(rest) != sorted(by_name):
            raise ArgumentError(
                f"the model takes {names_of(signature.inputs)}, each once, and was given "
                f"{len(values)} by position and {list(by_name)} by name"
            )
        values = [*values, *(by_name[name] for name in rest)]
    if len(values) != len(signature.inputs):
        raise ArgumentError(f"the model takes {len(signature.inputs)} inputs, not {len(values)}")
    return list(map(_as_array, signature.inputs, values))


def _as_array(port: Port, value: Any) -> Array:
    dtype = dtype_of(port.tensor.element)
    if type(value) is np.ndarray and value.dtype is dtype:
        return value
    array = as_input(value, port.tensor.element, dtype, f"input {port.name!r}")
    if array.dtype != dtype and array.dtype.newbyteorder() != dtype:
        raise ArgumentError(f"input {port.name!r} is {dtype}, which cannot take {array.dtype}")
    return array


def run_on_arrays(workspace: Workspace, signature: Signature, arrays: list[Array]) -> list[Array]:
    """Return a new array for each output."""
    entry = workspace.entry
    for port in signature.outputs:
        dtype_of(port.tensor.element)  # raises, before the run, for one that no buffer holds
    shapes = dict(entry.inputs)
    for port, array in zip(signature.inputs, arrays, strict=True):
        if port.tensor.is_constant:
            raise ArgumentError(f"cannot set input {port.name!r}: it is a constant")
        if array.shape != array_shape(port.tensor.element, shapes[port.tensor_index]):
            if port.tensor.element.packed_bits:
                raise ArgumentError(
                    f"input {port.name!r} is {port.tensor.element.name}: give its packed bytes, "
                    "flat, or give its values to an Interpreter"
                )
            shapes[port.tensor_index] = check_shape(entry, port, array.shape)
    workspace.allocate(shapes)
    for port, array in zip(signature.inputs, arrays, strict=True):
        workspace.storages[port.tensor_index].array[...] = array
    workspace.run()
    return [workspace.storage(port.tensor_index).array.copy() for port in signature.outputs]
