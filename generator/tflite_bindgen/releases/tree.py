"""Finds the preset's headers in a source tree, whichever layout it has, and parses them."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from .. import frontends
from ..model import ir
from ..model.targets import TARGETS
from ..presets.preset import Preset
from ..support.errors import BindgenError
from .pin import stays_inside
from .sources import Folder, Source

_INCLUDE = re.compile(rb'#\s*include\s*["<]([\w./+-]+)[">]')


def find_entries(source: Source, preset: Preset) -> tuple[str, list[str]]:
    """Return the root that has the most of the preset's headers, and those headers."""
    found = {
        root: [
            path for header in preset.source["headers"] if source.has(path := f"{root}/{header}")
        ]
        for root in preset.source["roots"].values()
    }
    return max(found.items(), key=lambda each: len(each[1]))


def preset_headers(entries: Iterable[str], preset: Preset) -> set[str]:
    """Return entries as the preset spells them, so that trees of any layout compare."""
    roots = preset.source["roots"].values()
    return {
        entry.removeprefix(f"{root}/")
        for entry in entries
        for root in roots
        if entry.startswith(f"{root}/")
    }


def tree_at(folder: Path, preset: Preset) -> Path | None:
    """Return the include folder of the tree that a folder is, holds, or is the root of."""
    folder = folder.absolute()
    above = [
        folder.parents[root.count("/")]
        for root in preset.source["roots"].values()
        if folder.match(root)
    ]
    candidates = [folder, folder / "include", folder / "usr" / "include", *above]
    return next((each for each in candidates if find_entries(Folder(each), preset)[1]), None)


def no_tree(where: object, preset: Preset) -> BindgenError:
    expected = " or ".join(
        f"{root}/{preset.source['headers'][0]}" for root in preset.source["roots"].values()
    )
    return BindgenError(f"{where}: not a source tree or include folder: it has no {expected}")


def with_includes(source: Source, entries: Iterable[str]) -> dict[str, bytes]:
    """Read the entries and whatever they might include."""
    files: dict[str, bytes] = {}
    wanted = set(entries)
    while wanted:
        fresh = source.read(sorted(wanted))
        files |= fresh
        mentioned = {
            posixpath.normpath(posixpath.join(folder, name.decode()))
            for path, content in fresh.items()
            for name in _INCLUDE.findall(content)
            for folder in ("", posixpath.dirname(path))
        }
        wanted = {
            path for path in mentioned - files.keys() if stays_inside(path) and source.has(path)
        }
    return files


def request_for(include_dir: Path, entries: Iterable[str], preset: Preset) -> frontends.Request:
    headers = tuple(include_dir / entry for entry in entries)
    return frontends.Request(headers, (include_dir,), tuple(preset.defines), hosted=False)


def parse_tree(
    include_dir: Path, preset: Preset, notify: Callable[[str], None]
) -> tuple[list[str], ir.Recording]:
    """Parse for every target; return the entry headers too."""
    root, entries = find_entries(Folder(include_dir), preset)
    try:
        return entries, frontends.parse(request_for(include_dir, entries, preset), list(TARGETS))
    except BindgenError as error:
        optional = [f"{root}/{header}" for header in preset.source.get("optional", ())]
        culprits = [entry for entry in optional if str(error).startswith(f"{include_dir / entry}:")]
        if not culprits:
            raise
    notify(f"left out {culprits[0]}, which is not valid C in this release")
    entries = [entry for entry in entries if entry not in culprits]
    return entries, frontends.parse(request_for(include_dir, entries, preset), list(TARGETS))


def facts_only(recording: ir.Recording) -> ir.Recording:
    """Drop upstream's prose, and the line numbers that would make every release's diff noisy."""

    def strip(declaration: ir.Declaration) -> ir.Declaration:
        if isinstance(declaration, ir.Skipped):
            return declaration
        if isinstance(declaration, ir.Record):
            declaration = replace(
                declaration, fields=tuple(replace(each, comment="") for each in declaration.fields)
            )
        elif isinstance(declaration, ir.Enum):
            declaration = replace(
                declaration,
                members=tuple(replace(each, comment="") for each in declaration.members),
            )
        return replace(declaration, comment="", line=0)

    return {
        target: replace(api, declarations=tuple(map(strip, api.declarations)))
        for target, api in recording.items()
    }
