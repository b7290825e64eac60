"""How an API uses each of its types: who passes it by value, and who allocates it."""

from __future__ import annotations

import functools

from ..model import ir
from ..surface.surface import Surface


class Usage:
    def __init__(self, surface: Surface) -> None:
        self._surface, self._index = surface, surface.index

    def _users(self, name: str) -> list[ir.Declaration]:
        """Return the declarations that mention a type, or a typedef of it."""
        seen, waiting = {name}, [name]
        while waiting:
            for user in self._surface.users.get(waiting.pop(), set()) - seen:
                seen.add(user)
                if isinstance(self._index.declared[user], ir.Typedef):
                    waiting.append(user)
        return [self._index.declared[user] for user in sorted(seen - {name})]

    @functools.cached_property
    def by_value(self) -> tuple[dict[str, str], dict[str, str]]:
        """The records that functions and callbacks take, and those they return, with one user."""
        taken: dict[str, str] = {}
        returned: dict[str, str] = {}
        for user in self._index.declared.values():
            for signature in _signatures(user):
                for place, type_ in enumerate(ir.inner_types(signature)):
                    if isinstance(record := self._index.declaration(type_), ir.Record):
                        name = self._surface.names.of.get(user.name, user.name)
                        (taken if place else returned).setdefault(record.name, name)
        return taken, returned

    def exposure(self, record: str) -> str | None:
        """Return why code outside the library depends on a record's size, if it does."""
        taken, handed_out = [], False
        for user in self._users(record):
            name = self._surface.names.of.get(user.name, user.name)
            if isinstance(user, ir.Record | ir.Variable) and any(
                self._holds(each, record) for each in ir.types_of(user)
            ):
                return f"held by value in {name}"
            for signature in _signatures(user):
                if self._holds(signature.result, record):
                    return f"returned by value from {name}"
                for parameter in signature.parameters:
                    if self._holds(parameter.type, record):
                        is_array = isinstance(self._index.resolve(parameter.type), ir.Array)
                        return f"passed {'in an array' if is_array else 'by value'} to {name}"
                depths = [self._depth(each.type, record) for each in signature.parameters]
                if isinstance(user, ir.Function) and signature is user.type:
                    handed_out |= self._depth(signature.result, record) == 1 or 2 in depths
                    taken += [name] if 1 in depths else []
                else:
                    handed_out |= 1 in depths
        return f"allocated by callers of {taken[0]}" if taken and not handed_out else None

    def is_only_a_parameter(self, typedef: str) -> bool:
        """Whether a typedef is used, and only as the type of functions' own parameters."""

        def mentions(type_: ir.Type) -> bool:
            return is_it(type_) or any(map(mentions, ir.inner_types(type_)))

        def is_it(type_: ir.Type) -> bool:
            return any(each.name == typedef for each in self._index.typedefs(type_))

        def is_harmless(user: ir.Declaration) -> bool:
            if isinstance(user, ir.Function):
                return all(is_it(each) or not mentions(each) for each in ir.inner_types(user.type))
            return isinstance(user, ir.Typedef) and is_it(user.type)

        users = self._users(typedef)
        return all(map(is_harmless, users)) and any(type(each) is ir.Function for each in users)

    def _holds(self, type_: ir.Type, record: str) -> bool:
        held = self._index.held_by_value(type_)
        return held is not None and held.name == record

    def _depth(self, type_: ir.Type, record: str) -> int | None:
        """Return how many pointers lead from a type to the record."""
        depth = 0
        while isinstance(type_ := self._index.resolve(type_), ir.Pointer):
            type_, depth = type_.to, depth + 1
        return depth if self._holds(type_, record) else None


def _signatures(declaration: ir.Declaration) -> list[ir.Signature]:
    found, waiting = [], ir.types_of(declaration)
    while waiting:
        if signature := ir.inline_signature(waiting.pop()):
            found.append(signature)
            waiting += ir.inner_types(signature)
    return found
