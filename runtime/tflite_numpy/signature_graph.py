"""A subgraph other than the first, which the C API runs only through a signature."""

from __future__ import annotations

import functools

import tensorflowlite as tfl
from tflite_shared.arrays import Array, Shape
from tflite_shared.flatbuffer.nodes import called_subgraphs

from . import tensors
from .errors import require
from .graph import RunnableGraph
from .session import Session
from .subgraphs import Subgraphs


class SignatureGraph(RunnableGraph):
    def __init__(self, session: Session, subgraphs: Subgraphs, keep_all: bool, key: str) -> None:
        number, inputs, _ = session.file.signatures[key]
        super().__init__(session, number, subgraphs, keep_all)
        self._key, self._names = key, {index: name for name, index in inputs.items()}
        self.inputs = tuple(inputs.values())
        self._is_called = number in called_subgraphs(session.file)
        """Whether a node runs it too, which resizes its tensors and frees their memory."""

    def allocate(self) -> None:
        if self._is_called:
            self._unallocate()
        super().allocate()

    def _move(self, index: int) -> Array | None:
        return None if self._is_called else super()._move(index)

    @functools.cached_property
    def runner(self) -> tfl.TfLiteSignatureRunner:
        require("TfLiteInterpreterGetSignatureRunner", "signatures of other subgraphs")
        if (runner := self.session.open_runner(self._key)) is None:
            raise self.session.failure(tfl.kTfLiteError, f"opening the signature {self._key!r}")
        return runner

    def _resize_input(self, index: int, shape: Shape) -> int:
        runner, tensor = self.runner, self.tensor(index)
        # The C API resizes strictly. It agrees to the shape that a tensor already has, unless
        # the tensor's shape signature says otherwise, so that is hidden from it.
        if shape != tensors.shape_of(tensor):
            tensors.resize(self.context, tensor, shape)
        signatures = self._table()["dims_signature"]
        hidden = signatures[index]
        try:
            signatures[index] = 0
            return tfl.TfLiteSignatureRunnerResizeInputTensor(
                runner, self._names[index], shape, len(shape)
            )
        finally:
            signatures[index] = hidden

    def _allocate(self) -> int:
        return tfl.TfLiteSignatureRunnerAllocateTensors(self.runner)

    def _invoke(self) -> int:
        return tfl.TfLiteSignatureRunnerInvoke(self.runner)
