"""One native compiled model: its shapes, its messages, and who may use it when."""

from __future__ import annotations

import operator
import threading
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

import litert_c as lrt
from tflite_shared.arrays import Shape, aligned_zeros

from . import messages
from .compiling import CPU, Acceleration, Compiled, is_fully_accelerated
from .element_types import array_shape, check_rank, dtype_of, shape_of
from .errors import ArgumentError, check, describe, require
from .operators import Operators
from .profile import Recorder
from .runs import Queue
from .signatures import Signature, at, count, read_signatures
from .storage import DEVICE_LOCK, DeviceStorage, Storage

if TYPE_CHECKING:
    from .binding import Binding


class Activity:
    """What the library's cancellation callback needs. It must not keep the session alive."""

    __slots__ = ("busy", "cancelled")

    def __init__(self) -> None:
        self.busy = self.cancelled = False

    def is_cancelled(self, data: object) -> bool:
        return self.cancelled


class Session:
    """Hold `lock` and call `enter()` before any other method but `cancel` and `close`.

    The lock is taken by a bare `with`, which no KeyboardInterrupt can leave half done.
    """

    def __init__(
        self, compiled: Compiled, acceleration: Acceleration, operators: Operators[Any]
    ) -> None:
        self.environment, self.model, self.handle = compiled
        self.acceleration, self._operators = acceleration, operators
        self.signatures = read_signatures(self.model)
        self.is_fully_accelerated = is_fully_accelerated(self.handle)
        self.lock = threading.RLock() if acceleration.requested == CPU else DEVICE_LOCK
        self.activity, self.queue = Activity(), Queue()
        self.recorder: Recorder | None = None
        self.closed: str | None = None
        self.bindings: dict[tuple[Any, ...], Binding] = {}
        """The sets of buffers that were checked against the present shapes."""
        self.latest: Binding | None = None
        """The one of those that can run again with no further step."""
        self.own: dict[int, Binding] = {}
        """For each signature, the buffers through which arrays are run."""
        self._prepared: set[int] = set()
        self._half_prepared: dict[int, list[Shape]] = {}
        """The input shapes of each signature whose operators may have missed its preparation."""
        self._cancelling, self._can_cancel = threading.RLock(), False

    def check_open(self) -> None:
        if self.closed:
            raise lrt.ClosedError(f"this model is closed: {self.closed}")

    def enter(self) -> None:
        self.check_open()
        if self.activity.busy:
            raise RuntimeError("an operator cannot use the model that runs it")
        if self._half_prepared:
            self._unprepare()

    def _unprepare(self) -> None:
        """The library ignores an operator that raised, and asks again only after a resize."""
        for number, shapes in list(self._half_prepared.items()):
            for place, shape in enumerate(shapes):
                if shape and all(shape):
                    for dims in ((shape[0] + 1, *shape[1:]), shape):
                        self.resize(self.signatures[number], place, dims, strict=False)
            del self._half_prepared[number]

    def signature(self, index: int) -> Signature:
        self.check_open()
        return at(self.signatures, index, "signature")

    def fail(self, status: int, step: str) -> RuntimeError:
        return RuntimeError(
            describe(status, step, self._operators.explain(messages.reported(self.handle)))
        )

    def _call(self, step: str, function: Callable[..., int], *arguments: Any) -> None:
        """Call a function that may lead to an operator."""
        activity = self.activity
        try:
            activity.busy = True
            status = function(self.handle, *arguments)
        finally:
            activity.busy = activity.cancelled = False
        if status:
            raise self.fail(status, step)

    def input_shape(self, signature: Signature, place: int) -> Shape:
        get = lrt.LiteRtGetCompiledModelInputTensorLayout
        with lrt.LiteRtLayout() as layout:
            self._call("reading an input's shape", get, signature.number, place, layout)
            return shape_of(layout)

    def input_shapes(self, signature: Signature) -> list[Shape]:
        return [self.input_shape(signature, place) for place in range(len(signature.inputs))]

    def output_shapes(self, signature: Signature) -> list[Shape]:
        # Preparing again would hold the shapes against the buffers of the last run.
        allocate = signature.number not in self._prepared
        size = len(signature.outputs)
        get = lrt.LiteRtGetCompiledModelOutputTensorLayouts
        if allocate and self._operators:
            self._half_prepared[signature.number] = self.input_shapes(signature)
        with lrt.LiteRtLayout.array(size or 1) as layouts:
            self._call("preparing the model", get, signature.number, size, layouts, allocate)
            self._half_prepared.pop(signature.number, None)
            self._prepared.add(signature.number)
            return [shape_of(layouts[place]) for place in range(size)]

    def resize(self, signature: Signature, place: int, dims: Sequence[int], strict: bool) -> None:
        port, shape = at(signature.inputs, place, "input"), tuple(map(operator.index, dims))
        current = self.input_shape(signature, place)
        if shape == current:
            return
        check_rank(shape)
        if not shape or not all(0 <= size < 2**31 for size in shape):
            raise ArgumentError(f"input {port.name!r} of shape {current} cannot become {shape}")
        resize = lrt.LiteRtCompiledModelResizeInputTensor
        if not strict:
            require("LiteRtCompiledModelResizeInputTensorNonStrict", "resizing with strict=False")
            resize = lrt.LiteRtCompiledModelResizeInputTensorNonStrict
        self.forget_bindings()
        self._prepared.discard(signature.number)
        status = resize(self.handle, signature.number, place, shape, len(shape))
        if status == lrt.kLiteRtStatusErrorInvalidArgument:
            raise ArgumentError(
                f"input {port.name!r} has shape {current}, and the model does not allow {shape}; "
                "resize_input_tensor(..., strict=False) tries all the same"
            )
        if status:
            raise self.fail(status, f"resizing {port.name!r}")

    def follow(self, signature: Signature, shapes: Sequence[Shape]) -> None:
        """Give the inputs these shapes and prepare for them, or else leave them as they were."""
        before = self.input_shapes(signature)
        try:
            for place, shape in enumerate(shapes):
                self.resize(signature, place, shape, strict=True)
            self.output_shapes(signature)
        except RuntimeError:
            if signature.number in self._half_prepared:
                self._half_prepared[signature.number] = before
            for place, shape in enumerate(before):
                self.resize(signature, place, shape, strict=False)
            raise

    def forget_bindings(self) -> None:
        own = self.own
        self.latest, self.bindings, self.own = None, {}, {}
        for binding in own.values():
            binding.close()

    def requirements(
        self, signature: Signature, place: int, is_input: bool
    ) -> lrt.LiteRtTensorBufferRequirementsT:
        """The result is valid only until the next resize."""
        found = lrt.LiteRtTensorBufferRequirementsT()
        if is_input:
            at(signature.inputs, place, "input")
            get = lrt.LiteRtGetCompiledModelInputBufferRequirements
        else:
            at(signature.outputs, place, "output")
            get = lrt.LiteRtGetCompiledModelOutputBufferRequirements
        self._call("reading buffer requirements", get, signature.number, place, found)
        return found

    def device_types(self, signature: Signature, place: int, is_input: bool) -> list[int]:
        """Return the kinds of buffer that suit a tensor, or none if host memory is best."""
        if self.acceleration.used == CPU:
            return []
        self.output_shapes(signature)  # the accelerator learns of a resize only now
        kinds = buffer_types(self.requirements(signature, place, is_input))
        return [] if kinds[:1] == [lrt.kLiteRtTensorBufferTypeHostMemory] else kinds

    def create_storage(
        self, signature: Signature, place: int, is_input: bool, shape: Shape
    ) -> Storage:
        element_type = (signature.inputs if is_input else signature.outputs)[place].element_type
        if self.device_types(signature, place, is_input):
            requirements = self.requirements(signature, place, is_input)
            return DeviceStorage(element_type, shape, self.environment, requirements)
        array = aligned_zeros(array_shape(element_type, shape), dtype_of(element_type))
        return Storage(element_type, shape, array)

    def cancel(self, always: bool = False) -> None:
        """Stop the run in progress; with `always`, even one that has yet to reach the library."""
        require("LiteRtSetCompiledModelCancellationFunction", "cancellation")
        with self._cancelling:
            self.check_open()
            if not (always or self.activity.busy):
                return
            self.activity.cancelled = True
            # Only now, in mid-run: the library asks before each operator, which takes the GIL.
            if not self._can_cancel:
                status = lrt.LiteRtSetCompiledModelCancellationFunction(
                    self.handle, None, self.activity.is_cancelled
                )
                check(status, "cancel")
                self._can_cancel = True

    def close(self, reason: str) -> None:
        self.queue.drain()
        with self.lock:
            if not self.closed:
                self.enter()
            self.forget_bindings()
            with self._cancelling:
                self.closed = self.closed or reason
            self.queue.close()
            self.handle.close()
            self.model.close()
            self._operators = Operators(b"", ())  # lets go of their copy of the model
            self.environment = lrt.LiteRtEnvironmentT()


def buffer_types(requirements: lrt.LiteRtTensorBufferRequirementsT) -> list[int]:
    """Return the values of `LiteRtTensorBufferType` that suit a tensor, the best first."""
    total, step = lrt.IntPointer(1), "reading buffer requirements"
    check(lrt.LiteRtGetNumTensorBufferRequirementsSupportedBufferTypes(requirements, total), step)
    kinds = np.zeros(total[0], np.int32)
    for index in range(len(kinds)):
        get = lrt.LiteRtGetTensorBufferRequirementsSupportedTensorBufferType
        check(get(requirements, index, kinds[index:]), step)
    return [int(kind) for kind in kinds]


def buffer_size(requirements: lrt.LiteRtTensorBufferRequirementsT) -> int:
    return count(lrt.LiteRtGetTensorBufferRequirementsBufferSize, requirements)
