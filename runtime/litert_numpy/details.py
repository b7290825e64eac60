"""The dictionaries in which a compiled model describes itself. They hold no NumPy values."""

from typing import TypedDict

from tflite_shared.details import TensorState, details

from .element_types import name_of
from .entries import Entry


class QuantizationParameters(TypedDict):
    """A real value is `scale * (stored - zero_point)`, for each slice or block."""

    scales: list[float]
    zero_points: list[int]
    quantized_dimension: int
    block_size: int


class TensorDetails(TypedDict):
    """An input or output: its tensor's name and index, NumPy's name for its type, its shape.

    `quantization` is the scale and the zero point if it has just one of each, else `(0.0, 0)`.
    """

    name: str
    index: int
    dtype: str
    shape: list[int]
    quantization: tuple[float, int]
    quantization_parameters: QuantizationParameters


class SignatureDetails(TypedDict):
    """A signature's name, and those of its inputs and outputs."""

    key: str
    inputs: list[str]
    outputs: list[str]


def tensor_details(entry: Entry, index: int) -> TensorDetails:
    tensor, shape = entry.source.tensors[index], entry.shape(index)
    found = details(entry.source, index, TensorState(tensor.name, tensor.element, shape))
    parameters = found["quantization_parameters"]
    return {
        "name": tensor.name,
        "index": index,
        "dtype": name_of(tensor.element),
        "shape": list(shape),
        "quantization": found["quantization"],
        "quantization_parameters": {
            "scales": parameters["scales"].tolist(),
            "zero_points": parameters["zero_points"].tolist(),
            "quantized_dimension": parameters["quantized_dimension"],
            "block_size": parameters["block_size"],
        },
    }
