"""Refuses the nodes on which a library would end the process or compute nonsense."""

from __future__ import annotations

import math

import numpy as np

from ..details import sparsity_of
from ..errors import UnsupportedError
from ..sparse import check_sparsity
from .builtin_options import builtin_options
from .model_file import ModelFile, Node, Subgraph, Tensor, reading

_BYTES = ("int8", "uint8")
_COMPARISONS = ("EQUAL", "GREATER", "GREATER_EQUAL", "LESS", "LESS_EQUAL", "NOT_EQUAL")
_ACTIVATIONS = {"ELU", "EXP", "GELU", "HARD_SWISH", "LEAKY_RELU", "PRELU", "RELU", "RELU6"}
_ACTIVATIONS |= {"RELU_0_TO_1", "RELU_N1_TO_1", "SOFTMAX", "TANH"}
_NEEDS_A_SCALE = {
    **dict.fromkeys(("ADD", "MUL", "SQUARED_DIFFERENCE", *_COMPARISONS), _BYTES),
    **dict.fromkeys(("LOG", "RSQRT", "SQRT"), ("int16",)),
    **dict.fromkeys(("DIV", "SUB", *_ACTIVATIONS), (*_BYTES, "int16")),
}
"""The types that each kernel takes to be quantized, without a check."""
_LEAST_INPUTS = {"ASSIGN_VARIABLE": 2, "SLICE": 3, "SPLIT": 2, "SPLIT_V": 3, "STRIDED_SLICE": 4}
"""These kernels read their inputs before they count them."""
_MAY_HAVE_NO_OUTPUT = {"ASSIGN_VARIABLE", "CALL_ONCE", "HASHTABLE_IMPORT", "IF", "WHILE"}
_MAY_HAVE_NO_OUTPUT |= {"STABLEHLO_CASE", "STABLEHLO_COMPOSITE", "STABLEHLO_CUSTOM_CALL"}
_LEAST_SCALE = 2.0**-126  # XNNPACK quantizes to no smaller one
_TAKES_BLOCKS = ("EMBEDDING_LOOKUP", "FULLY_CONNECTED", "STABLEHLO_COMPOSITE")


def refuse_hazards(graph: Subgraph, node: Node, knows_block_shapes: bool) -> None:
    if node.is_custom or node.op.isdigit():
        return
    inputs = [graph.tensors[index] for index in node.inputs if index >= 0]
    if len(inputs) < _LEAST_INPUTS.get(node.op, 0):
        raise ValueError(f"the model is damaged: a {node.op} node has only {len(inputs)} inputs")
    outputs = [graph.tensors[index] for index in node.outputs if index >= 0]
    if not _has_usable_outputs(node, outputs):
        raise ValueError(f"the model is damaged: a {node.op} node has no usable output")
    if node.op.endswith("_VARIABLE") and inputs and not _is_written(graph, node.inputs[0]):
        raise ValueError(f"the model is damaged: nothing gives a {node.op} node its variable")
    for tensor in inputs + outputs:
        if tensor.blocks:
            _check_blocks(graph, node, tensor, knows_block_shapes)
        elif tensor.element.name in _NEEDS_A_SCALE.get(node.op, ()) and not _has_a_scale(tensor):
            raise UnsupportedError(
                f"{node.op} needs {tensor}, an {tensor.element.name}, to be quantized with one "
                "positive scale: give it that, or cast it to int32"
            )
        elif tensor.quantization and tensor.element.name in _BYTES:
            _check_quantization(tensor)
        if tensor.is_sparse:
            check_sparsity(tensor.shape, sparsity_of(tensor), tensor.values().size)


def refuse_overlong_reads(file: ModelFile) -> None:
    """READ_VARIABLE copies as many bytes as its output declares, whatever the variable has."""
    reads, assigned = list[tuple[object, Tensor]](), dict[object, list[Tensor]]()
    for graph in file.subgraphs:
        names: dict[int, object] = {}
        for node in graph.nodes:
            name = names.get(node.inputs[0]) if node.inputs else None
            if node.op == "VAR_HANDLE" and node.outputs:
                with reading():
                    names[node.outputs[0]] = tuple(builtin_options(node.table).values())
            elif node.op == "READ_VARIABLE" and node.outputs:
                reads.append((name, graph.tensors[node.outputs[0]]))
            elif node.op == "ASSIGN_VARIABLE" and node.inputs[1:]:
                assigned.setdefault(name, []).append(graph.tensors[node.inputs[1]])
    for name, read in reads:
        values = assigned.get(name, []) + assigned.get(None, [])  # None: by a handle from elsewhere
        if name is None or not values or any(map(_may_be_sized_later, [read, *values])):
            continue
        if math.prod(read.shape) > max(math.prod(each.shape) for each in values):
            raise ValueError(
                f"the model is damaged: {read} is larger than the variable that it reads"
            )


def _may_be_sized_later(tensor: Tensor) -> bool:
    return -1 in tensor.open_shape or not (tensor.shape or tensor.is_constant)


def _has_usable_outputs(node: Node, outputs: list[Tensor]) -> bool:
    if not outputs:
        return node.op in _MAY_HAVE_NO_OUTPUT
    if node.op == "VAR_HANDLE":
        return outputs[0].element.name in ("resource", "int32")
    if node.op == "QUANTIZE" and outputs[0].quantization:
        return bool((outputs[0].quantization.array("scale", np.float32) >= _LEAST_SCALE).all())
    return True


def _is_written(graph: Subgraph, index: int) -> bool:
    is_given = index in graph.inputs or graph.tensors[index].is_constant
    return is_given or any(index in node.outputs for node in graph.nodes)


def _has_a_scale(tensor: Tensor) -> bool:
    scales = tensor.quantization.array("scale", np.float32).tolist() if tensor.quantization else []
    return len(scales) == 1 and 0 < scales[0] < math.inf


def _check_quantization(tensor: Tensor) -> None:
    """XNNPACK crashes on a scale or a zero point that it cannot represent."""
    assert tensor.quantization
    with reading():
        scales = tensor.quantization.array("scale", np.float32)
        zero_points = tensor.quantization.array("zero_point", np.int64).astype(np.int32)
    in_range = (zero_points == zero_points.astype(tensor.element.dtype)).all()
    if not (np.isfinite(scales).all() and in_range):
        raise ValueError(f"the model is damaged: {tensor} has a scale or zero point out of range")


def _check_blocks(graph: Subgraph, node: Node, tensor: Tensor, knows_block_shapes: bool) -> None:
    assert tensor.blocks
    if node.op not in _TAKES_BLOCKS:
        raise UnsupportedError(
            f"{node.op} cannot take {tensor}, which is quantized by blocks; only the weights of "
            "FULLY_CONNECTED and EMBEDDING_LOOKUP can be. Quantize it per tensor"
        )
    along_the_last = (*(1 for _ in tensor.shape[1:]), tensor.blocks.number("block_size"))
    block = tensor.blocks.integers("block_shape") or along_the_last
    if block != along_the_last and not knows_block_shapes:
        raise UnsupportedError(
            f"{tensor} has blocks of shape {block}, which this library does not know; use "
            "litert_numpy with ai-edge-litert 2.4.1 or later"
        )
    scales = graph.tensors[tensor.blocks.number("scales")]
    stored = scales.element.byte_count(scales.shape) <= scales.memory.size
    covered = math.prod(scales.shape) * math.prod(block)
    if min(block) < 1 or not stored or covered < math.prod(tensor.shape):
        raise ValueError(f"the model is damaged: the scales of {tensor} do not cover its blocks")
