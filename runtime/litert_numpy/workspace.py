"""Host memory of a model's own for one subgraph, which calls on arrays and interpreters run in."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from tflite_shared.arrays import Array, Shape, aligned_zeros

from .binding import Binding
from .entries import Entry, Route
from .session import Session
from .storage import Storage


class Workspace:
    """A tensor keeps its storage while it keeps its shape, so that views follow it."""

    def __init__(self, session: Session, entry: Entry) -> None:
        self._session, self.entry = session, entry
        self.storages: dict[int, Storage] = {}
        """Each input's and each output's, by the tensor's index."""
        self._binding: Binding | None = None

    def allocate(self, shapes: dict[int, Shape] | None = None) -> None:
        """Prepare for these shapes of the inputs, or for those that they have."""
        entry = self.entry
        self._session.prepare(entry, entry.inputs if shapes is None else shapes)
        if not (self._binding and self._binding.is_current):
            self._unbind()
            for index in (*entry.inputs, *entry.outputs):
                self._make_room(index)

    def storage(self, index: int) -> Storage:
        """Return the memory of an input, an output or a constant."""
        return self.storages.get(index) or Storage.of_constant(self.entry.source.tensors[index])

    def _make_room(self, index: int) -> Storage:
        shape, storage = self.entry.shape(index), self.storages.get(index)
        if storage is None or storage.shape != shape:
            element = self.entry.source.tensors[index].element
            storage = self.storages[index] = Storage.zeros(element, shape)
        return storage

    def _unbind(self) -> None:
        binding, self._binding = self._binding, None
        if binding:
            binding.close()

    def write(self, index: int, memory: Array) -> None:
        """Copy in a tensor's bytes. Those of strings can change their number."""
        storage = self.storages[index]
        if memory.size != storage.nbytes:
            self._unbind()
            room = aligned_zeros(memory.size, np.uint8)
            storage = self.storages[index] = Storage(storage.element, storage.shape, room)
        storage.memory[:] = memory

    def run(self) -> None:
        self.allocate()
        entry, storages = self.entry, self.storages
        if self._binding is None:
            direct = [(i, storages[i]) for i in entry.outputs if entry.route(i) is Route.BUFFER]
            self._binding = Binding(self._session, entry, storages, direct)
        binding = self._binding
        binding.run()
        for index in entry.outputs if entry.is_dynamic else ():
            if entry.route(index) is Route.READER:
                self._make_room(index).copy_from(binding.values[index])
            else:
                storages[index] = binding.values[index].used_by_strings()

    def plain_call(self) -> Callable[[], int] | None:
        """Return the library's call, if that is all there is to another run."""
        if any(each.element.name == "string" for each in self.storages.values()):
            return None
        return self._binding.call if self._binding and self._binding.is_plain else None
