"""The memory of one subgraph's inputs and outputs, handed to the library for run after run."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Sequence

import numpy as np

import litert_c as lrt
from tflite_shared.arrays import Shape, aligned_zeros, memory_for
from tflite_shared.elements import BY_NAME
from tflite_shared.errors import ArgumentError, UnsupportedError

from .entries import Entry, Route
from .requirements import create_storage, device_types
from .session import Session
from .storage import DeviceStorage, Storage, is_usable_in_place, overlap, wrap

_ROOM_FOR_STRINGS = 64 << 20  # for each output; a page costs nothing until it is written


class Binding:
    """It serves while its entry keeps the preparation that it was made for."""

    def __init__(
        self,
        session: Session,
        entry: Entry,
        sources: dict[int, Storage],
        targets: Sequence[tuple[int, Storage]],
    ) -> None:
        """`sources` has each of the entry's inputs. `targets` may want any tensor, even twice."""
        self._session, self.entry, self._targets = session, entry, targets
        self._preparation = entry.preparation
        memories = [storage for _, storage in targets]
        if any(itertools.starmap(overlap, itertools.combinations(memories, 2))):
            raise ArgumentError("two outputs cannot share a buffer")
        self._check_room(after_run=False)
        self.values: dict[int, Storage] = {}
        """Where the library reads each input and leaves each output, in the tensor's shape."""
        self._wrapped: list[lrt.LiteRtTensorBufferT] = []
        self._copy_in: list[tuple[Storage, Storage]] = []
        self._is_written: set[int] = set()
        """The `id` of each target that the library itself writes."""
        given, made = (lrt.PointerPointer(len(each) or 1) for each in (entry.inputs, entry.outputs))
        for place, index in enumerate(entry.inputs):
            source = sources[index]
            is_overwritten = any(overlap(source, each) for each in memories)
            given[place], in_place = self._connect(
                index, None if is_overwritten else source, source
            )
            if not in_place:
                self._copy_in.append((source, self.values[index]))
        for place, index in enumerate(entry.outputs):
            made[place] = self._connect_output(index)
        self._tables = given, made
        self.call = functools.partial(
            lrt.load().bind(lrt.LiteRtRunCompiledModel),
            session.compiled.handle,
            entry.signature,
            *(len(entry.inputs), given, len(entry.outputs), made),
        )
        """The library's part of a run. It returns the status."""
        self.is_plain = False
        """Whether it has run, and `call` is all there is to another run."""
        self._has_run = False

    @property
    def is_current(self) -> bool:
        return self._preparation is self.entry.preparation

    def close(self) -> None:
        """Free the native objects now, since Python loses a Ctrl-C that lands in a finalizer."""
        for each in (*self._tables, *self._wrapped):
            each.close()

    def _connect_output(self, index: int) -> lrt.LiteRtTensorBufferT:
        route, tensor = self.entry.route(index), self.entry.source.tensors[index]
        if route is Route.READER:
            return self._wrap(Storage.zeros(BY_NAME["int32"], (1,)))  # for the empty stand-in
        if route is Route.TEXT:
            room = aligned_zeros(_ROOM_FOR_STRINGS, np.uint8)
            self.values[index] = Storage(tensor.element, (1,), room)
            return self._wrap(self.values[index])
        target = next((storage for each, storage in self._targets if each == index), None)
        native, in_place = self._connect(index, target)
        if in_place:
            self._is_written.add(id(target))
        return native

    def _connect(
        self, index: int, storage: Storage | None, like: Storage | None = None
    ) -> tuple[lrt.LiteRtTensorBufferT, bool]:
        """Return a tensor's native buffer, and whether that is `storage` itself or a twin of it."""
        session, entry = self._session, self.entry
        element, shape = entry.source.tensors[index].element, entry.shape(index)
        if suitable := device_types(session, entry, index):
            # The library would take host memory, but after that no buffer on the device.
            is_suitable = (
                isinstance(storage, DeviceStorage)
                and storage.environment is session.compiled.environment
                and (storage.kind in suitable and storage.shape == shape)
            )
            device = storage if is_suitable else create_storage(session, entry, index)
            assert isinstance(device, DeviceStorage)
            self.values[index] = device
            return device.native, is_suitable
        size = like.nbytes if like and element.name == "string" else element.byte_count(shape)
        in_place = storage is not None and size > 0 and is_usable_in_place(storage)
        # No more than the tensor's size, since the library copies that many bytes of a constant.
        with memory_for(shape):
            memory = (
                storage.memory[:size] if storage and in_place else aligned_zeros(size, np.uint8)
            )
        self.values[index] = Storage(element, shape, memory)
        if not size and index in entry.outputs:  # most libraries refuse a buffer with no elements
            return self._wrap(Storage.zeros(element, (1,))), False
        return self._wrap(self.values[index]), in_place

    def _wrap(self, storage: Storage) -> lrt.LiteRtTensorBufferT:
        self._wrapped.append(native := wrap(storage))
        return native

    def _check_room(self, after_run: bool) -> None:
        entry = self.entry
        for index, storage in self._targets:
            tensor, shape = entry.source.tensors[index], entry.shape(index)
            is_known = after_run or index not in entry.outputs or entry.route(index) is Route.BUFFER
            if is_known and tensor.element.byte_count(shape) > storage.nbytes:
                lost = ", so this run's outputs are lost" if after_run else ""
                raise ArgumentError(
                    f"output {tensor.name!r} has shape {shape}, too large for a buffer of shape "
                    f"{storage.shape}{lost}; create the buffers again, or call the model on arrays"
                )

    def run(self) -> None:
        """Run the subgraph once, and fill each target from its start."""
        session, entry = self._session, self.entry
        for source, twin in self._copy_in:
            twin.copy_from(source)
        session.run(entry, self.call)
        if entry.is_dynamic:
            self._collect(session.output_shapes(entry, allocate=False))
        elif not self._has_run:
            self._confirm_shapes()
        copies = [each for each in self._targets if id(each[1]) not in self._is_written]
        for index, target in copies:
            target.copy_from(
                self.values.get(index) or Storage.of_constant(entry.source.tensors[index])
            )
        self._has_run = True
        self.is_plain = (
            not (copies or self._copy_in or entry.is_dynamic or session.recorder)
            and not session.file.stored.is_mapped
        )

    def _collect(self, shapes: dict[int, Shape]) -> None:
        """Take the shapes that a run has given, and the bytes that the reader was handed."""
        entry, read = self.entry, iter(self.entry.read)
        for index, shape in shapes.items():
            if entry.route(index) is Route.READER:
                element = entry.source.tensors[index].element
                memory = next(read)[: element.byte_count(shape)]
                self.values[index] = Storage(element, shape, memory)
            else:
                self.values[index].shape = shape
        entry.read.clear()
        entry.outputs = shapes
        self._check_room(after_run=True)

    def _confirm_shapes(self) -> None:
        """A library newer than `dynamic_shapes` may have other operators that size outputs."""
        if self._session.compiled.is_fully_accelerated:
            return
        if self._session.output_shapes(self.entry, allocate=True) != self.entry.outputs:
            raise UnsupportedError(
                "the run changed the shape of an output, which the library cannot put in a "
                "buffer; use tflite_numpy"
            )
