"""Runs a signature on a caller's tensor buffers."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable, Sequence

from tflite_shared.arrays import Shape
from tflite_shared.errors import ArgumentError
from tflite_shared.flatbuffer.ports import Port, Signature

from .binding import Binding
from .element_types import dtype_of
from .entries import Entry
from .runs import Queue, Run
from .session import Session
from .signatures import check_shape
from .tensor_buffer import TensorBuffer, new_epoch

_lending = threading.RLock()
"""Keeps the runs that share a buffer in one order."""


def _check_buffers(ports: Sequence[Port], buffers: Sequence[TensorBuffer], what: str) -> None:
    if len(buffers) != len(ports):
        raise ArgumentError(f"the signature has {len(ports)} {what}s, not {len(buffers)}")
    for port, buffer in zip(ports, buffers, strict=True):
        if not isinstance(buffer, TensorBuffer):
            raise TypeError(
                f"{what} {port.name!r} needs a TensorBuffer, not {type(buffer).__name__}"
            )
        storage, dtype = buffer._alive(), dtype_of(port.tensor.element)
        if (given := dtype_of(storage.element)) != dtype:
            raise ArgumentError(f"{what} {port.name!r} is {dtype}, but its buffer is {given}")
        if what == "output" and storage.is_host and not storage.memory.flags.writeable:
            raise ArgumentError(f"the array for output {port.name!r} is read-only")


class BufferRun:
    """A signature with one set of buffers, which were checked but for their shapes."""

    def __init__(
        self, signature: Signature, inputs: Sequence[TensorBuffer], outputs: Sequence[TensorBuffer]
    ) -> None:
        self.inputs, self.outputs = list(inputs), list(outputs)
        _check_buffers(signature.inputs, self.inputs, "input")
        _check_buffers(signature.outputs, self.outputs, "output")
        self._signature, self.number = signature, signature.number
        self._sources = {
            port.tensor_index: buffer._alive()
            for port, buffer in zip(signature.inputs, self.inputs, strict=True)
        }
        self._targets = [
            (port.tensor_index, buffer._alive())
            for port, buffer in zip(signature.outputs, self.outputs, strict=True)
        ]
        self._binding: Binding | None = None
        self.call: Callable[[], int]
        """The library's part of its latest run."""
        self.epoch = -1
        """The `EPOCH` in which it last ran."""

    def wait_for_buffers(self) -> None:
        """Wait for the asynchronous runs that have them. Raise if one failed to write an input."""
        for writer in [each._writer for each in self.inputs if each._writer]:
            writer.result()
        for buffer in self.inputs + self.outputs:
            buffer._ready()

    def lend_buffers(self, run: Run[None], queue: Queue) -> None:
        """Start a run behind the others that have the buffers, and make later users wait for it."""
        buffers = self.inputs + self.outputs
        with _lending:
            run._after = [each._user for each in buffers if each._user]
            run._needs = [each._writer for each in self.inputs if each._writer]
            new_epoch()
            queue.submit(run)
            for buffer in buffers:
                buffer._quick, buffer._user = None, run
            for buffer in self.outputs:
                buffer._writer = run
            new_epoch()

    def run(self, session: Session) -> bool:
        """Run once; return whether `call` is all there is to another run."""
        entry = session.entries[self._signature.subgraph]
        shapes = {
            port.tensor_index: check_shape(entry, port, _shape_for(entry, port, buffer))
            for port, buffer in zip(self._signature.inputs, self.inputs, strict=True)
        }
        session.prepare(entry, {index: shapes[index] for index in entry.inputs})
        if self._binding is None or not self._binding.is_current:
            self._binding = Binding(session, entry, self._sources, self._targets)
        self._binding.run()
        self.call = self._binding.call
        for buffer, (index, _) in zip(self.outputs, self._targets, strict=True):
            buffer._fill(entry.source.tensors[index].element, entry.shape(index))
        return self._binding.is_plain


def _shape_for(entry: Entry, port: Port, buffer: TensorBuffer) -> Shape:
    """Return the shape that an input takes on. A caller's array may be flat, or stand for that."""
    given, current = buffer._shape, entry.shape(port.tensor_index)
    if buffer._is_callers and min(len(given), len(current)) <= 1:
        size = math.prod(given) * dtype_of(port.tensor.element).itemsize
        if size == port.tensor.element.byte_count(current):
            return current
        if len(current) == 1:
            return (math.prod(given),)
    return given
