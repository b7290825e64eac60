"""Finds and checks the inputs and outputs that a caller of a compiled model names."""

from __future__ import annotations

import operator
from collections.abc import Mapping, Sequence
from typing import TypeVar

from tflite_shared.arrays import Shape, fits
from tflite_shared.errors import ArgumentError
from tflite_shared.flatbuffer.ports import Port

from .entries import Entry

T = TypeVar("T")


def check_shape(entry: Entry, port: Port, shape: Shape) -> Shape:
    """Raise unless an input has this shape, or the model leaves it open."""
    current = entry.shape(port.tensor_index)
    if shape != current and not fits(shape, port.tensor.open_shape or current):
        raise ArgumentError(
            f"input {port.name!r} has shape {current}, and the model does not allow {shape}; "
            "resize_input_tensor(..., strict=False) tries all the same"
        )
    return shape


def at(items: Sequence[T], index: int, what: str) -> T:
    if not 0 <= operator.index(index) < len(items):
        raise ArgumentError(f"{what} index {index} is out of range: there are {len(items)}")
    return items[index]


def names_of(ports: Sequence[Port]) -> list[str]:
    return [port.name for port in ports]


def named(ports: Sequence[Port], name: str, what: str) -> Port:
    if name not in (names := names_of(ports)):
        raise ArgumentError(f"Unknown {what} {name!r}: the signature has {names}")
    return ports[names.index(name)]


def in_order(ports: Sequence[Port], buffers: Mapping[str, T]) -> list[T]:
    if not isinstance(buffers, Mapping):
        raise TypeError(f"give a dictionary of buffers by name, not a {type(buffers).__name__}")
    if len(set(names := names_of(ports))) < len(names):
        raise ArgumentError(f"the names {names} are not distinct; give the buffers by index")
    try:
        return [buffers[name] for name in names]
    except KeyError as missing:
        raise ArgumentError(f"there is no buffer for {missing} among {[*buffers]}") from None
