"""Parses every header in a folder that no preset describes."""

from __future__ import annotations

import fnmatch
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ... import frontends
from ...frontends.parsed import Parsed, files_of
from ...model import ir
from ...model.targets import host
from ...presets.preset import Preset
from ...support.errors import BindgenError
from ..headers import parse_where_possible
from .own_tree import OwnTree


def headers_in(folder: Path) -> Iterator[Path]:
    """Pass over hidden files, hidden folders and virtual environments, and follow links once."""

    def fail(error: OSError) -> None:
        raise error

    seen = set()
    for parent, folders, files in os.walk(folder, onerror=fail, followlinks=True):
        is_wanted = os.path.realpath(parent) not in seen and "pyvenv.cfg" not in files
        seen.add(os.path.realpath(parent))
        folders[:] = sorted(each for each in folders if is_wanted and each[0] != ".")
        names = (each for each in sorted(files) if each.lower().endswith(".h") and each[0] != ".")
        yield from (Path(parent, name) for name in names if is_wanted)


def include_folder(folder: Path) -> Path:
    """Return a source tree's `include`, unless there are headers beside that."""
    inner = [each for each in (folder / "include", folder / "usr/include") if each.is_dir()]
    return inner[0] if inner and not any(folder.glob("*.[hH]")) else folder


def parse_folder(tree: OwnTree, preset: Preset) -> tuple[ir.Recording, dict[Path, BindgenError]]:
    """Return the API, and the error of each header that is not in it."""
    excluded = preset.source.get("exclude", ())
    headers = [
        each
        for each in headers_in(tree.home)
        if not any(fnmatch.fnmatchcase(each.relative_to(tree.home).as_posix(), e) for e in excluded)
    ]
    if not headers:
        raise BindgenError(f"{tree.side.name}: has no header")
    # An inner header may be valid only where an outer one includes it, so the outer ones go first.
    inner = tree.follow(headers)
    waiting = sorted(headers, key=lambda each: each in inner)
    preset.request([], tree.search).check()
    recording: ir.Recording = {}
    failed: dict[Path, BindgenError] = {}
    # Headers that cannot be included together, but can alone, make further units.
    while waiting:
        unit = _Unit(preset, tree.search)
        unit.add([each for each in waiting if each not in inner])
        unit.add_all(waiting)
        failed |= unit.errors
        if not unit.entries:
            break
        parsed = parse_where_possible(preset.request(unit.entries, tree.search))
        if merged := _merged(recording, parsed):
            recording = merged
        waiting = [each for each in waiting if each not in unit.read]
    if not recording:
        raise failed[headers[0]]
    tree.note(recording)
    return recording, {each: failed[each] for each in headers if each not in tree.read}


class _Unit:
    """As many headers as parse together on this machine."""

    def __init__(self, preset: Preset, search: Sequence[Path]) -> None:
        self._preset, self._search = preset, search
        self.entries: list[Path] = []
        self.read: set[Path] = set()
        self.errors: dict[Path, BindgenError] = {}
        self._tried_after: dict[Path, int] = {}

    def add_all(self, headers: Sequence[Path]) -> None:
        """A header may need one that comes after it, so try again until nothing more parses."""
        while untried := [
            each
            for each in headers
            if each not in self.read and self._tried_after.get(each) != len(self.entries)
        ]:
            self.add([each for each in untried if each not in self.errors])
            for each in (each for each in untried if each in self.errors):
                self.add([each] if self._tried_after[each] != len(self.entries) else [])

    def add(self, headers: Sequence[Path]) -> None:
        if not (headers := [each for each in headers if each not in self.read]):
            return
        request = self._preset.request([*self.entries, *headers], self._search)
        try:
            api = ir.primary(frontends.parse(request, [host().name]))
        except BindgenError as error:
            if len(headers) == 1:
                self.errors[headers[0]], self._tried_after[headers[0]] = error, len(self.entries)
            else:
                self.add(headers[: len(headers) // 2])
                self.add(headers[len(headers) // 2 :])
            return
        self.entries += headers
        self.read |= {*headers, *(Path(os.path.abspath(each)) for each in files_of(api))}


def _is_opaque(declaration: ir.Declaration) -> bool:
    return isinstance(declaration, ir.Record) and not declaration.layout


def _merged(first: ir.Recording, second: ir.Recording) -> ir.Recording | None:
    """Return two units as one, or None if they declare a name in different ways."""
    if not first:
        return second
    merged: ir.Recording = {}
    for target in (each for each in first if each in second):
        one, other = first[target], second[target]
        declared = {each.name: each for each in one.declarations}
        for each in other.declarations:
            held = declared.setdefault(each.name, each)
            if _is_opaque(held) and isinstance(each, ir.Record):
                declared[each.name] = each
            elif not (_is_opaque(each) and isinstance(held, ir.Record)) and held != replace(
                each, header=held.header, line=held.line, comment=held.comment
            ):
                return None
        headers = {each.path: each for each in (*one.headers, *other.headers)}
        files = files_of(one) | files_of(other)
        merged[target] = Parsed(
            target, tuple(headers.values()), tuple(declared.values()), files=files
        )
    return merged
