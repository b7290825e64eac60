"""The kind of memory that suits each input and output of a prepared subgraph."""

from __future__ import annotations

from typing import TypedDict

import numpy as np

import litert_c as lrt

from .compiling import CPU
from .entries import Entry, Route
from .errors import check
from .session import Session
from .storage import DeviceStorage, Storage

_STEP = "reading buffer requirements"
_HOST = int(lrt.kLiteRtTensorBufferTypeHostMemory)


class BufferRequirements(TypedDict):
    """What buffer suits an input or output."""

    buffer_size: int
    """Its size in bytes."""
    supported_types: list[int]
    """The values of `litert_c.LiteRtTensorBufferType` that serve. Host memory is 1."""


def _native(
    session: Session, entry: Entry, index: int
) -> lrt.LiteRtTensorBufferRequirementsT | None:
    """Return what a device asks of a tensor's buffer. It is valid only until the next resize."""
    if session.compiled.acceleration.used == CPU:
        return None
    if index in entry.inputs:
        side, get = entry.inputs, lrt.LiteRtGetCompiledModelInputBufferRequirements
    elif index in entry.outputs and entry.route(index) is Route.BUFFER:
        side, get = entry.outputs, lrt.LiteRtGetCompiledModelOutputBufferRequirements
    else:
        return None
    found, place = lrt.LiteRtTensorBufferRequirementsT(), list(side).index(index)
    session.check(get(session.compiled.handle, entry.signature, place, found), _STEP)
    return found


def requirements(session: Session, entry: Entry, index: int) -> BufferRequirements:
    if (native := _native(session, entry, index)) is None:
        size = entry.source.tensors[index].element.byte_count(entry.shape(index))
        return {"buffer_size": size, "supported_types": [_HOST]}
    count, sizes = lrt.IntPointer(1), lrt.SizeTPointer(1)
    check(lrt.LiteRtGetTensorBufferRequirementsBufferSize(native, sizes), _STEP)
    check(lrt.LiteRtGetNumTensorBufferRequirementsSupportedBufferTypes(native, count), _STEP)
    kinds = np.zeros(count[0], np.int32)
    for place in range(len(kinds)):
        get = lrt.LiteRtGetTensorBufferRequirementsSupportedTensorBufferType
        check(get(native, place, kinds[place:]), _STEP)
    return {"buffer_size": sizes[0], "supported_types": kinds.tolist()}


def device_types(session: Session, entry: Entry, index: int) -> list[int]:
    """Return the kinds of buffer that suit a tensor, or none if host memory is best."""
    kinds = requirements(session, entry, index)["supported_types"]
    return [] if kinds[:1] == [_HOST] else kinds


def create_storage(session: Session, entry: Entry, index: int) -> Storage:
    element, shape = entry.source.tensors[index].element, entry.shape(index)
    if device_types(session, entry, index) and (native := _native(session, entry, index)):
        return DeviceStorage(element, shape, session.compiled.environment, native)
    return Storage.zeros(element, shape)
