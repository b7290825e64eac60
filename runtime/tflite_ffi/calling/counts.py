"""Works out the counts that a contract names, from the arguments of a call."""

from __future__ import annotations

import ctypes
import functools
from collections.abc import Callable, Sequence
from typing import Any

from ..memory.view import kind_of
from ..types.derived import PointerKind, String
from ..types.record_kind import RecordKind
from ..types.scalars import Integer, Scalar
from .contract import Count
from .signature import Functions, Signature, Values

Reader = Callable[[Values, Values], int]


def reader(count: Count, signature: Signature, functions: Functions) -> Reader:
    if count.otherwise:
        first = reader(count._replace(otherwise=None), signature, functions)
        second = reader(count.otherwise, signature, functions)
        return lambda values, arguments: first(values, arguments) or second(values, arguments)
    if count.negated:
        holds = reader(count._replace(negated=False), signature, functions)
        return lambda values, arguments: not holds(values, arguments)
    if count.equals:
        left = reader(count._replace(equals=None), signature, functions)
        right = reader(count.equals, signature, functions)
        return lambda values, arguments: left(values, arguments) == right(values, arguments)
    if count.among:
        read = reader(count._replace(among=()), signature, functions)
        return lambda values, arguments: read(values, arguments) in count.among
    if isinstance(count.of, int):
        constant = count.of
        return lambda values, arguments: constant
    if isinstance(count.of, tuple):
        places = [(isinstance(e, str) and signature.names.index(e), e) for e in count.of]
        ask = _asker(str(count.function), len(places), functions)
        return lambda values, arguments: ask(
            *[e if at is False else values[at] for at, e in places]
        )
    place = signature.names.index(count.of)
    kind = signature.parameters[place]
    if isinstance(kind, PointerKind):
        target = kind_of(count.record) if count.record else kind.target
        if not count.fields and (kind is String or not isinstance(target, Scalar)):
            return lambda values, arguments: _plain(arguments[place]) not in (None, 0)
        if count.fields and (direct := _direct_reader(target, count.fields, place)):
            return direct
    elif not count.fields:
        # Through C's type, so that -1 for an unsigned count is as large here as it is there.
        return lambda values, arguments: kind.storage(_plain(arguments[place])).value

    def follow(values: Values, arguments: Values) -> int:
        value = values[place]
        if isinstance(kind, PointerKind):
            address = _plain(arguments[place])
            value = target.load(address, None) if address else None
        for name in count.fields:
            value = value and getattr(value, name)
        return _number(value)

    return follow


def _direct_reader(kind: Any, names: Sequence[str], place: int) -> Reader | None:
    """Follow plain fields by their offsets, since making a record of each step is slow."""
    hops, offset = [], 0
    for name in names:
        if isinstance(kind, PointerKind):
            hops.append(offset)
            kind, offset = kind.target, 0
        field = kind.fields.get(name) if isinstance(kind, RecordKind) else None
        if field is None or field.spelling is None or field.bits is not None or kind.refusal:
            return None
        kind, offset = field.kind, offset + field.offset
    if not isinstance(kind, PointerKind | Integer):
        return None
    last: Any = ctypes.c_size_t if isinstance(kind, PointerKind) else kind.storage
    pointer_at, number_at = ctypes.c_size_t.from_address, last.from_address

    def read(values: Values, arguments: Values) -> int:
        address = _plain(arguments[place])
        for hop in hops:
            address = address and pointer_at(address + hop).value
        return number_at(address + offset).value if address else 0

    return read


def _number(value: Any) -> int:
    """Return a number as it is, and for a pointer whether it is set."""
    return value if isinstance(value, int) else value is not None


def _plain(argument: Any) -> Any:
    return getattr(argument, "value", argument)


def _asker(name: str, given: int, functions: Functions) -> Callable[..., int]:
    """Return a function for a number that C returns, or stores in one more parameter."""
    # Look the function up late, since a callback may be made before a library is loaded.
    stored_in: Any = functools.cache(lambda: functions.signature(name).parameters[given:])

    def ask(*values: Any) -> int:
        if not stored_in():
            return _number(functions.checked(name)(*values))
        number = stored_in()[0].target.storage()
        functions.checked(name)(*values, number)
        return int(number.value)

    return ask
