"""A model that was compiled for the CPU, a GPU or an NPU."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

from tflite_shared.arrays import Array, Shape, as_shape
from tflite_shared.errors import NO_PICKLING, ArgumentError
from tflite_shared.flatbuffer.loading import open_model
from tflite_shared.flatbuffer.model_file import ModelFile
from tflite_shared.flatbuffer.storage import Content, ModelPath
from tflite_shared.operators import CustomOps, by_name
from tflite_shared.options import thread_count
from tflite_shared.profile import Profile
from tflite_shared.summary import represent
from tflite_shared.turns import Turns

from .array_runs import as_arrays, run_on_arrays
from .buffer_runs import BufferRun
from .compiling import Acceleration
from .details import SignatureDetails, TensorDetails, tensor_details
from .element_types import check_rank
from .entries import Entry
from .environment import Environment, EnvironmentOptions
from .options import (
    CpuKernelMode,
    CpuOptions,
    GpuOptions,
    HardwareAccelerator,
    IntelOpenVinoOptions,
    Options,
    QualcommOptions,
)
from .requirements import BufferRequirements, create_storage, requirements
from .runs import Queue, Run
from .session import Session
from .signatures import Port, Signature, at, check_shape, in_order, named, names_of, read_signatures
from .tensor_buffer import EPOCH, TensorBuffer, new_epoch
from .workspace import Workspace

if TYPE_CHECKING:
    from typing_extensions import Self

__all__ = [
    "CompiledModel",
    "CpuKernelMode",
    "CpuOptions",
    "Environment",
    "EnvironmentOptions",
    "GpuOptions",
    "HardwareAccelerator",
    "IntelOpenVinoOptions",
    "Options",
    "QualcommOptions",
    "TensorBuffer",
]

_BUFFER_SETS_KEPT = 4


class CompiledModel:
    """Make one with `from_file` or `from_buffer`. Threads may share it, and take turns."""

    def __init__(
        self,
        file: ModelFile,
        hardware_accel: HardwareAccelerator | None,
        environment: Environment | None,
        options: Options | None,
        custom_ops: CustomOps,
        profile: bool,
        num_threads: int | None,
    ) -> None:
        if options is None:
            accelerators = HardwareAccelerator.CPU if hardware_accel is None else hardware_accel
            options = Options(accelerators, CpuOptions(num_threads=thread_count(num_threads)))
        elif hardware_accel is not None:
            raise ValueError("Pass either options or hardware_accel, not both.")
        elif num_threads is not None:
            raise ValueError("Pass either options or num_threads, not both.")
        if not isinstance(options, Options) or not isinstance(environment, Environment | None):
            raise TypeError(
                "options and environment must be litert_numpy's Options and Environment"
            )
        self._environment = environment or Environment.create()
        self._signatures = read_signatures(file)
        self._turns, self._queue = Turns("model"), Queue()
        self._profile = Profile() if profile else None
        self._session = session = Session(
            file,
            {each.subgraph for each in self._signatures},
            self._environment,
            options,
            by_name(custom_ops),
            self._profile,
            self._turns,
        )
        with self._turns.lock:
            session.compile({})
        self._acceleration = session.compiled.acceleration
        self._workspaces = {n: Workspace(session, each) for n, each in session.entries.items()}
        self._buffer_runs: dict[tuple[Any, ...], BufferRun] = {}
        self._latest: BufferRun | None = None
        """The buffers that ran last, if nothing has happened to the model since."""
        self._environment._close_with_it(self._close)

    @classmethod
    def from_file(
        cls,
        model_path: ModelPath,
        hardware_accel: HardwareAccelerator | None = None,
        environment: Environment | None = None,
        options: Options | None = None,
        *,
        custom_ops: CustomOps = (),
        profile: bool = False,
        num_threads: int | None = None,
    ) -> CompiledModel:
        """Compile a `.tflite` file.

        `hardware_accel` and `num_threads` are short for `options`; the default is one CPU thread.
        """
        file = open_model(model_path, None)
        return cls(file, hardware_accel, environment, options, custom_ops, profile, num_threads)

    @classmethod
    def from_buffer(
        cls,
        model_data: Content,
        hardware_accel: HardwareAccelerator | None = None,
        environment: Environment | None = None,
        options: Options | None = None,
        *,
        custom_ops: CustomOps = (),
        profile: bool = False,
        num_threads: int | None = None,
    ) -> CompiledModel:
        """Compile the content of a `.tflite` file, as `from_file` does."""
        file = open_model(None, model_data)
        return cls(file, hardware_accel, environment, options, custom_ops, profile, num_threads)

    def reset_state(self) -> None:
        """Put the variables, tables and random streams back as they were when it was loaded.

        That compiles the model again. The inputs keep their shapes, and buffers stay valid.
        """

        def reset() -> None:
            self._latest = None
            self._session.reset()

        self._queue.drain()
        self._turns.take(reset)

    def close(self) -> None:
        """Free the model, once its runs are over. Its buffers and their views stay valid."""
        self._close("close() was called")

    def _close(self, reason: str) -> None:
        self._queue.drain()
        self._turns.close(self._free, reason)

    def _free(self) -> None:
        self._latest, self._buffer_runs, self._workspaces, self._signatures = None, {}, {}, []
        self._session.close()

    def __repr__(self) -> str:
        return represent(self, getattr(self._session, "file", None))

    def __reduce__(self) -> NoReturn:
        raise TypeError(NO_PICKLING)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def environment(self) -> Environment:
        """The environment that was given, or the one that was made for this model."""
        return self._environment

    @property
    def acceleration(self) -> Acceleration:
        """Which accelerators run the model, and why the others do not."""
        return self._acceleration

    @property
    def profile(self) -> Profile:
        """The time that each operator took, for a model made with `profile=True`."""
        if self._profile is None:
            raise RuntimeError("there is no profile: make the model with profile=True")
        return self._profile

    def is_fully_accelerated(self) -> bool:
        """Whether delegates took every operator. The CPU's XNNPACK is one; see `acceleration`."""
        return self._turns.take(lambda: self._session.compiled.is_fully_accelerated)

    def _all_signatures(self) -> list[Signature]:
        self._turns.check_open()
        return self._signatures

    def _signature(self, index: int) -> Signature:
        return at(self._all_signatures(), index, "signature")

    def _named(self, key: str) -> Signature:
        if (index := self.get_signature_index(key)) < 0:
            known = list(self.get_signature_list())
            raise ArgumentError(f"Unknown signature: {key}; there are {known}")
        return self._signatures[index]

    def get_num_signatures(self) -> int:
        """Return how many signatures there are. A model that declares none has one."""
        return len(self._all_signatures())

    def get_signature_by_index(self, index: int) -> SignatureDetails:
        """Return a signature's key, and the names of its inputs and outputs in order."""
        found = self._signature(index)
        inputs, outputs = names_of(found.inputs), names_of(found.outputs)
        return {"key": found.key, "inputs": inputs, "outputs": outputs}

    def get_signature_list(self) -> dict[str, dict[str, list[str]]]:
        """Return the names of the inputs and outputs of each signature, by its key."""
        return {
            each.key: {"inputs": names_of(each.inputs), "outputs": names_of(each.outputs)}
            for each in self._all_signatures()
        }

    def get_signature_index(self, key: str) -> int:
        """Return the index of a signature, or -1. An empty key means the first."""
        if not isinstance(key, str):
            raise TypeError(f"a signature's key is a str, not {type(key).__name__}")
        for signature in self._all_signatures():
            if not key or key == signature.key:
                return signature.number
        return -1

    def _prepared(self, port: Port) -> Entry:
        """During a turn, let a port's subgraph catch up with any resize."""
        entry, self._latest = self._session.entries[port.subgraph], None
        # Inputs are resized one by one, so on the CPU they need not fit together yet.
        if not port.is_input or self._acceleration.used != HardwareAccelerator.CPU:
            self._session.prepare(entry, entry.inputs)
        return entry

    def _details(self, port: Port) -> TensorDetails:
        def read() -> TensorDetails:
            entry = self._session.entries[port.subgraph] if port.is_input else self._prepared(port)
            return tensor_details(entry, port.tensor_index)

        return self._turns.take(read)

    def _requirements(self, port: Port) -> BufferRequirements:
        session, index = self._session, port.tensor_index
        return self._turns.take(lambda: requirements(session, self._prepared(port), index))

    def _new_buffer(self, port: Port) -> TensorBuffer:
        session, index = self._session, port.tensor_index
        storage = self._turns.take(lambda: create_storage(session, self._prepared(port), index))
        return TensorBuffer(storage)

    def get_input_tensor_details(self, signature_key: str = "") -> dict[str, TensorDetails]:
        """Return the details of each input, with its present shape, by its name."""
        return {port.name: self._details(port) for port in self._named(signature_key).inputs}

    def get_output_tensor_details(self, signature_key: str = "") -> dict[str, TensorDetails]:
        """Return the details of each output, with its latest known shape, by its name."""
        return {port.name: self._details(port) for port in self._named(signature_key).outputs}

    def get_input_buffer_requirements(
        self, input_index: int, signature_index: int = 0
    ) -> BufferRequirements:
        """Return the size and the kinds of buffer that suit an input."""
        ports = self._signature(signature_index).inputs
        return self._requirements(at(ports, input_index, "input"))

    def get_output_buffer_requirements(
        self, output_index: int, signature_index: int = 0
    ) -> BufferRequirements:
        """Return the size and the kinds of buffer that suit an output."""
        ports = self._signature(signature_index).outputs
        return self._requirements(at(ports, output_index, "output"))

    def create_input_buffers(self, signature_index: int = 0) -> list[TensorBuffer]:
        """Return a new buffer for each input, in the memory that its accelerator prefers."""
        return list(map(self._new_buffer, self._signature(signature_index).inputs))

    def create_output_buffers(self, signature_index: int = 0) -> list[TensorBuffer]:
        """Return a new buffer for each output, in the memory that its accelerator prefers."""
        return list(map(self._new_buffer, self._signature(signature_index).outputs))

    def create_input_buffer_by_name(self, signature_key: str, input_name: str) -> TensorBuffer:
        """Return a new buffer for one input."""
        return self._new_buffer(named(self._named(signature_key).inputs, input_name, "input"))

    def create_output_buffer_by_name(self, signature_key: str, output_name: str) -> TensorBuffer:
        """Return a new buffer for one output."""
        return self._new_buffer(named(self._named(signature_key).outputs, output_name, "output"))

    def resize_input_tensor(
        self, input_index: int, dims: Sequence[int], signature_index: int = 0, strict: bool = True
    ) -> None:
        """Give an input a new shape. With `strict`, only its open dimensions may change."""
        port = at(self._signature(signature_index).inputs, input_index, "input")
        self._resize(port, as_shape(dims), strict)

    def resize_input_tensor_by_name(
        self, signature_key: str, input_name: str, dims: Sequence[int], strict: bool = True
    ) -> None:
        """Like `resize_input_tensor`, by names."""
        port = named(self._named(signature_key).inputs, input_name, "input")
        self._resize(port, as_shape(dims), strict)

    def _resize(self, port: Port, shape: Shape, strict: bool) -> None:
        def resize() -> None:
            entry, self._latest = self._session.entries[port.subgraph], None
            if strict:
                check_shape(entry, port, shape)
            if shape != entry.shape(port.tensor_index):
                entry.resize(port.tensor_index, shape)

        check_rank(shape)
        self._queue.drain()
        self._turns.take(resize)

    def run_by_index(
        self,
        signature_index: int,
        input_buffers: Sequence[TensorBuffer],
        output_buffers: Sequence[TensorBuffer],
    ) -> None:
        """Run a signature. The dimensions that the model leaves open follow the input buffers."""
        turns = self._turns
        with turns.lock:
            # The quick path: the same buffers as last time need no check, which saves three
            # quarters of a tiny model's run.
            if (
                (latest := self._latest) is not None
                and latest.epoch == EPOCH[0]
                and latest.number == signature_index
                and latest.inputs == input_buffers
                and latest.outputs == output_buffers
                and not turns.busy
            ):
                try:
                    turns.busy = True
                    if (status := latest.call()) or turns.cancelled:
                        raise self._session.run_failure(status)
                    return
                finally:
                    turns.busy = turns.cancelled = False
        epoch = EPOCH[0]
        run = BufferRun(self._signature(signature_index), input_buffers, output_buffers)
        self._queue.drain()
        run.wait_for_buffers()
        turns.take(self._run_buffers, run, epoch)

    def _run_buffers(self, run: BufferRun, epoch: int = -1) -> None:
        """`epoch` is the one in which the buffers were seen to be alive and not lent."""
        key, kept, self._latest = (run.number, *run.inputs, *run.outputs), self._buffer_runs, None
        run = kept[key] = kept.pop(key, run)
        if len(kept) > _BUFFER_SETS_KEPT:
            del kept[next(iter(kept))]
        if run.run(self._session):
            run.epoch, self._latest = epoch, run

    def run_by_name(
        self,
        signature_key: str,
        input_map: Mapping[str, TensorBuffer],
        output_map: Mapping[str, TensorBuffer],
    ) -> None:
        """Like `run_by_index`, with the buffers by name."""
        number, _, _, inputs, outputs = self._named(signature_key)
        self.run_by_index(number, in_order(inputs, input_map), in_order(outputs, output_map))

    def run_by_index_async(
        self,
        signature_index: int,
        input_buffers: Sequence[TensorBuffer],
        output_buffers: Sequence[TensorBuffer],
    ) -> Run[None]:
        """Start `run_by_index` in the background. Using one of the buffers waits for it."""
        checked = BufferRun(self._signature(signature_index), input_buffers, output_buffers)
        run = Run(self._turns, lambda: self._run_buffers(checked), self.cancel)
        checked.lend_buffers(run, self._queue)
        return run

    def run_by_name_async(
        self,
        signature_key: str,
        input_map: Mapping[str, TensorBuffer],
        output_map: Mapping[str, TensorBuffer],
    ) -> Run[None]:
        """Like `run_by_index_async`, with the buffers by name."""
        number, _, _, inputs, outputs = self._named(signature_key)
        given, made = in_order(inputs, input_map), in_order(outputs, output_map)
        return self.run_by_index_async(number, given, made)

    def __call__(self, /, *inputs: Any, signature: str = "", **by_name: Any) -> Any:
        """Run the model on a value for each input; return its output, or a tuple of several.

        Give them in order, or by name. The dimensions that the model leaves open follow the values.
        """
        found = self._named(signature)
        arrays = as_arrays(found, inputs, by_name)
        self._queue.drain()
        return self._turns.take(self._run_arrays, found, arrays)

    def run_async(self, /, *inputs: Any, signature: str = "", **by_name: Any) -> Run[Any]:
        """Start `model(*inputs)` in the background, on a copy of the inputs."""
        found = self._named(signature)
        arrays = [each.copy() for each in as_arrays(found, inputs, by_name)]
        new_epoch()  # so that a later run waits for its turn
        run = Run(self._turns, lambda: self._run_arrays(found, arrays), self.cancel)
        self._queue.submit(run)
        return run

    def _run_arrays(self, signature: Signature, arrays: list[Array]) -> Any:
        self._latest = None
        outputs = run_on_arrays(self._workspaces[signature.subgraph], signature, arrays)
        return outputs[0] if len(outputs) == 1 else tuple(outputs)

    def cancel(self) -> None:
        """Make the run in progress, on any thread, raise CancelledError at its next operator."""
        self._turns.cancel()
        self._session.cancel()
