"""Custom operators as NumPy functions."""

from __future__ import annotations

import functools
from typing import Any

import tensorflowlite as tfl
from tflite_shared.operators import CustomOp, NodeFunction

from . import kernels, tensors
from .unchecked import NodeTensors, integers

_LAST_VERSION = 32  # the runtime stores a registration for each version in the range


def register(options: tfl.TfLiteInterpreterOptions, operators: dict[str, CustomOp]) -> None:
    for each in operators.values():
        make = functools.partial(_Kernel, each)
        registration = kernels.registration(each.name, tfl.kTfLiteBuiltinCustom, make)
        tfl.TfLiteInterpreterOptionsAddCustomOp(options, each.name, registration, 1, _LAST_VERSION)


class _Kernel:
    def __init__(
        self, operator: CustomOp, context: tfl.TfLiteContext, buffer: Any, length: int
    ) -> None:
        self._tensors = NodeTensors(context)
        self._node = NodeFunction(operator, bytes(buffer) if length else b"")

    def prepare(self, context: tfl.TfLiteContext, node: tfl.TfLiteNode) -> None:
        outputs = kernels.tensors_at(context, node.outputs.data)
        if not self._node.has_shapes:
            for tensor in outputs:
                kernels.make_dynamic(tensor)
            return
        inputs = kernels.tensors_at(context, node.inputs.data)
        given = [each and tensors.shape_of(each) for each in inputs]
        shapes = self._node.output_shapes(given, len(outputs))
        for tensor, shape in zip(outputs, shapes, strict=True):
            tensors.resize(context, tensor, shape)

    def invoke(self, node: Any) -> None:
        inputs, outputs = map(self._tensors.read, integers(node.inputs)), integers(node.outputs)
        for index, value in zip(outputs, self._node.run(inputs, len(outputs)), strict=True):
            self._tensors.store(self._node.name, index, value)
