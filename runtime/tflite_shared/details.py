"""The dictionaries in which `ai_edge_litert.interpreter` describes a tensor."""

from collections.abc import Mapping
from typing import Any, NamedTuple, TypedDict

import numpy as np

from .arrays import Array, Shape
from .elements import BY_NAME, Element
from .flatbuffer.model_file import Subgraph, Tensor, reading
from .flatbuffer.tables import Table

_ELEMENT = "element_type"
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
    """One for the tensor, or one for each slice or block. Empty if it is not quantized."""
    zero_points: Array
    """The stored values that stand for 0. They go with `scales`."""
    quantized_dimension: int
    """The dimension along which the scales run, if there are several."""
    block_size: int
    """How many values share a scale in blockwise quantization; otherwise 0."""


class DimensionMetadata(TypedDict, total=False):
    """One level of a sparse tensor. A dense one has a size, and a compressed one two arrays."""

    format: int
    """0 for dense, 1 for compressed."""
    dense_size: int
    """The size of a dense level."""
    array_segments: Array
    """Where each row starts in `array_indices`, and where the last one ends."""
    array_indices: Array
    """The place along this level of each entry that is stored."""


class SparsityParameters(TypedDict, total=False):
    """How a sparse tensor is stored. It is empty for a dense one."""

    traversal_order: Array
    """The dimension of each level, outermost first. Those of a block follow the tensor's own."""
    block_map: Array
    """The tensor's dimension that each of a block's divides. Absent if there are no blocks."""
    dim_metadata: list[DimensionMetadata]
    """The levels, outermost first."""


class Details(TypedDict):
    """One tensor of an interpreter. `quantize` and `dequantize` take it."""

    name: str
    """The tensor's own name, which need not be the one that a signature gives it."""
    index: int
    """Its index in its subgraph, which `set_tensor` and `get_tensor` take."""
    shape: Array
    """The present shape, as an int32 array."""
    shape_signature: Array
    """The shape with -1 for each dimension that the model leaves open."""
    dtype: type[Any]
    """The NumPy type of its arrays. For int4, int2 and float8 that is `np.int8`."""
    quantization: tuple[float, int]
    """The scale and the zero point if there is just one of each, else `(0.0, 0)`."""
    quantization_parameters: QuantizationParameters
    """All the scales and zero points."""
    sparsity_parameters: SparsityParameters
    """How it is stored, if it is sparse; otherwise empty."""


class SignatureNames(TypedDict):
    """The names in one signature: sorted from an interpreter, in order from a compiled model."""

    inputs: list[str]
    """The inputs' names."""
    outputs: list[str]
    """The outputs' names."""


def details(graph: Subgraph, index: int, state: TensorState) -> Details:
    """Describe a tensor. The scratch tensors that a runtime adds come after those of the file."""
    tensor = graph.tensors[index] if index < len(graph.tensors) else None
    parameters = _quantization(graph, tensor)
    scales, zero_points = parameters["scales"], parameters["zero_points"]
    if state.element.packed_bits or state.element.ml_name:
        # `dtype` does not tell these from plain integers, and Google's details have no other key.
        noted = np.dtype(np.int32, metadata={_ELEMENT: state.element.name})
        parameters["zero_points"] = zero_points.view(noted)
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


def noted_element(described: Mapping[str, Any]) -> Element | None:
    """Return the element type that a compiled model's details name, or an interpreter's note."""
    zero_points = np.asarray(described["quantization_parameters"]["zero_points"])
    return BY_NAME.get((zero_points.dtype.metadata or described).get(_ELEMENT, ""))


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
