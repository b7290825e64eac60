"""What a model's file says about its nodes, for either runtime."""

from __future__ import annotations

import operator
from collections.abc import Iterable
from typing import Any, TypedDict

import numpy as np

from ..arrays import Array
from .builtin_options import builtin_options
from .model_file import ModelFile, reading

_CALLERS = ("CALL_ONCE", "IF", "STABLEHLO_", "WHILE")


class OpDetails(TypedDict):
    """A node as `ai_edge_litert` describes it. An input of -1 is left out, and has no type."""

    index: int
    op_name: str
    inputs: Array
    outputs: Array
    operand_types: list[type[Any]]
    result_types: list[type[Any]]


def op_details(file: ModelFile, index: int) -> OpDetails:
    """Describe a node of the first subgraph."""
    graph, index = file.subgraphs[0], operator.index(index)
    if not 0 <= index < len(graph.nodes):
        raise ValueError(f"Invalid node index {index}: the model has {len(graph.nodes)} nodes")
    node, tensors = graph.nodes[index], graph.tensors
    return {
        "index": index,
        "op_name": node.op,
        "inputs": np.array(node.inputs, np.int32),
        "outputs": np.array(node.outputs, np.int32),
        "operand_types": [tensors[i].element.dtype.type for i in node.inputs if i != -1],
        "result_types": [tensors[i].element.dtype.type for i in node.outputs if i != -1],
    }


@reading()
def called_subgraphs(file: ModelFile) -> set[int]:
    """Return the subgraphs that a node runs, such as a loop's body or a branch."""
    called: set[int] = set()
    for node in (each for each in file.nodes() if each.op.startswith(_CALLERS)):
        for name, value in builtin_options(node.table).items():
            if name.endswith("subgraph_index"):
                called.add(value)
            elif name.endswith("subgraph_indices"):
                called.update(value)
    return called


def with_missing_operators(message: str, file: ModelFile, given: Iterable[str]) -> str:
    """Add all unknown custom operators to a message in which a library names only the first."""
    missing = {node.op for node in file.nodes() if node.is_custom}.difference(given)
    if not any(name in message for name in missing):
        return message
    lead, names = message.rstrip("."), ", ".join(sorted(missing))
    return f"{lead}. The model's custom operators that are not in custom_ops: {names}"
