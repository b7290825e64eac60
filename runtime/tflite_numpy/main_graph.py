"""The first subgraph, whose inputs and outputs live in arrays that Python owns."""

from __future__ import annotations

import weakref

import tensorflowlite as tfl
from tflite_shared.arrays import Array, Shape

from . import tensors
from .errors import require
from .graph import RunnableGraph
from .placement import Placement
from .session import Session


class MainGraph(RunnableGraph):
    def __init__(self, session: Session, context: tfl.TfLiteContext) -> None:
        super().__init__(session, context)
        handle = session.handle
        self.inputs = [
            tfl.TfLiteInterpreterGetInputTensorIndex(handle, place)
            for place in range(tfl.TfLiteInterpreterGetInputTensorCount(handle))
        ]
        self.outputs = [
            tfl.TfLiteInterpreterGetOutputTensorIndex(handle, place)
            for place in range(tfl.TfLiteInterpreterGetOutputTensorCount(handle))
        ]
        self.placement = Placement(session, context)
        self._is_dynamic = False
        self._mirrors: weakref.WeakValueDictionary[int, Array] = weakref.WeakValueDictionary()
        self.runs_bare = False
        """Whether the C call is all that `invoke` would do."""

    def _review(self) -> None:
        more = self._mirrors or self.placement.misfits() or self.session.recorder
        self.runs_bare = self.is_allocated and not more

    def _resize(self, index: int, shape: Shape) -> int:
        self.runs_bare = False
        self.placement.release(index)
        place = self.inputs.index(index)
        return tfl.TfLiteInterpreterResizeInputTensor(self.session.handle, place, shape, len(shape))

    def resize(self, index: int, size: object, strict: bool = False) -> None:
        if index not in self.inputs:
            raise ValueError(f"cannot resize tensor {index}: the inputs are {self.inputs}")
        super().resize(index, size, strict)

    def _allocate(self) -> None:
        self.placement.release_all()
        self._allocated(tfl.TfLiteInterpreterAllocateTensors(self.session.handle))
        self._is_dynamic = self.has_dynamic_tensors()
        for index in (*self.inputs, *self.outputs, *self.placement.earlier()):
            self._move(index)
        self.placement.settle()
        self._review()

    def _move(self, index: int) -> Array | None:
        # Behind a dynamic tensor, any other may change its size in the middle of a run.
        if not self._is_dynamic or index in self.inputs or self.tensor(index).is_variable:
            self.placement.move(index)
        return self.placement.array(index)

    def _invoke(self) -> int:
        if misfits := self.placement.misfits():
            raise ValueError(
                f"tensor {misfits[0]} was resized, and no longer fits the array bound to it; "
                "bind another, or None"
            )
        status = self.session.run()
        for index in list(self._mirrors) if not status else ():
            self._mirror(index)
        self._review()
        return status

    def read(self, index: int) -> Array:
        if self.usable(index).data_is_stale:
            require("TfLiteInterpreterEnsureTensorDataIsReadable", "reading a delegate's buffer")
            status = tfl.TfLiteInterpreterEnsureTensorDataIsReadable(self.session.handle, index)
            self.session.check(status, "reading a delegate's buffer")
        return super().read(index)

    def view(self, index: int) -> Array:
        """Return the tensor's own array or, where it cannot have one, a read-only mirror."""
        self.usable(index)
        array = self._move(index) if self.is_allocated else self.placement.array(index)
        if array is not None:
            return array.view()
        view = self._mirror(index).view()
        view.flags.writeable = not view.size
        self._review()
        return view

    def _mirror(self, index: int) -> Array:
        values, mirror = self.read(index), self._mirrors.get(index)
        if mirror is None or mirror.shape != values.shape:
            # A copy owns its memory, so that each view of it keeps it alive.
            mirror = self._mirrors[index] = values.copy()
        else:
            mirror[...] = values
        return mirror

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
        self._review()

    def reset_variables(self) -> None:
        self.session.check(
            tfl.TfLiteInterpreterResetVariableTensors(self.session.handle), "reset_all_variables"
        )
        self.placement.reset_variables()
