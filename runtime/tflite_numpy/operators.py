"""Custom operators as NumPy functions."""

from __future__ import annotations

import functools
from typing import Any

import tensorflowlite as tfl
from tflite_shared.operators import CustomOp, CustomOps, NodeFunction, by_name

from . import kernels, tensors

_LAST_VERSION = 32  # the runtime stores a registration for each version in the range


def register(options: tfl.TfLiteInterpreterOptions, operators: CustomOps) -> None:
    for each in by_name(operators).values():
        make = functools.partial(_Kernel, each)
        registration = kernels.registration(each.name, tfl.kTfLiteBuiltinCustom, make)
        tfl.TfLiteInterpreterOptionsAddCustomOp(options, each.name, registration, 1, _LAST_VERSION)


class _Kernel:
    def __init__(self, operator: CustomOp, context: object, buffer: Any, length: int) -> None:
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
            kernels.resize(context, tensor, shape)

    def invoke(self, context: tfl.TfLiteContext, node: tfl.TfLiteNode) -> None:
        # Copies, so that an operator may keep its inputs.
        inputs = kernels.tensors_at(context, node.inputs.data)
        outputs = list(node.outputs.data)
        values = self._node.run([each and tensors.read(each) for each in inputs], len(outputs))
        for tensor, value in zip(kernels.tensors_at(context, outputs), values, strict=True):
            kernels.store(self._node.name, context, tensor, value)
