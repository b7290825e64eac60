"""Reads the API of both sides, for one package."""

from __future__ import annotations

import contextlib
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace

from ...diff.change import Change
from ...model import api_json, choice, ir
from ...support.errors import BindgenError
from .sides import Side
from .subjects import Subject


def read_sides(
    sides: Sequence[Side], subject: Subject, arguments: Namespace, remarks: list[str]
) -> list[ir.Recording]:
    if not subject.preset.source.get("headers"):
        sides = [side.on_disk() for side in sides]
    stored = [_stored(side, subject) for side in sides]
    remarks += dict.fromkeys(
        e for side in stored if side for e in choice.unmatched(side, arguments.bind)
    )
    stored = [
        choice.chosen(each, choice.joined(subject.preset.bind, arguments.bind)) for each in stored
    ]
    if all(stored):
        return stored
    # Imported here, so that a diff of two records loads no parser.
    from .parsing import parse_sides

    preset = subject.preset
    if not arguments.flags:
        preset = replace(preset, flags=[*preset.flags, *_pinned_flags(sides, subject)])
    return parse_sides(sides, stored, preset, arguments, remarks)


def _pinned_flags(sides: Sequence[Side], subject: Subject) -> list[str]:
    """Return a release's flags, for the other side. Their paths count only in a whole tree."""
    catalog = subject.catalog
    pins = [catalog.get(side.name).pin for side in sides if side.is_release and catalog]
    is_tree = all(side.is_release or side.is_tree for side in sides)
    return [e for pin in pins for e in pin.flags if is_tree or not e.startswith(("-I", "-i"))]


def _stored(side: Side, subject: Subject) -> ir.Recording:
    if side.is_release and subject.catalog:
        return subject.catalog.get(side.name).recording()
    is_json = side.path and side.path.suffix.lower() == ".json" and not side.is_tree
    return api_json.load(side.path) if side.path and is_json else {}


def with_lines(
    sides: Sequence[Side],
    recordings: Sequence[ir.Recording],
    subject: Subject,
    changes: Sequence[Change],
) -> list[ir.Recording]:
    """A release's record has no lines, so parse its headers again if they are on this machine."""
    from ... import frontends
    from ...releases import tree
    from ...releases.fetch import is_fetched

    targets = list(dict.fromkeys(each.targets[0] for each in changes if each.targets))
    found = list(recordings)
    for place, side in enumerate(sides):
        if not (targets and side.is_release and subject.catalog):
            continue
        release, preset = subject.catalog.get(side.name), subject.catalog.preset
        # The lines are an extra, which is no reason to fail.
        with contextlib.suppress(BindgenError, ModuleNotFoundError):
            if is_fetched(release):
                built = tree.with_flags(preset, release.pin.flags)
                request = tree.request_for(release.include_dir, release.pin.entries, built)
                found[place] = found[place] | frontends.parse(request, targets)
    return found
