"""Collects changes to a model, and writes the changed copy."""

from __future__ import annotations

import struct
from typing import Any

import numpy as np

from ..arrays import Shape, aligned_zeros
from ..errors import UnsupportedError
from .builtin_names import BUILTIN_NAMES
from .model_file import TYPE_CODES, ModelFile, Node, Subgraph, reading
from .tables import New, Table, prefix

_BUILTIN_CODES = {name: code for code, name in BUILTIN_NAMES.items()}
_LAST_DEPRECATED_CODE = 127
_POSITIONS = {"Buffer": "offset", "Operator": "large_custom_options_offset"}
"""The fields that hold a position in the file. 0 and 1 mean none."""
_Tables = list[Table | New]


class GraphDraft:
    """A subgraph whose lists may be changed."""

    def __init__(self, source: Subgraph) -> None:
        self.source, self.inputs, self.outputs = source, source.inputs, source.outputs
        self.tensors: _Tables = [each.table for each in source.tensors]
        self.nodes: list[tuple[int | None, Table | New]] = [
            (number, each.table) for number, each in enumerate(source.nodes)
        ]
        """Each with its number in the file, or None if it was added."""

    def add_tensor(self, element: str, shape: Shape, **fields: Any) -> int:
        self.tensors.append(New("Tensor", type=TYPE_CODES[element], shape=shape, **fields))
        return len(self.tensors) - 1

    def has_other_ends(self) -> bool:
        """Whether its inputs or outputs differ from the file's."""
        return (self.inputs, self.outputs) != (self.source.inputs, self.source.outputs)

    def table(self) -> Table | New:
        source = self.source
        changes = _differing(
            inputs=(source.inputs, self.inputs),
            outputs=(source.outputs, self.outputs),
            tensors=([each.table for each in source.tensors], self.tensors),
            operators=([each.table for each in source.nodes], [node for _, node in self.nodes]),
        )
        return source.table.changed(**changes) if changes else source.table


class Draft:
    """A model whose lists may be changed."""

    def __init__(self, file: ModelFile) -> None:
        self.file = file
        self.graphs = [GraphDraft(each) for each in file.subgraphs]
        self.root_changes: dict[str, Any] = {}
        self._codes: _Tables = list(file.codes)
        self._buffers: _Tables = list(file.buffers)

    def add_code(self, op: str, is_custom: bool = False) -> int:
        number = _BUILTIN_CODES["CUSTOM" if is_custom else op]
        old_number = min(number, _LAST_DEPRECATED_CODE)
        code = New("OperatorCode", builtin_code=number, deprecated_builtin_code=old_number)
        self._codes.append(code.changed(custom_code=op) if is_custom else code)
        return len(self._codes) - 1

    def reset_version(self, node: Node) -> None:
        """A library refuses a model that lists a version it lacks, even if no node has that."""
        self._codes[node.table.number("opcode_index")] = node.code.changed(version=1)

    def add_buffer(self, **fields: Any) -> int:
        if not self._buffers:
            self._buffers.append(New("Buffer"))  # the first stands for no data
        self._buffers.append(New("Buffer", **fields))
        return len(self._buffers) - 1

    def content(self, spare: int = 0) -> memoryview:
        """Return the file if nothing changed, or else a copy with `spare` bytes at its end."""
        file = self.file
        with reading():
            graphs = [each.table() for each in self.graphs]
        changes = self.root_changes | _differing(
            operator_codes=(file.codes, self._codes),
            buffers=(file.buffers, self._buffers),
            subgraphs=([each.table for each in file.subgraphs], graphs),
        )
        if not changes:
            return file.stored.data
        if any(node.op == "DISPATCH_OP" for node in file.nodes()):
            raise UnsupportedError(
                "a model that was compiled for an NPU cannot be changed, which Python operators "
                "and outputs whose shape depends on the data need"
            )
        root = file.root.changed(**changes)
        shift, size = len(prefix(root)), len(file.stored.data)
        copy = aligned_zeros(shift + size + spare, np.uint8)
        copy.data[:shift] = prefix(_shifted(root, shift))
        file.stored.copy_to(copy[shift : shift + size])
        for table in (*file.buffers, *(node.table for node in file.nodes())):
            field = _POSITIONS[table.kind]
            if (position := table.number(field)) > 1:
                struct.pack_into("<Q", copy.data, shift + table.place(field), position + shift)
        return copy.data


def _differing(**pairs: tuple[Any, Any]) -> dict[str, Any]:
    return {name: new for name, (old, new) in pairs.items() if new != old}


def _shifted(value: Any, shift: int) -> Any:
    """Move the positions in the file that new tables hold."""
    if isinstance(value, list):
        return [_shifted(each, shift) for each in value]
    if not isinstance(value, New):
        return value
    fields = {name: _shifted(each, shift) for name, each in value.fields.items()}
    if fields.get(field := _POSITIONS.get(value.kind, ""), 0) > 1:
        fields[field] += shift
    return New(value.kind, **fields)
