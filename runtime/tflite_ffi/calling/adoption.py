"""Leaves to C what it frees, now or later, without closing the caller's use of it at once."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Iterator
from typing import Any

from ..memory.owner import Owner
from ..memory.view import Viewed, view_of
from ..types.derived import PointerKind
from ..types.parts import FREED, leave_to_c, owner_at, require_from_c, slots_of
from .contract import Use
from .signature import Signature

Step = Callable[[], None]


def adoption(use: Use, signature: Signature, value: Any, argument: Any) -> Iterator[Step]:
    """Raise if C may not free something that it is about to; else yield what follows the call."""
    kind, call = signature.parameters[signature.names.index(use.name)], f"{signature.name}()"
    if use.adopted and argument.value:
        require_from_c(argument.owner, f"{use.name} of {call}")
        yield lambda: _adopt(value, argument)
    if use.freed_fields:
        if isinstance(kind, PointerKind):
            value = kind.from_c(argument.value, argument.owner)
        for name, slot in slots_of(value, use.freed_fields) if value else ():
            owner = owner_at(value, slot)
            require_from_c(owner, f"{use.name}.{name} in {call}")
            if owner is not None:
                yield _after_freeing(owner, slot, f"{FREED} {call}")


def _adopt(value: Any, argument: Any) -> None:
    if argument.owner is not None and argument.owner.address == argument.value:
        leave_to_c(argument.owner)
    if isinstance(value, Viewed):
        view_of(value).inside = True


def _after_freeing(owner: Owner, slot: int, reason: str) -> Step:
    def step() -> None:
        leave_to_c(owner)
        # If the field still points there, C frees it later.
        if ctypes.c_void_p.from_address(slot).value != owner.address:
            owner.close(reason)

    return step
