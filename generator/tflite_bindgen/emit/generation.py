"""The passes from IR to the files of a package, in order."""

from __future__ import annotations

from typing import NamedTuple

from ..model import ir
from ..presets.preset import Preset
from ..support import paths
from .lowering import RUNTIME, Options, lower
from .output import MARKER
from .render import render_package


class Generated(NamedTuple):
    files: dict[str, str]
    summary: str
    unmatched: list[str]
    """The preset's entries that match nothing."""


def generate(recording: ir.Recording, preset: Preset, options: Options) -> Generated:
    package, unmatched = lower(recording, preset, options)
    files = render_package(package)
    if options.standalone:
        for source in sorted(paths.RUNTIME.rglob("*.py")):
            text = source.read_text(encoding="utf-8")
            name = source.relative_to(paths.RUNTIME).as_posix()
            files[f"{package.support[RUNTIME]}/{name}"] = f"# {MARKER}\n{text}"
    summary = ", ".join(f"{count} {what}" for what, count in package.counts if count)
    return Generated(files, summary or "nothing to bind", unmatched)
