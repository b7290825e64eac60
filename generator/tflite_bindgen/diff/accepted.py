"""The file in which findings are accepted, each with a reason."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ..support import toml_schema
from ..support.errors import BindgenError
from .change import Change
from .rules import RULES

VERSION = 1
_KEYS = ("kind", "symbol", "reason")


def accept(changes: Sequence[Change], path: Path) -> list[str]:
    """Mark the accepted changes; return the entries that match none."""
    schema = {"accept": [dict.fromkeys((*_KEYS, "member"), str)]}
    unused = []
    for number, entry in enumerate(toml_schema.read(path, schema, VERSION).get("accept", []), 1):
        for key in _KEYS:
            if not entry.get(key, "").strip():
                raise BindgenError(f"{path}: entry {number} needs a {key}")
        if entry["kind"] not in RULES:
            raise BindgenError(f"{path}: entry {number}: unknown kind {entry['kind']!r}")
        matching = [
            each
            for each in changes
            if (each.kind, each.symbol) == (entry["kind"], entry["symbol"])
            and ("member" not in entry or entry["member"] in each.members)
        ]
        for change in matching:
            change.accepted = entry["reason"]
        if not matching:
            unused.append(f"{entry['kind']} {entry['symbol']}")
    return unused
