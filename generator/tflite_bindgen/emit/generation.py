"""The passes from IR to the files of a package, in order."""

from __future__ import annotations

from typing import NamedTuple

from ..model import ir
from ..presets.ledger import Unapplied
from ..presets.preset import Preset
from ..support import paths
from .lowering import RUNTIME, Options, lower
from .output import MARKER
from .render import render_package


class Generated(NamedTuple):
    files: dict[str, str]
    summary: str
    unapplied: list[Unapplied]
    refused: list[Unapplied]
    """Those of the unapplied statements that make the preset unfit for use."""


def generate(recording: ir.Recording, preset: Preset, options: Options) -> Generated:
    package, unapplied, nowhere = lower(recording, preset, options)
    files = render_package(package)
    if options.standalone:
        for source in sorted(paths.RUNTIME.rglob("*.py")):
            text = source.read_text(encoding="utf-8")
            name = source.relative_to(paths.RUNTIME).as_posix()
            files[f"{package.support[RUNTIME]}/{name}"] = f"# {MARKER}\n{text}"
    summary = ", ".join(f"{count} {what}" for what, count in package.counts if count)
    # A preset for releases may speak of what only a release that this package lacks has.
    is_strict = preset.format > 1 and (options.is_newest or not preset.source)
    refused = nowhere if is_strict else []
    return Generated(files, summary or "nothing to bind", unapplied, refused)
