"""A model's operators, read from its file, so that none of them has to be resolved."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from tflite_shared.flatbuffer.builtin_options import builtin_options
from tflite_shared.flatbuffer.loading import read_model
from tflite_shared.flatbuffer.model_file import reading
from tflite_shared.flatbuffer.storage import Content, ModelPath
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
    model_path: ModelPath | None = None, model_content: Content | None = None
) -> list[Operator]:
    """Return the operators of every subgraph, whether or not the library can run them."""
    file = read_model(model_path, model_content)
    with reading(str(file.stored)):
        return [
            Operator(
                subgraph,
                index,
                node.op,
                node.is_custom,
                node.code.number("version", 1),
                node.inputs,
                node.outputs,
                node.custom_options(),
                builtin_options(node.table),
            )
            for subgraph, graph in enumerate(file.subgraphs)
            for index, node in enumerate(graph.nodes)
        ]
