"""What Python operators and delegates share: a registration, and a node's inputs and outputs."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable
from typing import Any, Protocol

import tensorflowlite as tfl

from . import unchecked


class Kernel(Protocol):
    """The state of one node."""

    def prepare(self, context: tfl.TfLiteContext, node: tfl.TfLiteNode) -> None: ...
    def invoke(self, node: Any) -> None:
        """`node` is unchecked, and has `inputs`, `outputs` and `delegate` as addresses."""


def registration(
    name: str, code: int, make: Callable[[tfl.TfLiteContext, Any, int], Kernel]
) -> tfl.TfLiteRegistration:
    """`make` gets the context, a pointer to the node's initial data, and its length."""
    kernels: dict[int, Kernel] = {}
    keys = itertools.count(1)

    def init(context: tfl.TfLiteContext, buffer: Any, length: int) -> int:
        kernels[key := next(keys)] = make(context, buffer, length)
        return key

    def free(context: tfl.TfLiteContext, key: Any) -> None:
        kernels.pop(int(key or 0), None)

    def prepare(context: tfl.TfLiteContext, node: tfl.TfLiteNode) -> int:
        if node.user_data is None:
            return tfl.kTfLiteError  # its init raised
        kernels[int(node.user_data)].prepare(context, node)
        return tfl.kTfLiteOk

    return tfl.TfLiteRegistration(
        init=init,
        free=free,
        prepare=prepare,
        invoke=unchecked.invoker(lambda node: kernels[node.user_data].invoke(node)),
        builtin_code=code,
        custom_name=name,
        version=1,
    )


def tensors_at(context: tfl.TfLiteContext, indices: Iterable[int]) -> list[Any]:
    """An optional input that the model leaves out is None."""
    table = context.tensors
    return [table[index] if index >= 0 else None for index in indices]


def make_dynamic(tensor: tfl.TfLiteTensor) -> None:
    if tensor.allocation_type != tfl.kTfLiteDynamic:
        tensor.allocation_type, tensor.data.data = tfl.kTfLiteDynamic, None
