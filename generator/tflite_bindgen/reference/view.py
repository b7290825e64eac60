"""What the reference's template renders. It escapes every string but the markup of `Html`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple


class Span(NamedTuple):
    text: str
    href: str = ""
    style: str = "code"
    """code, prose, label, or a verdict of the diff: break, review or safe."""


Text = Sequence[Span]


class Paragraph(NamedTuple):
    text: Text
    style: str = "plain"
    """plain, aside, or heading."""
    template: str = "paragraph"


class Code(NamedTuple):
    text: Text
    style: str = "plain"
    """plain, or signature."""
    template: str = "code"

    @property
    def lines(self) -> list[tuple[int, Text]]:
        """Each line with its indent, beyond which what is wrapped of it starts."""
        lines: list[list[Span]] = [[]]
        for span in self.text:
            for part in re.findall(r".*\n|.+", span.text):
                lines[-1].append(span._replace(text=part))
                lines += [[]] if part.endswith("\n") else []
        return [(len(e[0].text) - len(e[0].text.lstrip(" ")), e) for e in lines if e]


class Html(NamedTuple):
    markup: str
    """From the Markdown library, which has escaped the text."""
    template: str = "html"


class Names(NamedTuple):
    names: Text
    template: str = "names"


class Item(NamedTuple):
    marker: Span
    """A bullet, a number, or the name of a parameter."""
    text: Text
    depth: int = 0


class Items(NamedTuple):
    items: Sequence[Item]
    template: str = "items"


class Row(NamedTuple):
    cells: Sequence[Text]
    anchor: str = ""
    below: Sequence[Block] = ()
    """Blocks that take the whole width, under the cells."""


class Table(NamedTuple):
    columns: Sequence[str]
    rows: Sequence[Row]
    style: str = "figures"
    """figures if the columns after the first are short, and else pairs."""
    template: str = "table"


class Cell(NamedTuple):
    """The part of a field, or of padding, that lies in one row of a picture."""

    label: str
    title: str
    start: int
    """The first column; there is one for each bit."""
    width: int
    style: str

    @property
    def has_room(self) -> bool:
        """Whether the label can be read inside it on a phone. If not, it goes under the row."""
        return self.width >= 32


class PictureRow(NamedTuple):
    offset: str
    cells: Sequence[Cell]


class Picture(NamedTuple):
    rows: Sequence[PictureRow]
    caption: str
    is_open: bool
    template: str = "picture"


Block = Paragraph | Code | Html | Names | Items | Table | Picture


class Section(NamedTuple):
    title: str
    blocks: Sequence[Block]
    anchor: str = ""
    level: int = 2


class Page(NamedTuple):
    file: str
    kind: str
    title: str
    facts: Sequence[tuple[str, Text]]
    sections: Sequence[Section]


def prose(text: str, href: str = "") -> Span:
    return Span(text, href, "prose")


def joined(spans: Text, separator: str) -> list[Span]:
    return [each for span in spans for each in (prose(separator), span)][1:]


def bullets(texts: Sequence[Text]) -> Items:
    return Items([Item(prose("•"), each) for each in texts])


def section(title: str, *blocks: Block) -> list[Section]:
    """Return the section, or nothing if all its blocks are empty."""
    filled = [each for each in blocks if (each.rows if isinstance(each, Table) else each[0])]
    anchor = "-".join(["section", *re.findall(r"[\w.]+", title.lower())])
    return [Section(title, filled, anchor)] if filled else []
