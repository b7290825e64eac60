"""Custom operators as NumPy functions.

The library tells a kernel neither which node it is running nor that an input is absent. So each
node gets an operator name of its own in a copy of the model, and a kernel of its own.
"""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import litert_c as lrt
from tflite_shared.arrays import Array, Shape
from tflite_shared.errors import UnsupportedError
from tflite_shared.flatbuffer.draft import Draft
from tflite_shared.flatbuffer.model_file import ModelFile, Node, Tensor
from tflite_shared.operators import CustomOp, NodeFunction, convert
from tflite_shared.turns import Turns

from . import unchecked
from .element_types import shape_of
from .errors import check
from .unchecked import KernelBuffers

AddKernel = Callable[[lrt.LiteRtOptionsT, str], None]
"""Registers a kernel under a name."""
_NODE_SUFFIX = re.compile(r" \(node \d+:\d+\)$")


def original_name(name: str) -> str:
    """Return an operator's name without the mark of its node."""
    return _NODE_SUFFIX.sub("", name)


class Operators:
    """The kernels for one model. They keep their state if it is compiled again."""

    def __init__(self, file: ModelFile, operators: Mapping[str, CustomOp], turns: Turns) -> None:
        self.names = set(operators)
        self._kernels = {
            (subgraph, number): _Kernel(operators[node.op], node, graph.tensors, turns)
            for subgraph, graph in enumerate(file.subgraphs)
            for number, node in enumerate(graph.nodes)
            if node.is_custom and node.op in operators
        }

    def __bool__(self) -> bool:
        return bool(self._kernels)

    def rename_nodes(self, draft: Draft) -> dict[str, AddKernel]:
        """Give each of their nodes a name of its own, and return the kernels by those names."""
        named: dict[str, AddKernel] = {}
        for (subgraph, number), kernel in self._kernels.items():
            graph, node = draft.graphs[subgraph], draft.graphs[subgraph].source.nodes[number]
            name = f"{node.op} (node {subgraph}:{number})"
            code = draft.add_code(name, is_custom=True)
            graph.nodes[number] = (
                number,
                node.table.changed(opcode_index=code, inputs=kernel.passed),
            )
            draft.reset_version(node)
            named[name], kernel.missed = kernel.add_to, False
        return named

    def missed(self) -> bool:
        """Whether a kernel raised when it was last asked for shapes, which the library ignores."""
        return any(kernel.missed for kernel in self._kernels.values())


def _add_kernel(options: lrt.LiteRtOptionsT, name: str, layouts: Any, run: Any) -> None:
    kernel = lrt.LiteRtCustomOpKernel(
        Init=_nothing, GetOutputLayouts=layouts, Run=unchecked.runner(run), Destroy=_nothing
    )
    check(lrt.LiteRtAddCustomOpKernelOption(options, name, 1, kernel, None), f"adding {name}")


def add_reader(found: list[Array], options: lrt.LiteRtOptionsT, name: str) -> None:
    """Register a kernel without outputs, which copies the bytes of its inputs into `found`."""

    def read(access: KernelBuffers, inputs: list[int], outputs: list[int]) -> None:
        found[:] = map(access.read, inputs)

    _add_kernel(options, name, lrt.FunctionPointer._unchecked_(_nothing), read)


class _Kernel:
    """One node. The library ignores a kernel's status; what it raises comes out of the call."""

    def __init__(self, custom: CustomOp, node: Node, tensors: list[Tensor], turns: Turns) -> None:
        self._turns = turns
        self._function = NodeFunction(custom, node.custom_options())
        indices = node.inputs
        self._inputs = [tensors[each] if each >= 0 else None for each in indices]
        self._outputs = [tensors[each] for each in node.outputs]
        # Constants come from the file: the library passes on only those aligned to 64 bytes.
        self._variable = {
            place: each for place, each in enumerate(self._inputs) if each and not each.is_constant
        }
        self.passed = tuple(indices[place] for place in self._variable)
        for each in (*self._variable.values(), *self._outputs):
            if each.element.dtype.kind in "SO":
                raise UnsupportedError(
                    f"LiteRT cannot pass {each}, a {each.element.name}, to {self._function.name}; "
                    "use tflite_numpy"
                )
        self._shapes: list[Shape | None] = [each.shape if each else None for each in self._inputs]
        self._announced: list[Shape] = []
        self.missed = False

    def add_to(self, options: lrt.LiteRtOptionsT, name: str) -> None:
        _add_kernel(options, name, self._layouts, self._run)

    def _layouts(self, data: object, given: int, inputs: Any, count: int, outputs: Any) -> int:
        self.missed = True
        for position, place in enumerate(self._variable):
            self._shapes[place] = shape_of(inputs[position])
        shapes = self._output_shapes()
        for place, shape in enumerate(shapes):
            outputs[place].rank = len(shape)
            outputs[place].dimensions[: len(shape)] = shape
        self._announced, self.missed = shapes, False
        return lrt.kLiteRtStatusOk

    def _output_shapes(self) -> list[Shape]:
        if not self._function.has_shapes:
            # As the model says; an output shaped like an input there follows that input.
            now = {each.shape: self._shapes[at] for at, each in reversed(self._variable.items())}
            return [now.get(each.shape) or each.shape for each in self._outputs]
        found = self._function.output_shapes(self._shapes, len(self._outputs))
        shapes = [tuple(map(operator.index, each)) for each in found]
        for tensor, shape in zip(self._outputs, shapes, strict=True):
            if min(shape, default=0) < 0 or len(shape) > lrt.LITERT_TENSOR_MAX_RANK:
                raise ValueError(f"{tensor} cannot have the shape {shape}")
        return shapes

    def _run(self, access: KernelBuffers, inputs: list[int], buffers: list[int]) -> None:
        try:
            self._compute(access, inputs, buffers)
        except BaseException:
            self._turns.cancelled = True  # or later nodes would keep state from unwritten outputs
            raise

    def _compute(self, access: KernelBuffers, inputs: list[int], buffers: list[int]) -> None:
        name = self._function.name
        if self.missed:
            self._output_shapes()  # raises again what the library has ignored
            raise RuntimeError(f"{name} gave no shapes for these inputs")
        arrays = self._decode(list(map(access.read, inputs)))
        values = self._function.run(arrays, len(buffers))
        for place, (tensor, shape) in enumerate(zip(self._outputs, self._announced, strict=True)):
            array = convert(name, values[place], tensor.element.dtype, str(tensor))
            if array.shape != shape and self._function.has_shapes:
                raise ValueError(f"{name} returned the shape {array.shape}, but announced {shape}")
            if array.shape != shape:
                raise UnsupportedError(
                    f"{name} returned the shape {array.shape}, not the model's {shape}. LiteRT "
                    "needs it before the run: give shapes=, or use tflite_numpy"
                )
            access.write(buffers[place], tensor.element.encode(array))

    def _decode(self, contents: list[Array]) -> Sequence[Array | None]:
        """Return copies, so that an operator may keep its inputs."""
        memory = dict(zip(self._variable, contents, strict=True))
        return [
            each.decode(memory.get(place, each.memory), self._shapes[place] or ()) if each else None
            for place, each in enumerate(self._inputs)
        ]


def _nothing(*arguments: object) -> int:
    return lrt.kLiteRtStatusOk
