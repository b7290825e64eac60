"""Prepares the call that will free an object: of a function, a table's member, or C's `free`."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from ..memory import system
from ..memory.owner import FOREVER, Owner
from ..memory.pointer import VoidPointer, void
from ..memory.view import View, view_of
from ..types.derived import Argument
from ..types.records import Record
from .contract import OBJECT, Use
from .signature import Functions, Signature, Values

_C_FREE = "free"


def bare_pointer(address: int | None) -> VoidPointer:
    """Return an argument that is never closed, for an object that waits to be freed."""
    return VoidPointer._over_(View(address or 0, void, None, FOREVER))


def deleter_for(
    use: Use, given: Any, signature: Signature, functions: Functions, call: tuple[Values, Values]
) -> tuple[Callable[[], object], list[Owner | None]]:
    """Return the call that frees `given`, a pointer, and the owners that must last until then."""
    (values, arguments), address = call, view_of(given).address
    if use.frees_with == _C_FREE:
        return functools.partial(system.free, address), []
    passed, needed = list[Any](), list[Owner | None]()
    for each in use.frees_arguments:
        if isinstance(each, int) or each == OBJECT:
            passed.append(bare_pointer(address) if each == OBJECT else each)
        elif isinstance(argument := arguments[signature.names.index(each)], Argument):
            passed.append(bare_pointer(argument.value))
            needed.append(argument.owner)
        else:
            passed.append(values[signature.names.index(each)])
    record, _, field = str(use.frees_with).rpartition(".")
    if not record:
        return functools.partial(functions.deleter(field), *passed), needed
    at_hand = [getattr(arguments[-1], "table", None), *values, given]
    table = next((e for e in at_hand if isinstance(e, Record) and e._kind_.name == record), None)
    if not (table and (member := getattr(table, field))):
        return lambda: None, []  # nothing can free it
    view: Any = view_of(member)
    needed += [view.owner] if table is not given else []
    return functools.partial(view.element.bare(view), *passed), needed
