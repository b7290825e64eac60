"""The subgraphs that a session runs, and the shapes that their inputs and outputs have."""

from __future__ import annotations

import enum

from tflite_shared.arrays import Array, Shape
from tflite_shared.flatbuffer.dynamic_shapes import is_dynamic
from tflite_shared.flatbuffer.model_file import ModelFile

from .element_types import Layouts


class Route(enum.Enum):
    """How an output's values leave the library."""

    BUFFER = enum.auto()
    """Written into a buffer of its shape."""
    TEXT = enum.auto()
    """Copied into a roomy buffer after the run, as strings are."""
    READER = enum.auto()
    """Handed to a Python operator, since no buffer can be sized for it before the run."""


class Entry:
    """A subgraph as the library runs it: each input once, and each output that a node writes."""

    def __init__(self, file: ModelFile, number: int) -> None:
        self.number, self.source = number, file.subgraphs[number]
        tensors = self.source.tensors
        self.inputs = {
            index: tensors[index].shape
            for index in self.source.inputs
            if not tensors[index].is_constant
        }
        """The shape of each, by its tensor's index."""
        named = (
            index
            for each in file.signatures.values()
            if each.subgraph == number
            for index in each.outputs.values()
        )
        self.outputs = {
            index: tensors[index].shape
            for index in (*self.source.outputs, *named)
            if index not in self.inputs and not tensors[index].is_constant
        }
        """The latest known shape of each, by its tensor's index."""
        self.layouts = Layouts(len(self.outputs))
        self.is_dynamic = is_dynamic(file, number)
        self.signature = 0
        """Its number among the signatures of the compiled model."""
        self.preparation: object | None = None
        """A new object whenever the library is prepared for `inputs`; None while it is not."""
        self.in_doubt = False
        """Whether a Python operator may have raised while it was asked for its shapes."""
        self.read: list[Array] = []
        """The bytes that the reader was handed in the latest run."""

    def route(self, index: int) -> Route:
        if self.source.tensors[index].element.name == "string":
            return Route.TEXT
        return Route.READER if self.is_dynamic else Route.BUFFER

    def shape(self, index: int) -> Shape:
        """Return the shape of an input, an output or a constant."""
        return self.inputs.get(index, self.outputs.get(index, self.source.tensors[index].shape))

    def resize(self, index: int, shape: Shape) -> None:
        self.preparation = None
        (self.inputs if index in self.inputs else self.outputs)[index] = shape

    def is_resized(self) -> bool:
        return any(shape != self.source.tensors[i].shape for i, shape in self.inputs.items())
