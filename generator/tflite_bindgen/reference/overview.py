"""The pages that list things: the index, and one for each header."""

from __future__ import annotations

from ..model import ir
from ..model.c_text import definition
from .api_pages import ApiPages
from .directory import INDEX, Directory
from .view import Code, Names, Page, Paragraph, Row, Section, Table, comment, prose, section

_LISTS = {
    "header": "Headers",
    "struct": "Structs",
    "union": "Unions",
    "opaque type": "Opaque types",
    "enum": "Enums",
    "callback": "Callbacks",
    "function": "Functions",
    "runtime class": "Runtime classes",
}


def _lists(directory: Directory, only: set[str] | None = None) -> list[Section]:
    shown = sorted(each for each in directory.entries if only is None or each.name in only)
    return [
        each
        for kind, title in _LISTS.items()
        for each in section(title, Names([directory.link(e.name) for e in shown if e.kind == kind]))
    ]


def index_page(package: str, release: str, directory: Directory) -> Page:
    intro = f"ctypes bindings for {release}. Every name here is an attribute of the package."
    usage = Code(directory.linked(f"import {package}"))
    sections = [*section("", Paragraph([prose(intro)]), usage), *_lists(directory)]
    return Page(INDEX, "package", package, [], sections)


def header_pages(api: ApiPages) -> list[Page]:
    """These also hold the declarations that have no page, so they come before other pages."""
    directory, surface = api.directory, api.surface
    by_header: dict[str, list[ir.Declaration]] = {}
    for each in surface.api.declarations:
        by_header.setdefault(each.header, []).append(each)
    own_page = {each.name for each in api.with_pages} | {each.path for each in api.callbacks}
    small: dict[str, list[ir.Declaration]] = {}
    for header, declarations in sorted(by_header.items()):
        file = directory.add_page(header, "header")
        small[header] = [
            each
            for each in declarations
            if each.name not in own_page
            and not directory.href(each.name)
            and not (isinstance(each, ir.Record) and each.name in surface.names.inline)
        ]
        for each in small[header]:
            kind = "not bound" if surface.refusal(each) else type(each).__name__.lower()
            for name in _names(each):
                directory.add(name, kind, f"{file}#{_anchor(each)}")
    return [_header_page(api, header, declarations) for header, declarations in small.items()]


def _names(declaration: ir.Declaration) -> list[str]:
    if isinstance(declaration, ir.Enum):
        return [member.name for member in declaration.members]
    return [declaration.name]


def _anchor(declaration: ir.Declaration) -> str:
    return declaration.name.replace(" ", "-")


def _header_page(api: ApiPages, header: str, small: list[ir.Declaration]) -> Page:
    directory, surface = api.directory, api.surface
    here = {surface.names.of[each.name] for each in api.with_pages if each.header == header}
    here |= {each.path for each in api.callbacks if each.header == header}
    bound, skipped = [], []
    for each in small:
        text = directory.linked(definition(each, surface.index))
        if reason := surface.refusal(each):
            skipped.append(Row([text, [prose(reason)]], _anchor(each)))
        else:
            since = prose(api.history.since(_names(each)[0]))
            bound.append(Row([[*text, *comment(each.comment)], [since]], _anchor(each)))
    sections = [
        *_lists(directory, here),
        *section("Constants, typedefs and variables", Table(["Declaration", "Since"], bound)),
        *section("Not bound", Table(["Name", "Reason"], skipped)),
    ]
    return Page(directory.href(header), "header", header, [], sections)
