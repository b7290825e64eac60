"""What one part of a program tells the others: a module's names, a class's attributes."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable

from .meaning import Meaning, merged

_MOST_CHANGES = 12
"""Ends the growth of a fact that is made from itself, as in `self.x = [self.x]`."""


class Facts:
    """A file that has asked for a fact is read again when the fact grows."""

    def __init__(self) -> None:
        self.reading = ""
        self.waiting: dict[str, None] = {}
        """The files that are still to be read, in order."""
        self._known: dict[Hashable, dict[str, Meaning]] = defaultdict(dict)
        self._askers: dict[tuple[Hashable, str], dict[str, None]] = defaultdict(dict)
        self._changes = Counter[tuple[Hashable, str]]()

    def get(self, owner: Hashable, name: str) -> Meaning | None:
        self._askers[owner, name][self.reading] = None
        return self._known[owner].get(name)

    def all(self, owner: Hashable) -> dict[str, Meaning]:
        self._askers[owner, "*"][self.reading] = None
        return self._known[owner]

    def add(self, owner: Hashable, name: str, meaning: Meaning) -> None:
        key, before = (owner, name), self._known[owner].get(name)
        if before == meaning:
            return
        after = merged([before, meaning] if before else [meaning])
        if after != before and self._changes[key] < _MOST_CHANGES:
            self._changes[key] += 1
            self._known[owner][name] = after
            self.waiting |= self._askers.pop(key, {}) | self._askers.pop((owner, "*"), {})
