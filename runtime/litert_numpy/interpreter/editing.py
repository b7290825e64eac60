"""Makes the copy of a model that an interpreter compiles."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from tflite_shared.arrays import Shape

from ..flatbuffer.model_file import ModelFile, custom_code
from ..flatbuffer.tables import New
from .graph import Graph

# From the schema: operators, their options, and a tensor type.
_RESHAPE, _CAST, _SHAPE = 22, 53, 77
_RESHAPE_OPTIONS, _SHAPE_OPTIONS = 17, 55
_INT32 = 2


def reader_name(number: int) -> str:
    return f"outputs of subgraph {number}"


def edited(
    file: ModelFile,
    graphs: Sequence[Graph],
    shapes: Mapping[int, Mapping[int, Shape]],
    with_reader: Collection[int],
) -> bytes:
    """Give each subgraph in `shapes` those input shapes and, in that order, a signature.

    The library runs signatures only, and gives no output whose shape depends on the data. So a
    subgraph in `with_reader` ends in a custom operator, which is handed the outputs instead.
    """
    codes: list[Any] = list(file.codes)
    subgraphs: list[Any] = [each.table for each in file.subgraphs]
    signatures: list[New] = []
    for number, inputs in shapes.items():
        source, outputs = file.subgraphs[number], graphs[number].computed
        nodes: list[Any] = list(source.nodes)
        tensors: list[Any] = [each.table for each in source.tensors]
        for index, shape in inputs.items():
            if shape != source.tensors[index].shape:
                same = np.array(shape)
                tensors[index] = tensors[index].changed(shape=same, shape_signature=same)
        if number in with_reader:
            outputs = _add_reader(reader_name(number), outputs, tensors, nodes, codes)
        subgraphs[number] = source.table.changed(
            tensors=tensors,
            operators=nodes,
            inputs=np.array(list(inputs)),
            outputs=np.array(outputs),
        )
        fields = {"inputs": _named(list(inputs)), "outputs": _named(outputs)}
        key = {"signature_key": f"{len(signatures):06}", "subgraph_index": number}
        signatures.append(New("SignatureDef", fields | key))
    return file.changed(operator_codes=codes, subgraphs=subgraphs, signature_defs=signatures)


def _add_reader(
    name: str, outputs: list[int], tensors: list[Any], nodes: list[Any], codes: list[Any]
) -> list[int]:
    """Append an operator that takes each output's flat values and shape; return its own outputs.

    It can be given only aligned tensors, and an empty one only if that is flat. What RESHAPE and
    CAST write lies in the arena, which is aligned.
    """

    def add(code: New, inputs: list[int], made: New, **options: Any) -> int:
        sides = {"inputs": np.array(inputs), "outputs": np.array([len(tensors)])}
        nodes.append(New("Operator", {"opcode_index": len(codes), **sides, **options}))
        codes.append(code)
        tensors.append(made)
        return len(tensors) - 1

    def builtin(code: int) -> New:
        return New("OperatorCode", {"deprecated_builtin_code": code, "builtin_code": code})

    one, any_size = np.array([1]), np.array([-1])
    flatten = {
        "builtin_options_type": _RESHAPE_OPTIONS,
        "builtin_options": New("ReshapeOptions", {"new_shape": any_size}),
    }
    measure = {
        "builtin_options_type": _SHAPE_OPTIONS,
        "builtin_options": New("ShapeOptions", {"out_type": _INT32}),
    }
    given, sizes = [], New("Tensor", {"shape": one, "type": _INT32})
    for index in outputs:
        flat = tensors[index].changed(shape=one, shape_signature=any_size, buffer=0)
        given.append(add(builtin(_RESHAPE), [index], flat, **flatten))
        given.append(add(builtin(_CAST), [add(builtin(_SHAPE), [index], sizes, **measure)], sizes))
    return [add(custom_code(name), given, New("Tensor", {"shape": one}))]  # a subgraph needs one


def _named(indices: list[int]) -> list[New]:
    """Names that sort in the tensors' order, since the library uses both orders."""
    return [
        New("TensorMap", {"name": f"{place:06}", "tensor_index": index})
        for place, index in enumerate(indices)
    ]
