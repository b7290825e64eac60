"""The dictionaries in which `ai_edge_litert.interpreter` describes a tensor."""

from typing import Any, TypedDict

from .arrays import Array


class QuantizationParameters(TypedDict):
    """A real value is `scale * (stored - zero_point)`, for each slice or block."""

    scales: Array
    zero_points: Array
    quantized_dimension: int
    block_size: int


class DimensionMetadata(TypedDict, total=False):
    """One level of a sparse tensor: dense (format 0) with a size, or compressed (format 1)."""

    format: int
    dense_size: int
    array_segments: Array
    array_indices: Array


class SparsityParameters(TypedDict, total=False):
    """Empty for a dense tensor."""

    traversal_order: Array
    block_map: Array
    dim_metadata: list[DimensionMetadata]


class Details(TypedDict):
    """One tensor. `shape_signature` has -1 where the model leaves a dimension open."""

    name: str
    index: int
    shape: Array
    shape_signature: Array
    dtype: type[Any]
    quantization: tuple[float, int]
    quantization_parameters: QuantizationParameters
    sparsity_parameters: SparsityParameters
