"""Finds the reference's names in a page of the manual, by what the page's code imports."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from .directory import Directory
from .view import Span

_IMPORT = re.compile(r"^(?:from ([\w.]+) import|import ([\w.]+)(?: as (\w+))?)", re.MULTILINE)
_NAME_OR_CALL = re.compile(r"([\w.]+)(\(.*\))?")


class Mentions(Directory):
    """`hrefs` has each name's page. `layers` are modules whose equal names mean the same."""

    def __init__(self, text: str, hrefs: Mapping[str, str], layers: Sequence[str]) -> None:
        super().__init__()
        self._known, self._layers, self._taken = hrefs, layers, list[str]()
        self._modules: list[str] = []
        """Where a name is looked up, in order."""
        self._aliases: dict[str, str] = {}
        self._read(reversed(_IMPORT.findall(text)))

    def _read(self, imports: Iterable[tuple[str, str, str]]) -> None:
        """A later import wins."""
        for origin, module, alias in imports:
            if origin:
                first = [origin, *(self._layers if origin in self._layers else ())]
                self._modules = list(dict.fromkeys([*first, *self._modules]))
            elif alias:
                self._aliases[alias] = module

    def in_code(self, code: str) -> list[Span]:
        """Link a snippet. Its imports then hold for the text after it too."""
        self._read(_IMPORT.findall(code))
        return self.linked(code)

    def href(self, name: str) -> str:
        first, dot, rest = name.partition(".")
        name = self._aliases.get(first, first) + dot + rest
        having = self._having(name)
        if having and having[0] in self._layers:
            spelled = [f"{each}.{name}" for each in having if each in self._layers]
        else:
            spelled = [f"{having[0]}.{name}" if having else name]
        found = [self._known[each] for each in spelled if each in self._known]
        self._taken += found
        return found[0] if found else ""

    def _having(self, name: str) -> list[str]:
        return [each for each in self._modules if f"{each}.{name}" in self._known]

    def subject_of(self, code: str) -> str:
        """Return the link for code in a sentence, if it is a name or a call with one meaning."""
        if not (match := _NAME_OR_CALL.fullmatch(code)):
            return ""
        meanings = {"" if each in self._layers else each for each in self._having(match[1])}
        return self.href(match[1]) if len(meanings) < 2 else ""

    def take(self) -> Iterator[str]:
        """Yield the pages that were named since the last call."""
        taken, self._taken = self._taken, []
        return (each.partition("#")[0] for each in taken)


def spellings(
    names: Mapping[str, str], package: str, modules: Sequence[str]
) -> Iterator[tuple[str, str]]:
    """Yield each way in which the manual may write a name of a package's site, with its page."""
    of_variables: dict[str, list[str]] = {}
    for name, href in names.items():
        is_qualified = name.partition(".")[0] in (package, *modules)
        yield (full := name if is_qualified else f"{package}.{name}"), href
        # Without its package, a plain word such as `load` could be anything.
        if not is_qualified and re.search(r"_|.[A-Z]", name):
            yield name, href
        # A variable is named for its class's last word: `model.close` for `CompiledModel.close`.
        if member := re.fullmatch(r"(.+)\.\w*([A-Z][a-z]+)\.(\w+)", full):
            of_variables.setdefault(f"{member[1]}.{member[2].lower()}.{member[3]}", []).append(href)
    yield from ((name, hrefs[0]) for name, hrefs in of_variables.items() if len(hrefs) == 1)
