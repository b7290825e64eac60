"""C's names as words, and words as Python's names."""

from __future__ import annotations

import functools
import re
from collections.abc import Sequence

from ..identifiers import identifier

Words = tuple[str, ...]
_WORD = r"[A-Z]+(?![^\W\dA-Z_])\d*(?:(?<=\d)[a-z]+\d*)*|[A-Z]?[^\WA-Z_]+"
_PLURALS = {"index": "indices", "vertex": "vertices", "child": "children", "data": "data"}


class Splitter:
    """Splits at underscores and capitals, but not inside one of `whole`."""

    def __init__(self, whole: Sequence[str]) -> None:
        kept = [re.escape(each) + "(?![a-z])" for each in sorted(whole, key=len, reverse=True)]
        self._whole = re.compile(f"({'|'.join(kept) or '(?!)'})")
        self.as_written = functools.cache(self._split)

    def _split(self, name: str) -> Words:
        found = list[str]()
        for place, piece in enumerate(self._whole.split(name)):
            found += [piece] if place % 2 else re.findall(_WORD, piece)
        return tuple(found)

    def __call__(self, name: str) -> Words:
        return tuple(each.lower() for each in self.as_written(name))


def find(words: Words, run: Words, start: int = 0) -> int | None:
    """Return where a run of words first stands."""
    places = range(start, len(words) - len(run) + 1)
    return next((each for each in places if run and words[each : each + len(run)] == run), None)


def shared_start(words: Words, others: Words) -> int:
    """Return how many words two names begin with alike."""
    pairs = enumerate(zip(words, others, strict=False))
    return next((n for n, (a, b) in pairs if a != b), min(len(words), len(others)))


def plural(words: Words) -> Words:
    if "and" in words[1:-1]:
        place = words.index("and", 1)
        return (*plural(words[:place]), "and", *plural(words[place + 1 :]))
    *first, last = words
    if last.endswith(("ss", "us", "x", "ch", "sh")) and last not in _PLURALS:
        return (*first, last + "es")
    if re.search("[^aeiou]y$", last):
        return (*first, last[:-1] + "ies")
    return (*first, _PLURALS.get(last, last if last.endswith("s") else last + "s"))


def snake(words: Words) -> str:
    return identifier("_".join(words))


def camel(words: Words) -> str:
    name = "".join((e.capitalize() if e.islower() else e[0].upper() + e[1:]) for e in words)
    return identifier(name if name[:1].isupper() else f"C{name}")
