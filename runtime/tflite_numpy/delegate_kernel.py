"""Runs a Python delegate behind a TfLiteDelegate."""

from __future__ import annotations

import itertools
import weakref
from typing import Any

import numpy as np

import tensorflowlite as tfl
from tflite_shared import operators
from tflite_shared.details import Details

from . import kernels, tensors
from .delegates import Delegate, Node
from .errors import require
from .session import Session
from .unchecked import NodeTensors, convert, integers


def native_delegate(delegate: Delegate, session: Session) -> tfl.TfLiteDelegate:
    """Return the C side of a delegate, for one interpreter."""
    if isinstance(delegate, tfl.TfLiteDelegate):
        return delegate
    require("TfLiteRegistration", "delegates in Python")  # it is passed by value
    buffers, owner = _Buffers(delegate), weakref.ref(session)
    chosen: dict[tuple[int, int], Node] = {}

    def partition(context: tfl.TfLiteContext, params: Any, length: int) -> _Partition:
        indices = tfl.TfLiteDelegateParams.cast(params).nodes_to_replace.data
        nodes = [chosen[context.address, each] for each in indices]
        return _Partition(delegate, buffers, nodes, NodeTensors(context))

    kernel = kernels.registration(type(delegate).__name__, tfl.kTfLiteBuiltinDelegate, partition)

    def prepare(context: tfl.TfLiteContext, native: tfl.TfLiteDelegate) -> Any:
        plan, session = tfl.PointerPointer(1), owner()
        assert session is not None
        context.GetExecutionPlan(context, plan)
        nodes = [Node(session, context, index) for index in list(plan.get(tfl.TfLiteIntArray).data)]
        taken = [n for n in nodes if n.code != tfl.kTfLiteBuiltinDelegate and delegate.supports(n)]
        chosen.update({(context.address, node.index): node for node in taken})
        indices = tfl.TfLiteIntArray(data=[node.index for node in taken])
        # Through the pointer that owns the delegate, so that the kernel lives as long as that.
        return context.ReplaceNodeSubsetsWithDelegateKernels(context, kernel, indices, itself())

    native = tfl.TfLiteDelegate(
        Prepare=prepare,
        CopyFromBufferHandle=buffers.copy_out,
        FreeBufferHandle=buffers.free_handle,
        flags=tfl.kTfLiteDelegateFlagsAllowDynamicTensors,
    )
    itself = weakref.ref(native)
    session.delegates.append(native)
    return native


class _Buffers:
    """The buffers that stand behind tensors, by handle. A tensor may be an unchecked one."""

    def __init__(self, delegate: Delegate) -> None:
        self._delegate = delegate
        self._in_use = type(delegate).read_buffer is not Delegate.read_buffer
        self._by_handle: dict[int, Any] = {}
        self._handles = itertools.count()

    def is_buffer(self, value: Any) -> bool:
        return self._in_use and not isinstance(value, np.ndarray | np.generic)

    def behind(self, tensor: Any, native: int) -> Any:
        return self._by_handle.get(tensor.buffer_handle) if tensor.delegate == native else None

    def attach(self, tensor: Any, buffer: Any) -> Any:
        """Put a buffer, or None, behind a tensor; return the one that was there."""
        before = self._by_handle.pop(tensor.buffer_handle, None)
        tensor.data_is_stale = buffer is not None
        if buffer is None:
            tensor.buffer_handle = tfl.kTfLiteNullBufferHandle
        else:
            if before is None:
                tensor.buffer_handle = next(self._handles)
            self._by_handle[tensor.buffer_handle] = buffer
        return before

    def release(self, buffers: list[Any]) -> None:
        """Free, once each, those of the buffers that no tensor has."""
        live = {id(each) for each in self._by_handle.values()}
        for key, buffer in {id(each): each for each in buffers if each is not None}.items():
            if key not in live:
                self._delegate.free_buffer(buffer)

    def copy_out(self, context: Any, native: object, handle: int, tensor: Any) -> int:
        values = self._delegate.read_buffer(self._by_handle[handle])
        tensors.write(context, tensor, convert("read_buffer", values, tensor))
        return tfl.kTfLiteOk

    def free_handle(self, context: object, native: object, handle: Any) -> None:
        buffer, handle[0] = self._by_handle.pop(handle[0], None), tfl.kTfLiteNullBufferHandle
        self.release([buffer])


class _Partition:
    """Neighbouring nodes that the runtime runs as one. Values between them stay in Python."""

    def __init__(
        self, delegate: Delegate, buffers: _Buffers, nodes: list[Node], table: NodeTensors
    ) -> None:
        self._delegate, self._buffers, self._table = delegate, buffers, table
        self._name = f"{type(delegate).__name__}.run"
        self._steps = [(node, _indices(node.inputs), _indices(node.outputs)) for node in nodes]

    def prepare(self, context: tfl.TfLiteContext, node: tfl.TfLiteNode) -> None:
        for tensor in kernels.tensors_at(context, node.outputs.data):
            kernels.make_dynamic(tensor)

    def invoke(self, node: Any) -> None:
        table, buffers = self._table, self._buffers
        values: dict[int, Any] = {-1: None}
        for index in set(integers(node.inputs)) - {-1}:
            buffer = buffers.behind(table.unchecked(index), node.delegate)
            values[index] = table.read(index) if buffer is None else buffer
        spent = []
        try:
            for step, inputs, outputs in self._steps:
                returned = self._delegate.run(step, *(values[index] for index in inputs))
                results = operators.results(self._name, returned, len(outputs))
                spent += [each for each in results if buffers.is_buffer(each)]
                for index, value in zip(outputs, results, strict=True):
                    is_buffer = buffers.is_buffer(value)
                    values[index] = value if is_buffer else table.convert(self._name, index, value)
            for index in integers(node.outputs):
                value = values[index]
                if is_buffer := buffers.is_buffer(value):
                    table.resize(index, value.shape)
                else:
                    table.store(self._name, index, value)
                spent.append(buffers.attach(table.unchecked(index), value if is_buffer else None))
        finally:
            buffers.release(spent)


def _indices(side: list[Details | None]) -> list[int]:
    return [each["index"] if each else -1 for each in side]
