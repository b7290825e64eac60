"""Keeps a compiled model in step with an interpreter's arrays, compiling again where it must."""

from __future__ import annotations

import functools
import operator
import threading
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

import litert_c as lrt
from tflite_shared.arrays import Array, Shape, fits
from tflite_shared.elements import check_type
from tflite_shared.errors import UnsupportedError
from tflite_shared.flatbuffer.model_file import ModelFile
from tflite_shared.operators import CustomOp, CustomOps

from ..environment import Environment
from ..operators import Operators
from .editing import edited, reader_name
from .engine import Binding, Engine, Failure, Settings, verify
from .graph import Graph


class Session:
    """Use it inside `with session.turn, session.inside():`.

    Both are plain locks, because Ctrl-C can strike inside an `__exit__` that is written in Python.
    """

    def __init__(self, content: bytes, custom_ops: CustomOps, settings: Settings) -> None:
        self.settings, self.turn, self._inside = settings, threading.RLock(), threading.Lock()
        self._environment = Environment.create()
        verify(content, self._environment)
        self._operators = Operators(content, custom_ops)
        self._file = file = ModelFile(self._operators.source)
        self.original = ModelFile(content) if self._operators else file
        """The model before its custom operators were renamed."""
        self.signatures = file.signatures
        named = list(self.signatures.values())
        self.graphs = [
            Graph(graph, (i for s in named if s.subgraph == number for i in s.outputs.values()))
            for number, graph in enumerate(file.subgraphs)
        ]
        runnable = sorted({0, *(each.subgraph for each in named)})
        self._good_shapes = {number: self._input_shapes(number) for number in runnable}
        """For each subgraph that can be run, the latest input shapes that could be allocated."""
        self._with_reader = {number for number in runnable if not self.graphs[number].computed}
        self._engine: Engine | None = None
        self._bindings: dict[int, Binding] = {}
        tensors = [tensor for graph in self.graphs for tensor in graph.tensors]
        if any(each.is_variable for each in tensors):
            raise UnsupportedError("a compiled model has no variable tensors; use tflite_numpy")
        self._has_resources = any(each.element.name == "resource" for each in tensors)
        self._has_run = False

    def inside(self) -> AbstractContextManager[Any]:
        if self._inside.locked():
            raise RuntimeError("an operator cannot use the interpreter that runs it")
        if not self.graphs:
            raise lrt.ClosedError("this interpreter is closed")
        return self._inside

    def graph(self, number: int) -> Graph:
        if not 0 <= operator.index(number) < len(self.graphs):
            raise ValueError(f"subgraph_index is out of range: {number} of {len(self.graphs)}")
        return self.graphs[number]

    def _input_shapes(self, number: int) -> dict[int, Shape]:
        graph = self.graphs[number]
        return {index: graph.shapes[index] for index in graph.inputs}

    def allocate(self, number: int) -> Engine:
        graph = self.graphs[number]
        if self._engine is not None and graph.is_allocated and number in self._bindings:
            return self._engine
        if stale := self._bindings.pop(number, None):
            stale.close()
        shapes = self._input_shapes(number)
        if self._engine is not None:
            try:
                return self._bind(self._engine, number, shapes)
            except Failure:
                # A GPU's shapes are fixed, and the library resizes to no empty shape.
                if self._holds_state():
                    raise
        return self._bind(self._compile(number, shapes), number, shapes)

    def _holds_state(self) -> bool:
        """Whether compiling again would lose the values of resource variables."""
        return self._has_run and self._has_resources

    def _compile(self, number: int, shapes: dict[int, Shape]) -> Engine:
        self._engine = None  # first, as the two would share their operators
        self._bindings.clear()
        content = edited(
            self._file, self.graphs, self._good_shapes | {number: shapes}, self._with_reader
        )
        readers = Operators(
            content,
            [
                CustomOp(reader_name(n), functools.partial(_keep, self.graphs[n]), lambda *_: (1,))
                for n in self._with_reader
            ],
        )
        engine = Engine(
            readers.source, [self._operators, readers], self.settings, self._environment
        )
        self._engine, self._has_run = engine, False
        return engine

    def _bind(self, engine: Engine, number: int, shapes: dict[int, Shape]) -> Engine:
        graph, signature = self.graphs[number], list(self._good_shapes).index(number)
        has_reader = number in self._with_reader
        # The library takes no notice of an operator that raises now, so that must end its use.
        self._engine = engine if self._holds_state() else None
        count = 1 if has_reader else len(graph.computed)
        found = engine.allocate(signature, list(shapes.values()), count)
        self._engine = engine
        inputs = [(graph.tensors[i], graph.make_room(i, shape)) for i, shape in shapes.items()]
        outputs = [
            (graph.tensors[i], graph.make_room(i, graph.shapes[i] if has_reader else found[place]))
            for place, i in enumerate(graph.computed)
        ]
        binding = Binding(engine, signature, inputs, None if has_reader else outputs)
        self._good_shapes[number], graph.is_allocated = shapes, True
        self._bindings[number] = binding
        return engine

    def invoke(self, number: int) -> None:
        graph = self.graphs[number]
        if not graph.is_allocated:
            raise RuntimeError(
                "Invoke called on model that is not ready: call allocate_tensors() first"
            )
        self.allocate(number)
        try:
            self._run(number)
        except Failure as failure:
            has_text = any(graph.tensors[i].element.name == "string" for i in graph.computed)
            if has_text or number in self._with_reader:
                raise
            if self._holds_state():
                raise Failure(
                    f"{failure}. If an output's shape depends on the data, use tflite_numpy: "
                    "compiling again would lose this model's state"
                ) from None
            self._run_with_reader(number)

    def _run(self, number: int) -> None:
        graph = self.graphs[number]
        for place, values in self._bindings[number].run().items():
            graph.make_room(graph.computed[place], values.shape)[...] = values
        self._has_run = True

    def _run_with_reader(self, number: int) -> None:
        """The library fails a run whose outputs change shape, and does not say that this is why."""
        shapes = self._input_shapes(number)
        try:
            self._with_reader.add(number)
            self._bind(self._compile(number, shapes), number, shapes)
            self._run(number)
        except BaseException:
            self._engine = None
            self._with_reader.discard(number)
            raise

    def call(self, number: int, values: dict[int, Array], strict: bool) -> None:
        """Resize inputs to their values and run. If that fails, the shapes are as they were."""
        graph = self.graphs[number]
        for index, value in values.items():
            tensor, shape = graph.tensors[index], graph.shapes[index]
            if value.dtype != tensor.element.dtype and not tensor.element.is_bits_of(value):
                check_type(str(tensor), value, tensor.element.dtype)
            if (
                strict
                and value.shape != shape
                and not fits(value.shape, tensor.open_shape or shape)
            ):
                raise ValueError(f"cannot set {tensor}: its shape is {shape}, not {value.shape}")
        before = dict(graph.shapes), dict(graph.values), graph.is_allocated
        try:
            for index, value in values.items():
                if value.shape != graph.shapes[index]:
                    graph.resize(index, value.shape)
            self.allocate(number)
            for index, value in values.items():
                graph.set(index, value)
            self.invoke(number)
        except BaseException:
            self._bindings.pop(number, None)
            graph.shapes, graph.values, graph.is_allocated = before
            raise

    def close(self) -> None:
        with self.turn:
            if self.graphs:
                with self.inside():
                    self.graphs, self._engine = [], None
                    self._bindings.clear()
                    del self.original, self._file, self._operators, self._environment


def _keep(graph: Graph, /, *given: Array) -> Array:
    for index, values, sizes in zip(graph.computed, given[::2], given[1::2], strict=True):
        array = graph.make_room(index, tuple(sizes[:-1].tolist()))
        array[...] = values[: array.size].reshape(array.shape)
    return np.zeros(1, np.float32)
