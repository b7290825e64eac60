"""Tells from a model's file whether a run, and not only its inputs' shapes, can size a tensor.

The facts are those of TfLite's kernels. Where they are in doubt the answer is yes, which costs
only time.
"""

from __future__ import annotations

from .builtin_options import builtin_options
from .model_file import ModelFile, Node, Subgraph, reading

_SIZED_BY = {
    (0,): "CONV_3D_TRANSPOSE FILL RANDOM_STANDARD_NORMAL RANDOM_UNIFORM SPLIT TRANSPOSE_CONV WHERE",
    (1,): "ARG_MAX ARG_MIN BROADCAST_TO DILATE EXPAND_DIMS MEAN MIRROR_PAD ONE_HOT PAD PADV2 "
    "REDUCE_ALL REDUCE_ANY REDUCE_MAX REDUCE_MIN REDUCE_PROD RESHAPE RESIZE_BILINEAR "
    "RESIZE_NEAREST_NEIGHBOR RFFT2D SPARSE_TO_DENSE SUM TILE TOPK_V2 TRANSPOSE",
    (2,): "NON_MAX_SUPPRESSION_V4 NON_MAX_SUPPRESSION_V5 SCATTER_ND",
    (0, 1): "MULTINOMIAL SEGMENT_SUM",
    (1, 2): "BATCH_TO_SPACE_ND SLICE SPACE_TO_BATCH_ND SPLIT_V UNSORTED_SEGMENT_MAX "
    "UNSORTED_SEGMENT_MIN UNSORTED_SEGMENT_PROD UNSORTED_SEGMENT_SUM",
    (0, 1, 2): "RANGE",
    (1, 2, 3): "STRIDED_SLICE",
}
_SIZING_INPUTS = {op: places for places, ops in _SIZED_BY.items() for op in ops.split()}
"""For each operator, the inputs whose values decide its outputs' shapes."""
_ALWAYS = {"EMBEDDING_LOOKUP_SPARSE", "HASHTABLE", "IF", "STABLEHLO_CASE", "STABLEHLO_WHILE"}
_ALWAYS |= {"UNIQUE", "WHILE"}


def is_dynamic(file: ModelFile, number: int, callers: frozenset[int] = frozenset()) -> bool:
    """Whether a subgraph has a node whose outputs get their shapes only during a run.

    Then that holds for all of its outputs, since the library prepares no node that comes later.
    """
    graph = file.subgraphs[number]
    for node in graph.nodes:
        if node.op == "STABLEHLO_COMPOSITE":
            with reading():
                inner = builtin_options(node.table)["decomposition_subgraph_index"]
                if inner in callers or is_dynamic(file, inner, callers | {inner}):
                    return True
        elif _sizes_in_a_run(graph, node):
            return True
    return False


def _sizes_in_a_run(graph: Subgraph, node: Node) -> bool:
    outputs = [graph.tensors[index] for index in node.outputs if index >= 0]
    if any(each.element.name in ("string", "variant") for each in outputs):
        return True
    if node.is_custom:
        return False
    if node.op in _ALWAYS or node.op.isdigit():
        return True
    inputs = {place: graph.tensors[index] for place, index in enumerate(node.inputs) if index >= 0}
    if node.op in ("SLICE", "TOPK_V2") and any(-1 in each.open_shape for each in inputs.values()):
        return True
    if node.op in ("PAD", "PADV2", "READ_VARIABLE") and not all(each.shape for each in outputs):
        return True
    places = _SIZING_INPUTS.get(node.op, ())
    return any(not inputs[place].is_constant for place in places if place in inputs)
