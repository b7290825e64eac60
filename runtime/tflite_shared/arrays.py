"""Arrays whose memory the runtime can use as its own."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]
Shape = tuple[int, ...]

ALIGNMENT = 64
_OVERREAD = 128  # XNNPACK may read a little past the end of an input


def aligned_zeros(shape: int | Sequence[int], dtype: DTypeLike = np.float32) -> Array:
    """Return an array that the runtime can use in place: it starts at a multiple of 64 bytes."""
    dimensions = np.atleast_1d(shape).astype(int).tolist()
    size = math.prod(dimensions) * np.dtype(dtype).itemsize
    room = np.zeros(ALIGNMENT + size + _OVERREAD, np.uint8)
    start = -address_of(room) % ALIGNMENT
    return room[start : start + size].view(dtype).reshape(dimensions)


def address_of(array: Array) -> int:
    return int(array.__array_interface__["data"][0])
