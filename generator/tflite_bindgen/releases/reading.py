"""Reads and parses a preset's headers in a source, and records nothing."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..emit import output
from ..frontends.parsed import files_of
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


def read_headers(
    source: sources.Source,
    preset: Preset,
    include_dirs: Sequence[Path] | None = None,
    targets: Sequence[str] = (),
) -> Headers | None:
    """`include_dirs` are searched after the tree; None is for a command that takes none."""
    root, entries = tree.find_entries(source, preset)
    if not entries:
        return None
    needed = tree.needed_by_preset(source, preset)
    files = tree.with_includes(source, entries, preset) | needed
    with tempfile.TemporaryDirectory() as scratch:
        include_dir = Path(scratch, "include")
        output.apply({include_dir / name: content for name, content in files.items()})
        try:
            entries, recording = tree.parse_tree(
                include_dir, root, entries, preset, include_dirs or (), targets
            )
        except BindgenError as error:
            message = str(error).replace(f"{include_dir}/", "")
            raise BindgenError(
                tree.for_a_release(message) if include_dirs is None else message
            ) from None
    read = [header.path for api in recording.values() for header in api.headers]
    # What is read and not bound, as under -isystem, is needed to parse again.
    opened = {Path(path) for api in recording.values() for path in files_of(api)}
    read += [name for name in files if include_dir / name in opened]
    used = {path: files[path] for path in read if path in files}
    return Headers(root, entries, used | needed, recording)
