"""Where each name of the reference lives: its page, its links, and its entry in the search."""

from __future__ import annotations

import copy
import re
from collections.abc import Container
from typing import NamedTuple

from ..surface.identifiers import Namespace
from .view import Span

INDEX, CHANGES = "index.html", "changes.html"
# The hyphen keeps these files apart from the pages of C names.
RELEASES, SKIPPED = "all-releases.html", "all-skipped.html"
_LONGEST_FILE_NAME = 120
_WORD = re.compile(r"""("[^"\n]*"|'[^'\n]*'|(?:(?:struct|union|enum) )?\w+(?:\.\w+)*)""")


class Entry(NamedTuple):
    name: str
    kind: str
    href: str


class Directory:
    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self._hrefs: dict[str, str] = {}
        self._files = Namespace(["index", "changes"])
        self._scopes: tuple[str, ...] = ()
        self._hidden: Container[str] = ()

    def within(self, *scopes: str, hidden: Container[str] = ()) -> Directory:
        """Return a view that looks in some classes or modules first, and links no hidden name."""
        view = copy.copy(self)
        view._scopes, view._hidden = (*scopes, *self._scopes), hidden
        return view

    def new_file(self, name: str) -> str:
        stem = re.sub(r"[^\w.]", "_", name, flags=re.ASCII).lstrip(".")[:_LONGEST_FILE_NAME]
        # Some file systems ignore case.
        return f"{stem}{self._files.claim(stem.lower())[len(stem) :]}.html"

    def add_page(self, name: str, kind: str) -> str:
        return self.add(name, kind, self.new_file(name))

    def add(self, name: str, kind: str, href: str) -> str:
        self.entries.append(Entry(name, kind, href))
        self.alias(name, href)
        return href

    def alias(self, name: str, href: str) -> None:
        self._hrefs.setdefault(name, href)

    def href(self, name: str) -> str:
        tried = [*(f"{scope}.{name}" for scope in self._scopes), name]
        found = (self._hrefs[each] for each in tried if each in self._hrefs)
        return "" if name in self._hidden else next(found, "")

    def link(self, name: str, text: str | None = None) -> Span:
        return Span(text or name, self.href(name))

    def linked(self, code: str) -> list[Span]:
        """Split code into spans, with a link on each name that has a place."""
        spans, parts = list[Span](), _WORD.split(code)
        for part, after in zip(parts, [*parts[1:], ""], strict=True):
            # A name before `: ` or `=` is a parameter or field being declared, so it gets no link.
            span = Span(part) if after.startswith((": ", "=")) else self.link(part)
            if spans and not (span.href or spans[-1].href):
                spans[-1] = Span(spans[-1].text + part)
            elif part:
                spans.append(span)
        return spans
