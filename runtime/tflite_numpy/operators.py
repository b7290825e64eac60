"""Custom operators as NumPy functions."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

import tensorflowlite as tfl

from . import kernels, tensors

_Function = Callable[..., Any]
_LAST_VERSION = 32  # the runtime stores a registration for each version in the range


def flexbuffer_options(encoded: bytes) -> Mapping[str, Any]:
    """Decode options as TensorFlow's converter writes them."""
    from flatbuffers import flexbuffers

    try:
        return dict(flexbuffers.Loads(encoded)) if encoded else {}
    except Exception as error:
        raise ValueError("the options are not a FlexBuffers map; give options=DECODER") from error


@dataclass(frozen=True)
class CustomOp:
    """What `custom_op` makes. Calling it calls the function."""

    name: str
    function: _Function
    shapes: _Function | None = None
    options: Callable[[bytes], Mapping[str, Any]] = flexbuffer_options

    def __call__(self, /, *arguments: Any, **options: Any) -> Any:
        return self.function(*arguments, **options)


def custom_op(
    name: str,
    *,
    shapes: _Function | None = None,
    options: Callable[[bytes], Mapping[str, Any]] = flexbuffer_options,
) -> Callable[[_Function], CustomOp]:
    """Decorate a function from input arrays to an output array, or to a tuple of them.

    Its keyword-only parameters get the node's options, which `options` decodes. A class keeps
    state: each node gets an instance, built from the options, and calls it.

    `shapes` maps the input shapes to the output's shape, or to a list of shapes. Without it the
    outputs are dynamic, and take the shapes of what is returned.
    """
    return lambda function: CustomOp(name, function, shapes, options)


def register(
    options: tfl.TfLiteInterpreterOptions, operators: Iterable[CustomOp] | Mapping[str, _Function]
) -> None:
    if isinstance(operators, Mapping):
        operators = [
            CustomOp(name, each.function, each.shapes, each.options)
            if isinstance(each, CustomOp)
            else CustomOp(name, each)
            for name, each in operators.items()
        ]
    for each in operators:
        if not isinstance(each, CustomOp):
            raise TypeError(f"{each!r} has no operator name; decorate it with @custom_op(NAME)")
        make = functools.partial(_Kernel, each)
        registration = kernels.registration(each.name, tfl.kTfLiteBuiltinCustom, make)
        tfl.TfLiteInterpreterOptionsAddCustomOp(options, each.name, registration, 1, _LAST_VERSION)


def _with_options(function: _Function, decode: Callable[[], Mapping[str, Any]]) -> _Function:
    """Fill in the options that a function or class asks for; decode none if it asks for none."""
    if not (
        inspect.isfunction(function) or inspect.ismethod(function) or inspect.isclass(function)
    ):
        return function
    parameters = inspect.signature(function).parameters.values()
    names = {
        each.name
        for each in parameters
        if each.kind is each.KEYWORD_ONLY or inspect.isclass(function)
    }
    takes_all = any(each.kind is each.VAR_KEYWORD for each in parameters)
    given = decode() if names or takes_all else {}
    return functools.partial(
        function, **{key: value for key, value in given.items() if takes_all or key in names}
    )


class _Kernel:
    def __init__(self, operator: CustomOp, context: object, buffer: Any, length: int) -> None:
        encoded = bytes(buffer) if length else b""
        decode = functools.cache(lambda: operator.options(encoded))
        function = _with_options(operator.function, decode)
        self._function = function() if inspect.isclass(operator.function) else function
        self._shapes = operator.shapes and _with_options(operator.shapes, decode)
        self._name = f"the operator {operator.name}"

    def prepare(self, context: tfl.TfLiteContext, node: tfl.TfLiteNode) -> None:
        outputs = kernels.tensors_at(context, node.outputs.data)
        if self._shapes is None:
            for tensor in outputs:
                kernels.make_dynamic(tensor)
            return
        inputs = kernels.tensors_at(context, node.inputs.data)
        shapes = list(self._shapes(*(each and tensors.shape_of(each) for each in inputs)))
        if outputs and not any(np.ndim(each) for each in shapes):
            shapes = [shapes]
        if len(shapes) != len(outputs):
            raise ValueError(f"{self._name} gave {len(shapes)} shapes for {len(outputs)} outputs")
        for tensor, shape in zip(outputs, shapes, strict=True):
            kernels.resize(context, tensor, shape)

    def invoke(self, context: tfl.TfLiteContext, node: tfl.TfLiteNode) -> None:
        # Copies, so that an operator may keep its inputs.
        inputs = kernels.tensors_at(context, node.inputs.data)
        returned = self._function(*(each and tensors.read(each) for each in inputs))
        outputs = kernels.tensors_at(context, node.outputs.data)
        values = kernels.results(self._name, returned, len(outputs))
        for tensor, value in zip(outputs, values, strict=True):
            kernels.store(self._name, context, tensor, value)
