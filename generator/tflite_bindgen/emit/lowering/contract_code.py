"""Spells a contract as the arguments of the runtime's decorators."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ...presets.contract import WHOLE, Contract, Count, Declared, Member, Move, Parameter, Terms
from ...surface.identifiers import field_identifier
from .context import Context
from .python_text import literal

# The runtime learns these from the types, or from `Count.text`.
_NOT_FOR_THE_RUNTIME = ("text", "among_names")


def renamed(contract: Contract, names: Mapping[str, str], declared: Mapping[str, str]) -> Contract:
    """Return a contract with Python's names for its parameters, fields and functions."""

    def rename(value: Any) -> Any:
        if isinstance(value, Parameter):
            return f"*{names[value[1:]]}" if value.startswith("*") else value and names[value]
        if isinstance(value, Declared):
            return declared.get(value) or _with_field_renamed(value)
        if isinstance(value, Member):
            return field_identifier(value)
        if isinstance(value, Move):
            return Move(_with_field_renamed(value.what), rename(value.when))
        if isinstance(value, Count):
            return Count(*map(rename, value))
        return tuple(map(rename, value)) if isinstance(value, tuple) else value

    terms = {
        rename(Parameter(name)): Terms(zip(said, map(rename, said.values()), strict=True))
        for name, said in contract.terms.items()
    }
    return replace(contract, terms=terms)


def _with_field_renamed(site: str) -> str:
    record, dot, field = site.partition(".")
    return record + dot + (field and field_identifier(field))


def spell(context: Context, value: Any, is_condition: bool = False) -> str:
    """Spell a term. A condition that can fail a call carries its own words."""
    if isinstance(value, Count | Move):
        first, *others = value._asdict().items()
        parts = [spell(context, first[1])] + [
            f"record={context.code.api}({literal(each)})"
            if key == "record"
            else f"{key}={spell(context, each)}"
            for key, each in others
            if each and key not in _NOT_FOR_THE_RUNTIME
        ]
        if is_condition and isinstance(value, Count):
            parts.append(f"text={literal(value.as_condition)}")
        return f"{context.code.ffi}.{type(value).__name__}({', '.join(parts)})"
    if isinstance(value, tuple):
        items = [spell(context, each, is_condition) for each in value]
        return f"({items[0]},)" if len(items) == 1 else f"({', '.join(items)})"
    return literal(value)


def arguments_for(context: Context, contract: Contract) -> list[str]:
    def keywords(terms: Terms) -> list[str]:
        return [
            f"{key}={spell(context, terms[key], key == 'valid_if')}"
            for key in sorted(terms)
            if key not in _NOT_FOR_THE_RUNTIME
        ]

    said = ((name, keywords(terms)) for name, terms in contract.terms.items() if name != WHOLE)
    uses = [f"{context.code.ffi}.Use({literal(name)}, {', '.join(e)})" for name, e in said if e]
    # The runtime needs to know what success is only to apply terms.
    whole = {k: v for k, v in contract[WHOLE].items() if v and (uses or k != "success")}
    return uses + keywords(Terms(whole))
