"""The pages that list things: the front page, one for each kind of name, and for each header."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..emit.lowering import RUNTIME
from ..model import ir
from ..model.c_text import definition
from .comments import described, inline
from .contents import Contents, Declared
from .directory import INDEX, RELEASES, SKIPPED
from .history import History
from .initializers import table_text
from .view import Block, Code, Names, Page, Paragraph, Row, Section, Span, Table, prose, section

_LISTS = {
    "Functions": ("function", "function macro", "inline function"),
    "Records": ("struct", "union"),
    "Opaque types": ("opaque type",),
    "Enums": ("enum",),
    "Callbacks": ("callback",),
    "Constants": ("constant", "constant table"),
    "Variables": ("variable",),
    "Typedefs and aliases": ("typedef", "alias"),
}
_IN_ROWS = ("Constants", "Variables", "Typedefs and aliases")


def _file(title: str) -> str:
    return f"all-{title.split()[0].lower()}.html"


class Overview:
    """Make this last: it lists a skipped name only if the directory has no page for that yet."""

    def __init__(self, contents: Contents, history: History, notice: Sequence[Block]) -> None:
        self._contents, self._directory = contents, contents.directory
        self._history, self._notice = history, notice
        callbacks = [
            Declared(each.path, "callback", ir.Declaration(name="", header=each.header), surface)
            for each, surface in contents.callbacks
        ]
        titles = {kind: title for title, kinds in _LISTS.items() for kind in kinds}
        self._lists: dict[str, dict[str, list[Declared]]] = {title: {} for title in _LISTS}
        """The listed declarations, by the list's title and then by header."""
        for each in sorted(
            [*contents.with_pages, *callbacks, *contents.small], key=lambda e: e.name
        ):
            by_header = self._lists[titles.get(each.kind, "Functions")]
            by_header.setdefault(each.declaration.header, []).append(each)
        self._skipped = list(self._skipped_rows())
        self._elsewhere = []
        for name, releases in list(history.elsewhere(self._directory)):
            self._directory.add(name, "of other releases", f"{RELEASES}#{name}")
            self._elsewhere.append(Row([[Span(name)], releases], name))

    def _skipped_rows(self) -> Iterator[Row]:
        contents = self._contents
        skips = {each.name: f"{each.place}: {each.reason}" for each in contents.stubs.package.skips}
        for each in [*contents.with_pages, *contents.small] if contents.formula_remark else ():
            if isinstance(each.declaration, ir.Skipped):
                reason = f"{each.declaration.header}: {each.declaration.reason}"
                skips[each.name] = f"{reason}. {contents.formula_remark}"
        for name, why in sorted(skips.items()):
            link, anchor = self._directory.link(name), name.replace(" ", "-")
            if not link.href:
                self._directory.add(name, "skipped", f"{SKIPPED}#{anchor}")
            yield Row([[link], inline(why, self._directory)], anchor)

    def menu(self) -> list[Span]:
        lists = [prose(title, _file(title)) for title, found in self._lists.items() if found]
        return [*lists, prose("Skipped names", SKIPPED), prose("Releases and libraries", RELEASES)]

    def pages(self) -> Iterator[Page]:
        yield from map(self._header_page, self._contents.headers)
        yield from (self._list_page(title) for title, found in self._lists.items() if found)
        intro = "The package does not bind these. Using one raises `SkippedError`, with the reason."
        blocks = (
            Paragraph(inline(intro if self._skipped else "Nothing is skipped.", self._directory)),
            Table(["Name", "Reason"], self._skipped, "pairs"),
        )
        yield Page(SKIPPED, "list", "Skipped names", [], section("", *blocks))
        yield self._history.page(self._directory, self._elsewhere)

    def index_page(self, package: str, origin: str, layers: Sequence[Row]) -> Page:
        directory, load = self._directory, self._contents.stubs.package.load
        intro = (
            f"ctypes bindings for {origin}. Every C name is an attribute of the package. The first "
            f"call loads the library, and `{load}(path)` chooses another. The classes for pointers "
            f"and errors come from `{RUNTIME}`."
        )
        links = [
            prose(f"{title} ({sum(map(len, found.values()))})", _file(title))
            for title, found in self._lists.items()
            if found
        ]
        links.append(prose(f"Skipped names ({len(self._skipped)})", SKIPPED))
        usage = Code([Span(f"import {package}")])
        sections = [
            *section("", Paragraph(inline(intro, directory)), usage, *self._notice),
            *section("Names", Names(links)),
            *section("On top of it", Table(["Module", "Purpose"], layers, "pairs")),
            *section("Headers", Names(list(map(directory.link, self._contents.headers)))),
        ]
        return Page(INDEX, "package", package, [], sections)

    def _links(self, listed: Sequence[Declared]) -> Names:
        return Names([self._directory.link(each.name) for each in listed])

    def _list_page(self, title: str) -> Page:
        sections: list[Section] = []
        for header, listed in sorted(self._lists[title].items()):
            block: Block = self._links(listed)
            if title == "Constants":
                rows = [Row([self._directory.linked(self._in_c(each))]) for each in listed]
                block = Table(["Constant"], rows)
            sections += section(header, block)
        if title == "Constants":
            members = sorted(e.name for e in self._directory.entries if e.kind == "enumerator")
            sections += section("Members of enums", Names(list(map(self._directory.link, members))))
        return Page(_file(title), "list", title, [], sections)

    def _header_page(self, header: str) -> Page:
        sections = section("", *self._notice)
        for title, by_header in self._lists.items():
            listed = by_header.get(header, [])
            if title in _IN_ROWS:
                columns = ["Name", *self._history.columns]
                sections += section(title, Table(columns, list(map(self._row, listed))))
            else:
                sections += section(title, self._links(listed))
        return Page(self._directory.href(header), "header", header, [], sections)

    def _in_c(self, declared: Declared) -> str:
        """Return a line for each way in which the targets declare it."""
        contents, lines = self._contents, dict[str, list[str]]()
        for target, each in contents.variants(declared.declaration.name).items():
            formula, index = getattr(each, "formula", None), contents.surfaces[target].index
            if isinstance(formula, ir.Formula):
                text = table_text(each.name, formula)
            else:
                text = definition(each, index)
            lines.setdefault(text, []).append(target)
        return "\n".join(
            f"{line}  // on {', '.join(on)}" if len(on) < len(contents.surfaces) else line
            for line, on in lines.items()
        ) or definition(declared.declaration, declared.surface.index)

    def _row(self, declared: Declared) -> Row:
        name, declaration, directory = declared.name, declared.declaration, self._directory
        unlinked = directory.within(hidden=[name])
        below = [
            Code(unlinked.linked(self._in_c(declared))),
            *described(declaration.comment, directory),
        ]
        if isinstance(declaration, ir.Skipped):
            remark = (
                f"A constant table, made when it is first used. {self._contents.formula_remark}"
            )
            below += described(remark, directory)
        if isinstance(declaration, ir.Variable):
            symbol = declaration.symbol or declaration.name
            below += self._history.availability(name, symbol, directory)
        stub = unlinked.linked(self._contents.stubs.text(name))
        return Row([stub, *self._history.cells(name)], name, below)
