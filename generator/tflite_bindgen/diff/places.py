"""Finds the header and the line that each change is about."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from ..frontends.parsed import files_of
from ..model import ir
from ..presets.preset import Preset
from ..surface.surface import Surface
from .change import Change

_COMMENT = re.compile(r"/\*(?s:.*?)\*/|//.*")


def locate(changes: Iterable[Change], old: ir.Recording, new: ir.Recording, preset: Preset) -> None:
    """Give each change its place on the new side, or on the old one if its subject is gone."""
    before, after = _places_in(old, preset), _places_in(new, preset)
    for change in changes:
        target = change.targets[0] if change.targets else next(e for e in new if e in old)
        outer = change.symbol.partition(".")[0]
        wanted = [(after, change.renamed_to or change.symbol), (before, change.symbol)]
        for places, name in (*wanted, (after, outer), (before, outer)):
            if places(target).give(change, name):
                break


def _places_in(recording: ir.Recording, preset: Preset) -> Callable[[str], _Places]:
    return functools.cache(lambda target: _Places(Surface(recording[target], preset)))


class _Places:
    """The declaration behind each C name and each Python name of one API."""

    def __init__(self, surface: Surface) -> None:
        declared, names = surface.index.declared, surface.names
        self._files = {name: path for path, name in reversed(files_of(surface.api).items())}
        self._enumerators: dict[str, str] = {}
        self._declared = dict(declared)
        self._declared |= {alias: declared[name] for name, alias in names.tag_aliases.items()}
        # A class that is named after a typedef comes later, so its body is the place.
        self._declared |= {names.of[name]: declared[name] for name in names.of if name in declared}
        for each in declared.values():
            for member in each.members if isinstance(each, ir.Enum) else ():
                if member.name in names.enumerators:
                    for name in (member.name, names.of[member.name]):
                        self._declared[name], self._enumerators[name] = each, member.name
        for callback in surface.callbacks.all:
            if user := self._declared.get(callback.sites[0].partition(".")[0]):
                for name in (callback.name, *callback.aliases):
                    path = f"{callback.scope}.{name}" if callback.scope else name
                    self._declared.setdefault(path, user)

    def give(self, change: Change, name: str) -> bool:
        if declaration := self._declared.get(name):
            change.header, change.line = declaration.header, declaration.line or None
            change.file = self._files.get(declaration.header)
            if name in self._enumerators and change.line and change.file:
                change.line = _line_of(self._enumerators[name], Path(change.file), change.line)
        return declaration is not None


def _line_of(enumerator: str, file: Path, start: int) -> int:
    """Return an enumerator's own line if the file spells it out, else its enum's."""
    text = file.read_text("utf-8", "replace") if file.is_file() else ""
    lines = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text).split("\n")
    word = re.compile(rf"\b{re.escape(enumerator)}\b")
    return next((n for n, line in enumerate(lines[start - 1 :], start) if word.search(line)), start)
