"""The first subgraph, whose inputs and outputs live in arrays that Python owns."""

from __future__ import annotations

import weakref
from collections.abc import Callable
from types import MethodType

import numpy as np

import tensorflowlite as tfl
from tflite_shared.arrays import Array, Shape
from tflite_shared.details import TensorState

from . import tensors
from .errors import require, supports
from .graph import RunnableGraph
from .session import Session
from .subgraphs import Subgraphs


def _has_main_runner() -> bool:
    """Whether a runner with no key is the first subgraph's. The preset has the same test."""
    try:  # `supports` would not do: Windows' library has this function, but does not export it
        tfl.TfLiteKernelInitFailed()
    except AttributeError:  # the library or the package is older
        return False
    return supports("TfLiteInterpreterGetSignatureRunner")


def _library_call(session: Session) -> Callable[[], int]:
    """Prefer a signature runner, as Google's does: the plain call flushes denormals to 0."""
    bind = tfl.load().bind
    if _has_main_runner() and (runner := session.open_runner(None)):
        return MethodType(bind(tfl.TfLiteSignatureRunnerInvoke), runner)
    return MethodType(bind(tfl.TfLiteInterpreterInvoke), session.handle)


class MainGraph(RunnableGraph):
    def __init__(self, session: Session, subgraphs: Subgraphs, keep_all: bool) -> None:
        super().__init__(session, 0, subgraphs, keep_all)
        self._call = _library_call(session)
        self._mirrors: weakref.WeakValueDictionary[int, Array] = weakref.WeakValueDictionary()
        self._placeholders: weakref.WeakValueDictionary[int, Array] = weakref.WeakValueDictionary()
        """The mirrors that were made before a run gave their tensors a shape."""
        self._states: dict[int, TensorState] = {}
        self._count_in_file = len(session.file.subgraphs[0].tensors)
        self.quick_arrays = self.placement.quick

    def state(self, index: int) -> TensorState:
        """Without dynamic tensors, a state holds until the next resize."""
        if not self.is_allocated or self._is_dynamic or index >= self._count_in_file:
            return super().state(index)
        return self._states.get(index) or self._states.setdefault(index, super().state(index))

    def allocate(self) -> None:
        if not self.is_allocated:
            self._states.clear()
            super().allocate()

    def _choose_quick_run(self) -> None:
        more = self._mirrors or self._to_keep or self.placement.misfits() or self.session.recorder
        is_quick = self._has_run and not (more or self.session.file.stored.is_mapped)
        self.quick_run = self._call if is_quick else None

    def _resize_input(self, index: int, shape: Shape) -> int:
        place = self.inputs.index(index)
        return tfl.TfLiteInterpreterResizeInputTensor(self.session.handle, place, shape, len(shape))

    def _allocate(self) -> int:
        return tfl.TfLiteInterpreterAllocateTensors(self.session.handle)

    def _invoke(self) -> int:
        if misfits := self.placement.misfits():
            raise ValueError(
                f"tensor {misfits[0]} was resized, and no longer fits the array bound to it; "
                "bind another, or None"
            )
        return self._call()

    def run(self) -> None:
        super().run()
        outgrown = []
        for index in list(self._mirrors):
            early = self._placeholders.pop(index, None)
            if self._mirror(index) is not early and early is not None:
                outgrown.append(index)
        self._choose_quick_run()
        if outgrown:
            raise RuntimeError(
                f"the run gave the tensors {outgrown} other shapes than their views have, so those "
                "hold none of their values: take the views again"
            )

    def read(self, index: int) -> Array:
        if self.usable(index).data_is_stale:
            require("TfLiteInterpreterEnsureTensorDataIsReadable", "reading a delegate's buffer")
            status = tfl.TfLiteInterpreterEnsureTensorDataIsReadable(self.session.handle, index)
            self.session.check(status, "reading a delegate's buffer")
        return super().read(index)

    def keep(self, index: int) -> None:
        if index not in (*self._kept, *self.inputs, *self.outputs):
            self._to_keep.add(index)
            self.quick_run = None

    def view(self, index: int) -> Array:
        """Return the tensor's own array or, where it cannot have one, a read-only mirror."""
        self.usable(index)
        self.keep(index)
        if self._has_run:
            self.refuse_stale(index)
        array = self._move(index) if self.is_allocated else self.placement.array(index)
        if array is not None:
            return array.view()
        mirror = self._mirror(index)
        if self._awaits_run(index):
            self._placeholders[index] = mirror
        view = mirror.view()
        view.flags.writeable = not view.size
        self._choose_quick_run()
        return view

    def _mirror(self, index: int) -> Array:
        tensor, mirror = self.tensor(index), self._mirrors.get(index)
        if self._awaits_run(index):
            values = np.zeros(tensors.shape_of(tensor), tensors.element_of(tensor).dtype)
        else:
            values = self.read(index)
        if mirror is None or mirror.shape != values.shape:
            # A copy owns its memory, so that each view of it keeps it alive.
            mirror = self._mirrors[index] = values.copy()
        else:
            mirror[...] = values
        return mirror

    def _awaits_run(self, index: int) -> bool:
        """Whether it is an inner tensor that no run has written yet."""
        tensor = self.tensor(index)
        has_memory = tensor.data.data is not None
        is_written = has_memory and (self._has_run or tensor.allocation_type != tfl.kTfLiteArenaRw)
        if is_written or tensor.data_is_stale or index in self.outputs:
            return False
        # With more than its batch size open, the shape that it has now is a mere placeholder.
        signature = tensor.dims_signature
        is_known = has_memory or not (signature and -1 in signature.data[1:])
        is_result = self.is_allocated and index in self.subgraphs.results(self.context)
        return is_result and is_known and tensors.is_plain(tensor)

    def bind(self, index: int, array: Array | None) -> None:
        self.allocate()
        if self._move(index) is not None:
            self.placement.bind(index, array)
        elif array is None:
            self.placement.bound.pop(index, None)
        else:
            tensor = self.tensor(index)  # only now, since allocating can move the tensors
            raise ValueError(
                f"cannot bind {tensors.describe(tensor)}: it is constant, empty, packed, a string, "
                "inside a delegate, or of a size that is only known during invoke()"
            )
        self._choose_quick_run()

    def reset_variables(self) -> None:
        self.session.check(
            tfl.TfLiteInterpreterResetVariableTensors(self.session.handle), "reset_all_variables"
        )
        self.placement.reset_variables()
