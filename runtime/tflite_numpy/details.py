"""Describes a tensor in the dictionaries that `ai_edge_litert` gives."""

from __future__ import annotations

from typing import Any

import numpy as np

import tensorflowlite as tfl
from tflite_shared.arrays import Array

from .errors import supports
from .tensors import dtype_of, memory_of, name_of, shape_of

Details = dict[str, Any]


def _copy(
    numbers: tfl.TfLiteIntArray | tfl.TfLiteFloatArray | None, dtype: Any = np.int32
) -> Array:
    return np.array(numbers.data.asNumpy() if numbers and numbers.size else (), dtype)


def shape_signature(tensor: tfl.TfLiteTensor) -> Array:
    """Return the shape, with -1 for each dimension that the model leaves open."""
    signature = _copy(tensor.dims_signature)
    return signature if signature.size else _copy(tensor.dims)


def details(context: tfl.TfLiteContext, index: int) -> Details:
    tensor = context.tensors[index]
    return {
        "name": name_of(tensor),
        "index": index,
        "shape": np.array(shape_of(tensor), np.int32),
        "shape_signature": shape_signature(tensor),
        "dtype": dtype_of(tensor).type,
        "quantization": (tensor.params.scale, tensor.params.zero_point),
        "quantization_parameters": _quantization(context, tensor.quantization),
        "sparsity_parameters": sparsity(tensor),
    }


def _is_blockwise(quantization: tfl.TfLiteQuantization) -> bool:
    name = "kTfLiteBlockwiseQuantization"
    return supports(name) and quantization.type == getattr(tfl, name)


def _quantization(context: tfl.TfLiteContext, quantization: tfl.TfLiteQuantization) -> Details:
    scales, zero_points, dimension, block_size = _copy(None, np.float32), _copy(None), 0, 0
    if quantization.type == tfl.kTfLiteAffineQuantization:
        affine = tfl.TfLiteAffineQuantization.cast(quantization.params)
        scales, zero_points = _copy(affine.scale, np.float32), _copy(affine.zero_point)
        dimension = affine.quantized_dimension
    elif quantization.params and _is_blockwise(quantization):
        # Here the scales and zero points are other tensors.
        blocks = tfl.TfLiteBlockwiseQuantization.cast(quantization.params)
        scales = memory_of(context.tensors[blocks.scale]).view(np.float16).copy()
        if blocks.zero_point >= 0:
            zero_points = memory_of(context.tensors[blocks.zero_point]).view(np.int32).copy()
        dimension, block_size = blocks.quantized_dimension, blocks.blocksize
    return {
        "scales": scales,
        "zero_points": zero_points,
        "quantized_dimension": dimension,
        "block_size": block_size,
    }


def sparsity(tensor: tfl.TfLiteTensor) -> Details:
    if (found := tensor.sparsity) is None:
        return {}
    return {
        "traversal_order": _copy(found.traversal_order),
        **({"block_map": _copy(found.block_map)} if found.block_map else {}),
        "dim_metadata": [_dimension(each) for each in found.dim_metadata or ()],
    }


def _dimension(metadata: tfl.TfLiteDimensionMetadata) -> Details:
    if metadata.format == tfl.kTfLiteDimDense:
        return {"format": int(metadata.format), "dense_size": metadata.dense_size}
    return {
        "format": int(metadata.format),
        "array_segments": _copy(metadata.array_segments),
        "array_indices": _copy(metadata.array_indices),
    }
