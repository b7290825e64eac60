"""Makes the copy of a model that an interpreter compiles."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from tflite_shared.arrays import Array, Shape

from ..flatbuffer.model_file import ModelFile, custom_code
from ..flatbuffer.tables import New
from .graph import Graph


def reader_name(number: int) -> str:
    return f"outputs of subgraph {number}"


def edited(
    file: ModelFile,
    graphs: Sequence[Graph],
    shapes: Mapping[int, Mapping[int, Shape]],
    with_reader: Collection[int],
) -> Array:
    """Give each subgraph in `shapes` those input shapes and, in that order, a signature.

    The library runs signatures only, and gives no output whose shape depends on the data. So a
    subgraph in `with_reader` ends in a custom operator, which is handed the outputs instead.
    """
    codes: list[Any] = list(file.codes)
    subgraphs: list[Any] = [each.table for each in file.subgraphs]
    signatures = []
    for number, inputs in shapes.items():
        source, outputs = file.subgraphs[number], graphs[number].computed
        nodes: list[Any] = list(source.nodes)
        tensors: list[Any] = [each.table for each in source.tensors]
        for index, shape in inputs.items():
            if shape != source.tensors[index].shape:
                same = np.array(shape)
                tensors[index] = tensors[index].changed(shape=same, shape_signature=same)
        if number in with_reader:
            given, outputs = outputs, [len(tensors)]  # a subgraph needs some output
            tensors.append(New("Tensor", {"name": "unused", "shape": np.array([1])}))
            sides = {"inputs": np.array(given), "outputs": np.array(outputs)}
            nodes.append(New("Operator", {"opcode_index": len(codes), **sides}))
            codes.append(custom_code(reader_name(number)))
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


def _named(indices: list[int]) -> list[New]:
    """Names that sort in the tensors' order, since the library uses both orders."""
    return [
        New("TensorMap", {"name": f"{place:06}", "tensor_index": index})
        for place, index in enumerate(indices)
    ]
