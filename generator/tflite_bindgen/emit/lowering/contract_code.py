"""Spells a contract as the arguments of the runtime's decorators."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ...presets.contract import Contract, Count, Use
from ...surface.identifiers import field_identifier
from .context import Context
from .python_text import keywords, literal

# The runtime learns these from the types, or has nothing to do about them.
_NOT_FOR_THE_RUNTIME = ("name", "is_text")
_SILENT = Use("")
_EMPTY = Contract()


def renamed(contract: Contract, names: Mapping[str, str], functions: Mapping[str, str]) -> Contract:
    """Return a contract with Python's names for its parameters, fields and functions."""
    if contract == _EMPTY:
        return contract

    def pointer(name: str) -> str:
        return f"*{names[name[1:]]}" if name[0] == "*" else names[name]

    def count(each: Count) -> Count:
        of = each.of
        of = (
            names[of]
            if isinstance(of, str)
            else of
            if isinstance(of, int)
            else tuple(map(pointer, of))
        )
        return replace(
            each,
            of=of,
            fields=tuple(map(field_identifier, each.fields)),
            function=functions.get(each.function or ""),
            record=functions.get(each.record or ""),
            otherwise=each.otherwise and count(each.otherwise),
        )

    def use(each: Use) -> Use:
        return each._replace(
            name=pointer(each.name),
            extent=count(each.extent) if isinstance(each.extent, Count) else each.extent,
            frees_with=functions.get(each.frees_with or "", each.frees_with),
            view_of=each.view_of and pointer(each.view_of),
            freed_if=each.freed_if and names[each.freed_if],
            only_if=each.only_if and count(each.only_if),
            freed_fields=tuple(map(field_identifier, each.freed_fields)),
            kept_by=tuple(map(pointer, each.kept_by)),
            copied_by=tuple(map(pointer, each.copied_by)),
            needs=each.needs and functions[each.needs],
        )

    return replace(
        contract,
        uses=tuple(map(use, contract.uses)),
        bounds=tuple((names[name], count(below)) for name, below in contract.bounds),
        conditions=tuple((names[name], count(each)) for name, each in contract.conditions),
        error=functions[contract.error] if isinstance(contract.error, str) else contract.error,
        replaces=names[contract.replaces]
        if isinstance(contract.replaces, str)
        else contract.replaces,
    )


def arguments_for(context: Context, contract: Contract) -> list[str]:
    if contract == _EMPTY:
        return []

    def spell(value: Any) -> str:
        if not isinstance(value, Count):
            return literal(value)
        more = {"fields": value.fields, "function": value.function, "among": value.among}
        parts = [literal(value.of), *keywords({key: each for key, each in more.items() if each})]
        parts += [f"record={context.code.api}({literal(value.record)})"] if value.record else []
        parts += [f"otherwise={spell(value.otherwise)}"] if value.otherwise else []
        return f"{context.code.ffi}.Count({', '.join(parts)})"

    terms = []
    for use in contract.uses:
        answers = [
            f"{key}={spell(value)}"
            for key, value, default in zip(Use._fields, use, _SILENT, strict=True)
            if value != default and key not in _NOT_FOR_THE_RUNTIME
        ]
        if answers:
            terms.append(f"{context.code.ffi}.Use({', '.join([literal(use.name), *answers])})")
    for name, below in contract.bounds:
        terms.append(f"{context.code.ffi}.Bound({literal(name)}, {spell(below)})")
    for name, holds in contract.conditions:
        parts = [literal(name), spell(holds), literal(holds.as_condition)]
        terms.append(f"{context.code.ffi}.Condition({', '.join(parts)})")
    # The runtime needs to know what success is only to apply terms.
    success = contract.success if terms else ()
    options = {"success": success, "replaces": contract.replaces, "error": contract.error}
    options["null_on_error"] = contract.null_on_error
    return terms + keywords({key: value for key, value in options.items() if value})
