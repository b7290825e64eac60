"""Walks a graph that may have cycles, or be too deep for recursion."""

from collections.abc import Callable, Iterable


def reachable(starts: Iterable[str], successors: Callable[[str], Iterable[str]]) -> list[str]:
    """Return the starts and all that they lead to, each once and the nearest first."""
    found = list(dict.fromkeys(starts))
    seen = set(found)
    for name in found:
        for each in successors(name):
            if each not in seen:
                seen.add(each)
                found.append(each)
    return found
