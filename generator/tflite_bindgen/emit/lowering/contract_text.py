"""Says a contract in words, for docstrings and the reference."""

from __future__ import annotations

from collections.abc import Iterator

from ...presets.contract import C_FREE, RESULT, Contract, Count, Use


def sentences(contract: Contract) -> Iterator[str]:
    for use in contract.uses:
        yield from (
            each[0].upper() + each[1:] if each.startswith(("the ", "what ")) else each
            for each in _of_pointer(use, contract)
        )
    for name, below in contract.bounds:
        yield f"`{name}` must be at least 0, and below `{below}`."
    for name, holds in contract.conditions:
        yield f"For `{name}` to be valid, it needs `{holds.as_condition}`."
    if contract.replaces:
        same = f" for the same `{contract.replaces}`" if isinstance(contract.replaces, str) else ""
        yield f"What an earlier call kept{same} is let go."
    parameters = [use for use in contract.uses if use.name != RESULT and use.name[0] != "*"]
    if optional := [f"`{use.name}`" for use in parameters if use.nullable]:
        yield f"May be None: {', '.join(optional)}."
    if required := [f"`{use.name}`" for use in parameters if use.nullable is False]:
        yield f"Must not be None: {', '.join(required)}."


def of_field(use: Use) -> Iterator[str]:
    if isinstance(use.extent, Count):
        yield f"It has `{use.extent}` {'bytes' if use.in_bytes else 'elements'}."
    if use.adopted:
        yield "In a record that C owns, C frees what it points to, so that must come from C."
    if use.only_if:
        yield f"That needs `{use.only_if.as_condition}`."


def _called(name: str, contract: Contract) -> str:
    if name[0] != "*":
        return "the result" if name == RESULT else f"`{name}`"
    is_read = contract[name[1:]].direction == "in"
    return f"each of `{name[1:]}`" if is_read else f"what C stores in `{name[1:]}`"


def _of_pointer(use: Use, contract: Contract) -> Iterator[str]:
    it = _called(use.name, contract)
    if use.direction in ("out", "both") and not contract[f"*{use.name}"].has_owner:
        yield f"C {'writes to' if use.direction == 'out' else 'reads and updates'} {it}."
    if isinstance(use.extent, Count):
        verb = "has" if use.name == RESULT or use.name[0] == "*" else "must have"
        yield f"{it} {verb} `{use.extent}` {'bytes' if use.in_bytes else 'elements'}."
    if use.frees_with:
        deleter = "Pointer.free" if use.frees_with == C_FREE else use.frees_with
        yield f"You own {it}: close() it, drop it, or call `{deleter}`."
        if use.name != RESULT and contract.success:
            yield (
                "That holds after a failure too."
                if use.even_on_failure
                else "After a failure it is NULL."
            )
    if use.view_of:
        yield f"{it} lives inside `{use.view_of}`, and is closed with it."
    if use.fleeting:
        yield f"A call that changes `{use.view_of}` closes it too."
    if use.changed:
        yield f"Changes {it}, which closes the views that last only until then."
    if use.freed_if:
        yield f"With `{use.freed_if}`, C frees {it}, which nothing may borrow then."
    if use.static:
        yield f"Nobody frees {it}."
    if use.freed:
        yield f"Frees {it}, once nothing borrows it."
    if use.taken and use.name[0] == "*":
        yield f"If C replaces the pointer in `{use.name[1:]}`, it frees the earlier one."
    elif use.taken:
        when = "On success, " if contract.success and not use.even_on_failure else ""
        yield f"{when}C takes {it} over, so it is closed."
    if use.adopted:
        yield f"C frees {it} later, so it must come from C."
    if use.freed_fields:
        fields = ", ".join(f"`{each}`" for each in use.freed_fields)
        yield f"C frees what {it} has in {fields}, so that must come from C."
    if use.only_if:
        yield f"That needs `{use.only_if.as_condition}`."
    if use.is_format:
        yield f"{it} is a `printf` format for the further arguments."
    if use.retained:
        yield f"{it} gains a reference, which one more call of its deleter gives back."
    for holder in use.kept_by:
        yield f"{it} stays alive as long as {_called(holder, contract)}."
    for holder in use.copied_by:
        yield f"What {it} borrows stays alive as long as {_called(holder, contract)}."
    if use.during_call:
        yield f"{it} is used only during the call."
    if use.needs:
        yield f"`{use.needs}({use.name})` must not be NULL."
    if use.needs_callbacks:
        yield f"Every callback in {it} must be set."
