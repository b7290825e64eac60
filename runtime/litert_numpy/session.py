"""A model in the library: compiling it, preparing it for shapes, and what its failures mean."""

from __future__ import annotations

import functools
import threading
import warnings
import weakref
from collections.abc import Callable, Iterable, Mapping

import litert_c as lrt
from tflite_shared.arrays import Shape
from tflite_shared.errors import CancelledError, UnsupportedError
from tflite_shared.flatbuffer.draft import Draft
from tflite_shared.flatbuffer.hazards import refuse_hazards, refuse_overlong_reads
from tflite_shared.flatbuffer.model_file import ModelFile
from tflite_shared.flatbuffer.nodes import with_missing_operators
from tflite_shared.operators import CustomOp
from tflite_shared.profile import Profile
from tflite_shared.turns import Turns

from . import editing, messages
from .compiling import CPU, Compiled, Compiler, Variant, load_model
from .element_types import check_rank, shape_of
from .entries import Entry, Route
from .environment import Environment
from .errors import FallbackWarning, check, describe, require
from .operators import Operators, add_reader
from .options import Options
from .profile import Recorder
from .storage import DEVICE_LOCK

_WITH_STATE = {"HASHTABLE", "MULTINOMIAL", "RANDOM_STANDARD_NORMAL", "RANDOM_UNIFORM", "VAR_HANDLE"}
_TO_FROM_FILE = 4  # the frames from `compile` up to the caller of `CompiledModel.from_file`


class Session:
    """What a `CompiledModel` and an `Interpreter` share. Use it during a turn, but for `cancel`."""

    def __init__(
        self,
        file: ModelFile,
        subgraphs: Iterable[int],
        environment: Environment,
        options: Options,
        custom_ops: Mapping[str, CustomOp],
        profile: Profile | None,
        turns: Turns,
    ) -> None:
        self._compiler = Compiler(environment, options, profile is not None)
        load_model(environment._native(CPU), editing.loadable(file), str(file.stored)).close()
        self.file, self.turns, self._profile = file, turns, profile
        self.entries = {number: Entry(file, number) for number in sorted(subgraphs)}
        self._operators = Operators(file, custom_ops, turns)
        if options.hardware_accelerators != CPU:
            turns.lock = DEVICE_LOCK
        self.recorder: Recorder | None = None
        self._compiled: Compiled | None = None
        self._has_run = self._can_cancel = False
        self._replacing = threading.RLock()
        """Keeps `cancel`, which takes no turn, from using a handle while it is freed."""

    @property
    def compiled(self) -> Compiled:
        assert self._compiled is not None
        return self._compiled

    def compile(self, shapes: Mapping[int, Mapping[int, Shape]]) -> None:
        """Compile the model with these input shapes, by subgraph, in place of the file's."""
        is_recent = lrt.load().exports("LiteRtGetRuntimeAbiVersion")
        refuse_overlong_reads(self.file)
        for graph in self.file.subgraphs:
            for node in graph.nodes:
                refuse_hazards(graph, node, knows_block_shapes=is_recent)
        self._free()
        for entry in self.entries.values():
            entry.preparation, entry.in_doubt = None, False
        unpack = any(node.op == "DENSIFY" for node in self.file.nodes())
        compiled = self._compiler.compile(functools.partial(self._variant, shapes), unpack)
        for entry, signature in zip(
            self.entries.values(), compiled.variant.signatures, strict=True
        ):
            entry.signature = signature
            entry.is_dynamic &= compiled.variant.may_use_cpu  # a device sizes nothing in a run
        self.recorder = Recorder(compiled, self._profile) if self._profile else None
        self._compiled, self._has_run = compiled, False
        if self._compiler.has_threads:
            self.turns.threaded = weakref.ref(self)
        if self._operators:
            self._watch_for_cancellation()  # so that no node runs after one that has raised
        if compiled.acceleration.reasons and compiled.acceleration.used & CPU:
            warnings.warn(str(compiled.acceleration), FallbackWarning, stacklevel=_TO_FROM_FILE)

    def reset(self) -> None:
        """Compile the model again, since the library has no other way to drop its state."""
        self.file.stored.check_unchanged()
        if self._has_run:
            resized = (entry for entry in self.entries.values() if entry.is_resized())
            self.compile({entry.number: _unsettable(entry.inputs) for entry in resized})

    def _variant(
        self, shapes: Mapping[int, Mapping[int, Shape]], may_use_cpu: bool, dense: bool
    ) -> Variant:
        draft = Draft(self.file)
        kernels = self._operators.rename_nodes(draft)
        if dense:
            editing.unpack_sparse_weights(draft)
        for number, inputs in shapes.items():
            editing.set_input_shapes(draft.graphs[number], inputs)
        stand_ins = {}
        for number, entry in self.entries.items():
            if entry.is_dynamic and may_use_cpu:
                stand_ins[number] = editing.add_reader(draft, entry)
                kernels[editing.reader_name(entry)] = functools.partial(add_reader, entry.read)
        signatures = editing.set_signatures(draft, self.entries.values(), stand_ins)
        numbers = [[number for number, _ in graph.nodes] for graph in draft.graphs]
        return Variant(draft.content(), kernels, numbers, may_use_cpu, signatures)

    def prepare(self, entry: Entry, shapes: dict[int, Shape]) -> None:
        """Give a subgraph's inputs these shapes, and find those of its outputs.

        After a failure the entry has the shapes that it had.
        """
        if entry.preparation and shapes == entry.inputs:
            return
        self.file.stored.check_unchanged()
        entry.preparation = None
        for shape in shapes.values():
            check_rank(shape)
        if self._compiled is None and self._compiler.requested == CPU:
            self.compile({entry.number: _unsettable(shapes)})
        elif self._compiled is None:
            self.compile({entry.number: shapes})
        elif not self._can_resize(entry, shapes):
            self._refuse_to_lose_state(shapes)
            self.compile({entry.number: shapes})
        in_doubt, entry.in_doubt = entry.in_doubt, bool(self._operators)
        for place, shape in enumerate(shapes.values()):
            if in_doubt and _is_settable(shape):
                # The library takes no notice of an operator that raised, and asks for its shapes
                # again only after a resize.
                self._resize(entry, place, (shape[0] + 1, *shape[1:]))
            if shape != self._input_shape(entry, place):
                self._resize(entry, place, shape)
        found = self.output_shapes(entry, allocate=True)
        entry.inputs, entry.outputs, entry.in_doubt = dict(shapes), found, False
        entry.preparation = object()

    def _can_resize(self, entry: Entry, shapes: dict[int, Shape]) -> bool:
        if entry.in_doubt and not any(map(_is_settable, shapes.values())):
            return False
        return all(
            _is_settable(shape) or shape == self._input_shape(entry, place)
            for place, shape in enumerate(shapes.values())
        )

    def _refuse_to_lose_state(self, shapes: dict[int, Shape]) -> None:
        if self._has_run and any(node.op in _WITH_STATE for node in self.file.nodes()):
            raise UnsupportedError(
                f"the library cannot prepare for the shapes {list(shapes.values())} without "
                "compiling the model again, which would lose its state; use tflite_numpy"
            )

    def _input_shape(self, entry: Entry, place: int) -> Shape:
        get = lrt.LiteRtGetCompiledModelInputTensorLayout
        with lrt.LiteRtLayout() as layout:
            self.check(get(self.compiled.handle, entry.signature, place, layout), "reading a shape")
            return shape_of(layout)

    def _resize(self, entry: Entry, place: int, shape: Shape) -> None:
        require("LiteRtCompiledModelResizeInputTensorNonStrict", "resizing")
        status = lrt.LiteRtCompiledModelResizeInputTensorNonStrict(
            self.compiled.handle, entry.signature, place, shape, len(shape)
        )
        self.check(status, f"resizing an input to {shape}")

    def output_shapes(self, entry: Entry, allocate: bool) -> dict[int, Shape]:
        get, count = lrt.LiteRtGetCompiledModelOutputTensorLayouts, len(entry.outputs)
        if not count:
            return {}  # the library refuses to be asked, and prepares at the run
        status = get(self.compiled.handle, entry.signature, count, entry.layouts.native, allocate)
        self.check(status, "preparing the model")
        return {
            index: shape[:-1] if entry.route(index) is Route.READER else shape
            for index, shape in zip(entry.outputs, entry.layouts.shapes(), strict=True)
        }

    def check(self, status: int, step: str) -> None:
        if status:
            message = messages.reported(self.compiled.handle)
            given = self._operators.names
            raise RuntimeError(
                with_missing_operators(describe(status, step, message), self.file, given)
            )

    def run(self, entry: Entry, call: Callable[[], int]) -> None:
        """Make the library's call, once, and raise if it failed or was cancelled."""
        self.file.stored.check_unchanged()
        self._has_run = True
        try:
            status = call()
        except BaseException as error:
            # A run prepares the nodes behind a dynamic one, and Ctrl-C can strike anywhere in that.
            may_have_missed = self._operators.missed() or not isinstance(error, Exception)
            if entry.is_dynamic and self._operators and may_have_missed:
                entry.preparation, entry.in_doubt = None, True
            raise
        self.file.stored.check_unchanged()
        if self.recorder:
            self.recorder.collect()
        if status or self.turns.cancelled:
            raise self.run_failure(status)

    def run_failure(self, status: int) -> RuntimeError:
        message = messages.reported(self.compiled.handle)
        if self.turns.cancelled:
            return CancelledError("the run was cancelled")
        return RuntimeError(describe(status, "the run", message))

    def cancel(self) -> None:
        require("LiteRtSetCompiledModelCancellationFunction", "cancellation")
        if self.turns.cancelled:
            self._watch_for_cancellation()

    def _watch_for_cancellation(self) -> None:
        """Make the library ask before each operator whether to stop, which takes the GIL."""
        with self._replacing:
            turns = self.turns  # not `self`, which the library would then keep alive
            if self._compiled and not self._can_cancel:
                status = lrt.LiteRtSetCompiledModelCancellationFunction(
                    self._compiled.handle, None, lambda data: turns.cancelled
                )
                check(status, "cancel")
                self._can_cancel = True

    def _free(self) -> None:
        with self._replacing:
            compiled, self._compiled, self._can_cancel = self._compiled, None, False
            if compiled:
                compiled.handle.close()
                compiled.model.close()

    def close(self) -> None:
        self._free()
        self.entries.clear()
        del self.file, self._operators, self._compiler


def _is_settable(shape: Shape) -> bool:
    """The library resizes no input to a single number or to nothing."""
    return bool(shape) and all(shape)


def _unsettable(shapes: Mapping[int, Shape]) -> dict[int, Shape]:
    """Return those of the inputs' shapes that must be compiled into the model."""
    return {index: shape for index, shape in shapes.items() if not _is_settable(shape)}
