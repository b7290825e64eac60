"""The file in which findings are accepted, each with a reason."""

from __future__ import annotations

import json
import tempfile
from collections.abc import Sequence
from pathlib import Path

from ..emit import output
from ..support import toml_schema
from ..support.console import printable
from ..support.errors import BindgenError
from .change import Change
from .report import Report
from .rules import RULES

VERSION = 1
_KEYS = ("kind", "symbol", "reason")
Entry = dict[str, str]
_SPLIT_FROM = {
    "bit-field-retyped": ("field-retyped",),
    "handle-retyped": (
        "callback-signature-changed",
        "field-retyped",
        "type-changed",
        "width-changed",
    ),
    "width-changed": ("field-retyped",),
}
"""For a rule, the broader ones under which a stored file may have accepted the same change."""


def read(path: Path) -> list[Entry]:
    schema = {"accept": [dict.fromkeys((*_KEYS, "member", "package"), str)]}
    entries: list[Entry] = toml_schema.read(path, schema, VERSION).get("accept", [])
    for number, entry in enumerate(entries, 1):
        for key in _KEYS:
            if not entry.get(key, "").strip():
                raise BindgenError(f"{path}: entry {number} needs a {key}")
        if entry["kind"] not in RULES:
            raise BindgenError(f"{path}: entry {number}: unknown kind {entry['kind']!r}")
    return entries


def _matches(entry: Entry, package: str | None, change: Change) -> bool:
    return (
        entry["symbol"] == change.symbol
        and entry["kind"] in (change.kind, *_SPLIT_FROM.get(change.kind, ()))
        and entry.get("package", package) == package
        and ("member" not in entry or entry["member"] in change.members)
    )


def accept(reports: Sequence[Report], entries: Sequence[Entry]) -> list[str]:
    """Mark the accepted changes; return the entries that match none."""
    unused = []
    for entry in entries:
        matching = [e for each in reports for e in each.changes if _matches(entry, each.package, e)]
        for change in matching:
            change.accepted = entry["reason"]
        if not matching:
            package = f" in {entry['package']}" if "package" in entry else ""
            unused.append(f"{entry['kind']} {entry['symbol']}{package}")
    return unused


def add(path: Path, findings: Sequence[tuple[Report, Change]]) -> int:
    """Append the findings that a file lacks, and return how many. What it holds stays as it is."""
    held = read(path) if path.exists() else []
    content = path.read_bytes() if path.exists() else f"format = {VERSION}\n".encode()
    entries = [
        _entry(report, change)
        for report, change in findings
        if not any(_matches(each, report.package, change) for each in held)
    ]
    for entry in entries:
        content += b"\n" if content.endswith(b"\n") else b"\n\n"
        # Without control characters, a string in JSON is one in TOML.
        texts = {key: json.dumps(printable(e), ensure_ascii=False) for key, e in entry.items()}
        content += "".join(["[[accept]]\n", *(f"{k} = {e}\n" for k, e in texts.items())]).encode()
    with tempfile.TemporaryDirectory() as scratch:
        (trial := Path(scratch, "accept.toml")).write_bytes(content)
        try:
            read(trial)
        except BindgenError:
            raise BindgenError(f"{path}: to be added to, it needs [[accept]] tables") from None
    if entries or not path.exists():
        output.apply({path.resolve(): content})
    return len(entries)


def _entry(report: Report, change: Change) -> Entry:
    entry = {
        "package": report.package,
        "kind": change.kind,
        "symbol": change.symbol,
        "member": next(iter(change.members), None),
        "reason": change.accepted or f"Found from {report.old} to {report.new}: {change.detail}",
    }
    return {key: value for key, value in entry.items() if value}
