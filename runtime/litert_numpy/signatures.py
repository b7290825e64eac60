"""What a model's file says of its inputs and outputs."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import litert_c as lrt
from tflite_shared.arrays import Shape

from .element_types import shape_of
from .errors import ArgumentError, check

T = TypeVar("T")
_STEP = "reading the model's signatures"


class Port(NamedTuple):
    """One input or output of a signature."""

    name: str
    tensor_name: str
    tensor_index: int
    element_type: int
    declared: Shape | None
    """Its shape in the file, or None. Only a strict resize tells which dimensions are open."""
    tensor: lrt.LiteRtTensorT


class Signature(NamedTuple):
    """One of the functions that a model offers."""

    number: int
    key: str
    inputs: list[Port]
    outputs: list[Port]


def read_signatures(model: lrt.LiteRtModelT) -> list[Signature]:
    signatures = []
    for number in range(count(lrt.LiteRtGetNumModelSignatures, model)):
        native = lrt.LiteRtSignatureT()
        check(lrt.LiteRtGetModelSignature(model, number, native), _STEP)
        inputs = [
            _port(
                native, i, lrt.LiteRtGetSignatureInputName, lrt.LiteRtGetSignatureInputTensorByIndex
            )
            for i in range(count(lrt.LiteRtGetNumSignatureInputs, native))
        ]
        outputs = [
            _port(
                native,
                i,
                lrt.LiteRtGetSignatureOutputName,
                lrt.LiteRtGetSignatureOutputTensorByIndex,
            )
            for i in range(count(lrt.LiteRtGetNumSignatureOutputs, native))
        ]
        key = _text(lrt.LiteRtGetSignatureKey, native)
        signatures.append(Signature(number, key, inputs, outputs))
    return signatures


def count(getter: Callable[..., int], *arguments: Any) -> int:
    """Return the `size_t` that a function stores in its last parameter."""
    result = lrt.SizeTPointer(1)
    check(getter(*arguments, result), getter.__name__)
    return int(result[0])


def at(items: Sequence[T], index: int, what: str) -> T:
    if not 0 <= operator.index(index) < len(items):
        raise ArgumentError(f"{what} index {index} is out of range: there are {len(items)}")
    return items[index]


def place_of(ports: Sequence[Port], name: str, what: str) -> int:
    names = [port.name for port in ports]
    if name not in names:
        raise ArgumentError(f"Unknown {what} {name!r}: the signature has {names}")
    return names.index(name)


def _text(getter: Callable[..., int], *arguments: Any) -> str:
    result = lrt.PointerPointer(1)
    check(getter(*arguments, result), _STEP)
    text = result.get(lrt.BytePointer)
    return str(text.getStringBytes().decode(errors="replace")) if text else ""


def _port(
    signature: lrt.LiteRtSignatureT,
    place: int,
    get_name: Callable[..., int],
    get_tensor: Callable[..., int],
) -> Port:
    name, tensor, index = _text(get_name, signature, place), lrt.LiteRtTensorT(), lrt.IntPointer(1)
    check(get_tensor(signature, place, tensor), _STEP)
    check(lrt.LiteRtGetTensorIndex(tensor, index), _STEP)
    ranked, unranked = lrt.LiteRtRankedTensorType(), lrt.LiteRtUnrankedTensorType()
    if lrt.LiteRtGetRankedTensorType(tensor, ranked):
        check(lrt.LiteRtGetUnrankedTensorType(tensor, unranked), _STEP)
        element_type, shape = unranked.element_type, None
    else:
        element_type, shape = ranked.element_type, shape_of(ranked.layout)
    return Port(name, _text(lrt.LiteRtGetTensorName, tensor), index[0], element_type, shape, tensor)
