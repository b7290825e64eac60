"""Delegates as Python classes."""

from __future__ import annotations

import copy
import re
import weakref
from typing import Any, TypeVar

import tensorflowlite as tfl

from .details import Details, details
from .session import Session

_Params = TypeVar("_Params", bound=tfl.Pointer)
# Where the schema's names have an underscore: Conv2d is CONV_2D, and Relu0To1 is RELU_0_TO_1.
_WORD_BREAK = re.compile(r"(?<=.)(?=[A-Z])|(?<!fft)(?=\dd)|(?<=To)(?=\d)|(?<=[a-z])(?=\dTo)")


def builtin_name(code: int) -> str:
    names = {member.value: member.name for member in tfl.TfLiteBuiltinOperator}
    return _WORD_BREAK.sub("_", names.get(code, str(code)).removeprefix("kTfLiteBuiltin")).upper()


class Node:
    """An operator of the model, as a delegate sees it."""

    index: int
    op: str
    """A builtin's name, such as "CONV_2D", or a custom operator's."""
    version: int
    inputs: list[Details | None]
    """The details of each input, as they were when the delegate was applied."""
    outputs: list[Details | None]
    options: bytes
    """A custom operator's options."""

    def __init__(self, session: Session, context: tfl.TfLiteContext, index: int) -> None:
        found = tfl.PointerPointer(1), tfl.PointerPointer(1)
        context.GetNodeAndRegistration(context, index, *found)
        node, operator = found[0].get(tfl.TfLiteNode), found[1].get(tfl.TfLiteRegistration)
        self.index, self.version = index, operator.version
        self.code: int = operator.builtin_code
        is_custom = self.code == tfl.kTfLiteBuiltinCustom
        self.op = (operator.custom_name or b"").decode() if is_custom else builtin_name(self.code)
        self.inputs, self.outputs = (
            [details(context, each) if each >= 0 else None for each in side.data]
            for side in (node.inputs, node.outputs)
        )
        self.options = bytes(node.custom_initial_data) if node.custom_initial_data_size else b""
        self._params, self._session = node.builtin_data, weakref.ref(session)

    def params(self, record: type[_Params]) -> _Params | None:
        """Return a copy of a builtin's parameters, given their class, such as TfLiteAddParams."""
        session = self._session()
        if session is None or not session.handle:
            raise tfl.ClosedError("this node's interpreter is closed")
        return copy.copy(record.cast(self._params)) if self._params else None

    def __repr__(self) -> str:
        return f"<node {self.index}: {self.op}>"


class Delegate:
    """Subclass it with `supports` and `run`, and pass an instance in `experimental_delegates`.

    To keep results in memory of your own, add `read_buffer`. Then whatever `run` returns that is
    not NumPy's counts as a buffer; it needs a `shape`.
    """

    def supports(self, node: Node) -> bool:
        """Whether to take the node over."""
        raise NotImplementedError(f"{type(self).__name__} must define supports(node)")

    def run(self, node: Node, /, *inputs: Any) -> Any:
        """Return the node's output, or a tuple. An input is an array or one of your buffers."""
        raise NotImplementedError(f"{type(self).__name__} must define run(node, *inputs)")

    def read_buffer(self, buffer: Any) -> Any:
        """Return a buffer's values. It is called only when the runtime needs them."""
        raise NotImplementedError

    def free_buffer(self, buffer: Any) -> None:
        """Called once for each buffer, when it is replaced or its interpreter is closed."""
