"""Copies values between a TfLiteTensor and NumPy."""

from __future__ import annotations

import importlib
import importlib.util
import itertools
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

import tensorflowlite as tfl

Array = NDArray[Any]
Shape = tuple[int, ...]

_TYPES: dict[int, type[np.generic]] = {
    tfl.kTfLiteBool: np.bool_,
    tfl.kTfLiteInt8: np.int8,
    tfl.kTfLiteInt16: np.int16,
    tfl.kTfLiteInt32: np.int32,
    tfl.kTfLiteInt64: np.int64,
    tfl.kTfLiteUInt8: np.uint8,
    tfl.kTfLiteUInt16: np.uint16,
    tfl.kTfLiteUInt32: np.uint32,
    tfl.kTfLiteUInt64: np.uint64,
    tfl.kTfLiteFloat16: np.float16,
    tfl.kTfLiteFloat32: np.float32,
    tfl.kTfLiteFloat64: np.float64,
    tfl.kTfLiteComplex64: np.complex64,
    tfl.kTfLiteComplex128: np.complex128,
    tfl.kTfLiteString: np.bytes_,
    tfl.kTfLiteResource: np.object_,
    tfl.kTfLiteVariant: np.object_,
    # NumPy lacks these: narrow integers are widened, and narrow floats are their bits.
    tfl.kTfLiteInt2: np.int8,
    tfl.kTfLiteInt4: np.int8,
    tfl.kTfLiteUInt4: np.uint8,
    tfl.kTfLiteFloat8E4M3FN: np.int8,
    tfl.kTfLiteFloat8E5M2: np.int8,
    tfl.kTfLiteBFloat16: np.uint16,
}
_PACKED_BITS: dict[int, int] = {tfl.kTfLiteInt2: 2, tfl.kTfLiteInt4: 4, tfl.kTfLiteUInt4: 4}


def describe(tensor: tfl.TfLiteTensor) -> str:
    return f"tensor {name_of(tensor)!r}"


def name_of(tensor: tfl.TfLiteTensor) -> str:
    return (tensor.name or b"").decode(errors="replace")


def shape_of(tensor: tfl.TfLiteTensor) -> Shape:
    dims = tensor.dims
    return tuple(dims.data) if dims else ()


def has_dtype(tensor: tfl.TfLiteTensor) -> bool:
    return tensor.type in _TYPES


def dtype_of(tensor: tfl.TfLiteTensor) -> np.dtype[Any]:
    if not has_dtype(tensor):
        raise ValueError(f"{describe(tensor)} has no NumPy type: its type is {tensor.type!r}")
    if tensor.type == tfl.kTfLiteBFloat16 and importlib.util.find_spec("ml_dtypes"):
        bfloat16: type[np.generic] = importlib.import_module("ml_dtypes").bfloat16
        return np.dtype(bfloat16)
    return np.dtype(_TYPES[tensor.type])


def is_plain(tensor: tfl.TfLiteTensor) -> bool:
    """Whether its memory is laid out as a NumPy array's."""
    fixed_size = has_dtype(tensor) and dtype_of(tensor).kind not in "SO"
    return fixed_size and tensor.type not in _PACKED_BITS and tensor.sparsity is None


def memory_of(tensor: tfl.TfLiteTensor) -> NDArray[np.uint8]:
    """Return the runtime's own bytes. They can be freed at any later call, so never keep them."""
    if not tensor.bytes:
        return np.empty(0, np.uint8)
    if (data := tensor.data.uint8) is None:
        raise ValueError(
            f"{describe(tensor)} has no data: call allocate_tensors() first. "
            "A dynamic tensor gets it from invoke(), and one inside a delegate never does"
        )
    return np.frombuffer(data.limit(tensor.bytes).asByteBuffer(), np.uint8)


def read(tensor: tfl.TfLiteTensor) -> Array:
    """Return a copy. Of a sparse tensor, that is its stored values."""
    dtype, shape = dtype_of(tensor), shape_of(tensor)
    if dtype.kind == "O":
        raise ValueError(f"{describe(tensor)} is a resource or variant, which holds no array")
    memory = memory_of(tensor)
    if dtype.kind == "S":
        values = _decode_strings(memory, math.prod(shape))
    elif bits := _PACKED_BITS.get(tensor.type):
        # Shifting each field to the top and back extends its sign.
        shifts = np.arange(8 - bits, -1, -bits, dtype=np.uint8)
        values = ((memory[:, None] << shifts).view(dtype) >> 8 - bits).ravel()
    else:
        values = memory.view(dtype).copy()
    if tensor.sparsity is not None:
        return values
    if values.size < math.prod(shape):
        raise ValueError(f"{describe(tensor)} has no data yet: call invoke() first")
    return values[: math.prod(shape)].reshape(shape)


def coerce(tensor: tfl.TfLiteTensor, value: Any) -> Array:
    """Give Python's own numbers and lists the tensor's type. An array keeps the type it has."""
    array, dtype = np.asarray(value), dtype_of(tensor)
    if hasattr(value, "dtype"):
        return array
    if dtype.kind == "S":
        return np.asarray(value, object)
    fits = np.can_cast(array.dtype, dtype, "same_kind") or array.dtype.kind + dtype.kind == "iu"
    return np.asarray(value, dtype) if fits or not array.size else array


def check(tensor: tfl.TfLiteTensor, value: Array, *, any_shape: bool = False) -> None:
    """Raise unless the array has the tensor's type and shape."""
    dtype = dtype_of(tensor)
    if dtype.kind == "O" or tensor.sparsity is not None:
        raise ValueError(f"cannot set {describe(tensor)}: it is a resource, a variant or sparse")
    same = value.dtype.kind in "SUO" if dtype.kind == "S" else value.dtype.name == dtype.name
    if not same:
        wanted = "strings" if dtype.kind == "S" else dtype
        raise ValueError(f"cannot set {describe(tensor)}: it takes {wanted}, not {value.dtype}")
    if not any_shape and value.shape != (shape := shape_of(tensor)):
        raise ValueError(f"cannot set {describe(tensor)}: its shape is {shape}, not {value.shape}")


def write(tensor: tfl.TfLiteTensor, value: Array) -> None:
    check(tensor, value)
    if tensor.allocation_type in (tfl.kTfLiteMmapRo, tfl.kTfLitePersistentRo):
        raise ValueError(f"cannot set {describe(tensor)}: it is a constant")
    if tensor.type == tfl.kTfLiteString:
        encoded = _encode_strings(value)
        # Not TfLiteOpaqueTensorWriteStrings, which flattens the shape.
        tfl.TfLiteTensorRealloc(len(encoded), tensor)
        memory_of(tensor)[:] = np.frombuffer(encoded, np.uint8)
    elif bits := _PACKED_BITS.get(tensor.type):
        packed = _pack(value.ravel(), bits)
        memory_of(tensor)[: packed.size] = packed
    else:
        memory_of(tensor).view(dtype_of(tensor)).reshape(value.shape)[...] = value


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
