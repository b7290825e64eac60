"""The passes from IR to the files of a package, in order."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..model import ir
from ..presets.ledger import Unapplied, unapplied
from ..presets.preset import Preset
from ..support import paths
from ..surface.lineage import Known
from ..surface.objects.layer import ObjectLayer
from ..surface.surface import Surface, surfaces_of
from .lowering import RUNTIME, Options, lower, view
from .lowering.releases import Releases
from .output import MARKER
from .render import render, render_package


class Generated(NamedTuple):
    files: dict[str, str]
    summary: str
    unapplied: list[Unapplied]
    refused: list[Unapplied]
    """The unapplied statements that hold in no release, and so make the preset unfit for use."""


def generate(
    recording: ir.Recording,
    preset: Preset,
    options: Options,
    known: Sequence[Known] = (),
    is_newest: bool = False,
) -> Generated:
    """For a release, `known` has it and those before it; `is_newest` says that none follows."""
    # Names: each target's declarations get their Python names.
    surfaces = surfaces_of(recording, preset)
    # Contracts: the preset's statements are resolved against those names.
    short = unapplied([each.contracts.ledger for each in surfaces.values()])
    # Releases: how each earlier one differs, so that the package fits its library too.
    releases = Releases(known, surfaces, preset) if known else None
    # Objects: the contracts make classes, methods and properties of the functions.
    earlier = [next(iter(each.values())) for each in releases.surfaces] if releases else []
    layer = None if preset.objects is None else ObjectLayer(list(surfaces.values()), earlier)
    # View model: every name, order and spelling of the output is settled.
    package = lower(surfaces, short, releases, layer, preset, options)
    # Text: the templates are filled in.
    files = render_package(package) | (_runtime_copy(package) if options.standalone else {})
    # A preset for releases may speak of what only a release after this one has.
    is_strict = preset.format > 1 and (is_newest or not preset.source)
    refused = _held_nowhere(short, releases.surfaces if releases else ()) if is_strict else []
    summary = ", ".join(f"{count} {what}" for what, count in package.counts if count)
    return Generated(files, summary or "nothing to bind", short, refused)


def _held_nowhere(
    short: list[Unapplied], releases: Sequence[Mapping[str, Surface]]
) -> list[Unapplied]:
    surfaces = [each for release in releases for each in release.values()]
    return [
        each
        for each in short
        if not each.applies_elsewhere
        and not any(each.statement in one.contracts.ledger.applied for one in surfaces)
    ]


def _runtime_copy(package: view.Package) -> dict[str, str]:
    texts = {
        source.relative_to(paths.RUNTIME).as_posix(): source.read_text(encoding="utf-8")
        for source in sorted(paths.RUNTIME.rglob("*.py"))
    }
    digest = hashlib.sha256(repr(sorted(texts.items())).encode()).hexdigest()[:16]
    modules = [name.removesuffix(".py").removesuffix("/__init__") for name in sorted(texts)]
    modules = [each.replace("/", ".") for each in modules if each != "__init__"]
    sharing = render("package/sharing.py", key=f"_{RUNTIME}_{digest}", modules=modules)
    texts["__init__.py"] = f"{sharing}\n{texts['__init__.py']}"
    folder = package.support[RUNTIME]
    return {f"{folder}/{name}": f"# {MARKER}\n{text}" for name, text in texts.items()}
