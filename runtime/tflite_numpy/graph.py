"""One subgraph: its tensors, and the steps from resizing to running."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

import tensorflowlite as tfl
from tflite_shared.arrays import Array, Shape
from tflite_shared.details import TensorState
from tflite_shared.flatbuffer.dynamic_shapes import is_dynamic

from . import tensors
from .errors import require
from .placement import Placement, move_to_heap
from .session import Session
from .subgraphs import Subgraphs

_ALIASING = ("BITCAST", "EXPAND_DIMS", "RESHAPE", "SQUEEZE")
"""The operators that write nothing where their output has the memory of their input."""


class Graph:
    """A subgraph that only others call, so that its tensors can be described and no more."""

    is_allocated = was_allocated = False

    def __init__(self, session: Session, number: int) -> None:
        self.session, self.context = session, session.contexts[number]

    def tensor(self, index: int) -> tfl.TfLiteTensor:
        tensor: tfl.TfLiteTensor = self.context.tensors[index]
        return tensor

    def tensor_count(self) -> int:
        return self.context.tensors_size

    def state(self, index: int) -> TensorState:
        if not self.tensor_count():
            require("TfLiteContext.AcquireSubgraphContext", "subgraphs named VALIDATION:...")
        return tensors.state_of(self.tensor(index))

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

    def write(self, index: int, value: Array) -> None:
        tensors.write(self.context, self.usable(index), value)

    def resize(self, index: int, shape: Shape) -> None:
        raise NotImplementedError

    def allocate(self) -> None:
        raise NotImplementedError

    def run(self) -> None:
        raise NotImplementedError


class RunnableGraph(Graph):
    """The first subgraph, or a signature's. Subclasses say how the C API reaches it."""

    def __init__(self, session: Session, number: int, subgraphs: Subgraphs, keep_all: bool) -> None:
        super().__init__(session, number)
        self.subgraphs, self.keep_all = subgraphs, keep_all
        self.placement = Placement(self.context)
        source = session.file.subgraphs[number]
        self._may_be_dynamic = is_dynamic(session.file, number)
        self.inputs, self.outputs = source.inputs, source.outputs
        self._resized: set[int] = set()
        self.quick_run: Callable[[], int] | None = None
        self._has_run = False
        """Whether it has run since it was allocated."""
        self._is_dynamic = False
        self._known_survivors: set[int] | None = None
        self._kept: set[int] = set()
        """The tensors whose memory no other may reuse."""
        self._to_keep: set[int] = set()
        """The tensors that join `_kept` before the next run."""

    def _resize_input(self, index: int, shape: Shape) -> int:
        raise NotImplementedError

    def _allocate(self) -> int:
        raise NotImplementedError

    def _invoke(self) -> int:
        raise NotImplementedError

    def _unallocate(self) -> None:
        self.quick_run = None
        self.is_allocated = self._has_run = False

    def resize(self, index: int, shape: Shape) -> None:
        self._unallocate()
        self._resized.add(index)
        self.placement.release(index)
        if index in self.inputs:
            self.session.check(self._resize_input(index, shape), "resize_tensor_input")
        else:
            self._discard_plan()
            tensors.resize(self.context, self.tensor(index), shape)

    def _discard_plan(self) -> None:
        """Make the runtime allocate anew. It does so after an input without data was resized."""
        for index in self.inputs:
            tensor = self.tensor(index)
            self.placement.release(index)
            # With a dynamic input, it always allocates anew.
            if tensor.allocation_type == tfl.kTfLiteArenaRw:
                tensor.data.data = None
                status = self._resize_input(index, tensors.shape_of(tensor))
                self.session.check(status, "allocate_tensors")
                return

    def allocate(self) -> None:
        if self.is_allocated:
            return
        if not self.was_allocated:
            self.subgraphs.refuse_hazards()
        self._check_memory()
        self.placement.release_all()
        if self.was_allocated or self.placement.earlier():  # Ctrl-C may have cut the first short
            self._discard_plan()  # a resize that failed has left it in place
            # The runtime leaves the tensors that it skips pointing into an arena that has moved.
            table = self._table()
            table["data"][table["allocation_type"] == int(tfl.kTfLiteArenaRw)] = 0
            if not self.inputs:  # applying a delegate is the only other way to allocate anew
                self.session.check(self.session.apply(self.subgraphs.probe), "allocate_tensors")
        self.session.apply_default_delegate()
        self.session.check(self._allocate(), "allocate_tensors")
        self._is_dynamic, self._known_survivors = self._has_dynamic_results(), None
        if self.keep_all and self.context.tensors_size:
            self._kept.update(self.subgraphs.results(self.context))
        self._to_keep |= self._kept
        for index in (*self.inputs, *self.outputs, *self.placement.earlier()):
            self._move(index)
        self.placement.settle()
        self.is_allocated = self.was_allocated = True

    def _move(self, index: int) -> Array | None:
        # Behind a dynamic tensor, any other may change its size in the middle of a run.
        if not self._is_dynamic or index in self.inputs or self.tensor(index).is_variable:
            self.placement.move(index, with_values=self._has_run)
        return self.placement.array(index)

    def _keep(self) -> None:
        """Take the tensors that are to be kept out of the arena."""
        self._kept |= self._to_keep
        shared = {
            index
            for index in self._to_keep.difference(self.inputs, self.outputs)
            if self._move(index) is None
            and self.tensor(index).allocation_type == tfl.kTfLiteArenaRw
        }
        if shared and self._is_dynamic:
            shared.intersection_update(self.subgraphs.results(self.context))
            if shared:
                self._reallocate_without(shared)
        self._to_keep.clear()

    def _reallocate_without(self, indices: set[int]) -> None:
        """The arena needs a new plan, as other tensors may share the memory of those that leave."""
        variables = np.flatnonzero(self._table()["is_variable"]).tolist()
        state = {
            index: tensors.memory_of(tensor).copy()
            for index in (*self.inputs, *variables)
            if (tensor := self.tensor(index)).data.data is not None
            and tensor.allocation_type not in (tfl.kTfLiteDynamic, tfl.kTfLiteMmapRo)
        }
        self._unallocate()
        for index in indices:
            move_to_heap(self.context, self.tensor(index))
        self.allocate()
        for index, memory in state.items():
            tensors.memory_of(self.tensor(index))[:] = memory

    def _check_memory(self) -> None:
        """Ask for the inputs' memory first: older libraries crash where they cannot get it."""
        size = sum(self.tensor(index).bytes for index in self._resized)
        try:
            np.empty(size, np.uint8)
        except (MemoryError, ValueError):
            raise RuntimeError(
                f"allocate_tensors failed: there is no memory for inputs of {size} bytes"
            ) from None

    def run(self) -> None:
        if self._to_keep:
            self._keep()
        if self.session.recorder is not None:
            self.session.recorder.begin_run()
        self.forget_run()
        self.session.check(self._invoke(), "invoke")
        self._has_run = True

    def forget_run(self) -> None:
        """Until a run has succeeded, the inner tensors hold nothing to rely on."""
        self.quick_run, self._has_run = None, False

    def read(self, index: int) -> Array:
        if (array := self.placement.array(index)) is not None:
            return array.copy()
        self.refuse_stale(index)
        return super().read(index)

    def write(self, index: int, value: Array) -> None:
        if (array := self.placement.array(index)) is not None:
            array[...] = value
        else:
            super().write(index, value)

    def state(self, index: int) -> TensorState:
        return self.placement.state(index) or super().state(index)

    def refuse_stale(self, index: int) -> None:
        """Raise for an inner tensor whose place in the arena does not hold its values."""
        tensor = self.usable(index)
        if tensor.allocation_type != tfl.kTfLiteArenaRw or not tensor.bytes:
            return
        if index in self.inputs or index in self.outputs:
            return
        if not self._has_run:
            raise ValueError(f"{tensors.describe(tensor)} has no values yet: call invoke() first")
        if index not in self._survivors():
            raise ValueError(
                f"the run has not kept {tensors.describe(tensor)}: it is inside a delegate, or its "
                "memory was used again. To keep it, pass experimental_preserve_all_tensors=True; "
                "or pass xnnpack=False, and call tensor(index) before invoke()"
            )

    def _survivors(self) -> set[int]:
        """Return the tensors in the arena that the last run wrote, and did not overwrite."""
        if self._known_survivors is None or self._is_dynamic:
            table = self._table()
            in_arena = table["allocation_type"] == int(tfl.kTfLiteArenaRw)
            starts = table["data"].astype(np.int64)
            ends = np.where(in_arena, starts + table["bytes"].astype(np.int64), starts)
            is_whole = np.zeros(len(table), bool)
            for node, op in self.subgraphs.nodes(self.context):
                outputs = [each for each in node.outputs.data if each >= 0]
                if not (op in _ALIASING and starts[node.inputs.data[0]] == starts[outputs[0]]):
                    for each in (*outputs, *node.temporaries.data):
                        if starts[each] < ends[each]:
                            is_whole &= (ends <= starts[each]) | (starts >= ends[each])
                is_whole[outputs] = True
            self._known_survivors = set(np.flatnonzero(is_whole).tolist())
        return self._known_survivors

    def _has_dynamic_results(self) -> bool:
        kinds = self._table()["allocation_type"]
        on_heap = kinds == int(tfl.kTfLiteDynamic)
        for node, op in (
            self.subgraphs.nodes(self.context) if self._may_be_dynamic or on_heap.any() else ()
        ):
            if any(on_heap[index] for index in node.outputs.data if index >= 0):
                return True
            # RESHAPE leaves its output in the arena, though only the run gives that its shape.
            shape = node.inputs.data[1:2] if op == "RESHAPE" else ()
            if any(index >= 0 and kinds[index] not in tensors.CONSTANT for index in shape):
                return True
        return False

    def _table(self) -> Array:
        """View some fields of all tensors at once; a loop would cost milliseconds."""
        record = tfl.TfLiteTensor
        fields: dict[str, Any] = {
            "data": np.uintp,
            "allocation_type": np.intc,
            "bytes": np.uintp,
            "is_variable": np.bool_,
            "dims_signature": np.uintp,
        }
        layout: Any = {
            "names": list(fields),
            "formats": list(fields.values()),
            "offsets": [record.offsetof(name) for name in fields],
            "itemsize": record.sizeof(),
        }
        memory = (
            self.context.tensors._unleased_().asByteBuffer()
            if self.context.tensors_size
            else bytearray()
        )
        return np.frombuffer(memory, np.dtype(layout))
