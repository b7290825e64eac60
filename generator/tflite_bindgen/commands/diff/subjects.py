"""Which packages a diff compares, and why it passes over the others."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ...presets.preset import Preset
from ...releases import layout
from ...releases.catalog import Catalog
from ...releases.migration import migrate
from ...support.errors import BindgenError
from .sides import Side


class Subject(NamedTuple):
    name: str | None
    """The package's import name, if anything gives one."""
    preset: Preset
    catalog: Catalog | None = None


def catalogs_of(chosen: str | None) -> list[Catalog]:
    """Return the chosen preset's catalog, or else all of them, the default one first."""
    if chosen is not None:
        return [Catalog(chosen)]
    migrate()
    names = sorted(layout.preset_names(), key=lambda name: name != layout.default_preset())
    return [Catalog(name) for name in names]


def check_options(arguments: Namespace, catalogs: Sequence[Catalog]) -> None:
    """Beside a --config, a --preset only says where to find a side."""
    if arguments.preset is None or not arguments.config or arguments.git:
        return
    if not any(
        each in catalogs[0].names or Path(each).is_dir() or layout.preset_holding(Path(each))
        for each in (arguments.old, arguments.new)
    ):
        raise BindgenError("a diff of two files takes --preset or --config, not both")


def _package(catalog: Catalog) -> str:
    return str(catalog.preset.source["package"])


def subjects_of(
    sides: Sequence[Side], catalogs: Sequence[Catalog], arguments: Namespace, remarks: list[str]
) -> list[Subject]:
    config = Preset.load(arguments.config) if arguments.config else None
    named = arguments.package or (config.source.get("package") if config else None)
    chosen = arguments.preset is not None
    if chosen and arguments.package not in (None, _package(catalogs[0])):
        for other in (each for each in catalogs_of(None) if _package(each) == named):
            raise BindgenError(f"{named} is the package of --preset {other.name}")
    claims = {each: [_has(each, side) for side in sides] for each in catalogs}
    is_ours = any(any(claim) for claim in claims.values())
    stands_alone = config and config.source.get("headers") and not any(e.is_release for e in sides)
    if not chosen and (stands_alone or not is_ours):
        return [Subject(named, config or Preset())]

    candidates = [each for each in catalogs if _package(each) == named] or catalogs
    reasons = {each: _lack(each, sides, claims[each], chosen) for each in candidates}
    compared = [each for each in candidates if not reasons[each]]
    # A file is one package's API, and a --config is one package's preset.
    files = [side for side in sides if side.path and not side.is_tree]
    if len(compared) > 1 and (files or config):
        text = b"".join(e.read_bytes() for e in (arguments.config, *(e.path for e in files)) if e)
        best = max(compared, key=lambda e: sum(text.count(p.encode()) for p in e.preset.prefixes))
        about = files[0].name if files else arguments.config
        reason = f"{about} is taken to be about {_package(best)}; --preset chooses"
        reasons |= {each: reason for each in compared if each is not best}
        compared = [best]
    lines = [f"{_package(each)}: {reason}" for each, reason in reasons.items() if reason]
    if not compared:
        raise BindgenError("\n".join(["no package has both sides", *lines]))
    remarks += [f"passed over {line}" for line in lines]
    only = named if len(compared) == 1 else None
    return [Subject(only or _package(e), _preset(e, config), e) for e in compared]


def _preset(catalog: Catalog, config: Preset | None) -> Preset:
    if config and not config.source.get("headers"):
        return replace(config, source=catalog.preset.source | config.source)
    return config or catalog.preset


def _has(catalog: Catalog, side: Side) -> bool:
    """Whether a side is evidently of a preset's library."""
    if side.is_release:
        return side.name in catalog.names
    if side.path and not side.is_tree:
        return layout.preset_holding(side.path) == catalog.name
    from ...releases import tree

    if side.path:
        return tree.tree_at(side.path, catalog.preset) is not None
    return bool(side.git and tree.find_entries(side.git, catalog.preset, quiet=True)[1])


def _lack(catalog: Catalog, sides: Sequence[Side], claim: Sequence[bool], chosen: bool) -> str:
    """Return why a preset does not have both sides, or nothing if it does."""
    for side in (side for side, has in zip(sides, claim, strict=True) if not has):
        if side.is_release:
            return f"it has no release {side.name} ({catalog.inventory()})"
        if side.is_tree:
            from ...releases import tree

            return str(tree.no_tree(side.name, catalog.preset))
        if not chosen and side.path and (holder := layout.preset_holding(side.path)):
            return f"{side.name} belongs to the preset {holder}"
    return ""
