"""The manual's Markdown as pages of the site. Its names link to the reference, and that back."""

from __future__ import annotations

import itertools
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt
from markdown_it.token import Token

from .directory import Entry
from .mentions import Mentions
from .view import Block, Code, Html, Page, Section, Span, prose

HOME = "manual-README.html"
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")


class Manual:
    """`hrefs` has the page of each name of the reference, with its module in front."""

    def __init__(self, root: Path, hrefs: Mapping[str, str], layers: Sequence[str]) -> None:
        self._root, self._hrefs, self._layers = root, hrefs, layers
        self.entries: list[Entry] = []
        self.citing: dict[str, dict[str, str]] = {}
        """For a page of the reference, where each page of the manual first names it, by title."""
        readme = root / "README.md"
        listing = readme.read_text(encoding="utf-8-sig")
        chapters = [*root.glob("docs/*.md"), root / "CHANGELOG.md"]
        # The README ends in the table of contents.
        chapters.sort(key=lambda each: listing.rfind(f"({each.relative_to(root).as_posix()})"))
        # The hyphen keeps these files apart from the pages of C names.
        self._files = {each: f"manual-{each.stem}.html" for each in (readme, *chapters)}
        """The page of each chapter, and then of each other file that those link to."""
        self.pages = list(map(self._chapter, list(self._files)))
        self.menu = [prose(each.title, each.file) for each in self.pages]
        self.pages += map(self._listing, list(self._files)[len(self.menu) :])

    def _chapter(self, source: Path) -> Page:
        text, file = source.read_text(encoding="utf-8-sig"), self._files[source]
        tokens, mentions = _MARKDOWN.parse(text), Mentions(text, self._hrefs, self._layers)
        starts = [n for n, each in enumerate(tokens) if each.type == "heading_open"]
        title, sections = _plain(tokens[1]), []
        for start, end in itertools.pairwise([*starts, len(tokens)]):
            heading, level = _plain(tokens[start + 1]), int(tokens[start].tag[1])
            anchor = re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")  # as on GitHub
            name, href = (f"{title}: {heading}", f"{file}#{anchor}") if start else (title, file)
            blocks = list(self._blocks(tokens[start + 3 : end], source, mentions))
            sections.append(Section(heading if start else "", blocks, anchor, level))
            self.entries.append(Entry(name, "manual", href))
            for page in mentions.take():
                self.citing.setdefault(page, {}).setdefault(title, href)
        return Page(file, "manual", title, [], sections)

    def _blocks(self, tokens: list[Token], source: Path, mentions: Mentions) -> Iterator[Block]:
        for is_code, run in itertools.groupby(tokens, lambda e: e.type == "fence" and not e.level):
            if is_code:
                for each in run:
                    code = each.content.rstrip("\n")
                    yield Code(mentions.in_code(code) if each.info == "python" else [Span(code)])
            else:
                _label_cells(others := list(run))
                for each in others:
                    each.children = list(self._linked(each.children or [], source, mentions))
                yield Html(_MARKDOWN.renderer.render(others, _MARKDOWN.options, {}))

    def _linked(self, tokens: list[Token], source: Path, mentions: Mentions) -> Iterator[Token]:
        """Point the links of some prose into the site, and link the names in backticks."""
        is_in_link = False
        for each in tokens:
            if each.type == "link_open":
                href = self._moved(str(each.attrs.pop("href")), source)
                each.attrs |= {"href": href} if href else {}
            is_in_link = each.type == "link_open" or (is_in_link and each.type != "link_close")
            href = mentions.subject_of(each.content) if each.type == "code_inline" else ""
            if href and not is_in_link:
                yield Token("link_open", "a", 1, attrs={"href": href})
                yield from (each, Token("link_close", "a", -1))
            else:
                yield each

    def _moved(self, href: str, source: Path) -> str:
        """Return where a link leads in the site; nowhere if an installed copy lacks its file."""
        url = urlsplit(href)
        if url.scheme or not url.path:
            return href
        target = Path(os.path.normpath(source.parent / unquote(url.path)))
        if not target.is_file():
            return ""
        name = "-".join(target.relative_to(self._root).parts)
        page = self._files.setdefault(target, f"file-{name}.html")
        return f"{page}#{url.fragment}" if url.fragment else page

    def _listing(self, source: Path) -> Page:
        """Return the page of a file that the manual links to, such as an example."""
        text = source.read_text(encoding="utf-8-sig").rstrip("\n")
        mentions = Mentions(text, self._hrefs, self._layers)
        code = mentions.in_code(text) if source.suffix == ".py" else [Span(text)]
        title = source.relative_to(self._root).as_posix()
        return Page(self._files[source], "file", title, [], [Section("", [Code(code)])])


def _plain(inline: Token) -> str:
    return "".join(each.content for each in inline.children or ())


def _label_cells(tokens: Sequence[Token]) -> None:
    """Give each cell its column's name, which a phone shows in place of the table's head."""
    columns: list[str] = []
    place = 0
    for each, after in itertools.pairwise(tokens):
        if each.type == "table_open":
            columns = []
            each.attrSet("class", "prose-table")
        elif each.type == "th_open":
            columns.append(_plain(after))
        elif each.type == "tr_open":
            place = 0
        elif each.type == "td_open":
            each.attrSet("data-column", columns[place])
            place += 1
