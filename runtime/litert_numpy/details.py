"""The dictionaries in which a compiled model describes itself. They hold no NumPy values."""

from typing import TypedDict

from tflite_shared.details import TensorState, details

from .element_types import name_of
from .entries import Entry


class QuantizationParameters(TypedDict):
    """A real value is `scale * (stored - zero_point)`, for each slice or block."""

    scales: list[float]
    """One for the tensor, or one for each slice or block. Empty if it is not quantized."""
    zero_points: list[int]
    """The stored values that stand for 0. They go with `scales`."""
    quantized_dimension: int
    """The dimension along which the scales run, if there are several."""
    block_size: int
    """How many values share a scale in blockwise quantization; otherwise 0."""


class TensorDetails(TypedDict):
    """An input or output of a compiled model. `quantize` and `dequantize` take it."""

    name: str
    """The tensor's own name, which need not be the one that a signature gives it."""
    index: int
    """The tensor's index in its subgraph."""
    dtype: str
    """NumPy's name for the type, or "unknown" for strings and integers narrower than a byte."""
    element_type: str
    """The model's name for the type, such as "float32", "int4" or "string"."""
    shape: list[int]
    """The present shape. It never has -1."""
    quantization: tuple[float, int]
    """The scale and the zero point if there is just one of each, else `(0.0, 0)`."""
    quantization_parameters: QuantizationParameters
    """All the scales and zero points."""


class SignatureDetails(TypedDict):
    """A signature's key, and the names of its inputs and outputs."""

    key: str
    """Its name; "<placeholder signature>" in a model that declares none."""
    inputs: list[str]
    """The inputs' names, in the order that a run takes them."""
    outputs: list[str]
    """The outputs' names, in the order that a run gives them."""


def tensor_details(entry: Entry, index: int) -> TensorDetails:
    tensor, shape = entry.source.tensors[index], entry.shape(index)
    found = details(entry.source, index, TensorState(tensor.name, tensor.element, shape))
    parameters = found["quantization_parameters"]
    return {
        "name": tensor.name,
        "index": index,
        "dtype": name_of(tensor.element),
        "element_type": tensor.element.name,
        "shape": list(shape),
        "quantization": found["quantization"],
        "quantization_parameters": {
            "scales": parameters["scales"].tolist(),
            "zero_points": parameters["zero_points"].tolist(),
            "quantized_dimension": parameters["quantized_dimension"],
            "block_size": parameters["block_size"],
        },
    }
