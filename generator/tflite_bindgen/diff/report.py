"""Writes a diff as text, Markdown, JSON or a workflow's annotations.

Each format takes a report for each package, and remarks on what was not compared.
"""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ..support.console import printable
from ..support.markdown import code, prose
from .change import Change
from .marking import marked
from .rules import BREAK, REVIEW, SAFE

if TYPE_CHECKING:
    from .uses.meaning import Use

VERSION = 1
_ACCEPTED = "accepted"
TITLES = {BREAK: "Breaking", REVIEW: "To review", _ACCEPTED: "Accepted", SAFE: "Safe"}
_COLOURS = {BREAK: "31", REVIEW: "33", SAFE: "32", _ACCEPTED: "36"}
_LEVELS = {BREAK: "error", REVIEW: "warning", _ACCEPTED: "notice", SAFE: "notice"}
_NAMES_SHOWN = 6
_CALL_FOR_MINOR = ("-added", "-added-in-place", "-aliased", "-completed", "-gained", "deprecated")


class Report(NamedTuple):
    old: str
    new: str
    targets: Sequence[str]
    changes: Sequence[Change]
    uses: Sequence[Use] | None = None
    package: str | None = None

    def groups(self) -> dict[str, list[Change]]:
        groups: dict[str, list[Change]] = {key: [] for key in TITLES}
        for change in self.changes:
            groups[_ACCEPTED if change.accepted else change.verdict].append(change)
        return {key: changes for key, changes in groups.items() if changes}

    def summary(self) -> str:
        counts = [f"{len(changes)} {TITLES[key].lower()}" for key, changes in self.groups().items()]
        return ", ".join(counts) or "no changes"

    def bump(self) -> str:
        """Return the part of a semantic version to raise. An accepted break is still a break."""
        if any(each.verdict == BREAK for each in self.changes):
            return "major"
        if any(e.verdict == REVIEW or e.kind.endswith(_CALL_FOR_MINOR) for e in self.changes):
            return "minor"
        return "patch" if self.changes else "none"

    def advice(self) -> str:
        doubt = self.bump() == "minor" and any(each.verdict == REVIEW for each in self.changes)
        return f"Version bump: {self.bump()}{doubt * ', or major if a review finds a break'}."

    def heading(self) -> str:
        package = f"{self.package}: " if self.package else ""
        return f"{package}{self.old} -> {self.new}: {self.summary()}"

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


def _place(change: Change) -> str:
    return f"{change.header}:{change.line}" if change.line else change.header or ""


def _verdicts(change: Change, paint: Callable[[str, str], str] = lambda text, _: text) -> str:
    abi, python = paint(change.abi, change.abi), paint(change.python, change.python)
    return f"[{change.kind}: binary {abi}, Python {python}]"


def _plain_notes(report: Report, change: Change) -> list[str]:
    accepted = [f"accepted: {change.accepted}"] if change.accepted else []
    return [change.detail, *report.notes(change), *accepted]


def as_text(*reports: Report, remarks: Sequence[str] = ()) -> str:
    """The remarks are left to stderr, which the reader of a terminal sees anyway."""
    return "\n".join(map(_text, reports))


def _text(report: Report) -> str:
    colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")

    def paint(text: str, key: str) -> str:
        return f"\x1b[{_COLOURS[key]}m{text}\x1b[0m" if colour else text

    lines = [printable(report.heading())]
    for key, changes in report.groups().items():
        lines += ["", paint(TITLES[key], key)]
        for change in changes:
            lines.append(f"  {printable(change.symbol)} {_verdicts(change, paint)}")
            place = [f"in {_place(change)}"] if change.header else []
            lines += [f"      {printable(e)}" for e in (*_plain_notes(report, change), *place)]
    if report.uses is not None:
        lines += ["", paint("Broken uses", BREAK) if report.uses else "No use is broken."]
        for use in report.uses:
            what = f"{_doubt(use)}{use.name}: {use.detail} [{use.kind}]"
            lines.append(printable(f"{use.file}:{use.line}: {what}"))
    return "\n".join([*lines, "", report.advice()]) + "\n"


def as_markdown(*reports: Report, remarks: Sequence[str] = ()) -> str:
    blocks = [block for report in reports for block in _markdown(report)]
    if remarks:
        blocks += ["## Not compared", "\n".join(f"- {prose(each)}" for each in remarks)]
    return "\n\n".join(blocks) + "\n"


def _span(text: str) -> str:
    """Return a code span for outside a table, where a bar takes no backslash."""
    return code(text).replace("\\|", "|")


def _table(titles: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (titles, ["---"] * len(titles), *rows))


def _markdown(report: Report) -> Iterator[str]:
    def cell(change: Change, *more: str) -> str:
        accepted = [f"accepted: {prose(change.accepted)}"] if change.accepted else []
        return "<br>".join([marked(change), *report.notes(change, code), *accepted, *more])

    package = f" in {_span(report.package)}" if report.package else ""
    yield f"## API changes{package} from {_span(report.old)} to {_span(report.new)}"
    yield f"{report.summary().capitalize()}." + (f" {report.advice()}" if report.changes else "")
    if report.uses is not None:
        rows = [
            [code(f"{e.file}:{e.line}"), _doubt(e) + code(e.name), code(e.detail)]
            for e in report.uses
        ]
        yield "### Broken uses"
        yield _table(["Place", "Name", "Change"], rows) if rows else "None."
    groups = report.groups()
    safe = groups.pop(SAFE, [])
    for key, changes in groups.items():
        rows = []
        for each in changes:
            place = [f"in {code(_place(each))}"] if each.header else []
            rows.append([code(each.symbol), each.kind, each.abi, each.python, cell(each, *place)])
        yield f"### {TITLES[key]}"
        yield _table(["Symbol", "Kind", "Binary", "Python", "Change"], rows)
    if safe:
        yield f"<details>\n<summary>{len(safe)} safe change{'s' * (len(safe) > 1)}</summary>"
        for header in sorted({each.header or "" for each in safe}):
            rows = [[code(e.symbol), e.kind, cell(e)] for e in safe if (e.header or "") == header]
            yield from [f"#### {_span(header)}"] if header else []
            yield _table(["Symbol", "Kind", "Change"], rows)
        yield "</details>"


def as_json(*reports: Report, remarks: Sequence[str] = ()) -> str:
    changes = [
        {"symbol": each.symbol, "kind": each.kind, "abi": each.abi, "python": each.python}
        | {key: value for key, value in vars(each).items() if key != "file"}
        | {"package": report.package}
        for report in reports
        for each in report.changes
    ]
    document = {
        "format": "tflite-bindgen diff",
        "version": VERSION,
        "old": reports[0].old,
        "new": reports[0].new,
        "targets": list(dict.fromkeys(each for report in reports for each in report.targets)),
        "packages": [{"package": report.package, "bump": report.bump()} for report in reports],
        "remarks": remarks,
        "changes": changes,
    }
    if any(report.uses is not None for report in reports):
        document["uses"] = [
            use._asdict() | {"package": report.package}
            for report in reports
            for use in report.uses or ()
        ]
    return json.dumps(document, indent=2) + "\n"


def as_github(*reports: Report, remarks: Sequence[str] = ()) -> str:
    """GitHub shows only the first few annotations of a level, so the uses come first."""
    lines = [_annotation("warning", [each], title="Not compared") for each in remarks]
    for report in reports:
        for use in report.uses or ():
            level, what = "error" if use.certain else "warning", f"{use.name}: {use.detail}"
            text = [f"{_doubt(use)}{what} [{use.kind}]"]
            lines.append(_annotation(level, text, file=use.file, line=use.line, title="Broken use"))
        lines.append(
            _annotation("notice", [report.heading(), report.advice()], title="API changes")
        )
    for report in reports:
        for key, changes in report.groups().items():
            for each in changes:
                title = ".".join(filter(None, [report.package, each.symbol]))
                text = [f"{each.symbol} {_verdicts(each)}", *_plain_notes(report, each)]
                file = each.file or each.header
                lines.append(
                    _annotation(_LEVELS[key], text, file=file, line=each.line, title=title)
                )
    return "\n".join(lines) + "\n"


def _annotation(level: str, lines: Sequence[str], **properties: str | int | None) -> str:
    def escaped(text: str, special: str = "%") -> str:
        return "".join(f"%{ord(e):02X}" if e in special else printable(e) for e in text)

    given = {key: escaped(str(value), "%\r\n:,") for key, value in properties.items() if value}
    listed = ",".join(f"{key}={value}" for key, value in given.items())
    return f"::{level} {listed}::{'%0A'.join(map(escaped, lines))}"


FORMATS = {"text": as_text, "markdown": as_markdown, "json": as_json, "github": as_github}
