"""Moves what an earlier version stored directly in `headers/` into the default preset's folder.

That is `PRESET.toml`, `current.txt`, and a folder for each release. Nothing is overwritten by other
content, and a release's pin goes last, so a move that was cut short goes on with the next command.
"""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from ..support import paths
from ..support.console import notify
from ..support.errors import BindgenError
from ..support.locking import turn_at
from .layout import CURRENT, DEFAULT, PIN, PRESET, default_preset, read_name


def migrate() -> None:
    if not any(_misplaced()):
        return
    with turn_at(paths.HEADERS):
        # All clashes are found before the first file moves.
        for old, new, moves in [(*each, list(_moves(*each))) for each in _misplaced()]:
            try:
                for source, destination in moves:
                    _move(source, destination)
            except OSError as error:
                raise BindgenError(
                    f"{old} now belongs in {new}, and cannot be moved there: {error.strerror}; "
                    "make the folder writable, or move it yourself"
                ) from None
            with contextlib.suppress(OSError):
                old.parent.rmdir()  # if that held only fetched files
            notify(f"moved {old} to {new}")


def _misplaced() -> Iterator[tuple[Path, Path]]:
    """Yield each file or folder that is in the old place, with its new one."""
    top = paths.HEADERS
    presets = [each.stem for each in top.glob("*.toml")]
    is_only = len(presets) == 1 and not read_name(top / DEFAULT)
    home = top / (presets[0] if is_only else default_preset())
    if not (home.name in presets or (home / PRESET).is_file()):
        return
    for old in sorted(top.iterdir()):
        new, is_recorded = home / old.name, (old / PIN).is_file()
        is_shared = old == home or (old / PRESET).is_file()  # a preset has the release's name
        if is_recorded and not is_shared:
            yield old, new
        elif is_recorded or (not is_shared and (new / PIN).is_file()):
            # Where a pull has moved the record, only the fetched files are left.
            parts = ("include", "lib", "api.json", PIN)
            yield from ((old / each, new / each) for each in parts if (old / each).exists())
    for old, name in ((top / CURRENT, CURRENT), (top / f"{home.name}.toml", PRESET)):
        if old.is_file() and not (home / name).exists():
            yield old, home / name


def _moves(old: Path, new: Path) -> Iterator[tuple[Path, Path]]:
    """Split a move into renames that lose nothing: a folder that exists already is merged."""
    if old.is_dir() and new.is_dir() and not old.is_symlink():
        for each in sorted(old.iterdir(), key=lambda each: each.name == PIN):
            yield from _moves(each, new / each.name)
        yield old, new
    elif not os.path.lexists(new) or (
        old.is_file() and new.is_file() and old.read_bytes() == new.read_bytes()
    ):
        yield old, new
    else:
        raise BindgenError(
            f"{old} now belongs in {new}, which exists and differs; "
            "rename the folder of one of the two releases, or remove it"
        )


def _move(old: Path, new: Path) -> None:
    new.parent.mkdir(parents=True, exist_ok=True)
    if new.is_dir():
        old.rmdir()  # its contents have been merged
    elif old.is_symlink() and not new.exists():  # a relative link would lead elsewhere from there
        new.symlink_to(old.resolve())
        old.unlink()
    else:
        os.replace(old, new)
