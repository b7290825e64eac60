"""Converts between real values and those that a quantized tensor stores."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Array, Shape
from .conversion import convert_exactly
from .details import noted_element
from .elements import BY_NAME, Element
from .errors import ArgumentError, UnsupportedError


def quantize(values: ArrayLike, details: Mapping[str, Any]) -> Array:
    """Turn real values into those that a tensor stores, as a whole or by channel.

    As in the runtime's reference `QUANTIZE`, the division is in float32, a half rounds away from
    zero, and what is out of range saturates. A tensor with no scale takes the values as they are.

    Args:
        values: The real values. Those that will be packed need the tensor's shape.
        details: One tensor's details, from an interpreter or a compiled model.

    Returns:
        An array of the tensor's dtype. For a compiled model, int4, uint4 and int2 come packed in
        flat bytes, as it takes them.

    Raises:
        ArgumentError: A value is NaN or no real number, the scales do not fit the shape or are not
            positive, or an integer tensor with no scale is given floats or what it cannot hold.
        UnsupportedError: The tensor is quantized by blocks, or holds strings, float8, or bfloat16
            without `ml_dtypes`.
        TypeError: `details` are not those of one tensor.

    Example:
        >>> import tiny_models  # with PYTHONPATH=examples
        >>> from litert_numpy import Interpreter, quantize  # or tflite_numpy
        >>> interpreter = Interpreter(model_content=tiny_models.quantized_relu())
        >>> details = interpreter.get_input_details()[0]
        >>> details["quantization"]
        (0.5, 0)
        >>> quantize([-1, 0.25, 3, 1000], details)
        array([ -2,   1,   6, 127], dtype=int8)
    """
    given, (name, element) = np.asarray(values), _name_and_element(details)
    if (parameters := _parameters(details, element.dtype, given)) is not None:
        stored = _rounded(given, *parameters, element, name)
    elif given.dtype.kind == "f" and element.dtype.kind in "biu":
        raise ArgumentError(f"{name} is {element.name} and has no scale, so it cannot take floats")
    else:
        stored = _exactly(values, element, name)
    if not _is_packed(details, element):
        return stored
    if stored.shape != (shape := tuple(details["shape"])):  # which its bytes would no longer show
        raise ArgumentError(f"{name} has the shape {shape}, not {stored.shape}")
    return element.encode(stored)


def dequantize(values: ArrayLike, details: Mapping[str, Any]) -> Array:
    """Turn a tensor's stored values into real ones, as `DEQUANTIZE` does.

    Args:
        values: The stored values. A compiled model's int4, uint4 and int2 are its packed bytes.
        details: One tensor's details, from an interpreter or a compiled model.

    Returns:
        A float32 array; or, if the tensor has no scale, the values in the tensor's dtype.

    Raises:
        ArgumentError: The tensor cannot hold a value, or the scales do not fit the shape.
        UnsupportedError: The tensor is quantized by blocks, or holds strings, float8, or bfloat16
            without `ml_dtypes`.
        TypeError: `details` are not those of one tensor.

    Example:
        >>> import tiny_models  # with PYTHONPATH=examples
        >>> from litert_numpy import Interpreter, dequantize  # or tflite_numpy
        >>> interpreter = Interpreter(model_content=tiny_models.quantized_relu())
        >>> dequantize(interpreter([-2, 1, 6, 127]), interpreter.get_output_details()[0])
        array([ 0. ,  0.5,  3. , 63.5], dtype=float32)
    """
    name, element = _name_and_element(details)
    if _is_packed(details, element):
        values = _unpacked(values, tuple(details["shape"]), element, name)
    stored = _exactly(values, element, name)
    if (parameters := _parameters(details, stored.dtype, stored)) is None:
        return stored
    scale, zero_point = parameters
    return np.asarray((stored.astype(np.float64) - zero_point) * scale, np.float32)


def _rounded(given: Array, scale: Array, zero_point: Array, element: Element, name: str) -> Array:
    if given.dtype.kind not in "biuf":
        raise ArgumentError(f"{name} takes real numbers, not {given.dtype}")
    if np.isnan(given).any():
        raise ArgumentError(f"{name} is {element.name}, which cannot hold nan")
    if not (np.isfinite(scale) & (scale > 0)).all():
        raise ArgumentError(f"{name} has a scale that is not a positive number")
    with np.errstate(over="ignore"):
        steps = (given.astype(np.float32) / scale).astype(np.float64)
    rounded, (least, greatest) = np.trunc(steps + np.copysign(0.5, steps)), element.limits
    highest = np.nextafter(greatest + 1.0, 0)  # as a float, the largest int64 is out of range
    return np.asarray(np.clip(rounded + zero_point, float(least), highest), element.dtype)


def _exactly(values: ArrayLike, element: Element, name: str) -> Array:
    stored = convert_exactly(values, element.dtype, name)
    if element.packed_bits and (beyond := stored[stored != stored.clip(*element.limits)]).size:
        raise ArgumentError(f"{name} is {element.name}, which cannot hold {beyond[0]}")
    return stored


def _unpacked(values: ArrayLike, shape: Shape, element: Element, name: str) -> Array:
    memory, size = convert_exactly(values, element.buffer_dtype, name), element.byte_count(shape)
    if memory.shape != (size,):
        raise ArgumentError(f"{name} is packed in {size} flat bytes, not the shape {memory.shape}")
    count = math.prod(shape)
    return element.decode(memory, count)[:count].reshape(shape)


def _is_packed(details: Mapping[str, Any], element: Element) -> bool:
    """A compiled model keeps narrow integers packed, and has no dtype for them."""
    return bool(element.packed_bits) and details["dtype"] == "unknown"


def _name_and_element(details: Mapping[str, Any]) -> tuple[str, Element]:
    if not isinstance(details, Mapping) or "quantization_parameters" not in details:
        raise TypeError(
            "details are those of one tensor, such as interpreter.get_input_details()[0] or "
            "model.get_input_tensor_details()[name]"
        )
    name = f"tensor {details['name']!r}"
    element = noted_element(details) or BY_NAME.get(np.dtype(details["dtype"]).name)
    if element is None or not (element.is_plain or element.packed_bits):
        raise UnsupportedError(f"{name} holds no numbers")
    if element.ml_name and element.dtype.kind in "iu":
        raise UnsupportedError(
            f"{name} is {element.name}, which NumPy lacks: convert its bits with "
            f"ml_dtypes.{element.ml_name}"
        )
    return name, element


def _parameters(
    details: Mapping[str, Any], dtype: np.dtype[Any], values: Array
) -> tuple[Array, Array] | None:
    """Return the scales and zero points in a shape that fits the values, or None if it has none."""
    parameters, name = details["quantization_parameters"], f"tensor {details['name']!r}"
    scales = np.asarray(parameters["scales"], np.float32)
    if dtype.kind not in "iu" or not scales.size:
        return None
    if parameters.get("block_size"):
        raise UnsupportedError(f"{name} is quantized by blocks, not as a whole or by channel")
    shape = [1] * values.ndim
    if scales.size > 1:
        rank = len(details["shape"])
        # Old converters give a bias the dimension of its filter.
        axis = 0 if rank == 1 else parameters["quantized_dimension"]
        if values.ndim != rank or values.shape[axis : axis + 1] != (scales.size,):
            raise ArgumentError(
                f"{name} has {scales.size} scales along dimension {axis} of {rank}, "
                f"which does not fit the shape {values.shape}"
            )
        shape[axis] = scales.size
    elif not scales.any():
        return None
    return scales.reshape(shape), np.reshape(parameters["zero_points"], shape)
