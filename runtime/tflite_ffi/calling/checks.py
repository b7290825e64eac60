"""The checks before a call that involve several arguments: counts, indices and conditions."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Iterator
from typing import Any

from ..errors import MissingSymbolError
from ..memory.view import FUNCTION
from ..types.scalars import Integer, c_char
from .contract import Count, Use
from .counts import reader
from .signature import Functions, Signature, Values

Check = Callable[[Values, Values], None]

_POINTER_SIZE = ctypes.sizeof(ctypes.c_void_p)
_address_at = ctypes.c_void_p.from_address
_WORDS_SCANNED = 64
_Words = ctypes.c_size_t * _WORDS_SCANNED


def checks_of(signature: Signature, functions: Functions) -> Iterator[tuple[Check, str]]:
    """Yield each check, with the source of a quick test that makes it needless, or ""."""
    contract = signature.contract
    uses = [contract[name] for name in signature.names]
    for use in uses:
        yield from ((_condition(use.name, each, signature, functions), "") for each in use.valid_if)
    for use in uses:
        if use.index_below:
            yield _index(use.name, use.index_below, signature, functions), ""
    for use in uses:
        if isinstance(use.extent, Count):
            yield _extent(use, use.extent, signature, functions), _is_long_enough(use, signature)
        if use.direction in ("in", "in_out") and contract[f"*{use.name}"].nullable is False:
            words = f"_{signature.names.index(use.name)}.words"
            yield _elements(use, signature, functions), f"{words} is not None and 0 not in {words}"
        if use.needs:
            yield _needs(use.name, use.needs, signature, functions), ""
        if use.needs_callbacks:
            yield _callbacks(use.name, signature), ""


def _is_long_enough(use: Use, signature: Signature) -> str:
    if not isinstance(use.extent, Count) or not isinstance(use.extent.of, str):
        return ""
    place, count = signature.names.index(use.name), use.extent.of
    kind: Any = signature.parameters[place]
    unit = 1 if use.extent.in_bytes else kind.target.size or 1
    is_number = isinstance(signature.parameters[signature.names.index(count)], Integer)
    test = f"_type({count}) is _int and 0 <= {count} * {unit} <= (_{place}.size or 0)"
    return test if is_number else ""


def _condition(name: str, condition: Count, signature: Signature, functions: Functions) -> Check:
    holds = reader(condition, signature, functions)
    kind = signature.parameters[signature.names.index(name)]
    error = IndexError if type(kind) is Integer else ValueError
    refusal = f"{signature.name}(): {name} is not valid: it needs {condition.text}"

    def check(values: Values, arguments: Values) -> None:
        try:
            is_valid = holds(values, arguments)
        except MissingSymbolError as missing:
            raise MissingSymbolError(f"{refusal}, and {missing}") from None
        if not is_valid:
            raise error(refusal)

    return check


def _index(name: str, below: Count, signature: Signature, functions: Functions) -> Check:
    index_of = reader(Count(name), signature, functions)
    count_of = reader(below, signature, functions)
    bound = "it must be at least 0 and below" if isinstance(below.of, int) else "the count is"

    def check(values: Values, arguments: Values) -> None:
        index, count = index_of(values, arguments), count_of(values, arguments)
        if not 0 <= index < count:
            raise IndexError(f"{signature.name}(): {name} is {index}, but {bound} {count}")

    return check


def _extent(use: Use, extent: Count, signature: Signature, functions: Functions) -> Check:
    place, count_of = signature.names.index(use.name), reader(extent, signature, functions)
    kind: Any = signature.parameters[place]
    unit = 1 if extent.in_bytes else kind.target.size or 1
    is_text = kind.const and kind.target is c_char
    where = f"{signature.name}(): {use.name}"
    counter = extent.function or ".".join([str(extent.of), *extent.fields])
    counted = "C needs" if isinstance(extent.of, int) else f"{counter} asks for"

    def check(values: Values, arguments: Values) -> None:
        argument, count = arguments[place], count_of(values, arguments)
        size = argument.size
        if not argument.value:
            if count and use.nullable is False:
                raise ValueError(f"{where} must not be NULL when {counted} {count}")
        elif count < 0 and not is_text:  # for text, that means "up to the NUL"
            raise ValueError(f"{where} cannot have {count} elements")
        elif size is not None and count * unit > size:
            if is_text and count == size + 1 and isinstance(values[place], str | bytes):
                return  # the count includes the NUL that these end in
            have = f"{size // unit} {'bytes' if unit == 1 else 'elements'}"
            raise ValueError(f"{where} has {have}, but {counted} {count}")

    return check


def _elements(use: Use, signature: Signature, functions: Functions) -> Check:
    place = signature.names.index(use.name)
    count_of = reader(
        use.extent if isinstance(use.extent, Count) else Count(1), signature, functions
    )

    def check(values: Values, arguments: Values) -> None:
        argument = arguments[place]
        if start := argument.value:
            if argument.size and argument.size <= _WORDS_SCANNED * _POINTER_SIZE:
                window = _Words.from_address(start)
                argument.words = (
                    memoryview(window).cast("B").cast("P")[: argument.size // _POINTER_SIZE]
                )
            for index in range(count_of(values, arguments)):
                if not _address_at(start + index * _POINTER_SIZE):
                    raise ValueError(f"{signature.name}(): {use.name}[{index}] must not be NULL")

    return check


def _needs(name: str, getter: str, signature: Signature, functions: Functions) -> Check:
    place = signature.names.index(name)

    def check(values: Values, arguments: Values) -> None:
        if functions.checked(getter)(values[place]) is None:
            raise ValueError(f"{signature.name}(): {getter}({name}) must not be NULL")

    return check


def _callbacks(name: str, signature: Signature) -> Check:
    place = signature.names.index(name)
    kind: Any = signature.parameters[place]

    def check(values: Values, arguments: Values) -> None:
        record = kind.from_c(arguments[place].value)
        for field in kind.target.fields.values() if record else ():
            is_callback = any(part.item == FUNCTION for part in field.kind.parts())
            if is_callback and getattr(record, field.name) is None:
                raise ValueError(f"{signature.name}(): {name}.{field.name} must not be NULL")

    return check
