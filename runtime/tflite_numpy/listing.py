"""A model's operators, read from its file, so that none of them has to be resolved."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tflite_shared.flatbuffer.builtin_options import builtin_options
from tflite_shared.flatbuffer.model_file import ModelFile, node_options, reading
from tflite_shared.flatbuffer.nodes import op_name
from tflite_shared.operators import flexbuffer_options


@dataclass(frozen=True)
class Operator:
    """One node of a model's file."""

    subgraph: int
    """The index of its subgraph."""
    index: int
    """Its place in that subgraph."""
    op: str
    """A builtin's name, such as "CONV_2D", or a custom operator's."""
    is_custom: bool
    """Whether it needs `custom_ops` or a delegate, unless the library has it."""
    version: int
    """The version of the operator that the model asks for."""
    inputs: tuple[int, ...]
    """The tensors' indices; -1 for an input that is left out."""
    outputs: tuple[int, ...]
    """Likewise."""
    custom_options: bytes = field(repr=False)
    """A custom operator's options as they are stored."""
    builtin_options: dict[str, Any] = field(repr=False, hash=False)
    """A builtin's options, by the schema's names. An enum is its number."""

    @property
    def options(self) -> dict[str, Any]:
        """A builtin's options, or a custom operator's FlexBuffers map."""
        if not self.is_custom:
            return self.builtin_options
        try:
            return dict(flexbuffer_options(self.custom_options))
        except ValueError as error:
            raise ValueError(
                f"the options of {self.op} are not a FlexBuffers map; read custom_options"
            ) from error


def list_operators(
    model_path: str | os.PathLike[str] | None = None,
    model_content: bytes | bytearray | memoryview | None = None,
) -> list[Operator]:
    """Return the operators of every subgraph, whether or not the library can run them."""
    if model_path is not None and model_content is None:
        if not os.path.isfile(model_path):
            raise ValueError(f"Could not open {os.fspath(model_path)!r}: there is no such file")
        content = Path(model_path).read_bytes()
    elif model_content is not None and model_path is None:
        content = bytes(memoryview(model_content))
    else:
        raise ValueError("give either model_path or model_content")
    file = ModelFile(content)
    with reading():
        return list(_operators(file))


def _operators(file: ModelFile) -> Iterator[Operator]:
    for subgraph, graph in enumerate(file.subgraphs):
        for index, node in enumerate(graph.nodes):
            code = file.codes[place := node.number("opcode_index")]
            yield Operator(
                subgraph,
                index,
                op_name(file, node),
                place in file.custom_names,
                code.number("version", 1),
                tuple(node.array("inputs").tolist()),
                tuple(node.array("outputs").tolist()),
                node_options(node),
                builtin_options(node),
            )
