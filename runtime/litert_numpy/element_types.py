"""The library's element types and layouts, as NumPy's dtypes and shapes."""

from __future__ import annotations

from typing import Any

import numpy as np

import litert_c as lrt
from tflite_shared.arrays import Shape
from tflite_shared.elements import BY_NAME, Element
from tflite_shared.errors import ArgumentError, UnsupportedError

if not hasattr(lrt, "kLiteRtElementTypeUInt4"):
    raise ImportError(
        f"litert_numpy needs a litert_c of litert-2.1.6 or later, and {lrt.__file__} is older. "
        "Generate it without --release: that package fits the older libraries too"
    )

_NATIVE = {
    each.name.removeprefix("kLiteRtElementType").removeprefix("Tf").lower(): each
    for each in lrt.LiteRtElementType
}
# The library knows no size for this one, and never compares a buffer's type with its tensor's.
_NATIVE["complex128"] = lrt.kLiteRtElementTypeUInt8
_BY_DTYPE_NAME = {each.ml_name or each.name: each for each in BY_NAME.values() if each.is_plain}


def name_of(element: Element) -> str:
    """Return the name that Google's details give."""
    return (element.ml_name or element.name) if element.is_plain else "unknown"


def dtype_of(element: Element) -> np.dtype[Any]:
    """Return a `TensorBuffer`'s dtype. What is narrower than a byte stays packed in `uint8`."""
    if not (element.is_plain or element.packed_bits):
        raise UnsupportedError(
            f"a {element.name} tensor has no fixed size, so no buffer can hold it; an Interpreter, "
            "as that of tflite_numpy, can run this model"
        )
    return element.buffer_dtype


def element_of(dtype: np.dtype[Any]) -> Element:
    if dtype.name not in _BY_DTYPE_NAME or not dtype.isnative:
        raise ArgumentError(f"Unsupported dtype: {dtype}")
    return _BY_DTYPE_NAME[dtype.name]


def array_shape(element: Element, shape: Shape) -> Shape:
    """Return the shape of the array of `dtype_of` that holds a tensor."""
    return (element.byte_count(shape),) if element.packed_bits else shape


def shape_of(layout: lrt.LiteRtLayout) -> Shape:
    if layout.rank > lrt.LITERT_TENSOR_MAX_RANK:
        raise UnsupportedError("a tensor has too many dimensions for LiteRT; use tflite_numpy")
    return tuple(layout.dimensions[: layout.rank])


class Layouts:
    """Room for the library to tell some shapes, which are decoded only when they have changed."""

    def __init__(self, count: int) -> None:
        # With one to spare, since the library writes a rank above its limit past a layout's end.
        self.native, self._count = lrt.LiteRtLayout.array(count + 1), count
        self._memory = self.native.asByteBuffer()
        self._known: tuple[bytes, list[Shape]] = b"", []

    def shapes(self) -> list[Shape]:
        if (content := bytes(self._memory)) != self._known[0]:
            self._known = content, [shape_of(self.native[place]) for place in range(self._count)]
        return self._known[1]


def tensor_type(element: Element, shape: Shape) -> lrt.LiteRtRankedTensorType:
    check_rank(shape)
    ranked = lrt.LiteRtRankedTensorType()
    ranked.element_type = _NATIVE[element.name]
    ranked.layout.rank, ranked.layout.dimensions = len(shape), shape
    return ranked


def check_rank(shape: Shape) -> None:
    if len(shape) > lrt.LITERT_TENSOR_MAX_RANK:
        most = lrt.LITERT_TENSOR_MAX_RANK
        raise ArgumentError(f"{shape} has more than LiteRT's {most} dimensions; use tflite_numpy")
