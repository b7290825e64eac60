"""A compiled model's signatures, whose inputs and outputs are in their subgraph's order."""

from __future__ import annotations

import operator
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeVar

from tflite_shared.arrays import Shape, fits
from tflite_shared.errors import ArgumentError
from tflite_shared.flatbuffer.model_file import ModelFile, Tensor

from .entries import Entry

T = TypeVar("T")
_DEFAULT_KEY = "<placeholder signature>"  # the library's, for a model that declares none


class Port(NamedTuple):
    """One input or output of a signature."""

    name: str
    tensor_index: int
    tensor: Tensor
    subgraph: int
    is_input: bool


class Signature(NamedTuple):
    """One of the functions that a model offers."""

    number: int
    key: str
    subgraph: int
    inputs: list[Port]
    outputs: list[Port]


def read_signatures(file: ModelFile) -> list[Signature]:
    signatures: list[Signature] = []
    for key, (subgraph, given, made) in file.signatures.items() or [(_DEFAULT_KEY, (0, {}, {}))]:
        graph, wanted = file.subgraphs[subgraph], made.values()
        # A signature may leave out some of its subgraph's outputs, or add other tensors.
        results = [index for index in graph.outputs if index in wanted or not made]
        results += (Counter(wanted) - Counter(results)).elements()
        inputs = _ports(file, subgraph, graph.inputs, given, is_input=True)
        outputs = _ports(file, subgraph, results, made, is_input=False)
        signatures.append(Signature(len(signatures), key, subgraph, inputs, outputs))
    return signatures


def _ports(
    file: ModelFile, subgraph: int, indices: Sequence[int], names: dict[str, int], is_input: bool
) -> list[Port]:
    """A tensor that is listed twice takes each of its names once."""
    unused, ports = dict(names), []
    for index in indices:
        name = next((name for name, each in unused.items() if each == index), "")
        unused.pop(name, None)
        tensor = file.subgraphs[subgraph].tensors[index]
        ports.append(Port(name or tensor.name, index, tensor, subgraph, is_input))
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


def names_of(ports: Sequence[Port]) -> list[str]:
    return [port.name for port in ports]


def named(ports: Sequence[Port], name: str, what: str) -> Port:
    if name not in (names := names_of(ports)):
        raise ArgumentError(f"Unknown {what} {name!r}: the signature has {names}")
    return ports[names.index(name)]


def in_order(ports: Sequence[Port], buffers: Mapping[str, T]) -> list[T]:
    if len(set(names := names_of(ports))) < len(names):
        raise ArgumentError(f"the names {names} are not distinct; give the buffers by index")
    try:
        return [buffers[name] for name in names]
    except KeyError as missing:
        raise ArgumentError(f"there is no buffer for {missing} among {[*buffers]}") from None
