"""The first subgraph, whose inputs and outputs live in arrays that Python owns."""

from __future__ import annotations

import numbers
import warnings
import weakref

import numpy as np

import tensorflowlite as tfl
from tflite_shared.arrays import Array, Shape

from . import tensors
from .details import shape_signature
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
        self._placeholders: weakref.WeakValueDictionary[int, Array] = weakref.WeakValueDictionary()
        """The mirrors that were made before a run gave their tensors a shape."""
        self._has_run = False
        """Whether it has run since it was allocated."""
        self.runs_bare = False
        """Whether the C call is all that `invoke` would do."""

    def _changed(self) -> None:
        more = self._mirrors or self._to_keep or self.placement.misfits() or self.session.recorder
        self._has_run &= self.is_allocated
        self.runs_bare = self._has_run and not more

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
        self._has_run = True
        for index in list(self._mirrors) if not status else ():
            early = self._placeholders.pop(index, None)
            mirror = self._mirror(index)
            if early is not None and early is not mirror:
                warnings.warn(
                    f"the run gave tensor {index} the shape {mirror.shape}, so the view of shape "
                    f"{early.shape} holds none of its values: take the view again",
                    RuntimeWarning,
                    stacklevel=2,
                )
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
        tensor = self.usable(index)
        self.watch(index)
        in_arena = tensor.allocation_type == tfl.kTfLiteArenaRw and tensor.data.data is not None
        if self._has_run and in_arena and index not in (*self.inputs, *self.outputs):
            warnings.warn(
                f"the last run may have reused the memory of {tensors.describe(tensor)}: call "
                "tensor() before invoke(), or pass experimental_preserve_all_tensors=True",
                RuntimeWarning,
                stacklevel=3,
            )
        array = self._move(index) if self.is_allocated else self.placement.array(index)
        if array is not None:
            return array.view()
        mirror = self._mirror(index)
        if self._awaits_run(index):
            self._placeholders[index] = mirror
        view = mirror.view()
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
        # With more than its batch size open, the shape that it has now is a mere placeholder.
        is_known = tensors.is_plain(tensor) and -1 not in shape_signature(tensor)[1:]
        return self.is_allocated and is_known and index in self.subgraphs.results(self.context)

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
