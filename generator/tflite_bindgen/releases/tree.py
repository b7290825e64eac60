"""Finds the preset's headers in a source tree, whichever layout it has, and parses them."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from .. import frontends
from ..model import ir
from ..model.flags import FOLDERS, anchored, values
from ..model.targets import TARGETS, host_name
from ..presets.preset import Preset
from ..support.console import notify
from ..support.errors import BindgenError
from .pin import stays_inside
from .sources import Folder, Source, matches

_INCLUDE = re.compile(rb'#\s*include\s*["<]([\w./+-]+)[">]')


def below(root: str, path: str) -> str:
    return posixpath.normpath(f"{root}/{path}")


def _listed(entry: str, root: str, patterns: Iterable[str]) -> bool:
    return any(matches(entry, below(root, pattern)) for pattern in patterns)


def is_excluded(header: str, root: str, preset: Preset) -> bool:
    return _listed(header, root, preset.source.get("exclude", ()))


def _glob(source: Source, pattern: str) -> list[str]:
    if not stays_inside(pattern) or "**" in pattern:
        raise BindgenError(
            f"source.headers: {pattern!r} must be a path inside the tree; * stands for one level"
        )
    # Editors and macOS leave hidden files beside a header.
    return sorted(path for path in source.glob(pattern) if "/." not in f"/{path}")


def find_entries(source: Source, preset: Preset, *, quiet: bool = False) -> tuple[str, list[str]]:
    """Return the root that has the most of the preset's headers, and those headers."""
    found = {
        root: dict.fromkeys(
            path for each in preset.source["headers"] for path in _glob(source, below(root, each))
        )
        for root in preset.roots.values()
    }
    root, entries = max(found.items(), key=lambda each: len(each[1]))
    excluded = [each for each in entries if is_excluded(each, root, preset)]
    for entry in () if quiet else excluded:
        notify(f"left out {entry}, which the preset excludes")
    return root, [entry for entry in entries if entry not in excluded]


def preset_headers(entries: Iterable[str], preset: Preset) -> set[str]:
    """Return entries as the preset spells them, so that trees of any layout compare."""
    return {
        posixpath.relpath(entry, root)
        for entry in entries
        for root in preset.roots.values()
        if Path(entry).is_relative_to(root)
    }


def tops_above(folder: Path, preset: Preset) -> list[Path]:
    """Return the top of each tree that a folder would be a root of, going by its name."""
    roots = [root for root in preset.roots.values() if root != "."]
    return [folder.parents[root.count("/")] for root in roots if folder.match(root)]


def tree_at(folder: Path, preset: Preset) -> Path | None:
    """Return the include folder of the tree that a folder is, holds, or is the root of."""
    folder = folder.absolute()
    inside = [folder, folder / "include", folder / "usr" / "include"]
    tops = [*inside, *tops_above(folder, preset)]
    return next((top for top in tops if find_entries(Folder(top), preset, quiet=True)[1]), None)


def open_folder(folder: Path, preset: Preset) -> Folder:
    if top := tree_at(folder, preset):
        return Folder(top)
    raise no_tree(folder, preset)


def first_headers(preset: Preset) -> list[str]:
    """Return, for each root, the pattern that a tree is recognised by."""
    return [below(root, preset.source["headers"][0]) for root in preset.roots.values()]


def no_tree(where: object, *presets: Preset) -> BindgenError:
    expected = " or ".join(each for preset in presets for each in first_headers(preset))
    return BindgenError(f"{where}: not a source tree or include folder: it has no {expected}")


def needed_by_preset(source: Source, preset: Preset) -> dict[str, bytes]:
    """Read the files of the tree that forced includes and stand-ins are, or include."""
    own = [Path(name) for name in preset.includes if Path(name).is_absolute()]
    own += filter(Path.is_file, preset.stand_ins.rglob("*")) if preset.stand_ins else ()
    names = [name.decode() for file in own for name in _INCLUDE.findall(file.read_bytes())]
    names += [*preset.includes, *values(preset.flags, "-include")]
    folders = ["", *values(preset.flags, *FOLDERS)]
    paths = (posixpath.normpath(posixpath.join(top, name)) for top in folders for name in names)
    return with_includes(source, [e for e in paths if stays_inside(e) and source.has(e)], preset)


def with_includes(source: Source, entries: Iterable[str], preset: Preset) -> dict[str, bytes]:
    """Read the entries and whatever they might include."""
    files: dict[str, bytes] = {}
    wanted = set(entries)
    while wanted:
        fresh = source.read(sorted(wanted))
        files |= fresh
        mentioned = {
            posixpath.normpath(posixpath.join(folder, name.decode()))
            for path, content in fresh.items()
            for name in _INCLUDE.findall(content)
            for folder in ("", posixpath.dirname(path), *values(preset.flags, *FOLDERS))
        }
        wanted = {
            path for path in mentioned - files.keys() if stays_inside(path) and source.has(path)
        }
    return files


def with_flags(preset: Preset, flags: Sequence[str]) -> Preset:
    """Add a pin's flags, whose relative paths `request_for` counts from the top of the tree."""
    return replace(preset, flags=[*preset.flags, *flags])


def request_for(
    include_dir: Path, entries: Iterable[str], preset: Preset, include_dirs: Sequence[Path] = ()
) -> frontends.Request:
    """Unless hosted, a release sees only our stand-ins, so its record is the same anywhere."""
    headers = [include_dir / entry for entry in entries]
    hosted = preset.source.get("hosted", False)
    # A folder of the tree is not fetched if the release has no header in it.
    inside = (each for each in values(preset.flags, "-I") if not os.path.isabs(each))
    absent = {f"-I{each}" for each in inside if not (include_dir / each).is_dir()}
    flags = anchored((each for each in preset.flags if each not in absent), include_dir)
    preset = replace(preset, flags=flags)
    return replace(preset.request(headers, [include_dir, *include_dirs]), hosted=hosted)


def for_a_release(message: str) -> str:
    """Reword a parser's advice for a release, which takes no include folders."""
    advice = "put a version of it in the preset's stand_ins folder"
    return message.replace("name its include folder with -I", advice)


def parse_tree(
    include_dir: Path,
    root: str,
    entries: list[str],
    preset: Preset,
    include_dirs: Sequence[Path] = (),
    targets: Sequence[str] = (),
) -> tuple[list[str], ir.Recording]:
    """Parse without the optional headers that fail; return the entries too.

    With no `targets`, parse for each one that the headers allow.
    """
    source = Folder(include_dir)
    optional = {each for each in entries if _listed(each, root, preset.source.get("optional", ()))}
    while True:
        request = request_for(include_dir, entries, preset, include_dirs)
        unparsed: dict[str, BindgenError] = {}
        try:
            left_out = None if targets else unparsed.__setitem__
            # The first target has to parse, and only this machine's has a whole C library.
            every = sorted(TARGETS, key=lambda each: request.hosted and each != host_name())
            recording = frontends.parse(request, targets or every, left_out=left_out)
            if not unparsed:
                return entries, recording
            raise next(iter(unparsed.values()))
        except BindgenError as error:
            cause = str(error).removeprefix(f"{include_dir}/").replace("\n", " ")
            failed = error.header.removeprefix(f"{include_dir}{os.sep}").replace(os.sep, "/")
            culprits = (
                [failed]
                if failed in entries
                else [each for each in entries if failed in with_includes(source, [each], preset)]
            )
            if not culprits or not optional.issuperset(culprits) or culprits == entries:
                if not unparsed:
                    raise
                notify(f"not parsed for {', '.join(unparsed)}: {for_a_release(cause)}")
                return entries, recording
        for entry in culprits:
            notify(
                f"left out {entry}, which is not valid C in this release: {for_a_release(cause)}"
            )
        entries = [entry for entry in entries if entry not in culprits]


def as_recorded(recording: ir.Recording, preset: Preset) -> ir.Recording:
    return facts_only(recording, keep_formulas=preset.source.get("formulas", False))


def facts_only(recording: ir.Recording, *, keep_formulas: bool = False) -> ir.Recording:
    """Drop upstream's prose and code, and the line numbers that would make diffs noisy."""

    def strip(each: ir.Declaration) -> ir.Declaration:
        if isinstance(each, ir.Skipped):
            return each if keep_formulas else replace(each, formula=None)
        if isinstance(each, ir.Record):
            each = replace(each, fields=tuple(e._replace(comment="") for e in each.fields))
        elif isinstance(each, ir.Enum):
            each = replace(each, members=tuple(e._replace(comment="") for e in each.members))
        return replace(each, comment="", line=0)

    return {
        target: replace(recording[target], declarations=tuple(declarations))
        for target, declarations in ir.mapped(recording, strip).items()
    }
