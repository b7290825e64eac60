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
    """One node of a model's file. Get them from `list_operators`."""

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
    """The indices of the tensors that it reads; -1 for one that is left out."""
    outputs: tuple[int, ...]
    """The indices of the tensors that it writes."""
    custom_options: bytes = field(repr=False)
    """A custom operator's options as they are stored."""
    builtin_options: dict[str, Any] = field(repr=False, hash=False)
    """A builtin's options, by the schema's names. An enum is its number."""

    @property
    def options(self) -> dict[str, Any]:
        """A builtin's options, or a custom operator's FlexBuffers map.

        Raises:
            ValueError: A custom operator's options are in another format; read `custom_options`.
        """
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
    """List a model's operators from its file, whether or not the library can run them.

    Args:
        model_path: A `.tflite` file.
        model_content: Such a file's bytes, in place of `model_path`.

    Returns:
        The nodes of every subgraph, in the file's order.

    Raises:
        ArgumentError: The model is missing or damaged, or is given twice or not at all.

    Example:
        >>> from tflite_numpy import list_operators
        >>> operators = list_operators("build/models/face_detection_short_range.tflite")
        >>> first = next(each for each in operators if each.op == "CONV_2D")
        >>> first.options["stride_w"]
        2
    """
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
