"""Runs an interpreter's model on a session, in arrays that Python owns."""

from __future__ import annotations

import functools
from collections.abc import Callable

from tflite_shared.arrays import Array, Shape
from tflite_shared.details import TensorState
from tflite_shared.errors import UnsupportedError
from tflite_shared.flatbuffer.model_file import ModelFile, Subgraph
from tflite_shared.interpreter.engine import QuickArrays, Settings
from tflite_shared.options import OpResolverType
from tflite_shared.turns import Turns

from .environment import Environment
from .options import CpuKernelMode, CpuOptions, Options
from .session import Session
from .storage import Storage
from .workspace import Workspace

_KERNELS = {
    OpResolverType.AUTO: None,
    OpResolverType.BUILTIN: None,
    OpResolverType.BUILTIN_REF: CpuKernelMode.REFERENCE,
    OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES: CpuKernelMode.BUILTIN,
}


class LiteRtEngine:
    def __init__(self, file: ModelFile, settings: Settings, turns: Turns) -> None:
        settings.refuse_all_but(set(), "a compiled model does not offer {}; see tflite_numpy")
        cpu = CpuOptions(settings.threads, _KERNELS[settings.resolver])
        self.session = session = Session(
            file,
            {0, *(each.subgraph for each in file.signatures.values())},
            Environment.create(),
            Options(settings.accelerators, cpu),
            settings.custom_ops,
            settings.profile,
            turns,
        )
        self.failure, self.cancel = session.run_failure, session.cancel
        self.main = _MainGraph(session, 0)
        self.others = [_Graph(session, number) for number in range(1, len(file.subgraphs))]

    def close(self) -> None:
        self.main.quick_run = None
        self.session.close()
        for graph in (self.main, *self.others):
            graph.forget()


class _Graph:
    def __init__(self, session: Session, number: int) -> None:
        self._session, self._number = session, number
        self.is_allocated = self._may_differ_from_the_file = False

    @property
    def _source(self) -> Subgraph:
        return self._session.file.subgraphs[self._number]

    @functools.cached_property
    def _workspace(self) -> Workspace:
        return Workspace(self._session, self._session.entries[self._number])

    def forget(self) -> None:
        vars(self).pop("_workspace", None)

    def tensor_count(self) -> int:
        return len(self._source.tensors)

    def state(self, index: int) -> TensorState:
        source, entry = self._source, self._session.entries.get(self._number)
        tensor = source.tensors[index]
        if entry is None or tensor.is_constant:
            shape = tensor.shape
        elif index in entry.inputs or index in entry.outputs:
            shape = entry.shape(index)
        elif self._may_differ_from_the_file:
            raise UnsupportedError(
                "after a resize, or a run that sizes tensors, a compiled model tells the shapes of "
                "its inputs and outputs only; for the others, use tflite_numpy"
            )
        else:
            shape = tensor.shape
        return TensorState(tensor.name, tensor.element, shape)

    def _storage(self, index: int) -> Storage:
        tensor, entry = self._source.tensors[index], self._session.entries.get(self._number)
        if entry is None or not (index in entry.inputs or index in entry.outputs):
            raise UnsupportedError(
                f"{tensor} is neither an input nor an output, so a compiled model keeps it to "
                "itself; use tflite_numpy"
            )
        storage = self._workspace.storages.get(index)
        if storage is None or storage.shape != entry.shape(index):
            raise ValueError(f"{tensor} has no data: call allocate_tensors() first")
        return storage

    def resize(self, index: int, shape: Shape) -> None:
        entry = self._session.entries[self._number]
        if index not in entry.inputs and index not in entry.outputs:
            raise UnsupportedError(
                f"cannot resize {self._source.tensors[index]}: a compiled model resizes only its "
                f"inputs, {list(entry.inputs)}; use tflite_numpy"
            )
        self.is_allocated = False
        entry.resize(index, shape)

    def allocate(self) -> None:
        if not self.is_allocated:
            self._workspace.allocate()
            self.is_allocated = True
            self._may_differ_from_the_file = self._workspace.entry.is_resized()

    def write(self, index: int, value: Array) -> None:
        storage = self._storage(index)
        self._workspace.write(index, storage.element.encode(value))

    def run(self) -> None:
        self._may_differ_from_the_file |= self._workspace.entry.is_dynamic
        self._workspace.run()

    def read(self, index: int) -> Array:
        storage = self._storage(index)
        return self._source.tensors[index].decode(storage.memory, storage.shape)


class _MainGraph(_Graph):
    def __init__(self, session: Session, number: int) -> None:
        super().__init__(session, number)
        self.quick_arrays: QuickArrays = {}
        self.quick_run: Callable[[], int] | None = None

    def resize(self, index: int, shape: Shape) -> None:
        self.quick_run = None
        self.quick_arrays.pop(index, None)
        super().resize(index, shape)

    def allocate(self) -> None:
        if not self.is_allocated:
            self.quick_arrays.clear()
            super().allocate()

    def run(self) -> None:
        workspace, session = self._workspace, self._session
        super().run()
        if workspace.entry.is_dynamic:
            return  # a run may give its outputs other arrays
        for index, storage in workspace.storages.items():
            if storage.element.is_plain and storage.shape and index not in self.quick_arrays:
                array = self.view(index)
                self.quick_arrays[index] = array, array.dtype, array.shape
        # With several subgraphs, another's resize can make the session compile the model again.
        self.quick_run = workspace.plain_call() if len(session.entries) == 1 else None

    def forget_run(self) -> None:
        self.quick_run = None

    def keep(self, index: int) -> None:
        """An input or output is always kept, and no other tensor can be."""

    def view(self, index: int) -> Array:
        tensor = self._source.tensors[index]
        if tensor.is_constant:
            values = tensor.values()
            values.flags.writeable = False
            return values
        if not tensor.element.is_plain:
            raise UnsupportedError(
                f"{tensor}, a {tensor.element.name}, has no view here; use get_tensor and "
                "set_tensor, or tflite_numpy"
            )
        storage = self._storage(index)
        return storage.memory.view(tensor.element.dtype).reshape(storage.shape)

    def bind(self, index: int, array: Array | None) -> None:
        raise UnsupportedError(
            "this interpreter binds no array; use tflite_numpy, or a CompiledModel's buffers"
        )

    def reset_variables(self) -> None:
        """The library loads no model that has variable tensors."""
