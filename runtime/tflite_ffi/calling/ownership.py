"""Applies a preset's rules around a call: who frees, who keeps, and who takes over what."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, Protocol

from ..memory.frames import refuse_if_in_use
from ..memory.kind import FUNCTION
from ..memory.owner import FOREVER, HANDLES, Owner
from ..memory.pointer import Pointer, VoidPointer, void
from ..memory.scope import take_charge
from ..memory.view import View, view_of
from ..types.derived import PointerKind
from ..types.record_kind import RecordKind
from .signature import RESULT, Signature


class Functions(Protocol):
    """The other functions that a rule may name."""

    def resolve(self, name: str) -> Any: ...
    def bare_deleter(self, name: str) -> Callable[[Any], Any]: ...


class Code:
    """The storage of a callback: the machine code that C calls."""

    def __init__(self, thunk: Any) -> None:
        self.thunk = thunk


class Ownership:
    """The steps before and after one function. They get its arguments, plain and converted."""

    def __init__(self, signature: Signature, functions: Functions) -> None:
        self._signature, self._rules, self._functions = signature, signature.rules, functions
        self._index = {name: index for index, name in enumerate(signature.names)}
        rules = self._rules
        kept = [name for names in (*rules.keeps.values(), *rules.copies.values()) for name in names]
        self.holders = [name for name in {**rules.keeps, **rules.copies} if name != RESULT]
        self.described = {*kept, *rules.takes, *rules.during_call}
        """The parameters whose lifetime the preset states."""
        self.tracked = {*kept, *rules.takes, *self.holders}
        """The parameters whose owner the steps need."""
        self.guarded = bool(rules.index_below or rules.needs or rules.needs_callbacks)
        self.has_before = bool(self.guarded or self.holders or rules.takes)
        self.has_after = bool(self.tracked or rules.frees_with or rules.view_of)
        if rules.frees_with:
            self._deleter = functions.bare_deleter(rules.frees_with)

    def before(self, values: Sequence[Any], arguments: Sequence[Any]) -> None:
        if self.guarded:
            self._guard(values, arguments)
        for name in self._rules.takes:
            owner = arguments[self._index[name]].owner
            if owner is not None and owner.storage is not None:
                raise TypeError(f"{self._signature.name}() frees {name}, so C must allocate it")
        for name in self.holders:
            holder, kept = (
                arguments[self._index[name]].owner or FOREVER,
                self._kept(name, arguments),
            )
            if self._rules.replaces:
                key = self._slot(name, values, arguments)
                holder.hold(key, [*holder.held.get(key, ()), *kept])
            else:
                for owner in kept:
                    holder.hold(owner, [owner])

    def after(self, raw: Any, values: Sequence[Any], arguments: Sequence[Any]) -> Any:
        for name in self._rules.takes:
            self._hand_over(name, values, arguments)
        # Nothing, or a status of 0, means that C has let go of what it was given before.
        if self._rules.replaces and not raw:
            for name in self.holders:
                holder = arguments[self._index[name]].owner or FOREVER
                holder.hold(self._slot(name, values, arguments), self._kept(name, arguments))
        result = self._signature.result
        if isinstance(result, RecordKind):
            record = result.from_c(raw)
            # Keyed like a pointer inside the record, so that a copy of the record borrows them too.
            view_of(record).owner.hold(view_of(record).address + 1, self._kept(RESULT, arguments))  # type: ignore[union-attr]
            return record
        if not raw or not isinstance(result, PointerKind):
            return result.from_c(raw)
        if self._rules.frees_with:
            owner = HANDLES[raw] = Owner(None, raw)
            owner.free = functools.partial(self._deleter, VoidPointer._over_(View(raw, void)))
            owner.hold(RESULT, self._kept(RESULT, arguments))
            pointer = result.from_c(raw, owner)
            take_charge(pointer)
            return pointer
        for owner in self._kept(RESULT, arguments) if self.tracked else ():
            FOREVER.hold(owner, [owner])
        parent = values[self._index[self._rules.view_of]] if self._rules.view_of else None
        return result.from_c(raw, view_of(parent).owner if isinstance(parent, Pointer) else None)

    def _kept(self, holder: str, arguments: Sequence[Any]) -> list[Owner]:
        def owners(names: Sequence[str]) -> list[Owner]:
            return [owner for name in names if (owner := arguments[self._index[name]].owner)]

        copied = owners(self._rules.copies.get(holder, ()))
        return owners(self._rules.keeps.get(holder, ())) + [
            borrowed for owner in copied for borrowed in owner.borrowed()
        ]

    def _slot(self, holder: str, values: Sequence[Any], arguments: Sequence[Any]) -> object:
        by = self._rules.replaces
        which = int(values[self._index[by]]) if isinstance(by, str) else None
        return self._signature.name, arguments[self._index[holder]].value, which

    def _hand_over(self, name: str, values: Sequence[Any], arguments: Sequence[Any]) -> None:
        index = self._index[name]
        owner, reason = arguments[index].owner, f"was taken over by {self._signature.name}()"
        if owner is None or owner.address != arguments[index].value:
            _retire(values[index], reason)
            return
        if not any(name in names for names in self._rules.copies.values()):
            for borrowed in owner.borrowed():
                FOREVER.hold(borrowed, [borrowed])
        owner.disown()
        owner.close(reason)

    def _guard(self, values: Sequence[Any], arguments: Sequence[Any]) -> None:
        function, resolve = self._signature.name, self._functions.resolve
        for name, counter in self._rules.index_below.items():
            index, count = values[self._index[name]], resolve(counter)(values[0])
            if not 0 <= getattr(index, "value", index) < count:
                raise IndexError(f"{function}(): {name} is {index}, but the count is {count}")
        for name, getter in self._rules.needs.items():
            if resolve(getter)(values[self._index[name]]) is None:
                raise ValueError(f"{function}(): {getter}({name}) must not be NULL")
        for name in self._rules.needs_callbacks:
            kind: Any = self._signature.parameters[self._index[name]]
            record = kind.from_c(int(Pointer.cast(values[self._index[name]])))
            for field in kind.target.fields.values() if record else ():
                is_callback = any(part.item == FUNCTION for part in field.kind.parts())
                if is_callback and getattr(record, field.name) is None:
                    raise ValueError(f"{function}(): {name}.{field.name} must not be NULL")


def _retire(pointer: Any, reason: str) -> None:
    """Make a pointer that owns nothing unusable."""
    if isinstance(pointer, Pointer) and pointer:
        view = view_of(pointer)
        view.owner = Owner(None, view.address)
        view.owner.close(reason)
        pointer._moved_()


def delete(signature: Signature, bare: Callable[[Any], Any], pointer: Any) -> Any:
    """Run a C deleter so that the object is freed once, after its last borrower."""
    kind: Any = signature.parameters[0]
    results = [None if signature.result is void else signature.result.from_c(0)]
    if isinstance(pointer, Pointer):
        view = view_of(pointer)
        known = view.owner
        if known and known.closed and known.address == view.address:
            return results[-1]
    source = kind.locate(pointer)
    owner = HANDLES.get(source.address)
    if owner is None:
        if source.owner is not None and source.owner.storage is not None:
            raise TypeError(f"{signature.name}() cannot free memory that Python allocated")
        try:
            return bare(VoidPointer._over_(View(source.address, void)))
        finally:
            _retire(pointer, "is closed")
    refuse_if_in_use(owner)
    if (free := owner.free) is not None:
        owner.free = lambda: results.append(free())
    owner.close()
    return results[-1]


def pin_callbacks(owner: Owner | None) -> None:
    """Keep for good every callback that C can reach from Python's memory."""
    waiting, seen = [owner] if owner else [], set()
    while waiting:
        owner = waiting.pop()
        if owner.storage is None or owner in seen:
            continue
        seen.add(owner)
        if isinstance(owner.storage, Code) or hasattr(owner.storage, "_flags_"):
            FOREVER.hold(owner, [owner])
        waiting += owner.borrowed()
