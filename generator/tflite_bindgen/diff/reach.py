"""Which functions reach each type. One pass serves all types, however they are linked."""

from __future__ import annotations

from collections.abc import Iterator

from ..model import ir
from ..surface.surface import Surface


class Reach:
    def __init__(self, surface: Surface) -> None:
        declared = surface.index.declared
        self._functions = sorted(n for n, each in declared.items() if isinstance(each, ir.Function))
        self._masks = {name: 1 << place for place, name in enumerate(self._functions)}
        """For each declaration, a bit for each function that it is, or that reaches it."""
        users = {name: surface.users.get(name, ()) for name in declared if name not in self._masks}
        edges = {name: [each for each in users[name] if each in users] for name in users}
        for group in _cycles(edges):
            mask = 0
            for name in group:
                for user in users[name]:
                    mask |= self._masks.get(user, 0)
            self._masks |= dict.fromkeys(group, mask)

    def functions(self, name: str) -> list[str]:
        digits, found, place = f"{self._masks.get(name, 0):b}"[::-1], [], -1
        while (place := digits.find("1", place + 1)) >= 0:
            found.append(self._functions[place])
        return found


def _cycles(edges: dict[str, list[str]]) -> Iterator[list[str]]:
    """Yield the groups of names that lead to each other, each after those that it leads to.

    This is Tarjan's algorithm, with a list for a stack, since chains of records can be long.
    """
    lowest: dict[str, int] = {}
    pending: list[str] = []
    for root, first in edges.items():
        if root in lowest:
            continue
        path = [(root, 0, iter(first))]
        lowest[root] = 0
        pending.append(root)
        while path:
            name, place, rest = path[-1]
            if (other := next((each for each in rest if each not in lowest), None)) is not None:
                lowest[other] = len(pending)
                path.append((other, len(pending), iter(edges[other])))
                pending.append(other)
                continue
            path.pop()
            lowest[name] = min([place, *(lowest[each] for each in edges[name])])
            if lowest[name] == place:
                group = pending[place:]
                del pending[place:]
                lowest |= dict.fromkeys(group, len(edges))
                yield group
