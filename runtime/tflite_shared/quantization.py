"""Converts between real values and those that a quantized tensor stores."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Array
from .conversion import convert_exactly
from .errors import ArgumentError, UnsupportedError


def quantize(values: ArrayLike, details: Mapping[str, Any]) -> Array:
    """Return real values as a tensor stores them. `details` are an interpreter's or a model's.

    As in the runtime's reference `QUANTIZE`, the division is in float32, a half rounds away from
    zero, and what is out of range saturates. A float tensor takes the values as they are.
    Raises ValueError for a NaN, for a shape that the scales do not fit, and for floats where an
    integer tensor has no scale.
    """
    given, (name, dtype) = np.asarray(values), _name_and_dtype(details)
    if (parameters := _parameters(details, dtype, given)) is None:
        if given.dtype.kind == "f" and dtype.kind in "biu":
            raise ArgumentError(f"{name} is {dtype} and has no scale, so it cannot take floats")
        return convert_exactly(values, dtype, name)
    scale, zero_point = parameters
    if given.dtype.kind not in "biuf":
        raise ArgumentError(f"{name} takes real numbers, not {given.dtype}")
    if np.isnan(given).any():
        raise ArgumentError(f"{name} is {dtype}, which cannot hold nan")
    if not (np.isfinite(scale) & (scale > 0)).all():
        raise ArgumentError(f"{name} has a scale that is not a positive number")
    with np.errstate(over="ignore"):
        steps = (given.astype(np.float32) / scale).astype(np.float64)
    rounded, limits = np.trunc(steps + np.copysign(0.5, steps)), np.iinfo(dtype)
    highest = np.nextafter(limits.max + 1.0, 0)  # as a float, the largest int64 is out of range
    return np.asarray(np.clip(rounded + zero_point, float(limits.min), highest), dtype)


def dequantize(values: ArrayLike, details: Mapping[str, Any]) -> Array:
    """Return a tensor's stored values as real ones, in float32, as `DEQUANTIZE` does.

    Those of a tensor with no scale stay as they are. Raises ValueError for a value that the tensor
    cannot hold, and for a shape that the scales do not fit.
    """
    name, dtype = _name_and_dtype(details)
    stored = convert_exactly(values, dtype, name)
    if (parameters := _parameters(details, dtype, stored)) is None:
        return stored
    scale, zero_point = parameters
    return np.asarray((stored.astype(np.float64) - zero_point) * scale, np.float32)


def _name_and_dtype(details: Mapping[str, Any]) -> tuple[str, np.dtype[Any]]:
    if not isinstance(details, Mapping) or "quantization_parameters" not in details:
        raise TypeError(
            "details are those of one tensor, such as interpreter.get_input_details()[0] or "
            "model.get_input_tensor_details()[name]"
        )
    name = f"tensor {details['name']!r}"
    try:
        return name, np.dtype(details["dtype"])
    except TypeError:
        raise UnsupportedError(f"{name} has a type that NumPy lacks") from None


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
