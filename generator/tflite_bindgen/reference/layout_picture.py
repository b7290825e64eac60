"""Draws a record's memory as rows of eight bytes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ..model import ir
from ..model.c_text import field_text
from ..model.type_index import TypeIndex
from .view import Cell, Picture, PictureRow

ROW_BITS = 64
_SHADES = 4


class _Piece(NamedTuple):
    name: str
    title: str
    start: int
    end: int
    style: str


def pictures(name: str, indexes: Mapping[str, TypeIndex]) -> list[Picture]:
    """Return a picture for each group of targets that lay the record out alike."""
    groups: dict[tuple[str, tuple[PictureRow, ...]], list[str]] = {}
    for target, index in indexes.items():
        record = index.declared.get(name)
        if isinstance(record, ir.Record) and (layout := record.layout):
            size = f"{layout.size} bytes, aligned to {layout.alignment}"
            lanes = _lanes(record, layout.size * 8, index)
            rows = tuple(row for lane in lanes for row in _rows(lane))
            groups.setdefault((size, rows), []).append(target)
    return [
        Picture(f"{size}, on {', '.join(targets)}", not place, rows)
        for place, ((size, rows), targets) in enumerate(groups.items())
    ]


def _lanes(record: ir.Record, size: int, index: TypeIndex) -> list[list[_Piece]]:
    """Members that overlap, as a union's do, go into lanes of their own."""
    lanes: list[list[_Piece]] = [[]]
    for number, (field, start) in enumerate(index.members(record)):
        if not field.name:
            continue
        bits = field.bits or (index.shape(field.type) or (0, 0))[0] * 8
        if lanes[-1] and start < lanes[-1][-1].end:
            lanes.append([])
        title = f"{field_text(field)} at offset {start // 8}"
        if bits:
            piece = _Piece(field.name, title, start, start + bits, f"shade{number % _SHADES}")
        else:  # a flexible array, which starts here and runs on
            end = start + ROW_BITS - start % ROW_BITS
            piece = _Piece(f"{field.name} …", title, start, end, "flexible")
        lanes[-1].append(piece)
    return [list(_padded(lane, size)) for lane in lanes]


def _padded(lane: list[_Piece], size: int) -> Iterator[_Piece]:
    end = 0
    for piece in lane:
        if piece.start > end:
            yield _Piece("", "padding", end, piece.start, "padding")
        yield piece
        end = piece.end
    if size > end:
        yield _Piece("", "padding", end, size, "padding")


def _rows(lane: list[_Piece]) -> Iterator[PictureRow]:
    """The whole rows that one piece fills are drawn as one."""
    rows: dict[tuple[int, int], list[Cell]] = {}
    for name, title, start, end, style in lane:
        while start < end:
            row, column = divmod(start, ROW_BITS)
            count = 1 if column else max((end - start) // ROW_BITS, 1)
            width = min(end - start, ROW_BITS - column)
            label = f"{name} ({count * ROW_BITS // 8} bytes)" if name and count > 1 else name
            rows.setdefault((row, count), []).append(Cell(label, title, column + 1, width, style))
            start += width * count
    for (row, _), cells in rows.items():
        yield PictureRow(str(row * ROW_BITS // 8), tuple(cells))
