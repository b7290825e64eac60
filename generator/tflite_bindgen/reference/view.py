"""What the reference's template renders. Every string is plain text, which it escapes."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

# The break after a full line of prose, unless a list item, a directive or indented text follows.
_HARD_WRAP = re.compile(r"(?m)^(\S.{54,}[^;{}:\n])\n(?=[^\s*@\\-])(?!\d[.)])")


class Span(NamedTuple):
    text: str
    href: str = ""
    style: str = "code"
    """code, prose, comment, or a verdict of the diff."""


Text = Sequence[Span]


class Paragraph(NamedTuple):
    text: Text
    template: str = "paragraph"


class Code(NamedTuple):
    text: Text
    template: str = "code"


class Names(NamedTuple):
    names: Text
    template: str = "names"


class Row(NamedTuple):
    cells: Sequence[Text]
    anchor: str = ""


class Table(NamedTuple):
    columns: Sequence[str]
    rows: Sequence[Row]
    template: str = "table"


class Cell(NamedTuple):
    """The part of a field, or of padding, that lies in one row of a picture."""

    label: str
    title: str
    start: int
    """The first column; there is one for each bit."""
    width: int
    style: str


class PictureRow(NamedTuple):
    offset: str
    cells: Sequence[Cell]


class Picture(NamedTuple):
    caption: str
    is_open: bool
    rows: Sequence[PictureRow]
    template: str = "picture"


Block = Paragraph | Code | Names | Table | Picture


class Section(NamedTuple):
    title: str
    blocks: Sequence[Block]

    @property
    def anchor(self) -> str:
        return "-".join(["section", *self.title.lower().split()])


class Page(NamedTuple):
    file: str
    kind: str
    title: str
    facts: Sequence[tuple[str, Text]]
    sections: Sequence[Section]


def prose(text: str) -> Span:
    return Span(text, style="prose")


def comment(text: str) -> list[Span]:
    """Let the browser wrap the prose of a header's comment."""
    return [Span(_HARD_WRAP.sub(r"\1 ", text), style="comment")] if text else []


def joined(spans: Text, separator: str) -> list[Span]:
    return [each for span in spans for each in (prose(separator), span)][1:]


def section(title: str, *blocks: Block) -> list[Section]:
    """Return the section, or nothing if all its blocks are empty."""
    filled = [each for each in blocks if (each.rows if isinstance(each, Table) else each[0])]
    return [Section(title, filled)] if filled else []
