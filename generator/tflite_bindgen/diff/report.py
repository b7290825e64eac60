"""Writes a diff as text, Markdown or JSON."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ..support.console import printable
from ..support.markdown import code, prose
from .change import Change
from .rules import BREAK, REVIEW, SAFE

if TYPE_CHECKING:
    from .uses.meaning import Use

VERSION = 1
_ACCEPTED = "accepted"
_TITLES = {BREAK: "Breaking", REVIEW: "To review", _ACCEPTED: "Accepted", SAFE: "Safe"}
_COLOURS = {BREAK: "31", REVIEW: "33", SAFE: "32", _ACCEPTED: "36"}
_NAMES_SHOWN = 6


class Report(NamedTuple):
    old: str
    new: str
    targets: Sequence[str]
    changes: Sequence[Change]
    uses: Sequence[Use] | None = None

    def groups(self) -> dict[str, list[Change]]:
        groups: dict[str, list[Change]] = {key: [] for key in _TITLES}
        for change in self.changes:
            groups[_ACCEPTED if change.accepted else change.verdict].append(change)
        return {key: changes for key, changes in groups.items() if changes}

    def summary(self) -> str:
        counts = [
            f"{len(changes)} {_TITLES[key].lower()}" for key, changes in self.groups().items()
        ]
        return ", ".join(counts) or "no changes"

    def notes(self, change: Change, name: Callable[[str], str] = str) -> list[str]:
        notes = [name(line) for line in change.moved]
        for verb, names in (("reaches", change.reaches), ("in objects, hits", change.objects)):
            if names:
                more = len(names) - _NAMES_SHOWN
                shown = ", ".join(map(name, names[:_NAMES_SHOWN]))
                notes.append(f"{verb} {shown}{f' and {more} more' if more > 0 else ''}")
        if len(change.targets) < len(self.targets):
            notes.append(f"only on {', '.join(change.targets)}")
        return notes


def _doubt(use: Use) -> str:
    return "" if use.certain else "possibly "


def as_text(report: Report) -> str:
    colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")

    def paint(text: str, key: str) -> str:
        return f"\x1b[{_COLOURS[key]}m{text}\x1b[0m" if colour else text

    lines = [printable(f"{report.old} -> {report.new}: {report.summary()}")]
    for key, changes in report.groups().items():
        lines += ["", paint(_TITLES[key], key)]
        for change in changes:
            abi, python = paint(change.abi, change.abi), paint(change.python, change.python)
            verdicts = f"binary {abi}, Python {python}"
            lines.append(f"  {printable(change.symbol)} [{change.kind}: {verdicts}]")
            accepted = [f"accepted: {change.accepted}"] if change.accepted else []
            lines += [
                f"      {printable(note)}"
                for note in [change.detail, *report.notes(change), *accepted]
            ]
    if report.uses is not None:
        lines += ["", paint("Broken uses", BREAK) if report.uses else "No use is broken."]
        for use in report.uses:
            what = f"{_doubt(use)}{use.name}: {use.detail} [{use.kind}]"
            lines.append(printable(f"{use.file}:{use.line}: {what}"))
    return "\n".join(lines) + "\n"


def as_markdown(report: Report) -> str:
    lines = [
        f"## API changes from {code(report.old)} to {code(report.new)}",
        "",
        f"{report.summary().capitalize()}.",
    ]
    for key, changes in report.groups().items():
        lines += [
            "",
            f"### {_TITLES[key]}",
            "",
            "| Symbol | Kind | Binary | Python | Change |",
            "|---|---|---|---|---|",
        ]
        for change in changes:
            accepted = [f"accepted: {prose(change.accepted)}"] if change.accepted else []
            notes = "<br>".join([code(change.detail), *report.notes(change, code), *accepted])
            cells = [code(change.symbol), change.kind, change.abi, change.python, notes]
            lines.append(f"| {' | '.join(cells)} |")
    if report.uses is not None:
        lines += ["", "### Broken uses", "", *([] if report.uses else ["None."])]
        for use in report.uses:
            place = code(f"{use.file}:{use.line}")
            lines.append(f"- {place}: {_doubt(use)}{code(use.name)}: {code(use.detail)}")
    return "\n".join(lines) + "\n"


def as_json(report: Report) -> str:
    changes = [
        {"symbol": each.symbol, "kind": each.kind, "abi": each.abi, "python": each.python}
        | vars(each)
        for each in report.changes
    ]
    document = {
        "format": "tflite-bindgen diff",
        "version": VERSION,
        "old": report.old,
        "new": report.new,
        "targets": report.targets,
        "changes": changes,
    }
    if report.uses is not None:
        document["uses"] = [use._asdict() for use in report.uses]
    return json.dumps(document, indent=2) + "\n"


FORMATS = {"text": as_text, "markdown": as_markdown, "json": as_json}
