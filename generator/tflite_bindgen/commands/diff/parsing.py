"""Parses the sides that are headers: a preset's tree, any other folder, or one header."""

from __future__ import annotations

import os
from argparse import Namespace
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ...emit import output
from ...frontends.diagnosis import NOT_C
from ...frontends.parsed import Parsed
from ...model import ir
from ...model.request import Request
from ...presets.preset import Preset
from ...releases import sources, tree
from ...releases.reading import read_headers
from ...support.errors import BindgenError
from ..headers import parse_where_possible, with_options
from .folders import headers_in, include_folder, parse_folder
from .own_tree import OwnTree, check_apart, tops_of
from .sides import Side


def parse_sides(
    sides: Sequence[Side],
    stored: Sequence[ir.Recording],
    preset: Preset,
    arguments: Namespace,
    remarks: list[str],
) -> list[ir.Recording]:
    """Return `stored`, with the API of each side in place of an empty one."""
    preset, recordings = with_options(preset, arguments), list(stored)
    repository = (
        Path(os.path.abspath(arguments.git)) if os.path.isdir(arguments.git or "") else None
    )
    tops = tops_of(sides, repository)
    others = [each for each in (*tops, repository) if each]
    trees: dict[OwnTree, dict[Path, BindgenError]] = {}
    notes: list[str] = []

    def worded(message: object) -> str:
        return sides[0].worded(sides[1].worded(message))

    try:
        for place, (side, top) in enumerate(zip(sides, tops, strict=True)):
            if stored[place]:
                continue
            if not (side.path and top):
                # A folder that holds the other side must not fill this one's gaps.
                given = [
                    e for e in arguments.include_dirs if Path(os.path.abspath(e)) not in others
                ]
                recordings[place] = _revision(side, preset, arguments.git, given)
                continue
            is_described = side.is_tree and preset.source.get("headers")
            if is_described:
                home = tree.open_folder(side.path, preset).root
            else:
                home = include_folder(side.path) if side.is_tree else side.path.parent
            own = OwnTree(side, home, top, others, arguments.include_dirs)
            trees[own] = {}
            if is_described:
                own.follow([])
                root, entries = tree.find_entries(sources.Folder(home), preset)
                recordings[place] = tree.parse_tree(home, root, entries, preset, own.search)[1]
            elif side.is_tree:
                recordings[place], trees[own] = parse_folder(own, preset)
                if any(home not in each.parents for each in headers_in(side.path)):
                    notes.append(f"{side.name}: left out the headers outside {home.name}/")
            else:
                recordings[place] = _header(side.path, own, preset)
            own.note(recordings[place])
        notes += _left_out(trees)
        notes += check_apart(*trees) if len(trees) == 2 else ()
    except BindgenError as error:
        raise BindgenError(worded(error)) from None
    remarks += dict.fromkeys(map(worded, notes))
    return recordings


def _revision(side: Side, preset: Preset, url: str, given: Sequence[Path]) -> ir.Recording:
    """Parse a preset's headers at a revision, and keep them in the side's folder."""
    with sources.reaching(url):
        try:
            headers = side.git and read_headers(side.git, preset, given)
        except BindgenError as error:
            raise type(error)(f"{side.name}: {error}") from None
    if not (headers and side.export):
        raise tree.no_tree(side.name, preset)
    output.apply({side.export / name: content for name, content in headers.files.items()})
    files = {str(side.export / name): name for name in headers.files}
    return {
        target: Parsed(target, api.headers, api.declarations, files=files)
        for target, api in headers.recording.items()
    }


def _header(path: Path, own: OwnTree, preset: Preset) -> ir.Recording:
    Request((path,)).check()
    own.follow([path])
    # The preset's forced includes and stand-ins count from the top of its tree.
    folders = [each for each in path.parents if tree.tops_above(each, preset)]
    tops = [
        top
        for each in folders
        if preset.source.get("headers") and (top := tree.tree_at(each, preset))
    ]
    return parse_where_possible(preset.request([path], [*tops[:1], *own.search]))


def _left_out(trees: Mapping[OwnTree, Mapping[Path, BindgenError]]) -> Iterator[str]:
    """Name each header that does not parse, and refuse if it could hide or feign a change."""
    for own, failed in trees.items():
        other = next((each for each in trees if each is not own), None)
        for header, error in failed.items():
            name, cause = header.relative_to(own.home), str(error).replace("\n", " ")
            twin = other.home / name if other else None
            if other and twin and twin.is_file():
                is_same = twin.read_bytes() == header.read_bytes()
                is_harmless = twin in trees[other] and (is_same or NOT_C in cause)
            else:
                is_harmless = NOT_C in cause
            if not is_harmless:
                raise BindgenError(
                    f"{own.side.name}: {name} may have changed, and cannot be read with the other "
                    f"headers: {cause}\nto leave it out, list it in source.exclude of a --config"
                )
            yield f"{own.side.name}: left out {name}: {cause}"
