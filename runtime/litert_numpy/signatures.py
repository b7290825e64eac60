"""A compiled model's signatures, whose inputs and outputs are in their subgraph's order."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from tflite_shared.arrays import Shape, fits
from tflite_shared.errors import ArgumentError
from tflite_shared.flatbuffer.model_file import ModelFile, Subgraph, Tensor

from .entries import Entry

T = TypeVar("T")
_DEFAULT_KEY = "<placeholder signature>"  # the library's, for a model that declares none


class Port(NamedTuple):
    """One input or output of a signature."""

    name: str
    tensor_index: int
    tensor: Tensor


class Signature(NamedTuple):
    """One of the functions that a model offers."""

    number: int
    key: str
    subgraph: int
    inputs: list[Port]
    outputs: list[Port]


def read_signatures(file: ModelFile) -> list[Signature]:
    signatures: list[Signature] = []
    for key, (subgraph, *named) in file.signatures.items() or [(_DEFAULT_KEY, (0, {}, {}))]:
        graph = file.subgraphs[subgraph]
        inputs, outputs = map(_ports, [graph, graph], [graph.inputs, graph.outputs], named)
        signatures.append(Signature(len(signatures), key, subgraph, inputs, outputs))
    return signatures


def _ports(graph: Subgraph, indices: Sequence[int], named: dict[str, int]) -> list[Port]:
    """A tensor that is listed twice takes each of its names once."""
    unused, ports = dict(named), []
    for index in indices:
        name = next((name for name, each in unused.items() if each == index), "")
        unused.pop(name, None)
        ports.append(Port(name or graph.tensors[index].name, index, graph.tensors[index]))
    return ports


def check_shape(entry: Entry, port: Port, shape: Shape) -> Shape:
    """Raise unless an input has this shape, or the model leaves it open."""
    current = entry.shape(port.tensor_index)
    if shape != current and not fits(shape, port.tensor.open_shape or current):
        raise ArgumentError(
            f"input {port.name!r} has shape {current}, and the model does not allow {shape}; "
            "resize_input_tensor(..., strict=False) tries all the same"
        )
    return shape


def at(items: Sequence[T], index: int, what: str) -> T:
    if not 0 <= operator.index(index) < len(items):
        raise ArgumentError(f"{what} index {index} is out of range: there are {len(items)}")
    return items[index]


def place_of(ports: Sequence[Port], name: str, what: str) -> int:
    names = [port.name for port in ports]
    if name not in names:
        raise ArgumentError(f"Unknown {what} {name!r}: the signature has {names}")
    return names.index(name)
