"""The first subgraph, whose inputs and outputs live in arrays that Python owns."""

from __future__ import annotations

import numbers
import weakref

import numpy as np

import tensorflowlite as tfl
from tflite_shared.arrays import Array, Shape

from . import tensors
from .errors import require
from .graph import RunnableGraph
from .session import Session
from .subgraphs import Subgraphs


class MainGraph(RunnableGraph):
    def __init__(
        self, session: Session, context: tfl.TfLiteContext, subgraphs: Subgraphs, keep_all: bool
    ) -> None:
        super().__init__(session, context, subgraphs, keep_all)
        handle = session.handle
        self.inputs = [
            tfl.TfLiteInterpreterGetInputTensorIndex(handle, place)
            for place in range(tfl.TfLiteInterpreterGetInputTensorCount(handle))
        ]
        self.outputs = [
            tfl.TfLiteInterpreterGetOutputTensorIndex(handle, place)
            for place in range(tfl.TfLiteInterpreterGetOutputTensorCount(handle))
        ]
        self._mirrors: weakref.WeakValueDictionary[int, Array] = weakref.WeakValueDictionary()
        self.runs_bare = False
        """Whether the C call is all that `invoke` would do."""

    def _changed(self) -> None:
        more = self._mirrors or self._to_keep or self.placement.misfits() or self.session.recorder
        self.runs_bare = self.is_allocated and not more

    def _resize_input(self, index: int, shape: Shape) -> int:
        place = self.inputs.index(index)
        return tfl.TfLiteInterpreterResizeInputTensor(self.session.handle, place, shape, len(shape))

    def _allocate(self) -> int:
        return tfl.TfLiteInterpreterAllocateTensors(self.session.handle)

    def _keep(self) -> None:
        super()._keep()
        self._changed()

    def _invoke(self) -> int:
        if misfits := self.placement.misfits():
            raise ValueError(
                f"tensor {misfits[0]} was resized, and no longer fits the array bound to it; "
                "bind another, or None"
            )
        status = self.session.run()
        for index in list(self._mirrors) if not status else ():
            self._mirror(index)
        self._changed()
        return status

    def read(self, index: int) -> Array:
        if self.usable(index).data_is_stale:
            require("TfLiteInterpreterEnsureTensorDataIsReadable", "reading a delegate's buffer")
            status = tfl.TfLiteInterpreterEnsureTensorDataIsReadable(self.session.handle, index)
            self.session.check(status, "reading a delegate's buffer")
        return super().read(index)

    def watch(self, index: int) -> None:
        """Keep a tensor's values from the next run on. This needs no session."""
        if not isinstance(index, numbers.Integral) or index in self._kept:
            return
        if index not in self.inputs and index not in self.outputs:
            self._to_keep.add(int(index))
            self.runs_bare = False

    def view(self, index: int) -> Array:
        """Return the tensor's own array or, where it cannot have one, a read-only mirror."""
        self.usable(index)
        self.watch(index)
        array = self._move(index) if self.is_allocated else self.placement.array(index)
        if array is not None:
            return array.view()
        view = self._mirror(index).view()
        view.flags.writeable = not view.size
        self._changed()
        return view

    def _mirror(self, index: int) -> Array:
        tensor, mirror = self.tensor(index), self._mirrors.get(index)
        if self._awaits_run(index):
            values = np.zeros(tensors.shape_of(tensor), tensors.dtype_of(tensor))
        else:
            values = self.read(index)
        if mirror is None or mirror.shape != values.shape:
            # A copy owns its memory, so that each view of it keeps it alive.
            mirror = self._mirrors[index] = values.copy()
        else:
            mirror[...] = values
        return mirror

    def _awaits_run(self, index: int) -> bool:
        """Whether it is an intermediate tensor that gets its memory only during a run."""
        tensor = self.tensor(index)
        if tensor.data.data is not None or tensor.data_is_stale or index in self.outputs:
            return False
        is_known = self.is_allocated and tensors.is_plain(tensor)
        return is_known and index in self.subgraphs.results(self.context)

    def bind(self, index: int, array: Array | None) -> None:
        tensor = self.tensor(index)
        self.allocate()
        if self._move(index) is not None:
            self.placement.bind(index, array)
        elif array is None:
            self.placement.bound.pop(index, None)
        else:
            raise ValueError(
                f"cannot bind {tensors.describe(tensor)}: it is constant, empty, packed, a string, "
                "inside a delegate, or of a size that is only known during invoke()"
            )
        self._changed()

    def reset_variables(self) -> None:
        self.session.check(
            tfl.TfLiteInterpreterResetVariableTensors(self.session.handle), "reset_all_variables"
        )
        self.placement.reset_variables()
