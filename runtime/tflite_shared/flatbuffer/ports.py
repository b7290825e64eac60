"""A model's signatures, with their inputs and outputs in the order that a call has them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from .model_file import ModelFile, Tensor

_DEFAULT_KEY = "<placeholder signature>"  # LiteRT's, for a model that declares none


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
