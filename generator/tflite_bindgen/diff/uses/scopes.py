"""The variables that are in sight at a point of a file."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field

from .meaning import NONE, UNKNOWN, Meaning, merged
from .program import Module


@dataclass
class Scope:
    owner: Meaning
    """The module, class or function; for a comprehension, nothing."""
    is_class: bool = False
    names: dict[str, Meaning] = field(default_factory=dict)
    globals: set[str] = field(default_factory=set)


class Scopes:
    def __init__(self, module: Module) -> None:
        self.module, self._stack = module, [Scope(module)]

    @property
    def current(self) -> Scope:
        return self._stack[-1]

    @contextlib.contextmanager
    def inner(self, scope: Scope) -> Iterator[None]:
        self._stack.append(scope)
        yield
        self._stack.pop()

    def get(self, name: str) -> Meaning | None:
        top, *inner = self._stack
        for scope in reversed(inner):
            is_in_sight = scope is self.current or not scope.is_class or name == "__class__"
            if name in scope.names and is_in_sight:
                return scope.names[name]
        found, facts = top.names.get(name), self.module.program.facts
        if found and found.is_followed:
            return found
        # A function runs later, when the module may have more names.
        owner = self.module.place if inner else (self.module.place, "global")
        return facts.get(owner, name) or found

    def bind(self, name: str, meaning: Meaning) -> None:
        meaning = UNKNOWN if meaning is NONE else meaning
        self.current.names[name] = meaning
        if name in self.current.globals:
            self.module.store(name, meaning)
            self.module.program.facts.add((self.module.place, "global"), name, meaning)

    def join(self, other: dict[str, Meaning]) -> None:
        """Let each variable also stand for what it does after another branch."""
        names = self.current.names
        for name, meaning in other.items():
            if names.setdefault(name, meaning) is not meaning:
                names[name] = merged([meaning, names[name]])
