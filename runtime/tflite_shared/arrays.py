"""Shapes, and arrays whose memory the runtime can use as its own."""

from __future__ import annotations

import contextlib
import math
import operator
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .errors import ArgumentError

Array = np.ndarray[Any, np.dtype[Any]]
"""A NumPy array of any shape and dtype."""
Outputs = Array | tuple[Array, ...]
"""What a call of a model gives: its one output, or else a tuple of all of them."""
Shape = tuple[int, ...]

ALIGNMENT = 64
_INT_MAX = 2**31 - 1
_OVERREAD = 128  # XNNPACK may read a little past the end of an input


def aligned_zeros(shape: int | Sequence[int], dtype: DTypeLike = np.float32) -> Array:
    """Make an array that a model can use in place.

    It starts at a multiple of 64 bytes, and has room behind it for XNNPACK to read past its end.

    Args:
        shape: Its sizes, or one size.
        dtype: Its type. Unlike NumPy's, the default is float32.

    Returns:
        A C-contiguous array of zeros.

    Raises:
        ArgumentError: A size is negative.
        TypeError: A size is no integer, or `dtype` is unknown or holds objects.

    Example:
        >>> from litert_numpy import aligned_zeros  # or tflite_numpy
        >>> frame = aligned_zeros((1, 128, 128, 3))
        >>> frame.ctypes.data % 64
        0
    """
    dimensions = list(map(operator.index, np.atleast_1d(shape).tolist()))
    if min(dimensions, default=0) < 0:
        raise ArgumentError(f"a shape has no negative size, and {shape} does")
    size = math.prod(dimensions) * np.dtype(dtype).itemsize
    room = np.zeros(ALIGNMENT + size + _OVERREAD, np.uint8)
    start = -address_of(room) % ALIGNMENT
    return room[start : start + size].view(dtype).reshape(dimensions)


@contextlib.contextmanager
def memory_for(shape: Sequence[int]) -> Iterator[None]:
    """Name the shape for which there is no memory: it may come from a damaged model."""
    try:
        yield
    except MemoryError:
        raise ArgumentError(f"there is no memory for a tensor of shape {tuple(shape)}") from None


def address_of(array: Array) -> int:
    return int(array.__array_interface__["data"][0])


def bytes_of(array: Array) -> Array:
    """View a contiguous array as flat bytes."""
    return array.reshape(-1).view(np.uint8)


def fits(shape: Shape, signature: Sequence[int]) -> bool:
    """Whether a shape has the sizes of a shape signature, in which -1 allows any."""
    pairs = zip(shape, signature, strict=False)
    return len(shape) == len(signature) and all(allowed in (-1, size) for size, allowed in pairs)


def as_shape(size: Any) -> Shape:
    array = np.asarray(size)
    sizes = array.tolist()
    is_list = array.ndim == 1 and array.dtype.kind in "biuf"
    if not (is_list and all(0 <= each <= _INT_MAX and each % 1 == 0 for each in sizes)):
        raise ArgumentError(f"a shape is a list of sizes from 0 to {_INT_MAX}, not {size!r}")
    return tuple(map(int, sizes))
