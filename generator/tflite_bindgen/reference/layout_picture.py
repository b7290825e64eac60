"""A record's memory on each target: its offsets, and a picture in rows of eight bytes."""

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


class Layout(NamedTuple):
    """A record's layout on a group of targets that agree on it."""

    title: str
    """The heading of the group's column of offsets."""
    offsets: dict[str, str]
    picture: Picture


def layouts(name: str, indexes: Mapping[str, TypeIndex]) -> list[Layout]:
    groups: dict[tuple[str, tuple[PictureRow, ...]], list[str]] = {}
    offsets = {}
    for target, index in indexes.items():
        record = index.declared.get(name)
        if isinstance(record, ir.Record) and (layout := record.layout):
            size = f"{layout.size} bytes, aligned to {layout.alignment}"
            lanes = _lanes(record, layout.size * 8, index)
            rows = tuple(row for lane in lanes for row in _rows(lane))
            groups.setdefault((size, rows), []).append(target)
            offsets[target] = {f.name: _offset(f, at) for f, at in index.members(record) if f.name}
    return [
        Layout(
            _title(targets, {target: indexes[target] for target in offsets}),
            offsets[targets[0]],
            Picture(rows, f"{size}, on {', '.join(targets)}", not place),
        )
        for place, ((size, rows), targets) in enumerate(groups.items())
    ]


def _offset(field: ir.Field, start: int) -> str:
    byte, bit = divmod(start, 8)
    return str(byte) if field.bits is None else f"{byte}, bit {bit}"


def _title(targets: list[str], indexes: Mapping[str, TypeIndex]) -> str:
    if len(targets) == len(indexes):
        return "Offset"
    widths = {target: index.numbers["size_t"].size * 8 for target, index in indexes.items()}
    width = widths[targets[0]]
    is_whole = targets == [target for target, each in widths.items() if each == width]
    return f"Offset, {width}-bit" if is_whole else f"Offset on {', '.join(targets)}"


def _lanes(record: ir.Record, size: int, index: TypeIndex) -> list[list[_Piece]]:
    """Members that overlap, as a union's do, go into lanes of their own."""
    lanes: list[list[_Piece]] = [[]]
    for number, (field, start) in enumerate(index.members(record)):
        if not field.name:
            continue
        bits = field.bits or index.size(field.type) * 8
        if lanes[-1] and start < lanes[-1][-1].end:
            lanes.append([])
        title = f"{field_text(field)} at offset {_offset(field, start)}"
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
