"""The browsable reference: recordings in, the files of a static site out."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ..emit.lowering import RUNTIME
from ..emit.render import render
from ..model import ir
from ..presets.preset import Preset
from ..surface.lineage import Known
from ..surface.surface import surfaces_of
from .api_pages import ApiPages
from .changes import changes_pages
from .comments import inline
from .contents import Contents
from .directory import CHANGES, INDEX, RELEASES, SKIPPED, Directory, Entry
from .history import History
from .libraries import Library
from .manual import HOME, Manual
from .mentions import spellings
from .object_pages import PURPOSE, ObjectPages
from .overview import Overview
from .python_pages import PythonPages
from .view import Names, Page, Paragraph, Row, Span, Table, joined, prose, section

_FORMULAS = "A release's package has it only if `generate --comments` made that."
_NO_NAMES = ("changes", "header", "list", "release")
"""The kinds of the search's entries that are no names in code."""


class Subject(NamedTuple):
    package: str
    origin: str
    """The release, or the headers."""
    recording: ir.Recording
    preset: Preset
    known: Sequence[Known] = ()
    """Every release, oldest first; none for headers that are of no release."""
    libraries: Sequence[Library] = ()
    notice: str = ""
    """Why there are no descriptions, if there are none."""


class Site:
    """The pages of one package, and of the layers on top of it."""

    def __init__(self, subject: Subject) -> None:
        package, origin, recording, preset, known, libraries, _ = self.subject = subject
        layers = preset.source.get("layers", ()) if known else ()
        releases = [surfaces_of(each.recording, preset) for each in known]
        earlier = [next(iter(each.values())) for each in releases[: _reach(known, origin)]]
        remark = _FORMULAS if known and not preset.source.get("formulas") else ""
        contents = Contents(recording, preset, package, remark, earlier)
        directory, lowered = contents.directory, contents.stubs.package
        directory.add(package, "package", INDEX)
        objects = None
        if contents.layer and lowered.objects:
            objects = ObjectPages(directory, package, contents.layer, lowered.objects)
        python = PythonPages(
            directory, package, lowered, layers, objects.classes if objects else {}
        )
        history = History(next(iter(contents.surfaces.values())), known, releases, libraries)
        notice = [Paragraph(inline(subject.notice, Directory()), "aside")] if subject.notice else []
        overview = Overview(contents, history, notice)
        self.layers = [Row([[objects.link], [prose(PURPOSE)]])] if objects else []
        self.layers += [
            Row([[directory.link(each)], inline(python.summary(each), Directory())])
            for each in layers
        ]
        self.pages = [
            overview.index_page(package, origin, self.layers),
            *overview.pages(),
            *ApiPages(contents, history, python, objects, notice).pages(),
            *(objects.pages(python) if objects else ()),
            *python.pages(),
        ]
        self.menu = overview.menu()
        if known:
            recorded = {e.name: surfaces_of(e.recorded, preset) for e in known if e.recorded}
            self.pages += changes_pages(recorded, preset, directory)
            self.menu.append(prose("Changes", CHANGES))
        self.lists = [each for each in self.menu if each.href in (CHANGES, RELEASES, SKIPPED)]
        directory.entries += [Entry(each.text, "list", each.href) for each in self.lists]
        directory.entries += [Entry(each.name, "release", RELEASES) for each in known]
        self.modules = [Span(package, INDEX), *(row.cells[0][0] for row in self.layers)]
        self.menu.append(directory.link(RUNTIME))
        self.entries, self.libraries = directory.entries, history.libraries

    def files(
        self, beside: Mapping[str, Site] = {}, manual: Manual | None = None
    ) -> dict[str, str]:
        """`beside` has each site behind the same front page, this one too, by its folder.

        The manual lies beside the front page, which without `beside` is this site's own.
        """
        places = {"" if site is self else f"../{name}/": site for name, site in beside.items()}
        home = Span("Reference", f"../{INDEX}") if beside else self.modules[0]
        title = f"{self.subject.package}, {self.subject.origin}"
        own = next((f"{name}/" for name, site in beside.items() if site is self), "")
        top = "../" if beside else ""
        pages = [_with_citations(each, manual, own, top) for each in self.pages]
        return _files(pages, places or {"": self}, home, title, self.menu, manual, top)


def manual_of(root: Path, sites: Mapping[str, Site]) -> Manual:
    """Read the manual in `root`, for sites in the folders of their names."""
    hrefs: dict[str, str] = {}
    layers = [e for site in sites.values() for e in site.subject.preset.source.get("layers", ())]
    for folder, site in sites.items():
        names = {name: href for name, kind, href in site.entries if kind not in _NO_NAMES}
        for name, href in spellings(names, site.subject.package, [RUNTIME, *layers]):
            hrefs.setdefault(name, f"{folder}/{href}" if folder else href)
    return Manual(root, hrefs, layers)


def _with_citations(page: Page, manual: Manual | None, folder: str, top: str) -> Page:
    cited = manual.citing.get(folder + page.file, {}) if manual else {}
    links = joined([prose(title, top + href) for title, href in cited.items()], "; ")
    return page._replace(facts=[*page.facts, ("In the manual", links)]) if links else page


def _reach(known: Sequence[Known], release: str) -> int:
    """Return how many of `known` a release's package knows: all before the next recorded one."""
    names = [each.name for each in known]
    later = (n for n, each in enumerate(known) if each.recorded and release in names[:n])
    return next(later, len(known))


def front_door(sites: Mapping[str, Site], manual: Manual | None) -> dict[str, str]:
    """Return the files of the page that leads to each site, in the folder of its name."""
    start = [
        prose("New here? "),
        prose("The manual's first page", HOME),
        prose(" says which module to use."),
    ]
    sections = section("", Paragraph(start)) if manual else []
    for folder, site in sites.items():
        subject = site.subject
        names = ", ".join(f"`{each}*`" for each in subject.preset.prefixes)
        purpose = f"ctypes bindings for the C API of {subject.origin}{names and ': '}{names}."
        own = [[site.modules[0]], inline(purpose, Directory())]
        rows = [
            Row([_moved(cell, f"{folder}/") for cell in row.cells])
            for row in (*site.layers, Row(own))
        ]
        sections += section(
            subject.package,
            Table(["Module", "Purpose"], rows, "pairs"),
            Names(_moved(site.lists, f"{folder}/")),
            Paragraph(inline(subject.notice, Directory()), "aside"),
        )
    sections += section("Manual", Names(manual.menu if manual else []))
    page = Page(INDEX, "tflite-bindgen", "Reference", [], sections)
    places = {f"{folder}/": site for folder, site in sites.items()}
    return _files([page], places, Span("Reference", INDEX), "tflite-bindgen", [], manual, "")


def _moved(spans: Iterable[Span], place: str) -> list[Span]:
    return [each._replace(href=each.href and place + each.href) for each in spans]


def _files(
    pages: Iterable[Page],
    places: Mapping[str, Site],
    home: Span,
    title: str,
    menu: Sequence[Span],
    manual: Manual | None,
    top: str,
) -> dict[str, str]:
    """`places` has the sites that are linked and searched, by the path that leads to each.

    `top` leads to the manual. If it is empty, the manual's pages are among these files.
    """
    modules = [each for place, site in places.items() for each in _moved(site.modules, place)]
    chapters = _moved(manual.menu, top) if manual else []
    frame = {"home": home, "title": title, "modules": modules, "menu": menu, "chapters": chapters}
    pages = [*pages, *(manual.pages if manual and not top else ())]
    files = {page.file: render("reference/page.html", page=page, **frame) for page in pages}
    entries: dict[tuple[str, str], Entry] = {}
    # A name that sites share, such as the runtime's, is listed once: from this site if it can.
    for place in sorted(places, key=bool):
        package = places[place].subject.package
        named = {each.text for each in places[place].modules}
        for name, kind, href in places[place].entries:
            is_shared = kind == "runtime class" or name.startswith((RUNTIME, "hints."))
            says_where = is_shared or name.partition(".")[0] in named
            where = f", {package}" if place and not says_where else ""
            key = name, href if is_shared else place + href
            entries.setdefault(key, Entry(name, kind + where, place + href))
    for each in manual.entries if manual else ():
        entries[each.name, each.href] = each._replace(href=top + each.href)
    files["search.js"] = render("reference/search.js", entries=json.dumps(list(entries.values())))
    files["style.css"] = render("reference/style.css")
    return files
