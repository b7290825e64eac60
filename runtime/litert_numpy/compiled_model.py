"""A model that was compiled for the CPU, a GPU or an NPU."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

from tflite_shared.arrays import Array, Outputs
from tflite_shared.errors import NO_PICKLING
from tflite_shared.flatbuffer.loading import open_model
from tflite_shared.flatbuffer.model_file import ModelFile
from tflite_shared.flatbuffer.ports import Signature, read_signatures
from tflite_shared.flatbuffer.storage import Content, ModelPath
from tflite_shared.operators import CustomOps, by_name
from tflite_shared.options import thread_count
from tflite_shared.profile import Profile
from tflite_shared.summary import represent
from tflite_shared.turns import Turns

from .array_runs import as_arrays, run_on_arrays
from .buffer_runs import BufferRun
from .compiling import Acceleration
from .environment import Environment, EnvironmentOptions
from .model_ports import ModelPorts
from .options import (
    CpuKernelMode,
    CpuOptions,
    GpuOptions,
    HardwareAccelerator,
    IntelOpenVinoOptions,
    Options,
    QualcommOptions,
)
from .runs import Queue, Run
from .session import Session
from .signatures import in_order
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


class CompiledModel(ModelPorts):
    """A model that was compiled for the CPU, a GPU or an NPU. Call it on arrays.

    Get one from `from_file` or `from_buffer`. `close`, the end of a `with` block or the last
    reference frees it; after that, every method but `close` raises `ClosedError`. Threads may
    share a model, and take turns. Pickling or copying one raises `TypeError`, and so does an
    index that is no integer or a signature's key that is no `str`.

    A signature is one of the functions that a model offers. A model that declares none has one.

    Example:
        >>> import numpy as np
        >>> from litert_numpy import CompiledModel
        >>> path = "build/models/face_detection_short_range.tflite"
        >>> with CompiledModel.from_file(path) as model:
        ...     boxes, scores = model(np.zeros((1, 128, 128, 3), np.float32))
        >>> boxes.shape, scores.shape
        ((1, 896, 16), (1, 896, 1))
    """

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
        """Internal. Use `from_file` or `from_buffer`."""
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
        self._latest = None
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

        If the CPU has to take work that another accelerator was asked to do, that is a
        `FallbackWarning`. A missing custom operator raises later, as at the first run.

        Args:
            model_path: The file. Its external weights, if any, are read from its folder.
            hardware_accel: The processors that may run it, joined with `|`; None is the CPU.
            environment: One to share with other models; None makes one for this model.
            options: All the settings, in place of `hardware_accel` and `num_threads`.
            custom_ops: Python operators: a list of `@custom_op`, or functions by name.
            profile: Whether to time each operator, for `profile`.
            num_threads: How many CPU threads share a run; None is one.

        Returns:
            The model, ready to be called.

        Raises:
            ArgumentError: The file is missing, damaged or no model.
            ValueError: `options` comes with `hardware_accel` or `num_threads`, or a setting is
                out of range.
            TypeError: `options`, a group in it, `environment` or an operator is of another class.
            UnsupportedError: LiteRT cannot run such a model, as one with variable tensors.
            RuntimeError: Compiling failed, or the accelerators cannot do without the CPU.
            ClosedError: `environment` is closed.

        Example:
            >>> from litert_numpy import CompiledModel
            >>> path = "build/models/face_detection_short_range.tflite"
            >>> model = CompiledModel.from_file(path, num_threads=2)
            >>> model.get_input_tensor_details()["input"]["shape"]
            [1, 128, 128, 3]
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
        """Compile the content of a `.tflite` file, as `from_file` compiles a file.

        Args:
            model_data: The file's bytes. Changing them later does not change the model.
            hardware_accel: The processors that may run it, joined with `|`; None is the CPU.
            environment: One to share with other models; None makes one for this model.
            options: All the settings, in place of `hardware_accel` and `num_threads`.
            custom_ops: Python operators: a list of `@custom_op`, or functions by name.
            profile: Whether to time each operator, for `profile`.
            num_threads: How many CPU threads share a run; None is one.

        Returns:
            The model, ready to be called.

        Raises:
            ArgumentError: The bytes are damaged or no model.
            ValueError: `options` comes with `hardware_accel` or `num_threads`, or a setting is
                out of range.
            TypeError: `model_data` is not bytes, or another argument is of the wrong class.
            UnsupportedError: LiteRT cannot run such a model, as one with variable tensors.
            RuntimeError: Compiling failed, or the accelerators cannot do without the CPU.
            ClosedError: `environment` is closed.
        """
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
        """The time that each operator took, in every run so far. It outlasts `close`.

        Raises:
            RuntimeError: The model was made without `profile=True`.
        """
        if self._profile is None:
            raise RuntimeError("there is no profile: make the model with profile=True")
        return self._profile

    def is_fully_accelerated(self) -> bool:
        """Return whether delegates took every operator.

        The CPU's XNNPACK counts as one, so ask `acceleration` whether a GPU is used.
        """
        return self._turns.take(lambda: self._session.compiled.is_fully_accelerated)

    def run_by_index(
        self,
        signature_index: int,
        input_buffers: Sequence[TensorBuffer],
        output_buffers: Sequence[TensorBuffer],
    ) -> None:
        """Run a signature on buffers, and wait for it.

        The dimensions that the model leaves open follow the input buffers. A run is quickest
        with the same lists of buffers as the run before.

        Args:
            signature_index: Which signature; 0 is the first.
            input_buffers: A buffer for each input, in the signature's order.
            output_buffers: A buffer for each output, which the run fills.

        Raises:
            ArgumentError: The index, the number of buffers, a dtype or an input's shape is
                wrong, or an output's buffer is too small or read-only.
            TypeError: One of the buffers is no `TensorBuffer`.
            ClosedError: A buffer was destroyed.
            RuntimeError: The library cannot prepare or run the model, or an operator is missing.
            CancelledError: `cancel` stopped the run.

        Example:
            >>> import numpy as np
            >>> import tiny_models  # with PYTHONPATH=examples
            >>> from litert_numpy import CompiledModel
            >>> model = CompiledModel.from_buffer(tiny_models.add())
            >>> inputs, outputs = model.create_input_buffers(), model.create_output_buffers()
            >>> inputs[0].write(np.float32([1, 2, 3, 4]))
            >>> inputs[1].write(np.float32([10, 10, 10, 10]))
            >>> model.run_by_index(0, inputs, outputs)
            >>> outputs[0].numpy().tolist()
            [11.0, 12.0, 13.0, 14.0]
        """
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
        """Run a signature as `run_by_index` does, with the buffers by name.

        Args:
            signature_key: The signature's key; "" is the first.
            input_map: A buffer for each input, by its name. Other names are passed over.
            output_map: Likewise for each output.

        Raises:
            ArgumentError: The key is unknown, a name has no buffer, or a buffer does not fit.
            TypeError: A map is no dictionary, or one of the buffers is no `TensorBuffer`.
            ClosedError: A buffer was destroyed.
            RuntimeError: The library cannot prepare or run the model, or an operator is missing.
            CancelledError: `cancel` stopped the run.
        """
        number, _, _, inputs, outputs = self._named(signature_key)
        self.run_by_index(number, in_order(inputs, input_map), in_order(outputs, output_map))

    def run_by_index_async(
        self,
        signature_index: int,
        input_buffers: Sequence[TensorBuffer],
        output_buffers: Sequence[TensorBuffer],
    ) -> Run[None]:
        """Start `run_by_index` in the background. Using one of the buffers waits for it.

        Args:
            signature_index: Which signature; 0 is the first.
            input_buffers: A buffer for each input, in the signature's order.
            output_buffers: A buffer for each output, which the run fills.

        Returns:
            The run. Its `result` is None, or raises for a wrong shape or a failed run.

        Raises:
            ArgumentError: The index, the number of buffers or a dtype is wrong, or an output's
                buffer is read-only.
            TypeError: One of the buffers is no `TensorBuffer`.
            ClosedError: A buffer was destroyed.
        """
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
        """Start `run_by_name` in the background. Using one of the buffers waits for it.

        Args:
            signature_key: The signature's key; "" is the first.
            input_map: A buffer for each input, by its name. Other names are passed over.
            output_map: Likewise for each output.

        Returns:
            The run. Its `result` is None, or raises for a wrong shape or a failed run.

        Raises:
            ArgumentError: The key is unknown, a name has no buffer, a dtype is wrong, or an
                output's buffer is read-only.
            TypeError: A map is no dictionary, or one of the buffers is no `TensorBuffer`.
            ClosedError: A buffer was destroyed.
        """
        number, _, _, inputs, outputs = self._named(signature_key)
        given, made = in_order(inputs, input_map), in_order(outputs, output_map)
        return self.run_by_index_async(number, given, made)

    def __call__(self, /, *inputs: Any, signature: str = "", **by_name: Any) -> Outputs:
        """Run the model on a value for each input, and wait for it.

        An array must have its input's dtype; Python's numbers and lists are given it. The
        dimensions that the model leaves open follow the values. An exception in a Python operator
        comes out as it was raised.

        Args:
            *inputs: The values, in the signature's order.
            signature: The key of the signature to run; "" is the first.
            **by_name: The values that were not given by position, by their inputs' names.

        Returns:
            A new array if there is one output, or else a tuple of them in the signature's order.

        Raises:
            ArgumentError: The key, a name, the number of values, a dtype or a shape is wrong, or
                a number does not fit its input's type.
            UnsupportedError: An input or output holds strings.
            RuntimeError: The library cannot prepare or run the model, or an operator is missing.
            CancelledError: `cancel` stopped the run.

        Example:
            >>> import tiny_models  # with PYTHONPATH=examples
            >>> from litert_numpy import CompiledModel
            >>> model = CompiledModel.from_buffer(tiny_models.negate())
            >>> model([1, 2, 3])
            array([-1., -2., -3.], dtype=float32)
            >>> model(x_key=[5], signature="negate")
            array([-5.], dtype=float32)
        """
        found = self._named(signature)
        arrays = as_arrays(found, inputs, by_name)
        self._queue.drain()
        return self._turns.take(self._run_arrays, found, arrays)

    def run_async(self, /, *inputs: Any, signature: str = "", **by_name: Any) -> Run[Outputs]:
        """Start a call of the model in the background, on a copy of the values.

        Args:
            *inputs: The values, in the signature's order.
            signature: The key of the signature to run; "" is the first.
            **by_name: The values that were not given by position, by their inputs' names.

        Returns:
            The run. Its `result` gives the outputs, or raises for a wrong shape or a failed run.

        Raises:
            ArgumentError: The key, a name, the number of values or a dtype is wrong, or a number
                does not fit its input's type.
            UnsupportedError: An input holds strings.

        Example:
            >>> import tiny_models  # with PYTHONPATH=examples
            >>> from litert_numpy import CompiledModel
            >>> model = CompiledModel.from_buffer(tiny_models.negate())
            >>> run = model.run_async([1, 2])
            >>> run.result(timeout=60)
            array([-1., -2.], dtype=float32)
        """
        found = self._named(signature)
        arrays = [each.copy() for each in as_arrays(found, inputs, by_name)]
        new_epoch()  # so that a later run waits for its turn
        run = Run(self._turns, lambda: self._run_arrays(found, arrays), self.cancel)
        self._queue.submit(run)
        return run

    def _run_arrays(self, signature: Signature, arrays: list[Array]) -> Outputs:
        self._latest = None
        outputs = run_on_arrays(self._workspaces[signature.subgraph], signature, arrays)
        return outputs[0] if len(outputs) == 1 else tuple(outputs)

    def cancel(self) -> None:
        """Make the run in progress, on any thread, raise `CancelledError`.

        The library stops between operators, and all that XNNPACK or a GPU took counts as one.
        With no run in progress it does nothing.
        """
        self._turns.cancel()
        self._session.cancel()
