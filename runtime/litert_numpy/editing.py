"""Changes a model where the library cannot run it as it is. Most need no change, and no copy."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from tflite_shared.arrays import Shape, fits
from tflite_shared.details import sparsity_of
from tflite_shared.errors import UnsupportedError
from tflite_shared.flatbuffer.draft import Draft, GraphDraft
from tflite_shared.flatbuffer.model_file import TYPE_CODES, ModelFile
from tflite_shared.flatbuffer.nodes import called_subgraphs
from tflite_shared.flatbuffer.tables import New
from tflite_shared.sparse import to_dense

from .entries import Entry, Route

_OPTIONS_TYPES = {"ReshapeOptions": 17, "ShapeOptions": 55}  # in the schema's union BuiltinOptions


def set_input_shapes(graph: GraphDraft, shapes: Mapping[int, Shape]) -> None:
    for index, shape in shapes.items():
        tensor = graph.source.tensors[index]
        if shape != tensor.shape:
            signature = tensor.open_shape if fits(shape, tensor.open_shape) else shape
            graph.tensors[index] = tensor.table.changed(shape=shape, shape_signature=signature)


def unpack_sparse_weights(draft: Draft) -> None:
    """Replace each DENSIFY node with its result."""
    for graph in draft.graphs:
        unpackers = [node for node in graph.source.nodes if node.op == "DENSIFY"]
        for node in unpackers:
            sparse, index = graph.source.tensors[node.inputs[0]], node.outputs[0]
            dense = to_dense(sparse.values(), sparse.shape, sparsity_of(sparse))
            buffer = draft.add_buffer(data=dense.tobytes())
            graph.tensors[index] = graph.tensors[index].changed(buffer=buffer)
        gone = {node.table for node in unpackers}
        graph.nodes = [each for each in graph.nodes if each[1] not in gone]


def reader_name(entry: Entry) -> str:
    return f"outputs of subgraph {entry.number}"


def add_reader(draft: Draft, entry: Entry) -> dict[int, int]:
    """End a subgraph in a custom operator that is handed the bytes of its dynamic outputs.

    Return a stand-in for each of those: an empty tensor of its shape with a last size of 0, which
    fits any buffer and so lets the library tell that shape.
    """
    nodes = _NodeWriter(draft, draft.graphs[entry.number])
    routed = [index for index in entry.outputs if entry.route(index) is Route.READER]
    stand_ins = {index: nodes.stand_in(index) for index in routed}
    if routed:
        nodes.add(reader_name(entry), [nodes.flat_bytes(index) for index in routed], is_custom=True)
    return stand_ins


class _NodeWriter:
    """Adds nodes to a subgraph."""

    def __init__(self, draft: Draft, graph: GraphDraft) -> None:
        self._draft, self._graph, self._place = draft, graph, len(graph.nodes)

    def stand_in(self, index: int) -> int:
        graph = self._graph
        shape = graph.source.tensors[index].shape
        # Right behind the tensor's own node, so that the library prepares them as early as that.
        writers = {n for n, node in enumerate(graph.source.nodes) if index in node.outputs}
        self._place = max(
            (p + 1 for p, (n, _) in enumerate(graph.nodes) if n in writers), default=0
        )
        options = New("ShapeOptions", out_type=TYPE_CODES["int32"])
        sizes = self._builtin("SHAPE", [index], "int32", options)
        sizes = self._builtin("CONCATENATION", [sizes, self._zero("int32", (1,))], "int32")
        return self._builtin("FILL", [sizes, self._zero("int32", ())], "int32", shape=(*shape, 0))

    def flat_bytes(self, index: int) -> int:
        """A custom operator takes only aligned tensors that are not empty, so add a spare byte."""
        self._place = len(self._graph.nodes)
        raw = self._builtin("BITCAST", [index], "uint8")
        flat = self._builtin("RESHAPE", [raw], "uint8", New("ReshapeOptions", new_shape=(-1,)))
        return self._builtin("CONCATENATION", [flat, self._zero("uint8", (1,))], "uint8")

    def _zero(self, element: str, shape: Shape) -> int:
        buffer = self._draft.add_buffer(data=np.zeros(shape, element).tobytes())
        return self._graph.add_tensor(element, shape, buffer=buffer)

    def _builtin(
        self,
        op: str,
        inputs: list[int],
        element: str,
        options: New | None = None,
        shape: Shape = (1,),
    ) -> int:
        output = self._graph.add_tensor(element, shape)
        fields: dict[str, Any] = {"outputs": (output,)}
        if options:
            fields.update(
                builtin_options_type=_OPTIONS_TYPES[options.kind], builtin_options=options
            )
        self.add(op, inputs, **fields)
        return output

    def add(self, op: str, inputs: list[int], is_custom: bool = False, **fields: Any) -> None:
        code = self._draft.add_code(op, is_custom)
        node = New("Operator", opcode_index=code, inputs=tuple(inputs), **{"outputs": (), **fields})
        self._graph.nodes.insert(self._place, (None, node))
        self._place += 1


def loadable(file: ModelFile) -> memoryview:
    """Return the model, without its signatures if the library would refuse it for one of them."""
    draft = Draft(file)
    if not _signatures_fit(file):
        draft.root_changes["signature_defs"] = []
    return draft.content()


def _signatures_fit(file: ModelFile) -> bool:
    """Whether each names exactly the inputs and outputs of its subgraph, under its own key."""
    for key, (number, inputs, outputs) in file.signatures.items():
        graph = file.subgraphs[number]
        named = sorted(inputs.values()), sorted(outputs.values())
        if named != (sorted(graph.inputs), sorted(graph.outputs)):
            return False
        if not all((key, *inputs, *outputs)):
            return False
    return len(file.signatures) == len(file.root.integers("signature_defs"))


def set_signatures(
    draft: Draft, entries: Collection[Entry], stand_ins: Mapping[int, Mapping[int, int]]
) -> list[int]:
    """Give each entry a signature of exactly its inputs and outputs; return their numbers.

    The library runs only signatures, finds their tensors by name, and gives a tensor one buffer.
    """
    for entry in entries:
        graph, replaced = draft.graphs[entry.number], stand_ins.get(entry.number, {})
        graph.inputs = tuple(entry.inputs)
        graph.outputs = tuple(replaced.get(index, index) for index in entry.outputs)
        if graph.has_other_ends() and entry.number in called_subgraphs(draft.file):
            raise UnsupportedError(
                f"subgraph {entry.number} is both a signature and called by a node, and LiteRT "
                "cannot give its outputs to both; use tflite_numpy"
            )
    graphs = {entry.number: draft.graphs[entry.number] for entry in entries}
    offered = _offered_subgraphs(draft.file)
    if all(number in offered and not graph.has_other_ends() for number, graph in graphs.items()):
        return list(map(offered.index, graphs))
    draft.root_changes["signature_defs"] = [
        New(
            "SignatureDef",
            signature_key=str(number),
            subgraph_index=number,
            inputs=_named(graph.inputs),
            outputs=_named(graph.outputs),
        )
        for number, graph in graphs.items()
    ]
    return list(range(len(graphs)))


def _offered_subgraphs(file: ModelFile) -> list[int]:
    """Return the subgraph of each signature that the library finds in the file as it is."""
    if file.signatures:
        return [each.subgraph for each in file.signatures.values()] if _signatures_fit(file) else []
    main = file.subgraphs[0]
    for side in (main.inputs, main.outputs):
        if len({main.tensors[index].name for index in side} - {""}) < len(side):
            return []
    return [0]


def _named(indices: tuple[int, ...]) -> list[New]:
    return [New("TensorMap", name=str(index), tensor_index=index) for index in indices]
