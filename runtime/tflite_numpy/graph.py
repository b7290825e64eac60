"""One subgraph: its tensors, and the steps from resizing to running. Callers hold the session."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np

import tensorflowlite as tfl
from tflite_shared.arrays import Array, Shape, as_shape, fits

from . import tensors
from .details import Details, all_details, details, shape_signature
from .session import Session


class Graph:
    """A subgraph that only others call. Its constants can be read, and nothing more."""

    def __init__(self, session: Session, context: tfl.TfLiteContext) -> None:
        self.session, self.context = session, context
        self.was_allocated = False
        self._resized: set[int] = set()

    def tensor(self, index: int) -> tfl.TfLiteTensor:
        count = self.context.tensors_size
        if not 0 <= operator.index(index) < count:
            raise ValueError(f"Invalid tensor index {index} exceeds max tensor index {count}")
        tensor: tfl.TfLiteTensor = self.context.tensors[index]
        return tensor

    def index_of(self, tensor: tfl.TfLiteTensor | None) -> int | None:
        offset = int(tensor or 0) - int(self.context.tensors or 0)
        index = offset // tfl.TfLiteTensor.sizeof()
        return index if tensor and 0 <= index < self.context.tensors_size else None

    def details(self, index: int) -> Details:
        return details(self.context, index)

    def all_details(self) -> list[Details]:
        return all_details(self.context)

    def usable(self, index: int) -> tfl.TfLiteTensor:
        """Return a tensor whose data may be touched."""
        tensor = self.tensor(index)
        own_memory = tensor.allocation_type in (tfl.kTfLiteMmapRo, tfl.kTfLiteDynamic)
        if not (self.was_allocated or own_memory):
            raise ValueError(
                f"{tensors.describe(tensor)} has no data: call allocate_tensors() first"
            )
        return tensor

    def read(self, index: int) -> Array:
        return tensors.read(self.usable(index))

    def get(self, index: int) -> Any:
        """Return a copy as `ai_edge_litert` does: a single number is a NumPy scalar."""
        values = self.read(index)
        return values if values.ndim or values.dtype == object else values[()]


class RunnableGraph(Graph):
    """The first subgraph, or a signature's. Subclasses say how the C API reaches it."""

    is_allocated = False
    """Whether nothing was resized since it was allocated."""

    def _resize(self, index: int, shape: Shape) -> int:
        raise NotImplementedError

    def _allocate(self) -> None:
        raise NotImplementedError

    def _invoke(self) -> int:
        raise NotImplementedError

    def write(self, index: int, value: Any) -> None:
        tensors.write(self.usable(index), np.asarray(value))

    def resize(self, index: int, size: Any, strict: bool = False) -> None:
        tensor, shape = self.tensor(index), as_shape(size)
        allowed = shape_signature(tensor).tolist()
        if strict and not fits(shape, allowed):
            raise RuntimeError(
                f"cannot resize {tensors.describe(tensor)} to {shape}: strict resizing changes "
                f"only the dimensions that are -1 in {allowed}"
            )
        if shape != tensors.shape_of(tensor):
            self.is_allocated = False
            self._resized.add(index)
            self.session.check(self._resize(index, shape), "resize_tensor_input")

    def allocate(self) -> None:
        if self.is_allocated:
            return
        self._check_memory()
        if self.was_allocated:
            # The runtime leaves the tensors that it skips pointing into an arena that has moved.
            table = self._table()
            table["data"][table["allocation_type"] == tfl.kTfLiteArenaRw] = 0
        self.session.apply_default_delegate()
        self._allocate()

    def _check_memory(self) -> None:
        """Ask for the inputs' memory first: older libraries crash where they cannot get it."""
        size = sum(self.tensor(index).bytes for index in self._resized)
        try:
            np.empty(size, np.uint8)
        except (MemoryError, ValueError):
            raise RuntimeError(
                f"allocate_tensors failed: there is no memory for inputs of {size} bytes"
            ) from None

    def _allocated(self, status: int) -> None:
        self.session.check(status, "allocate_tensors")
        self.is_allocated = self.was_allocated = True

    def invoke(self) -> None:
        if not self.is_allocated:
            raise RuntimeError(
                "Invoke called on model that is not ready: call allocate_tensors() first"
            )
        if self.session.recorder is not None:
            self.session.recorder.begin_run()
        self.session.check(self._invoke(), "invoke")

    def has_dynamic_tensors(self) -> bool:
        return bool((self._table()["allocation_type"] == tfl.kTfLiteDynamic).any())

    def _table(self) -> Array:
        """View two fields of all tensors at once; a loop would cost milliseconds."""
        record = tfl.TfLiteTensor
        fields: dict[str, Any] = {"data": np.uintp, "allocation_type": np.intc}
        layout: Any = {
            "names": list(fields),
            "formats": list(fields.values()),
            "offsets": [record.offsetof(name) for name in fields],
            "itemsize": record.sizeof(),
        }
        memory = self.context.tensors.asByteBuffer() if self.context.tensors_size else bytearray()
        return np.frombuffer(memory, np.dtype(layout))

    def feed(self, values: dict[int, Array], strict: bool) -> None:
        """Resize inputs to their values, allocate, and copy the values in."""
        for index, value in values.items():
            tensor = self.tensor(index)
            open_shape = fits(value.shape, shape_signature(tensor).tolist())
            tensors.check(tensor, value, any_shape=open_shape or not strict)
        for index, value in values.items():
            self.resize(index, value.shape)
        self.allocate()
        for index, value in values.items():
            self.write(index, value)
