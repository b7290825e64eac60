"""Delegates as Python classes."""

from __future__ import annotations

import abc
import copy
import os
import weakref
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeVar, cast

import tensorflowlite as tfl
from tflite_shared.details import Details, details
from tflite_shared.flatbuffer.builtin_names import BUILTIN_NAMES

from . import native_delegates, tensors
from .builtin_operators import params_record
from .session import Session

if TYPE_CHECKING:
    from typing_extensions import Self

_Params = TypeVar("_Params", bound=tfl.Pointer)


class Node:
    """An operator of the model, as a delegate sees it."""

    index: int
    """Its place in its subgraph."""
    code: int
    """Its `TfLiteBuiltinOperator`."""
    op: str
    """A builtin's name, such as "CONV_2D", or a custom operator's."""
    version: int
    """The version of the operator that the model asks for."""
    inputs: list[Details | None]
    """The details of each input, as they were when the delegate was applied."""
    outputs: list[Details | None]
    """Likewise for each output."""
    options: bytes
    """A custom operator's options."""

    def __init__(self, session: Session, context: tfl.TfLiteContext, index: int) -> None:
        found = tfl.PointerPointer(1), tfl.PointerPointer(1)
        context.GetNodeAndRegistration(context, index, *found)
        node, operator = found[0].get(tfl.TfLiteNode), found[1].get(tfl.TfLiteRegistration)
        self.index, self.version = index, operator.version
        self.code = operator.builtin_code
        self.op = BUILTIN_NAMES.get(self.code, str(self.code))
        if self.code == tfl.kTfLiteBuiltinCustom:
            self.op = (operator.custom_name or b"").decode()
        source = session.file.subgraphs[list(map(int, session.contexts)).index(int(context))]
        self.inputs, self.outputs = (
            [
                details(source, each, tensors.state_of(context.tensors[each]))
                if each >= 0
                else None
                for each in side.data
            ]
            for side in (node.inputs, node.outputs)
        )
        self.options = bytes(node.custom_initial_data) if node.custom_initial_data_size else b""
        self._params, self._session = node.builtin_data, weakref.ref(session)

    def params(self, record: type[_Params]) -> _Params | None:
        """Return a copy of a builtin's parameters, given their class, such as TfLiteAddParams.

        Another operator's class raises TypeError. A node that has no parameters gives None.
        """
        session = self._session()
        if session is None or not session.handle:
            raise tfl.ClosedError("this node's interpreter is closed")
        if not self._params:
            return None
        own = params_record(self.op)
        if own is None or not (isinstance(record, type) and issubclass(record, own)):
            kind = own.__name__ if own else "of a type that the bindings do not know"
            asked = getattr(record, "__name__", record)
            raise TypeError(f"the parameters of {self.op} are {kind}, not {asked}")
        return copy.copy(record.cast(self._params))

    def __repr__(self) -> str:
        return f"<node {self.index}: {self.op}>"


class Delegate(abc.ABC):  # noqa: B024 - an ABC for `register` alone
    """Subclass it with `supports` and `run`, and pass an instance in `experimental_delegates`.

    To keep results in memory of your own, add `read_buffer`. Then whatever `run` returns that is
    not NumPy's counts as a buffer; it needs a `shape`.

    `Delegate(library, options)` itself is `load_delegate(library, options)`.
    """

    def __new__(cls, /, *arguments: Any, **keywords: Any) -> Self:
        # Not in `__init__`, which would hide that of a subclass's other bases.
        is_plugin = cls is Delegate and (arguments or keywords)
        made: Any = load_delegate(*arguments, **keywords) if is_plugin else super().__new__(cls)
        return cast("Self", made)

    def supports(self, node: Node) -> bool:
        """Whether to take the node over."""
        raise NotImplementedError(f"{type(self).__name__} must define supports(node)")

    # With `*Any, **Any`, type checkers let a subclass name its inputs.
    def run(self, node: Node, /, *inputs: Any, **unused: Any) -> Any:
        """Return the node's output, or a tuple. An input is an array or one of your buffers."""
        raise NotImplementedError(f"{type(self).__name__} must define run(node, *inputs)")

    def read_buffer(self, buffer: Any) -> Any:
        """Return a buffer's values. It is called only when the runtime needs them."""
        raise NotImplementedError

    def free_buffer(self, buffer: Any) -> None:  # noqa: B027
        """Called once for each buffer, when it is replaced or its interpreter is closed."""


# So what `load_delegate` gives is a Delegate, and the functions of `tensorflowlite` take it too.
Delegate.register(tfl.TfLiteDelegate)

if TYPE_CHECKING:

    class _Plugin(tfl.TfLiteDelegate, Delegate): ...


def load_delegate(
    library: str | os.PathLike[str], options: Mapping[Any, Any] | None = None
) -> _Plugin:
    """Load a delegate plug-in, such as libedgetpu.so.1, for `experimental_delegates`."""
    return cast("_Plugin", native_delegates.plugin(library, options))
