"""What a model's file says about its nodes, for either runtime."""

from __future__ import annotations

import operator
from collections.abc import Iterable
from typing import Any, TypedDict

from ..arrays import Array
from .builtin_names import BUILTIN_NAMES
from .model_file import ModelFile, reading
from .tables import Table

UNRESOLVED = "unresolved custom op"
"""The library's words for a custom operator that it does not know."""


class OpDetails(TypedDict):
    """A node as `ai_edge_litert` describes it. An input of -1 is left out, and has no type."""

    index: int
    op_name: str
    inputs: Array
    outputs: Array
    operand_types: list[type[Any]]
    result_types: list[type[Any]]


def op_name(file: ModelFile, node: Table) -> str:
    if (place := node.number("opcode_index")) in file.custom_names:
        return file.custom_names[place]
    code = file.codes[place]
    # Old files have only the deprecated field, and it cannot hold the new codes.
    number = max(code.number("builtin_code"), code.number("deprecated_builtin_code"))
    return BUILTIN_NAMES.get(number, str(number))


def op_details(file: ModelFile, index: int) -> OpDetails:
    """Describe a node of the first subgraph."""
    graph, index = file.subgraphs[0], operator.index(index)
    if not 0 <= index < len(graph.nodes):
        raise ValueError(f"Invalid node index {index}: the model has {len(graph.nodes)} nodes")
    node, tensors = graph.nodes[index], graph.tensors
    with reading():
        inputs, outputs = node.array("inputs").copy(), node.array("outputs").copy()
        return {
            "index": index,
            "op_name": op_name(file, node),
            "inputs": inputs,
            "outputs": outputs,
            "operand_types": [tensors[i].element.dtype.type for i in inputs if i != -1],
            "result_types": [tensors[i].element.dtype.type for i in outputs if i != -1],
        }


def ops_details(file: ModelFile) -> list[OpDetails]:
    return [op_details(file, index) for index in range(len(file.subgraphs[0].nodes))]


def with_missing_operators(message: str, file: ModelFile, given: Iterable[str]) -> str:
    """Add all unknown operators to a message in which the library names only the first."""
    used = {node.number("opcode_index") for graph in file.subgraphs for node in graph.nodes}
    names = {name for place, name in file.custom_names.items() if place in used}
    missing = ", ".join(sorted(names.difference(given)))
    lead = message.rstrip(".")
    return f"{lead}. The model's custom operators that are not in custom_ops: {missing}"
