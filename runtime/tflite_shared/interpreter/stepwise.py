"""The part of an interpreter that reaches tensors by their indices."""

from __future__ import annotations

import functools
import numbers
from collections.abc import Callable, Sequence
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

from ..arrays import Array
from ..details import Details
from ..flatbuffer.model_file import ModelFile
from ..turns import Turns
from .checked_graph import CheckedGraph
from .engine import Engine, MainGraph, QuickArrays

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")
_Self = TypeVar("_Self", bound="Stepwise")


def in_turn(
    method: Callable[Concatenate[_Self, _Parameters], _Result],
) -> Callable[Concatenate[_Self, _Parameters], _Result]:
    """Make a method wait for other threads, and refuse a closed or changed model."""

    def checked(self: _Self, /, *arguments: Any, **keywords: Any) -> _Result:
        self._file.stored.check_unchanged()
        result = method(self, *arguments, **keywords)
        self._file.stored.check_unchanged()
        return result

    @functools.wraps(method)
    def take_turn(self: _Self, /, *arguments: Any, **keywords: Any) -> _Result:
        return self._turns.take(checked, self, *arguments, **keywords)

    return cast(Any, take_turn)  # type: ignore[no-any-return]


class Stepwise:
    """The steps of a run, each a call of its own: resize, allocate, set, invoke and get."""

    _turns: Turns
    _file: ModelFile
    _engine: Engine
    _main: MainGraph
    _quick: QuickArrays
    _graphs: list[CheckedGraph]

    @in_turn
    def allocate_tensors(self) -> None:
        """Give the tensors their memory. Call it before the first run, and after a resize.

        Raises:
            RuntimeError: An operator is missing, the inputs' shapes do not fit together, or the
                accelerators cannot run the model.
            UnsupportedError: The library would abort on a node, or compute nonsense.
        """
        self._graphs[0].allocate()

    @in_turn
    def resize_tensor_input(
        self, input_index: int, tensor_size: Sequence[int] | Array, strict: bool = False
    ) -> None:
        """Give an input another shape. Call `allocate_tensors` after it.

        Args:
            input_index: The tensor's `index` from its details, not its place among the inputs.
            tensor_size: The new shape.
            strict: Whether only the dimensions that the model leaves open may change.

        Raises:
            ArgumentError: The index is out of range, or `tensor_size` is no shape.
            RuntimeError: `strict` forbids the shape.
            UnsupportedError: In `litert_numpy`, it is an inner tensor.
        """
        self._graphs[0].resize(input_index, tensor_size, strict)

    # The quick path. `set_tensor`, `invoke` and `get_tensor` each spell out their usual case, which
    # makes a tiny model's round trip several times faster. Setting and getting need no lock there,
    # because a quick array is NumPy's memory, which stays valid whatever another thread does.

    def set_tensor(self, tensor_index: int, value: Any) -> None:
        """Copy values into a tensor.

        Args:
            tensor_index: The tensor's `index`, from its details.
            value: An array of the tensor's own dtype and shape. Nothing is converted.

        Raises:
            ValueError: The index, dtype or shape is wrong, or the tensor is a constant or is not
                allocated.
            UnsupportedError: In `litert_numpy`, it is an inner tensor.
        """
        try:
            array, dtype, shape = self._quick[tensor_index]
            if value.dtype is dtype and value.shape == shape and not self._turns.busy:
                array[...] = value
                return
        except (KeyError, AttributeError, TypeError):
            pass
        self._in_graph(0, CheckedGraph.set, tensor_index, value)

    def invoke(self) -> None:
        """Run the model on the values that its inputs have, without the GIL.

        An exception in a Python operator or delegate comes out as it was raised.

        Raises:
            RuntimeError: The tensors are not allocated, or the run failed.
            ValueError: A resize left an array from `bind` the wrong shape.
            CancelledError: `cancel` stopped the run.

        Example:
            >>> import numpy as np
            >>> import tiny_models  # with PYTHONPATH=examples
            >>> from litert_numpy import Interpreter  # or tflite_numpy
            >>> interpreter = Interpreter(model_content=tiny_models.add())
            >>> interpreter.allocate_tensors()
            >>> for each in interpreter.get_input_details():
            ...     interpreter.set_tensor(each["index"], np.float32([1, 2, 3, 4]))
            >>> interpreter.invoke()
            >>> interpreter.get_tensor(interpreter.get_output_details()[0]["index"])
            array([2., 4., 6., 8.], dtype=float32)
        """
        turns = self._turns
        with turns.lock:
            if turns.busy or (run := self._main.quick_run) is None:
                return self._in_graph(0, CheckedGraph.run)
            try:
                turns.busy = True
                if status := run():
                    raise self._engine.failure(status)
            except BaseException:
                self._main.forget_run()
                raise
            finally:
                turns.busy = turns.cancelled = False

    def get_tensor(self, tensor_index: int, subgraph_index: int = 0) -> Array:
        """Copy a tensor's values out.

        Args:
            tensor_index: The tensor's `index`, from its details.
            subgraph_index: The tensor's subgraph; 0 is the main one.

        Returns:
            A new array; of a sparse tensor, with only the stored values. A number with no
            dimensions comes as a NumPy scalar.

        Raises:
            ValueError: An index is out of range, the tensor is not allocated, or it is an inner
                one whose values no run has kept.
            UnsupportedError: In `litert_numpy`, it is no input, output or constant.
        """
        if not (subgraph_index or self._turns.busy):
            try:
                return self._quick[tensor_index][0].copy()
            except (KeyError, TypeError):
                pass
        return self._in_graph(subgraph_index, CheckedGraph.get, tensor_index)

    @in_turn
    def _in_graph(self, number: int, work: Callable[..., _Result], *arguments: Any) -> _Result:
        if not 0 <= number < len(self._graphs):
            raise ValueError(f"subgraph_index is out of range: {number} of {len(self._graphs)}")
        return work(self._graphs[number], *arguments)

    def get_dense_tensor(self, tensor_index: int, subgraph_index: int = 0) -> Array:
        """Copy a tensor's values out, with the zeros that a sparse one leaves out.

        Args:
            tensor_index: The tensor's `index`, from its details.
            subgraph_index: The tensor's subgraph; 0 is the main one.

        Returns:
            A new array of the tensor's shape.

        Raises:
            ValueError: An index is out of range, the tensor is not allocated, or it is an inner
                one whose values no run has kept.
            UnsupportedError: In `litert_numpy`, it is no input, output or constant.
        """
        return self._in_graph(subgraph_index, CheckedGraph.get_dense, tensor_index)

    @in_turn
    def tensor(self, tensor_index: int) -> Callable[[], Array]:
        """Get at a tensor's memory without a copy.

        A view may be kept. It follows its tensor until that changes shape or the interpreter
        closes, and then keeps its last values. In `tflite_numpy` without XNNPACK, calling this
        before `invoke` makes the run keep an inner tensor.

        Args:
            tensor_index: The tensor's `index`, from its details.

        Returns:
            A function that gives a view. It is that function which raises, as `get_tensor` does.

        Example:
            >>> import tiny_models  # with PYTHONPATH=examples
            >>> from litert_numpy import Interpreter  # or tflite_numpy
            >>> interpreter = Interpreter(model_content=tiny_models.add())
            >>> interpreter.allocate_tensors()
            >>> left, right, total = (interpreter.tensor(index)() for index in range(3))
            >>> left[:], right[:] = 1, 2
            >>> interpreter.invoke()
            >>> total
            array([3., 3., 3., 3.], dtype=float32)
        """
        if isinstance(tensor_index, numbers.Integral) and self._graphs[0].has(tensor_index):
            self._main.keep(int(tensor_index))
        return functools.partial(self._view, tensor_index)

    def _view(self, index: int) -> Array:
        if not self._turns.busy and (quick := self._quick.get(index)):
            return quick[0].view()
        return self._in_graph(0, lambda main: self._main.view(main.checked(index)))

    @in_turn
    def bind(self, tensor_index: int, array: Array | None) -> None:
        """Make your array a tensor's memory, so that nothing is copied; `tflite_numpy` only.

        Args:
            tensor_index: The tensor's `index`, from its details.
            array: An array from `aligned_zeros` with the tensor's dtype and shape; None undoes it.

        Raises:
            ValueError: The index is out of range; the array's dtype, shape, order or alignment is
                wrong; or the tensor cannot move, as a constant or a string.
            TypeError: It is no NumPy array.
            UnsupportedError: In `litert_numpy`, whose `CompiledModel` has buffers instead.

        Example:
            >>> import tiny_models  # with PYTHONPATH=examples
            >>> from tflite_numpy import Interpreter, aligned_zeros
            >>> interpreter = Interpreter(model_content=tiny_models.add())
            >>> left, right, total = (aligned_zeros(4) for _ in range(3))
            >>> for index, array in enumerate([left, right, total]):
            ...     interpreter.bind(index, array)
            >>> left[:], right[:] = [1, 2, 3, 4], 10
            >>> interpreter.invoke()
            >>> total
            array([11., 12., 13., 14.], dtype=float32)
        """
        self._main.bind(self._graphs[0].checked(tensor_index), array)

    @in_turn
    def reset_all_variables(self) -> None:
        """Put the variable tensors, such as an RNN's state, back to zero; not the resources."""
        self._main.reset_variables()

    @in_turn
    def get_input_details(self) -> list[Details]:
        """Return the details of each input, in the model's order."""
        main = self._graphs[0]
        return list(map(main.details, main.source.inputs))

    @in_turn
    def get_output_details(self) -> list[Details]:
        """Return the details of each output, with its latest shape, in the model's order."""
        main = self._graphs[0]
        return list(map(main.details, main.source.outputs))

    def get_tensor_details(self, subgraph_index: int = 0) -> list[Details]:
        """Describe the tensors of a subgraph.

        Args:
            subgraph_index: Which subgraph; 0 is the main one.

        Returns:
            The details of each tensor that has a type, in the order of their indices.

        Raises:
            ValueError: The index is out of range.
            UnsupportedError: In `litert_numpy`, a resize or a run may have changed inner shapes.
        """
        return self._in_graph(subgraph_index, CheckedGraph.all_details)

    @in_turn
    def num_subgraphs(self) -> int:
        """Return how many subgraphs there are, with those of signatures and of control flow."""
        return len(self._graphs)
