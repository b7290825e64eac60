"""The library's element types and layouts, as NumPy's dtypes and shapes."""

from __future__ import annotations

import functools
import importlib
import importlib.util
import math
from typing import Any

import numpy as np

import litert_c as lrt
from tflite_shared.arrays import Shape
from tflite_shared.errors import UnsupportedError

from .errors import ArgumentError

if not hasattr(lrt, "kLiteRtElementTypeUInt4"):
    raise ImportError(
        f"litert_numpy needs a litert_c of litert-2.1.6 or later, and {lrt.__file__} is older. "
        "Generate it without --release: that package fits the older libraries too"
    )

_NAMES: dict[int, str] = {
    lrt.kLiteRtElementTypeBool: "bool",
    lrt.kLiteRtElementTypeInt8: "int8",
    lrt.kLiteRtElementTypeInt16: "int16",
    lrt.kLiteRtElementTypeInt32: "int32",
    lrt.kLiteRtElementTypeInt64: "int64",
    lrt.kLiteRtElementTypeUInt8: "uint8",
    lrt.kLiteRtElementTypeUInt16: "uint16",
    lrt.kLiteRtElementTypeUInt32: "uint32",
    lrt.kLiteRtElementTypeUInt64: "uint64",
    lrt.kLiteRtElementTypeFloat8E4M3FN: "float8_e4m3fn",
    lrt.kLiteRtElementTypeFloat8E5M2: "float8_e5m2",
    lrt.kLiteRtElementTypeBFloat16: "bfloat16",
    lrt.kLiteRtElementTypeFloat16: "float16",
    lrt.kLiteRtElementTypeFloat32: "float32",
    lrt.kLiteRtElementTypeFloat64: "float64",
    lrt.kLiteRtElementTypeComplex64: "complex64",
    lrt.kLiteRtElementTypeComplex128: "complex128",
}
_BY_NAME = {name: element_type for element_type, name in _NAMES.items()}
# NumPy has these only through ml_dtypes; without it, their bits are given as integers.
_BITS_AS = {"bfloat16": "uint16", "float8_e4m3fn": "uint8", "float8_e5m2": "uint8"}
_PER_BYTE: dict[int, int] = {
    lrt.kLiteRtElementTypeInt2: 4,
    lrt.kLiteRtElementTypeInt4: 2,
    lrt.kLiteRtElementTypeUInt4: 2,
}


def name_of(element_type: int) -> str:
    return _NAMES.get(element_type, "unknown")


@functools.cache
def dtype_of(element_type: int) -> np.dtype[Any]:
    """Elements that are narrower than a byte stay packed, in `uint8`."""
    name = "uint8" if element_type in _PER_BYTE else _NAMES.get(element_type)
    if name is None:
        raise UnsupportedError(
            f"a tensor of {getattr(element_type, 'name', element_type)} has no fixed size, "
            "so no buffer can hold it; tflite_numpy can run this model"
        )
    if name in _BITS_AS and importlib.util.find_spec("ml_dtypes"):
        scalar: type[np.generic] = getattr(importlib.import_module("ml_dtypes"), name)
        return np.dtype(scalar)
    return np.dtype(_BITS_AS.get(name, name))


def element_type_of(dtype: np.dtype[Any]) -> int:
    if dtype.name not in _BY_NAME or not dtype.isnative:
        raise ArgumentError(f"Unsupported dtype: {dtype}")
    return _BY_NAME[dtype.name]


def array_shape(element_type: int, shape: Shape) -> Shape:
    """Return the shape of the array that holds a tensor."""
    if element_type in _PER_BYTE:
        return (-(-math.prod(shape) // _PER_BYTE[element_type]),)
    return shape


def byte_count(element_type: int, shape: Shape) -> int:
    return math.prod(array_shape(element_type, shape)) * dtype_of(element_type).itemsize


def shape_of(layout: lrt.LiteRtLayout) -> Shape:
    return tuple(layout.dimensions[: layout.rank])


def tensor_type(element_type: int, shape: Shape) -> lrt.LiteRtRankedTensorType:
    check_rank(shape)
    ranked = lrt.LiteRtRankedTensorType()
    ranked.element_type = element_type
    ranked.layout.rank, ranked.layout.dimensions = len(shape), shape
    return ranked


def check_rank(shape: Shape) -> None:
    if len(shape) > lrt.LITERT_TENSOR_MAX_RANK:
        raise ArgumentError(f"{shape} has more than {lrt.LITERT_TENSOR_MAX_RANK} dimensions")
