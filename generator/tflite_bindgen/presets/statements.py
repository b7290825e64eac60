"""A preset's statements, and the keys of its types and records."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ..support.toml_schema import ANY_KEY

NAMES, NAME_BY_NAME, VALUE = [str], {ANY_KEY: str}, (int, str)
DIRECTIONS = ("in", "out", "in_out")
EXTENTS = ("one", "text", "opaque")

OF_TYPES: dict[str, Any] = {
    "direction": str,
    "nullable": bool,
    "extent": str,
    "frees_with": str,
    "made_by": NAMES,
    "keeps": NAMES,
    "view_of": NAMES,
    "fleeting": bool,
    "static": bool,
    "success": (*VALUE, [VALUE]),
    "error": VALUE,
}
OF_RECORDS: dict[str, Any] = {
    **dict.fromkeys(["accepts", "binary", "one", "opaque", "frees", "read_only"], NAMES),
    **dict.fromkeys(["lengths", "sized_in_bytes", "only_if", "read_only_if"], NAME_BY_NAME),
}


class Statement(NamedTuple):
    """One thing that a preset says: `[section.entry] key.inner = value`."""

    section: str
    entry: str
    key: str = ""
    inner: str | None = None
    value: Any = None

    def __str__(self) -> str:
        if not self.key:
            return f"[{self.section}] {self.entry}"
        key = f"{self.key}.{self.inner}" if self.inner else self.key
        return f'[{self.section}."{self.entry}"] {key} = {self.value}'


class MisfitError(Exception):
    """A statement cannot hold for a declaration that it names. The message says why."""


def checked_extent(extent: str) -> str:
    if extent not in EXTENTS:
        raise MisfitError(f"an extent is one of {', '.join(EXTENTS)}")
    return extent


def statements_of(section: str, entries: Mapping[str, Mapping[str, Any]]) -> Iterator[Statement]:
    """Split a section into statements. An entry may name several things, between commas."""
    for names, entry in entries.items():
        for key, value in entry.items():
            for inner, values in value.items() if isinstance(value, dict) else [(None, value)]:
                for each in values if isinstance(values, list) else [values]:
                    for name in names.split(","):
                        yield Statement(section, name.strip(), key, inner, each)
