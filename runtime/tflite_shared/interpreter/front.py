"""The public classes, which each layer's `Interpreter` inherits."""

from __future__ import annotations

import functools
import numbers
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Concatenate, NoReturn, ParamSpec, TypeVar, cast

import numpy as np

from ..arrays import Array
from ..details import Details
from ..errors import NO_PICKLING, UnsupportedError
from ..flatbuffer.loading import open_model
from ..flatbuffer.model_file import ModelFile, Signature
from ..flatbuffer.nodes import OpDetails, op_details
from ..flatbuffer.storage import Content, ModelPath
from ..operators import CustomOp, CustomOps, by_name
from ..options import HardwareAccelerator, OpResolverType, resolver_type, thread_count
from ..profile import Profile
from ..summary import represent
from ..turns import Turns
from .checked_graph import CheckedGraph
from .engine import Engine, Settings

if TYPE_CHECKING:
    from typing_extensions import Self

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")
_Self = TypeVar("_Self", bound="Interpreter")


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


class Interpreter:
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
        """Load a model from a file or from bytes, with the arguments of `ai_edge_litert`.

        Beyond those, `xnnpack=False` leaves out the default delegate, `hardware_accel` chooses the
        processors, `custom_ops` gives operators in Python, and `profile=True` times each operator.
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
    def __call__(self, *inputs: Any) -> Any:
        """Run the model on a value for each input; return its output, or a tuple of several.

        The dimensions that the model leaves open follow the values.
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

    @in_turn
    def allocate_tensors(self) -> None:
        """Give the tensors their memory. Call it before the first run, and after a resize."""
        self._graphs[0].allocate()

    @in_turn
    def resize_tensor_input(
        self, input_index: int, tensor_size: Sequence[int] | Array, strict: bool = False
    ) -> None:
        """Give an input another shape; with `strict`, only where the model leaves it open.

        `input_index` is the tensor's index, as `get_input_details` gives it.
        """
        self._graphs[0].resize(input_index, tensor_size, strict)

    # The quick path. `set_tensor`, `invoke` and `get_tensor` each spell out their usual case, which
    # makes a tiny model's round trip several times faster. Setting and getting need no lock there,
    # because a quick array is NumPy's memory, which stays valid whatever another thread does.

    def set_tensor(self, tensor_index: int, value: Any) -> None:
        """Copy in an array of the tensor's own type and shape."""
        try:
            array, dtype, shape = self._quick[tensor_index]
            if value.dtype is dtype and value.shape == shape and not self._turns.busy:
                array[...] = value
                return
        except (KeyError, AttributeError, TypeError):
            pass
        self._in_graph(0, CheckedGraph.set, tensor_index, value)

    def invoke(self) -> None:
        """Run the model, without the GIL."""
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

    def get_tensor(self, tensor_index: int, subgraph_index: int = 0) -> Any:
        """Return a copy of the tensor's values."""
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
        """Like `get_tensor`, but a sparse tensor comes with its zeros and its shape."""
        return self._in_graph(subgraph_index, CheckedGraph.get_dense, tensor_index)

    @in_turn
    def tensor(self, tensor_index: int) -> Callable[[], Array]:
        """Return a function that gives a view of the tensor.

        A view may be kept. It follows its tensor until that changes shape or the interpreter
        closes, and then keeps its last values.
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
        """Make an array from `aligned_zeros` the tensor's memory, so that nothing is copied.

        None undoes it. Only `tflite_numpy` offers this.
        """
        self._main.bind(self._graphs[0].checked(tensor_index), array)

    @in_turn
    def reset_all_variables(self) -> None:
        """Put the variable tensors, such as an RNN's state, back to zero; not the resources."""
        self._main.reset_variables()

    @in_turn
    def get_input_details(self) -> list[Details]:
        """Describe each input, in the model's order: index, name, shape, type and quantization."""
        main = self._graphs[0]
        return list(map(main.details, main.source.inputs))

    @in_turn
    def get_output_details(self) -> list[Details]:
        """Describe each output, in the model's order. A dynamic one has its latest shape."""
        main = self._graphs[0]
        return list(map(main.details, main.source.outputs))

    def get_tensor_details(self, subgraph_index: int = 0) -> list[Details]:
        """Describe every tensor of a subgraph that has a shape and a type."""
        return self._in_graph(subgraph_index, CheckedGraph.all_details)

    @in_turn
    def num_subgraphs(self) -> int:
        """Count the subgraphs, with those of signatures and of control flow."""
        return len(self._graphs)

    def get_signature_list(self) -> dict[str, dict[str, list[str]]]:
        """Return the names of the "inputs" and "outputs" of each signature, by its key."""
        return {
            key: {side: list(indices) for side, indices in sides.items()}
            for key, sides in self._get_full_signature_list().items()
        }

    @in_turn
    def get_signature_runner(self, signature_key: str | None = None) -> SignatureRunner:
        """Return what runs a signature. The key may be left out if the model has just one."""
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
        """The time that each operator took, in every run so far. It needs `profile=True`."""
        if self._profile is None:
            raise RuntimeError("there is no profile: make the interpreter with profile=True")
        return self._profile

    def cancel(self) -> None:
        """From another thread, make the run in progress raise CancelledError.

        It stops between two operators, and all that one delegate runs counts as one.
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
        """A registerer is a `@custom_op`, or a dictionary from operators' names to functions."""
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


class SignatureRunner:
    """Runs one of a model's named entry points. `get_signature_runner` makes it."""

    def __init__(self, interpreter: Interpreter, signature: Signature) -> None:
        self._interpreter = interpreter
        self._subgraph_index, self._inputs, self._outputs = signature

    def __call__(self, /, **inputs: Any) -> dict[str, Array]:
        """Run on a value for each input, by name; return the outputs, by name."""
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
