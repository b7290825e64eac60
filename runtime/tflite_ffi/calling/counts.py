"""Works out the counts that a contract names, from the arguments of a call."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

from ..types.derived import PointerKind
from .contract import Count
from .signature import Functions, Signature

Reader = Callable[[Sequence[Any], Sequence[Any]], int]
"""Gets the arguments as Python has them, and as C does."""


def reader(count: Count, signature: Signature, functions: Functions) -> Reader:
    if isinstance(count.of, int):
        constant = count.of
        return lambda values, arguments: constant
    if isinstance(count.of, tuple):
        places = [signature.names.index(name) for name in count.of]
        ask = _asker(str(count.function), len(places), functions)
        return lambda values, arguments: ask(*[values[place] for place in places])
    place = signature.names.index(count.of)
    kind = signature.parameters[place]
    if not isinstance(kind, PointerKind) and not count.fields:
        # Through C's type, so that -1 for an unsigned count is as large here as it is there.
        return lambda values, arguments: kind.storage(_plain(arguments[place])).value

    def follow(values: Sequence[Any], arguments: Sequence[Any]) -> int:
        value = values[place]
        if isinstance(kind, PointerKind):
            address = _plain(arguments[place])
            value = kind.target.load(address, None) if address else None
        return (
            functools.reduce(lambda each, name: each and getattr(each, name), count.fields, value)
            or 0
        )

    return follow


def _plain(argument: Any) -> Any:
    return getattr(argument, "value", argument)


def _asker(name: str, given: int, functions: Functions) -> Callable[..., int]:
    """Return a function for a number that C returns, or stores in one more parameter."""
    stored_in: Any = functions.signature(name).parameters[given:]

    def ask(*values: Any) -> int:
        if not stored_in:
            return int(functions.checked(name)(*values))
        number = stored_in[0].target.storage()
        functions.checked(name)(*values, number)
        return int(number.value)

    return ask
