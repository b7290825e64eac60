"""The dictionaries in which `ai_edge_litert.interpreter` describes a tensor."""

from typing import Any, NamedTuple, TypedDict

import numpy as np

from .arrays import Array, Shape
from .elements import Element
from .flatbuffer.model_file import Subgraph, Tensor, reading
from .flatbuffer.tables import Table

_INDEX_TYPES = {1: np.int32, 2: np.uint16, 3: np.uint8}


class TensorState(NamedTuple):
    """What a runtime says of a tensor at present. Its other details are in the model's file."""

    name: str
    element: Element
    shape: Shape


class _BlockShape(TypedDict, total=False):
    block_shape: Array
    """A block's sizes, if the model gives them. `block_size` is then the last that is not 1."""


class QuantizationParameters(_BlockShape):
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


def details(graph: Subgraph, index: int, state: TensorState) -> Details:
    """Describe a tensor. The scratch tensors that a runtime adds come after those of the file."""
    tensor = graph.tensors[index] if index < len(graph.tensors) else None
    parameters = _quantization(graph, tensor)
    scales, zero_points = parameters["scales"], parameters["zero_points"]
    is_per_tensor = scales.size == 1 and not (tensor and tensor.blocks)
    return {
        "name": state.name,
        "index": index,
        "shape": np.array(state.shape, np.int32),
        "shape_signature": np.array((tensor and tensor.open_shape) or state.shape, np.int32),
        "dtype": state.element.dtype.type,
        "quantization": (scales.item(), zero_points.item()) if is_per_tensor else (0.0, 0),
        "quantization_parameters": parameters,
        "sparsity_parameters": sparsity_of(tensor) if tensor and tensor.is_sparse else {},
    }


def _quantization(graph: Subgraph, tensor: Tensor | None) -> QuantizationParameters:
    found: QuantizationParameters = {
        "scales": np.empty(0, np.float32),
        "zero_points": np.empty(0, np.int32),
        "quantized_dimension": 0,
        "block_size": 0,
    }
    if tensor is None or (table := tensor.quantization) is None:
        return found
    with reading():
        if blocks := tensor.blocks:
            # Blockwise scales and zero points are the values of other tensors.
            found["scales"] = graph.tensors[blocks.number("scales")].values().ravel()
            if (zero_points := blocks.number("zero_points")) >= 0:
                found["zero_points"] = graph.tensors[zero_points].values().astype(np.int32).ravel()
            found["block_size"] = blocks.number("block_size")
            if shape := blocks.integers("block_shape"):
                found["block_shape"] = np.array(shape, np.int32)
                found["block_size"] = next((size for size in reversed(shape) if size > 1), 1)
        else:
            found["scales"] = scales = table.array("scale", np.float32).copy()
            stored = table.array("zero_point", np.int64)
            found["zero_points"] = np.resize(stored, scales.size).astype(np.int32)
        found["quantized_dimension"] = table.number("quantized_dimension")
    return found


@reading()
def sparsity_of(tensor: Tensor) -> SparsityParameters:
    found: SparsityParameters = {}
    if table := tensor.table.table("sparsity", "Sparsity"):
        found["traversal_order"] = table.array("traversal_order").copy()
        if table.place("block_map"):
            found["block_map"] = table.array("block_map").copy()
        found["dim_metadata"] = list(map(_dimension, table.tables("dim_metadata", "Dimension")))
    return found


def _dimension(table: Table) -> DimensionMetadata:
    if not table.number("format"):
        return {"format": 0, "dense_size": table.number("dense_size")}

    def indices(name: str) -> Array:
        if (stored := table.table(name, "Indices")) is None:
            raise ValueError(f"a compressed dimension lacks its {name}")
        return stored.array("values", _INDEX_TYPES[table.number(f"{name}_type")]).astype(np.int32)

    return {
        "format": table.number("format"),
        "array_segments": indices("array_segments"),
        "array_indices": indices("array_indices"),
    }
