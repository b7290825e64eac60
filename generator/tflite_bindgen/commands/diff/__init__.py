"""The command diff: opens the sides, compares each package, reports, and gives the verdict."""

from __future__ import annotations

import tempfile
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from ...diff import accepted
from ...diff.change import Change
from ...diff.compare import Diff, diff_of, shared_targets
from ...diff.places import locate
from ...diff.report import FORMATS, Report
from ...diff.rules import SAFE, VERDICTS
from ...releases.catalog import Catalog
from ...support.console import DONE, FINDING, notify
from ...support.errors import BindgenError
from .reading import read_sides, with_lines
from .sides import open_sides, shown
from .subjects import catalogs_of, check_options, subjects_of


def diff(arguments: Namespace) -> int:
    if arguments.fail_on == "used" and not arguments.uses:
        raise BindgenError("--fail-on used needs --uses PATH")
    entries = accepted.read(arguments.accept) if arguments.accept else []
    remarks: list[str] = []
    try:
        reports, diffs = _compare(arguments, remarks)
    finally:
        for remark in remarks:
            notify(remark)
    for entry in accepted.accept(reports, entries):
        notify(f"{arguments.accept}: matches no change: {entry}")
    causes = _add_uses(reports, diffs, arguments) if arguments.uses else []
    if arguments.fail_on == "used":
        fails = any(each is None or not each.accepted for each in causes)
    else:
        failing = VERDICTS[(*VERDICTS, "never").index(arguments.fail_on) :]
        fails = any(e.verdict in failing and not e.accepted for r in reports for e in r.changes)
    if arguments.write_accept:
        findings = [
            (report, each)
            for report in reports
            for each in report.changes
            if each.verdict != SAFE or arguments.fail_on == SAFE or each in causes
        ]
        added = accepted.add(arguments.write_accept, findings)
        notify(f"{arguments.write_accept}: added {added} of {len(findings)} findings")
    print(FORMATS[arguments.format](*reports, remarks=remarks), end="")
    return FINDING if fails else DONE


def _compare(arguments: Namespace, remarks: list[str]) -> tuple[list[Report], list[Diff]]:
    reports, diffs = [], []
    catalogs = catalogs_of(arguments.preset)
    check_options(arguments, catalogs)
    with tempfile.TemporaryDirectory() as scratch:
        sides = open_sides(arguments, catalogs, Path(scratch))
        for subject in subjects_of(sides, catalogs, arguments, remarks):
            old, new = read_sides(sides, subject, arguments, remarks)
            diffs.append(found := diff_of(old, new, subject.preset))
            targets, changes = shared_targets(old, new), found.changes
            if arguments.format in ("json", "github"):
                old, new = with_lines(sides, (old, new), subject, changes)
            locate(changes, old, new, subject.preset)
            catalog = subject.catalog
            fetched = [catalog.get(e.name).include_dir for e in sides if catalog and e.is_release]
            for each in changes:
                is_fetched = any(Path(each.file or "").is_relative_to(e) for e in fetched)
                each.file = shown(each.file, sides) if each.file and not is_fetched else None
            reports.append(
                Report(sides[0].name, sides[1].name, targets, changes, None, subject.name)
            )
    return reports, diffs


def _add_uses(
    reports: list[Report], diffs: Sequence[Diff], arguments: Namespace
) -> list[Change | None]:
    """Give the broken uses to the report of each package that is imported; return their causes."""
    from ...diff.uses import scan

    causes: list[Change | None] = []
    names = [
        arguments.package or each.package or Catalog().preset.source["package"] for each in reports
    ]
    # A name of the user's own may stand for any of the packages, so each is then scanned alone.
    if len(set(names)) == len(names):
        scans = list(scan(arguments.uses, dict(zip(names, diffs, strict=True))).values())
    else:
        scans = [scan(arguments.uses, {names[0]: each})[names[0]] for each in diffs]
    if not any(each.is_imported for each in scans):
        raise BindgenError(
            f"--uses: no file in {', '.join(map(str, arguments.uses))} imports "
            f"{' or '.join(dict.fromkeys(names))}; --package gives the name that the code imports"
        )
    for place, each in enumerate(scans):
        if each.is_imported:
            reports[place] = reports[place]._replace(uses=list(each.uses))
            causes += each.uses.values()
    return causes
