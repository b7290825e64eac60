"""Reads and parses a preset's headers in a source, and records nothing."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..emit import output
from ..model import ir
from ..presets.preset import Preset
from ..support.errors import BindgenError
from . import sources, tree


class Headers(NamedTuple):
    root: str
    entries: list[str]
    files: dict[str, bytes]
    """What the parse read of the source, by path."""
    recording: ir.Recording
    """With comments and lines."""


def recordings_at(url: str, ref: str, presets: Sequence[Preset]) -> list[ir.Recording | None]:
    """Return each preset's API at a tag, branch or commit; None if that has none of its headers."""
    with tempfile.TemporaryDirectory() as scratch, sources.reaching(url):
        source = sources.Git(url, ref, Path(scratch))
        found = [read_headers(source, preset) for preset in presets]
    return [each.recording if each else None for each in found]


def read_headers(source: sources.Source, preset: Preset) -> Headers | None:
    root, entries = tree.find_entries(source, preset)
    if not entries:
        return None
    needed = tree.needed_by_preset(source, preset)
    files = tree.with_includes(source, entries) | needed
    with tempfile.TemporaryDirectory() as scratch:
        include_dir = Path(scratch, "include")
        output.apply({include_dir / name: content for name, content in files.items()})
        try:
            entries, recording = tree.parse_tree(include_dir, root, entries, preset)
        except BindgenError as error:
            raise BindgenError(str(error).replace(f"{include_dir}/", "")) from None
    used = {header.path: files[header.path] for api in recording.values() for header in api.headers}
    return Headers(root, entries, used | needed, recording)
