"""The pages of changes: one for each pair of recorded releases, and one that lists them."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping

from ..diff.compare import diff_of_surfaces, shared_targets
from ..diff.report import TITLES, Report
from ..presets.preset import Preset
from ..surface.surface import Surface
from .comments import inline
from .directory import CHANGES, Directory
from .view import Page, Paragraph, Row, Span, Table, prose, section

_INTRO = (
    "Choose the release that you are going to, and the one that you come from. Each pair is "
    "compared directly, so what the releases between them added and removed again is left out."
)
_LEGEND = (
    "The binary verdict judges the older bindings on the newer library. "
    "The Python verdict judges code written for the older bindings on the newer ones."
)


def changes_pages(
    releases: Mapping[str, Mapping[str, Surface]], preset: Preset, directory: Directory
) -> Iterator[Page]:
    """`releases` has each recorded release's surfaces, the oldest release first."""
    earlier: dict[str, list[Row]] = {}
    for new, old in itertools.combinations(reversed(list(releases)), 2):
        sides = releases[old], releases[new]
        report = Report(old, new, shared_targets(*sides), diff_of_surfaces(*sides, preset).changes)
        yield (page := _page_of(report, directory))
        row = Row([[prose(f"From {old}", page.file)], [prose(report.summary().capitalize())]])
        earlier.setdefault(new, []).append(row)
    sections = section("", Paragraph([prose(_INTRO if earlier else "One release is recorded.")]))
    for new, rows in earlier.items():
        sections += section(f"To {new}", Table(["Release", "Changes"], rows, "pairs"))
    yield Page(CHANGES, "releases", "Changes", [], sections)


def _page_of(report: Report, directory: Directory) -> Page:
    title = f"Changes from {report.old} to {report.new}"
    sections = section("", Paragraph([prose(f"{report.summary().capitalize()}. {_LEGEND}")]))
    for verdict, changes in report.groups().items():
        rows = [
            Row(
                [
                    [directory.link(each.renamed_to or each.symbol, each.symbol)],
                    [Span(each.abi, style=each.abi)],
                    [Span(each.python, style=each.python)],
                ],
                below=[
                    Paragraph(inline(text, directory))
                    for text in (f"{each.detail} [{each.kind}]", *report.notes(each))
                ],
            )
            for each in changes
        ]
        sections += section(TITLES[verdict], Table(["Change", "Binary", "Python"], rows))
    facts = [("Other pairs", [prose("Changes", CHANGES)])]
    return Page(directory.add_page(title, "changes"), "releases", title, facts, sections)
