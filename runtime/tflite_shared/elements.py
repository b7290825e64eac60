"""The types of a tensor's elements, and how their values lie in memory."""

from __future__ import annotations

import dataclasses
import functools
import importlib.util
import itertools
import math
from typing import Any

import numpy as np

from .arrays import Array, Shape


@dataclasses.dataclass(frozen=True, eq=False)
class Element:
    name: str
    scalar: type[np.generic]
    packed_bits: int = 0
    """The width of a value, where several share a byte."""
    ml_name: str = ""
    """Its name in ml_dtypes, if NumPy has it only through that."""

    @functools.cached_property
    def dtype(self) -> np.dtype[Any]:
        """As in Google's `Interpreter`, which gives float8 as int8 even with ml_dtypes."""
        return self.buffer_dtype if self.name == "bfloat16" else np.dtype(self.scalar)

    @functools.cached_property
    def buffer_dtype(self) -> np.dtype[Any]:
        """As in Google's `TensorBuffer`. What is packed, or lacks a dtype, is unsigned bits."""
        dtype = np.dtype(self.scalar)
        if self.ml_name and importlib.util.find_spec("ml_dtypes"):
            scalar: type[np.generic] = getattr(importlib.import_module("ml_dtypes"), self.ml_name)
            return np.dtype(scalar)
        return np.dtype(f"u{dtype.itemsize}") if self.ml_name or self.packed_bits else dtype

    @functools.cached_property
    def is_plain(self) -> bool:
        """Whether its values lie in memory as a NumPy array's do."""
        return self.scalar not in (np.bytes_, np.object_) and not self.packed_bits

    @property
    def limits(self) -> tuple[int, int]:
        """The least and the greatest value of an integer type."""
        whole = np.iinfo(self.dtype)
        spare = whole.bits - (self.packed_bits or whole.bits)
        return whole.min >> spare, whole.max >> spare

    def byte_count(self, shape: Shape) -> int:
        bits = self.packed_bits or 8 * np.dtype(self.scalar).itemsize
        return -(-math.prod(shape) * bits // 8)

    def is_bits_of(self, values: Array) -> bool:
        """Whether the array holds float8 values as unsigned bytes, which serve as well as int8."""
        return values.dtype == np.uint8 and self.name.startswith("float8")

    def decode(self, memory: Array, count: int) -> Array:
        """Return a flat copy of the values in some bytes. Only strings need the count."""
        if self.name == "string":
            return _decode_strings(memory, count)
        if bits := self.packed_bits:
            # Shifting each field to the top and back extends its sign.
            shifts = np.arange(8 - bits, -1, -bits, dtype=np.uint8)
            unpacked: Array = (memory[:, None] << shifts).view(self.dtype) >> 8 - bits
            return unpacked.ravel()
        return memory.view(self.dtype).copy()

    def encode(self, values: Array) -> Array:
        """Return the bytes that a tensor holds for these values."""
        if self.name == "string":
            return np.frombuffer(_encode_strings(values), np.uint8)
        flat = values.astype(self.dtype, copy=False).ravel()
        return _pack(flat, self.packed_bits) if self.packed_bits else flat.view(np.uint8)


_NUMPY_NAMES = (
    "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64 "
    "complex64 complex128"
)
BY_NAME = {
    each.name: each
    for each in (
        *(Element(name, np.dtype(name).type) for name in _NUMPY_NAMES.split()),
        Element("string", np.bytes_),
        Element("resource", np.object_),
        Element("variant", np.object_),
        # NumPy lacks these: narrow integers are widened, and narrow floats are their bits.
        Element("int2", np.int8, 2),
        Element("int4", np.int8, 4),
        Element("uint4", np.uint8, 4),
        Element("float8e4m3fn", np.int8, ml_name="float8_e4m3fn"),
        Element("float8e5m2", np.int8, ml_name="float8_e5m2"),
        Element("bfloat16", np.uint16, ml_name="bfloat16"),
    )
}
UNKNOWN = Element("unknown", np.object_)
"""Stands for a type that is newer than this package."""


def _pack(values: Array, bits: int) -> Array:
    if (values << 8 - bits >> 8 - bits != values).any():
        raise ValueError(f"a value does not fit in {bits} bits")
    fields = np.unpackbits(values.view(np.uint8)[:, None], axis=1, count=bits, bitorder="little")
    return np.packbits(fields, bitorder="little")


def _encode_strings(value: Array) -> bytes:
    """A count, the offset of each string and of the end, then the strings."""
    if value.dtype.kind == "S" and not value.ndim and value.item():
        value = np.array(value.tobytes(), object)  # a serialized message may end in NUL
    strings = [each.encode() if isinstance(each, str) else each for each in value.ravel().tolist()]
    if not all(isinstance(each, bytes) for each in strings):
        raise ValueError("a string tensor takes only str and bytes")
    offsets = itertools.accumulate(map(len, strings), initial=4 * (len(strings) + 2))
    return np.array([len(strings), *offsets], np.int32).tobytes() + b"".join(strings)


def _decode_strings(memory: Array, count: int) -> Array:
    strings, encoded = np.full(count, b"", object), memory.tobytes()
    if encoded:
        stored = min(int(np.frombuffer(encoded, np.int32, 1)[0]), count)
        offsets = np.frombuffer(encoded, np.int32, stored + 1, 4).tolist()
        strings[:stored] = [encoded[start:end] for start, end in itertools.pairwise(offsets)]
    return strings
