"""The command diff."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from ..diff import report
from ..diff.accepted import accept
from ..diff.compare import diff_of, shared_targets
from ..diff.rules import VERDICTS
from ..model import api_json, ir
from ..presets.preset import Preset
from ..releases import layout
from ..releases.catalog import Catalog
from ..support import paths
from ..support.console import DONE, FINDING, notify
from ..support.errors import BindgenError


def _is_ours(side: str, catalog: Catalog) -> bool:
    """Whether a side is of the library that the catalog's preset describes."""
    return (
        side in catalog.names
        or Path(side).is_dir()
        or paths.HEADERS in Path(side).resolve().parents
    )


def _catalog(chosen: str | None, sides: tuple[str, str]) -> Catalog:
    """Without --preset, two files in one preset's folder mean that preset."""
    old, new = (
        layout.preset_holding(Path(side)) if Path(side).exists() else None for side in sides
    )
    return Catalog(old if chosen is None and old == new else chosen)


def _load(side: str, arguments: Namespace, catalog: Catalog, preset: Preset) -> ir.Recording:
    path = Path(side)
    if side in catalog.names:
        return catalog.get(side).recording()
    if not path.exists():
        raise BindgenError(f"{side}: no such file, folder or release; {catalog.inventory()}")
    if path.suffix == ".json":
        return api_json.load(path)

    # Imported here, so that a diff of two records loads no parser.
    from ..releases import tree
    from .headers import parse_where_possible, with_options

    preset = with_options(preset, arguments)
    if path.is_dir():
        folder = tree.open_folder(path, catalog.preset)
        preset = replace(preset, source=catalog.preset.source)
        return tree.parse_tree(folder.root, *tree.find_entries(folder, preset), preset)[1]
    # A header inside a source tree includes its neighbours from the tree's top.
    tops = [
        top
        for folder in path.absolute().parents
        if tree.tops_above(folder, catalog.preset)
        if (top := tree.tree_at(folder, catalog.preset))
    ]
    return parse_where_possible(preset.request([path], [*tops[:1], *arguments.include_dirs]))


def diff(arguments: Namespace) -> int:
    sides = (arguments.old, arguments.new)
    catalog = _catalog(arguments.preset, sides)
    chosen, ours = arguments.preset is not None, any(_is_ours(side, catalog) for side in sides)
    if chosen and arguments.config and not ours:
        raise BindgenError("a diff of two files takes --preset or --config, not both")
    preset = catalog.preset if chosen or ours else Preset()
    preset = Preset.load(arguments.config) if arguments.config else preset
    old, new = (_load(side, arguments, catalog, preset) for side in sides)
    found = diff_of(old, new, preset)
    targets, changes = shared_targets(old, new), found.changes
    if arguments.accept:
        for entry in accept(changes, arguments.accept):
            notify(f"{arguments.accept}: matches no change: {entry}")
    uses = None
    if arguments.uses:
        from ..diff.uses import find_uses

        package = arguments.package or catalog.preset.source["package"]
        uses = find_uses(arguments.uses, package, found)
    result = report.Report(*sides, targets, changes, uses)
    print(report.FORMATS[arguments.format](result), end="")
    failing = VERDICTS[VERDICTS.index(arguments.fail_on) :] if arguments.fail_on in VERDICTS else ()
    return FINDING if any(e.verdict in failing and not e.accepted for e in changes) else DONE
