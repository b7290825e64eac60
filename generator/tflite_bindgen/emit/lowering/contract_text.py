"""Says a contract in words, for docstrings and the reference."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ...presets.contract import C_FREE, RESULT, WHOLE, Contract, Count, Move, Terms
from ...presets.keys import KEYS


def sentences(contract: Contract) -> Iterator[str]:
    for name in contract.terms:
        yield from (
            each[0].upper() + each[1:] if each.startswith(("the ", "what ")) else each
            for each in _of_name(name, contract)
        )
    optional, required = [], []
    for name, terms in contract.terms.items():
        if terms.nullable is None or name == RESULT or name[0] == "*":
            continue
        if terms.nullable:
            optional.append(f"`{name}`")
        elif isinstance(terms.extent, Count) and not isinstance(terms.extent.of, int):
            yield f"`{name}` may be None only if `{terms.extent}` is 0."
        else:
            required.append(f"`{name}`")
    if optional:
        yield f"May be None: {', '.join(optional)}."
    if required:
        yield f"Must not be None: {', '.join(required)}."


def of_field(terms: Terms) -> Iterator[str]:
    if isinstance(terms.extent, Count):
        yield f"It has {_amount(terms.extent)}."
    if terms.frees:
        yield "In a record that C owns, C frees what it points to, so that must come from C."
    if terms.only_if:
        yield f"That needs `{terms.only_if.as_condition}`."
    if terms.fleeting:
        yield "A call that moves what it points to closes what was read from it."
    if terms.read_only:
        yield "What it points to is read-only."
    if terms.read_only_if:
        yield f"What it points to may be read-only; that needs `{terms.read_only_if.as_condition}`."


def _amount(count: Count) -> str:
    return f"`{count}` {'bytes' if count.in_bytes else 'elements'}"


def _called(name: str, contract: Contract) -> str:
    if not name.startswith("*"):
        return "the result" if name == RESULT else f"`{name}`"
    is_read = contract[name[1:]].direction == "in"
    return f"each of `{name[1:]}`" if is_read else f"what C stores in `{name[1:]}`"


def _code(value: Any) -> str:
    if type(value) is tuple:
        return ", ".join(map(_code, value))
    return str(value) if isinstance(value, Move) else f"`{value}`"


def _of_name(name: str, contract: Contract) -> Iterator[str]:
    terms, it, can_fail = contract[name], _called(name, contract), contract[WHOLE].success
    is_stored, may_fail = name.startswith("*"), can_fail and not terms.even_on_failure
    if terms.direction in ("out", "in_out") and not contract[f"*{name}"].has_owner:
        yield f"C {'writes to' if terms.direction == 'out' else 'reads and updates'} {it}."
    if isinstance(terms.extent, Count):
        verb = "has" if name == RESULT or is_stored else "must have"
        yield f"{it} {verb} {_amount(terms.extent)}."
    if terms.deletes:
        yield f"Frees {it}, once nothing borrows it."
    if terms.disposes:
        yield f"Frees what {it} holds, once, and closes what was read from its fields."
    if terms.takes and is_stored:
        yield f"If C replaces the pointer in `{name[1:]}`, it frees the earlier one."
    for key in (each for each in KEYS if terms.get(each) and KEYS[each].says):
        said = "Pointer.free" if (key, terms[key]) == ("frees_with", C_FREE) else terms[key]
        is_each = key in ("keeps", "copies", "valid_if")
        for value in () if key == "takes" and is_stored else said if is_each else [said]:
            yield KEYS[key].says.format(
                it=it,
                value=_code((key == "view_of" and terms.in_field) or value),
                condition=_code(getattr(value, "as_condition", "")),
                on_success="On success, " if may_fail else "",
                for_the_same="" if value is True else f" for the same `{value}`",
            )
        if key == "frees_with" and is_stored and may_fail:
            yield "After a failure it is NULL."
