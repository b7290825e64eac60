"""Runs a signature of an interpreter's model."""

from __future__ import annotations

from typing import Any

from ..arrays import Array
from ..details import Details
from ..flatbuffer.model_file import Signature
from .checked_graph import CheckedGraph
from .stepwise import Stepwise


class SignatureRunner:
    """Runs one of a model's named entry points.

    Get one from `Interpreter.get_signature_runner`. It keeps its interpreter alive, and raises
    `ClosedError` once that is closed.

    Example:
        >>> import tiny_models  # with PYTHONPATH=examples
        >>> from litert_numpy import Interpreter  # or tflite_numpy
        >>> run = Interpreter(model_content=tiny_models.negate()).get_signature_runner("negate")
        >>> run(x_key=[1, 2, 3])
        {'y_key': array([-1., -2., -3.], dtype=float32)}
    """

    def __init__(self, interpreter: Stepwise, signature: Signature) -> None:
        """Internal. Use `Interpreter.get_signature_runner`."""
        self._interpreter = interpreter
        self._subgraph_index, self._inputs, self._outputs = signature

    def __call__(self, /, **inputs: Any) -> dict[str, Array]:
        """Resize the inputs to the values, allocate and run, in one turn.

        Args:
            **inputs: A value for each input, by its name. An array must have its input's dtype;
                Python's numbers and lists are given it.

        Returns:
            A copy of each output, by its name.

        Raises:
            ValueError: A name or a dtype is wrong, or a number does not fit its input's type.
            RuntimeError: The shapes do not fit together, the run failed, or an operator is missing.
            UnsupportedError: The library cannot run it, as TfLite 2.9.0 beyond the first subgraph.
            CancelledError: The interpreter's `cancel` stopped the run.
        """
        if inputs.keys() != self._inputs.keys():
            raise ValueError(f"the signature takes {list(self._inputs)}, not {list(inputs)}")
        return self._interpreter._in_graph(self._subgraph_index, self._run, inputs)

    def _run(self, graph: CheckedGraph, inputs: dict[str, Any]) -> dict[str, Array]:
        graph.feed({self._inputs[name]: value for name, value in inputs.items()}, strict=False)
        graph.run()
        return {name: graph.get(index) for name, index in self._outputs.items()}

    def get_input_details(self) -> dict[str, Details]:
        """Return the details of each input, by name."""
        return self._details(self._inputs)

    def get_output_details(self) -> dict[str, Details]:
        """Return the details of each output, by name."""
        return self._details(self._outputs)

    def _details(self, indices: dict[str, int]) -> dict[str, Details]:
        return self._interpreter._in_graph(
            self._subgraph_index, lambda graph: {k: graph.details(i) for k, i in indices.items()}
        )
