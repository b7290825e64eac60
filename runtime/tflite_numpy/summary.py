"""Reads what describes a tensor in one step, which is ten times faster than field by field."""

from __future__ import annotations

import ctypes
import functools
from typing import Any

import numpy as np

import tensorflowlite as tfl
from tflite_shared.arrays import Array

_Integers = ctypes.POINTER(ctypes.c_int)  # a TfLiteIntArray: the count, then the numbers


def _structure(wanted: list[tuple[int, str, Any]]) -> Any:
    """Return a structure that has each field at its offset."""
    fields, end = [], 0
    for offset, name, kind in sorted(wanted, key=lambda each: each[0]):
        fields += [(f"before_{name}", ctypes.c_char * (offset - end)), (name, kind)]
        end = offset + ctypes.sizeof(kind)
    return type("Summary", (ctypes.Structure,), {"_fields_": fields})


@functools.cache
def _layout(library: object) -> Any:
    """Return some of TfLiteTensor's fields, where this library has them."""
    at, params = tfl.TfLiteTensor.offsetof, tfl.TfLiteQuantizationParams.offsetof
    scheme, affine_at = tfl.TfLiteQuantization.offsetof, tfl.TfLiteAffineQuantization.offsetof
    per_axis = _structure(
        [
            (affine_at("scale"), "scales", _Integers),
            (affine_at("zero_point"), "zero_points", _Integers),
            (affine_at("quantized_dimension"), "dimension", ctypes.c_int32),
        ]
    )
    return _structure(
        [
            (at("type"), "type", ctypes.c_int),
            (at("name"), "name", ctypes.c_char_p),
            (at("dims"), "dims", _Integers),
            (at("dims_signature"), "dims_signature", _Integers),
            (at("params") + params("scale"), "scale", ctypes.c_float),
            (at("params") + params("zero_point"), "zero_point", ctypes.c_int32),
            (at("quantization") + scheme("type"), "scheme", ctypes.c_int),
            (at("quantization") + scheme("params"), "scheme_params", ctypes.POINTER(per_axis)),
            (at("sparsity"), "sparsity", ctypes.c_void_p),
            (tfl.TfLiteTensor.sizeof(), "end", ctypes.c_char * 0),
        ]
    )


def summaries(context: tfl.TfLiteContext) -> Any:
    """View a subgraph's tensors. They can move at any later call, so never keep the result."""
    return (_layout(tfl.load()) * context.tensors_size).from_address(int(context.tensors or 0))


def affine(summary: Any) -> tuple[Array, Array, int]:
    """Return the scales, zero points and dimension of a tensor with affine quantization."""
    found = summary.scheme_params[0]
    return _words(found.scales, np.float32), _words(found.zero_points, np.int32), found.dimension


def _words(array: Any, dtype: Any) -> Array:
    if not array:
        return np.empty(0, dtype)
    # A TfLiteFloatArray lies in memory as a TfLiteIntArray does.
    return np.frombuffer(ctypes.string_at(array, 4 + 4 * array[0]), dtype)[1:].copy()


def integers(array: Any) -> list[int]:
    """Return a summary's `dims` or `dims_signature`."""
    return array[1 : 1 + array[0]] if array else []
