"""What a preset can say of a function, a type or a record. docs/contracts.md explains each key."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ..support.toml_schema import ANY_KEY

_NAMES, _NAME_BY_NAME, _VALUE = [str], {ANY_KEY: str}, (int, str)
DIRECTIONS = {"in": "in", "out": "out", "in_out": "both"}
EXTENTS = ("one", "text", "opaque")

OF_FUNCTIONS: dict[str, Any] = {
    **dict.fromkeys([*DIRECTIONS, *EXTENTS, "nullable", "not_null", "static"], _NAMES),
    **dict.fromkeys(["takes", "retains", "during_call", "even_on_failure"], _NAMES),
    **{key: {ANY_KEY: _VALUE} for key in ("sized", "sized_in_bytes", "index_below")},
    **dict.fromkeys(["frees_with", "view_of"], (str, _NAME_BY_NAME)),
    **{key: {ANY_KEY: _NAMES} for key in ("keeps", "copies", "frees_fields")},
    **dict.fromkeys(["fleeting", "changes", "adopts"], _NAMES),
    **dict.fromkeys(["frees_if", "only_if", "valid_if"], _NAME_BY_NAME),
    "printf": str,
    "replaces": (bool, str),
    "success": (*_VALUE, [_VALUE]),
    "error": _VALUE,
    "null_on_error": bool,
    "needs": _NAME_BY_NAME,
    "needs_callbacks": _NAMES,
}
OF_TYPES: dict[str, Any] = {
    "direction": str,
    "nullable": bool,
    "extent": str,
    "frees_with": str,
    "made_by": _NAMES,
    "keeps": _NAMES,
    "view_of": _NAMES,
    "fleeting": bool,
    "static": bool,
    "success": (*_VALUE, [_VALUE]),
    "error": _VALUE,
}
OF_RECORDS: dict[str, Any] = {
    **dict.fromkeys(["accepts", "binary", "one", "opaque", "frees"], _NAMES),
    **dict.fromkeys(["lengths", "sized_in_bytes", "only_if"], _NAME_BY_NAME),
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
