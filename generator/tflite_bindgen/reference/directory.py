"""Where each name of the reference lives: its page, its links, and its entry in the search."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..surface.identifiers import Namespace
from .view import Span

INDEX, CHANGES = "index.html", "changes.html"
_LONGEST_FILE_NAME = 120
_WORD = re.compile(r"((?:(?:struct|union|enum) )?\w+(?:\.\w+)*)")


class Entry(NamedTuple):
    name: str
    kind: str
    href: str


class Directory:
    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self._hrefs: dict[str, str] = {}
        self._files = Namespace(["index", "changes"])

    def add_page(self, name: str, kind: str) -> str:
        stem = re.sub(r"[^\w.]", "_", name, flags=re.ASCII)[:_LONGEST_FILE_NAME]
        # Some file systems ignore case.
        suffix = self._files.claim(stem.lower())[len(stem) :]
        return self.add(name, kind, f"{stem}{suffix}.html")

    def add(self, name: str, kind: str, href: str) -> str:
        self.entries.append(Entry(name, kind, href))
        self.alias(name, href)
        return href

    def alias(self, name: str, href: str) -> None:
        self._hrefs.setdefault(name, href)

    def href(self, name: str) -> str:
        return self._hrefs.get(name, "")

    def link(self, name: str, text: str | None = None) -> Span:
        return Span(text or name, self.href(name))

    def linked(self, code: str) -> list[Span]:
        """Split code into spans, with a link on each name that has a place."""
        return [self.link(part) for part in _WORD.split(code) if part]
