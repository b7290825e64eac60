"""diff."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from ..diff import report
from ..diff.compare import compare, shared_targets
from ..diff.rules import VERDICTS
from ..model import api_json, ir
from ..presets.preset import Preset
from ..releases import layout
from ..releases.catalog import Catalog
from ..support import paths
from ..support.errors import BindgenError
from ..surface.surface import Surface
from .console import DONE, FINDING, notify


def _is_ours(side: str, catalog: Catalog) -> bool:
    """Whether a side is of the library that the catalog's preset describes."""
    return (
        side in catalog.names
        or layout.moved(Path(side)).is_dir()
        or paths.HEADERS in Path(side).resolve().parents
    )


def _catalog(chosen: str | None, sides: tuple[str, str]) -> Catalog:
    """Without --preset, two files in one preset's folder mean that preset."""
    old, new = (
        layout.preset_holding(Path(side)) if Path(side).exists() else None for side in sides
    )
    return Catalog(old if chosen is None and old == new else chosen)


def _load(side: str, arguments: Namespace, catalog: Catalog, preset: Preset) -> ir.Recording:
    path = layout.moved(Path(side))
    if side in catalog.names:
        return catalog.get(side).recording()
    if not path.exists():
        raise BindgenError(f"{side}: no such file, folder or release; {catalog.inventory()}")
    if path.suffix == ".json":
        return api_json.load(path)

    from ..releases import tree
    from ..releases.sources import Folder
    from .generate import header_request, parse_where_possible, with_options

    preset = with_options(preset, arguments)
    if path.is_dir():
        include_dir = tree.tree_at(path, catalog.preset)
        if include_dir is None:
            raise tree.no_tree(path, catalog.preset)
        preset = replace(preset, source=catalog.preset.source)
        root, entries = tree.find_entries(Folder(include_dir), preset, notify)
        return tree.parse_tree(include_dir, root, entries, preset, notify)[1]
    # A header inside a source tree includes its neighbours from the tree's top.
    tops = [
        top
        for folder in path.absolute().parents
        if tree.tops_above(folder, catalog.preset)
        if (top := tree.tree_at(folder, catalog.preset))
    ]
    return parse_where_possible(
        header_request([path], [*tops[:1], *arguments.include_dirs], preset)
    )


def diff(arguments: Namespace) -> int:
    sides = (arguments.old, arguments.new)
    catalog = _catalog(arguments.preset, sides)
    chosen, ours = arguments.preset is not None, any(_is_ours(side, catalog) for side in sides)
    if chosen and arguments.config and not ours:
        raise BindgenError("a diff of two files takes --preset or --config, not both")
    preset = catalog.preset if chosen or ours else Preset()
    preset = Preset.load(arguments.config) if arguments.config else preset
    old, new = (_load(side, arguments, catalog, preset) for side in sides)
    targets, changes = shared_targets(old, new), compare(old, new, preset)
    if arguments.accept:
        from ..diff.accepted import accept

        for entry in accept(changes, arguments.accept):
            notify(f"{arguments.accept}: matches no change: {entry}")
    uses = None
    if arguments.uses:
        from ..diff.uses import Breakage, find_uses

        breakage = Breakage(
            changes, Surface(old[targets[0]], preset), Surface(new[targets[0]], preset)
        )
        uses = find_uses(
            arguments.uses, arguments.package or catalog.preset.source["package"], breakage
        )
    result = report.Report(*sides, targets, changes, uses)
    if arguments.format == "text":
        print(
            report.as_text(result, sys.stdout.isatty() and not os.environ.get("NO_COLOR")), end=""
        )
    else:
        print(
            (report.as_json if arguments.format == "json" else report.as_markdown)(result), end=""
        )
    failing = VERDICTS[VERDICTS.index(arguments.fail_on) :] if arguments.fail_on in VERDICTS else ()
    return (
        FINDING if any(each.verdict in failing and not each.accepted for each in changes) else DONE
    )
