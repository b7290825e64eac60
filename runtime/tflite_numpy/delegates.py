"""Delegates as Python classes."""

from __future__ import annotations

import abc
import copy
import os
import weakref
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeVar, cast

from numpy.typing import ArrayLike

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
    """An operator of the model, as the `supports` and `run` of a `Delegate` are given it."""

    index: int
    """Its place in its subgraph."""
    code: int
    """Its `TfLiteBuiltinOperator`."""
    op: str
    """A builtin's name, such as "CONV_2D", or a custom operator's."""
    version: int
    """The version of the operator that the model asks for."""
    inputs: list[Details | None]
    """The details of each input when the delegate was applied; None for one that is left out."""
    outputs: list[Details | None]
    """The details of each output at that time."""
    options: bytes
    """A custom operator's options as they are stored; empty for a builtin."""

    def __init__(self, session: Session, context: tfl.TfLiteContext, index: int) -> None:
        """Internal. An interpreter makes nodes for its delegates."""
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
        """Read a builtin's parameters, such as its fused activation.

        Args:
            record: Their class in `tensorflowlite`, such as `TfLiteAddParams`.

        Returns:
            A copy of them, or None if the node has none.

        Raises:
            TypeError: `record` is not this operator's class.
            ClosedError: The node's interpreter is closed.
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
    """Takes nodes over from an interpreter, and runs them in Python.

    Subclass it with `supports` and `run`, and pass an instance in `experimental_delegates`.
    XNNPACK gets the nodes that you leave.

    To keep results in memory of your own, add `read_buffer`. Then whatever `run` returns that is
    not NumPy's counts as a buffer; it needs a `shape`.

    Example:
        >>> import tiny_models  # with PYTHONPATH=examples
        >>> from tflite_numpy import Delegate, Interpreter
        >>> class Adder(Delegate):
        ...     def supports(self, node):
        ...         return node.op == "ADD"
        ...
        ...     def run(self, node, left, right):
        ...         print("running", node)
        ...         return left + right
        >>> interpreter = Interpreter(None, tiny_models.add(), experimental_delegates=[Adder()])
        >>> interpreter([1, 2, 3, 4], [1, 1, 1, 1])
        running <node 0: ADD>
        array([2., 3., 4., 5.], dtype=float32)
    """

    def __new__(cls, /, *arguments: Any, **keywords: Any) -> Self:
        """Make a subclass's instance. `Delegate(library, options)` itself is `load_delegate`.

        Args:
            *arguments: Those of the subclass's `__init__`, or of `load_delegate`.
            **keywords: Likewise.

        Returns:
            The instance, or the plug-in's delegate.
        """
        # Not in `__init__`, which would hide that of a subclass's other bases.
        is_plugin = cls is Delegate and (arguments or keywords)
        made: Any = load_delegate(*arguments, **keywords) if is_plugin else super().__new__(cls)
        return cast("Self", made)

    def supports(self, node: Node) -> bool:
        """Say whether to take a node over. It is asked as the interpreter is made.

        Args:
            node: A node that no earlier delegate took.

        Returns:
            True to have `run` compute it.

        Raises:
            NotImplementedError: The subclass does not define it.
        """
        raise NotImplementedError(f"{type(self).__name__} must define supports(node)")

    # With `*Any, **Any`, type checkers let a subclass name its inputs.
    def run(self, node: Node, /, *inputs: Any, **unused: Any) -> object:
        """Compute a node that `supports` took.

        Args:
            node: The node.
            *inputs: For each input an array, one of your buffers, or None if it is left out.
            **unused: Nothing is passed by keyword; a subclass leaves this out.

        Returns:
            The output, or a tuple of several: each an array or one of your buffers.

        Raises:
            NotImplementedError: The subclass does not define it.
        """
        raise NotImplementedError(f"{type(self).__name__} must define run(node, *inputs)")

    def read_buffer(self, buffer: Any) -> ArrayLike:
        """Give a buffer's values, when another node or the user needs them.

        Defining it is what lets `run` return buffers.

        Args:
            buffer: One that `run` returned.

        Returns:
            Its values, in its `shape`.
        """
        raise NotImplementedError

    def free_buffer(self, buffer: Any) -> None:  # noqa: B027
        """Free a buffer, once: when it is replaced, or its interpreter is closed.

        By default it does nothing.

        Args:
            buffer: One that `run` returned.
        """


# So what `load_delegate` gives is a Delegate, and the functions of `tensorflowlite` take it too.
Delegate.register(tfl.TfLiteDelegate)

if TYPE_CHECKING:

    class _Plugin(tfl.TfLiteDelegate, Delegate): ...


def load_delegate(
    library: str | os.PathLike[str], options: Mapping[Any, Any] | None = None
) -> _Plugin:
    """Load a delegate plug-in that is written in C.

    Args:
        library: The shared library's path or name, such as "libedgetpu.so.1".
        options: The plug-in's options, which it gets as text. Give a file's name as a `Path`.

    Returns:
        A delegate for `experimental_delegates`.

    Raises:
        OSError: The library cannot be loaded.
        AttributeError: It is no plug-in: it lacks `tflite_plugin_create_delegate`.
        ValueError: The plug-in made no delegate. The message has its complaints.
        TypeError: `library` is no path, or `options` no dictionary.
    """
    return cast("_Plugin", native_delegates.plugin(library, options))
