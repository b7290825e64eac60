"""The public classes that each layer's `Interpreter` inherits."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from ..arrays import Outputs
from ..details import Details, SignatureNames
from ..errors import NO_PICKLING, UnsupportedError
from ..flatbuffer.loading import open_model
from ..flatbuffer.model_file import ModelFile
from ..flatbuffer.nodes import OpDetails, op_details
from ..flatbuffer.storage import Content, ModelPath
from ..operators import CustomOp, CustomOps, by_name
from ..options import HardwareAccelerator, OpResolverType, resolver_type, thread_count
from ..profile import Profile
from ..summary import represent
from ..turns import Turns
from .checked_graph import CheckedGraph
from .engine import Engine, Settings
from .signature_runner import SignatureRunner
from .stepwise import Stepwise, in_turn

if TYPE_CHECKING:
    from typing_extensions import Self


class Interpreter(Stepwise):
    """Runs one model. Threads that share an interpreter take turns, call by call."""

    experimental_compress_quantization_zero_points = False
    """Always False: neither C API offers it."""

    def __init__(
        self,
        model_path: ModelPath | None = None,
        model_content: Content | None = None,
        experimental_delegates: Iterable[Any] | None = None,
        num_threads: int | None = None,
        experimental_op_resolver_type: OpResolverType = OpResolverType.AUTO,
        experimental_preserve_all_tensors: bool = False,
        experimental_disable_delegate_clustering: bool = False,
        experimental_default_delegate_latest_features: bool = False,
        experimental_compress_quantization_zero_points: bool = False,
        experimental_disable_delegate_node_fusion: bool = False,
        experimental_force_delegate_node_profiling: bool = False,
        *,
        xnnpack: bool = True,
        hardware_accel: HardwareAccelerator = HardwareAccelerator.CPU,
        custom_ops: CustomOps = (),
        profile: bool = False,
    ) -> None:
        """Load a model from a file or from bytes.

        Args:
            model_path: A `.tflite` file.
            model_content: Such a file's bytes, in place of `model_path`.
            experimental_delegates: Delegates to offer the nodes to, in order; `tflite_numpy` only.
            num_threads: How many CPU threads share a run; None is one.
            experimental_op_resolver_type: Which kernels run the model.
            experimental_preserve_all_tensors: Whether inner tensors keep their values after a
                run, which turns XNNPACK off; `tflite_numpy` only.
            experimental_disable_delegate_clustering: Must be False: neither C API offers it.
            experimental_default_delegate_latest_features: Whether XNNPACK uses the features that
                it leaves off by default; `tflite_numpy` only.
            experimental_compress_quantization_zero_points: Must be False: neither C API offers it.
            experimental_disable_delegate_node_fusion: Must be False: neither C API offers it.
            experimental_force_delegate_node_profiling: Must be False: neither C API offers it.
            xnnpack: Whether XNNPACK takes the operators that it has.
            hardware_accel: The processors that may run it; beyond the CPU, `litert_numpy` only.
            custom_ops: Python operators: a list of `@custom_op`, or functions by name.
            profile: Whether to time each operator, for `profile`.

        Raises:
            ArgumentError: The model is missing or damaged, or is given twice or not at all.
            ValueError: `num_threads`, `hardware_accel` or the resolver type has no such value.
            TypeError: The model, an operator or a delegate is of the wrong class.
            UnsupportedError: This layer or its library lacks what an argument or the model needs.
        """
        delegates = list(experimental_delegates or ())
        experimental = {
            "delegates": delegates,
            "preserve_all_tensors": experimental_preserve_all_tensors,
            "disable_delegate_clustering": experimental_disable_delegate_clustering,
            "default_delegate_latest_features": experimental_default_delegate_latest_features,
            "compress_quantization_zero_points": experimental_compress_quantization_zero_points,
            "disable_delegate_node_fusion": experimental_disable_delegate_node_fusion,
            "force_delegate_node_profiling": experimental_force_delegate_node_profiling,
        }
        resolver = resolver_type(experimental_op_resolver_type)
        if not xnnpack and resolver is not OpResolverType.BUILTIN_REF:
            resolver = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
        self._profile = Profile() if profile else None
        settings = Settings(
            thread_count(num_threads),
            resolver,
            HardwareAccelerator(hardware_accel),
            delegates,
            by_name(custom_ops),
            self._profile,
            [f"experimental_{name}" for name, value in experimental.items() if value],
        )
        self._turns = Turns("interpreter")
        self._file = open_model(model_path, model_content)
        self._engine = self._start_engine(self._file, settings, self._turns)
        self._main, self._quick = self._engine.main, self._engine.main.quick_arrays
        graphs = [self._main, *self._engine.others]
        self._graphs = list(map(CheckedGraph, self._file.subgraphs, graphs))

    def _start_engine(self, file: ModelFile, settings: Settings, turns: Turns) -> Engine:
        raise NotImplementedError("use the Interpreter of tflite_numpy or of litert_numpy")

    @in_turn
    def __call__(self, *inputs: Any) -> Outputs:
        """Allocate, set the inputs, invoke and copy the outputs out, in one turn.

        An array must have its input's dtype; Python's numbers and lists are given it. The
        dimensions that the model leaves open follow the values. An exception in a Python operator
        comes out as it was raised.

        Args:
            *inputs: A value for each input, in the order of `get_input_details`.

        Returns:
            A new array if there is one output, or else a tuple of them in the model's order.
            A number with no dimensions comes as a NumPy scalar.

        Raises:
            ValueError: The number of values, a dtype or a shape is wrong, or a number does not
                fit its input's type.
            UnsupportedError: The library would abort on a node, or compute nonsense.
            RuntimeError: Allocating or running failed, or an operator is missing.
            CancelledError: `cancel` stopped the run.

        Example:
            >>> import tiny_models  # with PYTHONPATH=examples
            >>> from litert_numpy import Interpreter  # or tflite_numpy
            >>> interpreter = Interpreter(model_content=tiny_models.add())
            >>> interpreter([1, 2, 3, 4], [10, 10, 10, 10])
            array([11., 12., 13., 14.], dtype=float32)
        """
        main, quick = self._graphs[0], self._quick
        if len(inputs) != len(main.source.inputs):
            raise ValueError(f"the model takes {len(main.source.inputs)} inputs, not {len(inputs)}")
        values = dict(zip(main.source.inputs, inputs, strict=True))
        if self._main.quick_run is None or not all(map(self._set_quickly, values, inputs)):
            main.feed(values, strict=True)
        main.run()
        outputs = [quick[i][0].copy() if i in quick else main.get(i) for i in main.source.outputs]
        return outputs[0] if len(outputs) == 1 else tuple(outputs)

    def _set_quickly(self, index: int, value: Any) -> bool:
        array, dtype, shape = self._quick.get(index, (None, None, None))
        if array is None or type(value) is not np.ndarray:
            return False
        if fits := value.dtype is dtype and value.shape == shape:
            array[...] = value
        return fits

    def get_signature_list(self) -> dict[str, SignatureNames]:
        """Return the names in each signature, by its key; nothing if the model declares none."""
        return {
            key: {"inputs": list(sides["inputs"]), "outputs": list(sides["outputs"])}
            for key, sides in self._get_full_signature_list().items()
        }

    @in_turn
    def get_signature_runner(self, signature_key: str | None = None) -> SignatureRunner:
        """Get what runs one of the model's named entry points.

        Args:
            signature_key: A key of `get_signature_list`; None if the model has just one.

        Returns:
            A runner, to be called with the inputs by name.

        Raises:
            ValueError: The key is unknown, or is None and the model has not exactly one.
        """
        known = self._file.signatures
        if signature_key is None and len(known) == 1:
            (signature_key,) = known
        if signature_key is None or signature_key not in known:
            raise ValueError(f"signature_key is {signature_key!r}; the model has {list(known)}")
        return SignatureRunner(self, known[signature_key])

    # These four are private in `ai_edge_litert` too, but pycoral and other tools call them.

    @in_turn
    def _get_full_signature_list(self) -> dict[str, dict[str, dict[str, int]]]:
        return {
            key: {"inputs": dict(each.inputs), "outputs": dict(each.outputs)}
            for key, each in self._file.signatures.items()
        }

    def _get_tensor_details(self, tensor_index: int, subgraph_index: int = 0) -> Details:
        return self._in_graph(subgraph_index, CheckedGraph.details, tensor_index)

    @in_turn
    def _get_op_details(self, op_index: int) -> OpDetails:
        return op_details(self._file, op_index)

    @in_turn
    def _get_ops_details(self) -> list[OpDetails]:
        return [op_details(self._file, each) for each in range(len(self._graphs[0].source.nodes))]

    @property
    def profile(self) -> Profile:
        """The time that each operator took, in every run so far.

        Raises:
            RuntimeError: The interpreter was made without `profile=True`.
        """
        if self._profile is None:
            raise RuntimeError("there is no profile: make the interpreter with profile=True")
        return self._profile

    def cancel(self) -> None:
        """From another thread, make the run in progress raise `CancelledError`.

        It stops between two operators, and all that one delegate runs counts as one. With no run
        in progress it does nothing.

        Raises:
            UnsupportedError: The library cannot cancel, as TfLite 2.9.0.
        """
        self._turns.cancel()
        self._engine.cancel()

    def close(self) -> None:
        """Free the runtime's memory, after any run in progress. Views stay valid."""
        self._turns.close(self._free)

    def _free(self) -> None:
        self._quick.clear()
        self._engine.close()
        del self._graphs, self._file

    def __repr__(self) -> str:
        return represent(self, getattr(self, "_file", None))

    def __reduce__(self) -> NoReturn:
        raise TypeError(NO_PICKLING)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class WithRegisterers(Interpreter):
    """An Interpreter whose custom operators come in `custom_op_registerers`."""

    def __init__(self, custom_op_registerers: Any = None, **kwargs: Any) -> None:
        """Load a model with custom operators.

        Args:
            custom_op_registerers: A `@custom_op` or a dictionary of functions by name, or a list
                of either.
            **kwargs: The arguments of `Interpreter`, whose errors apply too.

        Raises:
            UnsupportedError: A registerer is of another kind, such as a C++ function's name.
        """
        operators = by_name(kwargs.pop("custom_ops", ()))
        is_single = isinstance(custom_op_registerers, Mapping | CustomOp | str)
        for each in [custom_op_registerers] if is_single else custom_op_registerers or ():
            if not isinstance(each, Mapping | CustomOp):
                step = "Looking up symbol" if isinstance(each, str) else "Registering"
                raise UnsupportedError(
                    f"{step} {each!r} failed: a registerer in C++ needs an OpResolver, which the "
                    "C APIs do not offer. Pass a @custom_op, or a dictionary of functions by name"
                )
            operators.update(by_name(each if isinstance(each, Mapping) else [each]))
        super().__init__(custom_ops=operators, **kwargs)
