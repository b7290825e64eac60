"""Checks a caller's indices, types and shapes before an engine sees them."""

from __future__ import annotations

import operator
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..arrays import Array, Shape, as_shape, fits
from ..conversion import as_input
from ..details import Details, TensorState, details, sparsity_of
from ..elements import UNKNOWN
from ..errors import ArgumentError
from ..flatbuffer.model_file import Subgraph, Tensor
from ..sparse import to_dense
from .engine import Graph


class CheckedGraph:
    """A subgraph as the file describes it, together with the engine's side of it."""

    def __init__(self, source: Subgraph, graph: Graph) -> None:
        self.source, self._graph = source, graph
        self.allocate = graph.allocate
        self._set_strings: set[int] = set()

    def has(self, index: int) -> bool:
        return 0 <= operator.index(index) < self._graph.tensor_count()

    def checked(self, index: int) -> int:
        if not self.has(index):
            count = self._graph.tensor_count()
            raise ArgumentError(f"Invalid tensor index {index} exceeds max tensor index {count}")
        return operator.index(index)

    def _in_file(self, index: int) -> Tensor | None:
        return self.source.tensors[index] if index < len(self.source.tensors) else None

    def _allowed_shape(self, index: int, state: TensorState) -> Shape:
        tensor = self._in_file(index)
        return (tensor and tensor.open_shape) or state.shape

    def details(self, index: int) -> Details:
        return self._details(index := self.checked(index), self._graph.state(index))

    def all_details(self) -> list[Details]:
        states = enumerate(map(self._graph.state, range(self._graph.tensor_count())))
        return [self._details(index, each) for index, each in states if each.element is not UNKNOWN]

    def _details(self, index: int, state: TensorState) -> Details:
        found = details(self.source, index, state)
        if index in self._set_strings:  # as in Google's, they have forgotten their open dimensions
            found["shape_signature"] = found["shape"].copy()
        return found

    def resize(self, index: int, size: Any, strict: bool) -> None:
        state, shape = self._graph.state(index := self.checked(index)), as_shape(size)
        if strict and not fits(shape, allowed := self._allowed_shape(index, state)):
            raise RuntimeError(
                f"cannot resize tensor {state.name!r} to {shape}: strict resizing changes only the "
                f"dimensions that are -1 in {list(allowed)}"
            )
        if shape != state.shape:
            self._graph.resize(index, shape)

    def _check_value(self, index: int, value: Array, allowed: Shape | None = None) -> TensorState:
        """Raise unless an array has the tensor's type, and its shape or an `allowed` one."""
        name, element, shape = state = self._graph.state(index)
        tensor, dtype = self._in_file(index), element.dtype
        has_type = value.dtype == dtype or value.dtype.newbyteorder() == dtype
        if tensor and tensor.is_constant:
            fault = "it is a constant"
        elif dtype.kind == "O" or (tensor and tensor.is_sparse):
            fault = "it is a resource, a variant or sparse"
        elif dtype.kind == "S" and value.dtype.kind not in "SUO":
            fault = f"it takes strings, not {value.dtype}"
        elif not (dtype.kind == "S" or has_type or element.is_bits_of(value)):
            fault = f"it takes {dtype}, not {value.dtype}"
        elif value.shape != shape and (allowed is None or not fits(value.shape, allowed)):
            fault = f"its shape is {shape}, not {value.shape}"
        else:
            return state
        raise ValueError(f"cannot set tensor {name!r}: {fault}")

    def set(self, index: int, value: Any) -> None:
        index, array = self.checked(index), np.asarray(value)
        self._check_value(index, array)
        self._write(index, array)

    def _write(self, index: int, array: Array) -> None:
        self._graph.write(index, array)
        if array.dtype.kind in "SUO":
            self._set_strings.add(index)

    def get(self, index: int) -> Array:
        """Return a copy as `ai_edge_litert` does: a single number is a NumPy scalar."""
        values = self._read(self.checked(index))
        return values if values.ndim or values.dtype == object else values[()]

    def get_dense(self, index: int) -> Array:
        values, tensor = self._read(index := self.checked(index)), self._in_file(index)
        if tensor and tensor.is_sparse:
            return to_dense(values, tensor.shape, sparsity_of(tensor))
        return values

    def _read(self, index: int) -> Array:
        tensor = self._in_file(index)
        if tensor and tensor.element.scalar is np.object_:
            raise ValueError(f"{tensor} is a resource or variant, which holds no array")
        try:
            return tensor.values() if tensor and tensor.is_constant else self._graph.read(index)
        except MemoryError:
            raise ArgumentError(f"there is no memory for a copy of tensor {index}") from None

    def run(self) -> None:
        if not self._graph.is_allocated:
            raise RuntimeError(
                "Invoke called on model that is not ready: call allocate_tensors() first"
            )
        self._graph.run()

    def feed(self, values: Mapping[int, Any], strict: bool) -> None:
        """Resize inputs to their values, allocate, and copy the values in.

        With `strict`, only the dimensions that the model leaves open may change.
        """
        arrays, resized = {}, []
        for index, value in values.items():
            tensor = self.source.tensors[index]
            array = arrays[index] = as_input(
                value, tensor.element, tensor.element.dtype, str(tensor)
            )
            allowed = (tensor.open_shape or None) if strict else array.shape
            if array.shape != self._check_value(index, array, allowed).shape:
                resized.append(index)
        for index in resized:
            self._graph.resize(index, arrays[index].shape)
        self._graph.allocate()
        for index, array in arrays.items():
            self._write(index, array)
