"""Records a release. Everything is prepared aside, then written all or nothing."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ..emit import output
from ..emit.generation import Generated
from ..emit.lowering import Options
from ..model import api_json, ir
from ..model.flags import FOLDERS, portable, values
from ..presets.evidence import releases_needed
from ..presets.ledger import Unapplied
from ..presets.preset import Preset
from ..presets.statements import Statement
from ..support.console import notify
from ..support.errors import BindgenError, UnreachableError
from ..support.markdown import code, prose
from ..surface.surface import Surface
from . import layout, sources, telling, tree
from .catalog import Catalog, Release, in_order
from .fetch import sha256
from .following import Following
from .installed import Installed, installed_libraries
from .package import checked_in_folder, generate_release
from .pin import Pin
from .reading import read_headers
from .upstream import Tree, Upstream

_WARNING = "warning: "


class Wanted(NamedTuple):
    name: str
    note: str = ""
    library_versions: list[str] | None = None
    check_in: bool | None = None
    """None checks the release in unless it is older than the checked-in one."""
    targets: Sequence[str] = ()
    """By default those of the release's own record, or else of the checked-in one."""
    flags: Sequence[str] = ()
    """A build's flags as the command has them; by default those of that same release."""


class Prepared(NamedTuple):
    """One preset's part of an upgrade. Nothing of it is written yet."""

    package: str
    preset: Preset
    source: sources.Source
    release: Release
    previous: Release | None
    """What it is compared with: the release that was checked in, if it takes its place."""
    before: Release | None
    """The next older release."""
    checked_in: str
    changes: output.Changes
    unapplied: list[Unapplied]
    unbound: list[str]
    libraries: list[Installed]
    remarks: list[str]
    edits: list[str]
    """What changes in the preset. These and `to_do` are Markdown."""
    to_do: list[str]


def prepare_all(
    wanted: Wanted, upstream: Upstream, catalogs: Sequence[Catalog]
) -> dict[str, Prepared]:
    """Prepare the upgrade of each preset that the source has."""
    trees = {each: found for each in catalogs if (found := upstream.tree_of(each.preset))}
    # One library's headers may bring a few of another's along, but not its main one.
    whole = {
        each: found
        for each, found in trees.items()
        if any(map(found.source.glob, tree.first_headers(each.preset)))
    }
    trees = whole or trees
    for catalog in trees:
        _check_package(catalog, [each.name for each in trees])
    versioned = [each for each in trees if "version_function" in each.preset.library] or list(trees)
    prepared = {}
    for catalog, found in trees.items():
        own = wanted if catalog in versioned else wanted._replace(library_versions=None)
        try:
            prepared[catalog.name] = _prepare(own, upstream, found, catalog)
        except BindgenError as error:
            if len(trees) == 1 or isinstance(error, UnreachableError):
                raise
            raise BindgenError(
                f"{error}\nThat is of the preset {catalog.name}. "
                "Nothing is recorded; --preset NAME records one preset alone."
            ) from None
    return prepared


def _prepare(wanted: Wanted, upstream: Upstream, found: Tree, catalog: Catalog) -> Prepared:
    release, headers = _read(wanted, upstream.kind, found, catalog)
    recording, recorded = release.recording(), catalog.all()
    outdated = list(_outdated_evidence(release, catalog))
    releases = in_order(
        [each for each in recorded if each.name != release.name] + [release], catalog.preset
    )
    names, current = [each.name for each in releases], catalog.current_name
    earlier = releases[: names.index(release.name)]
    older = current in names and len(earlier) < names.index(current)
    check_in = (
        current not in names
        or current == release.name
        or (not older if wanted.check_in is None else wanted.check_in)
    )
    compared = current if check_in else names[max(len(earlier) - 1, 0)]
    previous = next((each for each in recorded if each.name == compared), None)
    # The checked-in package fits the libraries of all releases before its own.
    shown = release if check_in else catalog.get()
    known = releases[: names.index(shown.name) + 1]

    package, file = checked_in_folder(catalog.preset), layout.preset_file(catalog.name).resolve()
    preset, remarks = _with_usable_evidence(catalog.preset, names)
    following = Following(preset, file, release, earlier)

    def generate(which: Release) -> Generated:
        options = Options(package.name, "")
        return generate_release(which, which.recording(), releases, following.preset, options)

    if check_in:
        following.move_builds()
    generated = generate(release)
    unapplied = _newly_unapplied(generated.unapplied, previous, recorded, catalog.preset)
    files = (generated if check_in else generate(shown)).files
    libraries = installed_libraries(following.preset, files)
    if check_in and following.move_evidence(libraries):
        files = generate(release).files
        libraries = installed_libraries(following.preset, files)

    if release in known:
        others = [each for each in known if each is not release]
        remarks += telling.explain(release, recording, others, preset)
    else:
        remarks.append(f"the package does not know {release.name} until that is checked in")
    warnings = [each.removeprefix(_WARNING) for each in remarks if each.startswith(_WARNING)]
    to_do = [*(f"Mind that {prose(each)}." for each in warnings), *outdated, *following.to_do]
    before = earlier[-1] if earlier else None
    try:
        unbound = _unbound(upstream, found.source, release, before, preset)
    except UnreachableError as error:
        unbound = []
        to_do.append(f"Look for new headers, since the earlier commit is gone: {code(str(error))}.")

    changes = _plan(package, files)
    changes[release.folder / "api.json"] = api_json.dumps(recording).encode()
    # The pin makes it a release, so it comes after the record, in case we are killed between.
    changes[release.folder / layout.PIN] = release.pin.dumps().encode()
    changes[catalog.current_file] = f"{shown.name}\n".encode()
    if following.edits:
        changes[file] = following.text.encode(errors="surrogateescape")
    changes |= {release.include_dir / name: content for name, content in headers.items()}
    return Prepared(
        package.name,
        following.preset,
        found.source,
        release,
        previous,
        before,
        shown.name,
        changes,
        unapplied,
        unbound,
        libraries,
        remarks,
        following.edits,
        to_do,
    )


def _plan(package: Path, files: Mapping[str, str]) -> output.Changes:
    try:
        return output.plan(package, files)
    except BindgenError as error:  # an upgrade has no choice of folder
        raise BindgenError(str(error).removesuffix(", or choose another -o")) from None


def _unbound(
    upstream: Upstream,
    source: sources.Source,
    release: Release,
    before: Release | None,
    preset: Preset,
) -> list[str]:
    """Return the headers that are new and not bound, or that are no longer valid C."""
    if before is None:
        return []
    root, listed = tree.find_entries(source, preset, quiet=True)
    had = {tree.below(root, each) for each in tree.preset_headers(before.pin.entries, preset)}
    found = had.intersection(listed).difference(release.pin.files)
    found.update(upstream.new_neighbours(release.pin, before.pin))
    return sorted(each for each in found if not tree.is_excluded(each, root, preset))


def _outdated_evidence(release: Release, catalog: Catalog) -> Iterator[str]:
    """A release that is recorded again may have gone past the libraries that start from it."""
    for name, evidence in catalog.preset.evidence.items():
        if evidence.get("base") != release.name or release.name not in catalog.names:
            continue
        old, entry = catalog.get(release.name), f'[evidence."{name}"]'
        is_same = all(release.pin.files.get(k, v) == v for k, v in old.pin.files.items())
        if is_same or old.recording() == release.recording():
            return
        if unlike := telling.unlike_names(old.recording(), release.recording(), catalog.preset):
            raise BindgenError(
                f"{entry} starts from {release.name}, and these headers declare {unlike[0]} "
                "otherwise; record them under another name"
            )
        yield f"Check {code(entry)}: it starts from {code(release.name)}, which has changed."


def _with_usable_evidence(preset: Preset, recorded: list[str]) -> tuple[Preset, list[str]]:
    """Set aside the evidence that needs a release yet to come, so that each can be recorded."""
    usable, remarks = {}, []
    for name, evidence in preset.evidence.items():
        if lacking := [each for each in releases_needed(name, evidence) if each not in recorded]:
            remarks.append(
                f'warning: [evidence."{name}"] is left out, and generate will fail, '
                f"until {' and '.join(lacking)} is recorded"
            )
        else:
            usable[name] = evidence
    return replace(preset, evidence=usable), remarks


def check_name(name: str, catalog: Catalog) -> None:
    folder = catalog.folder / name
    if (
        not re.fullmatch(r"[A-Za-z0-9][\w.+-]*", name, re.ASCII)
        or name in ("include", "lib", layout.CURRENT)
        or folder.is_file()
        or folder == catalog.preset.stand_ins
    ):
        raise BindgenError(
            f"{name!r} cannot name a release; use a name such as {catalog.name}-1.2.3"
        )


def _check_package(catalog: Catalog, upgraded: Sequence[str]) -> None:
    package = catalog.preset.source["package"]
    if not package.isidentifier():
        raise BindgenError(f"source.package: {package!r} cannot be an import name")
    for other in layout.preset_names():
        file = layout.preset_file(other)
        in_use = other in upgraded or file.with_name(layout.CURRENT).is_file()
        if in_use and other != catalog.name and Preset.load(file).source.get("package") == package:
            raise BindgenError(f"source.package: {package} belongs to the preset {other}")


def _newly_unapplied(
    short: list[Unapplied], previous: Release | None, recorded: list[Release], preset: Preset
) -> list[Unapplied]:
    """Leave out the statements that only serve releases other than the previous one."""
    surfaces = {e.name: Surface(ir.primary(e.recording()), preset) for e in recorded if short}
    applied = {name: each.contracts.ledger.applied for name, each in surfaces.items()}
    others = set[Statement]().union(*applied.values())
    others -= applied.get(previous.name if previous else "", set())
    return [each for each in short if each.misfits or each.statement not in others]


def _read(
    wanted: Wanted, kind: str, found: Tree, catalog: Catalog
) -> tuple[Release, dict[str, bytes]]:
    preset, (source, pinned) = catalog.preset, found
    like = next((e for e in (wanted.name, catalog.current_name) if e in catalog.names), None)
    targets = wanted.targets or (catalog.get(like).targets() if like else ())
    flags = portable(wanted.flags, source.root if isinstance(source, sources.Folder) else None)
    flags = flags or (catalog.get(like).pin.flags if like else [])
    for path in filter(os.path.isabs, values(flags, *FOLDERS, "-include")):
        notify(f"warning: the pin names {path}, which another machine may lack")
    headers = read_headers(source, tree.with_flags(preset, flags), targets=targets)
    assert headers, "the tree was chosen for having them"
    root, entries, used, recording = headers
    versions = wanted.library_versions or _library_versions(wanted.name, source, root, catalog)
    hashes = {name: sha256(content) for name, content in used.items()}
    # A release's own libraries are pinned by hand, and stay when it is recorded again.
    earlier = catalog.get(wanted.name).pin if wanted.name in catalog.names else None
    same = earlier if earlier and (earlier.kind, earlier.source) == (kind, pinned) else None
    if same and not wanted.library_versions:
        versions = same.library_versions
    note, libraries = wanted.note or (same.note if same else ""), same.libraries if same else {}
    pin = Pin(kind, pinned, entries, hashes, versions, note, libraries, flags)
    release, recording = catalog.release(wanted.name, pin), tree.as_recorded(recording, preset)
    others = [each for each in catalog.all() if each.name != wanted.name]
    place = in_order([*others, release], preset).index(release)
    if place and not (same or wanted.library_versions):
        versions = telling.inherited_versions(versions[0], recording, others[place - 1], preset)
    if earlier and not wanted.library_versions and earlier.files == hashes:
        versions = earlier.library_versions  # the same headers, from another source
    return replace(release, pin=replace(pin, library_versions=versions), unsaved=recording), used


def _library_versions(name: str, source: sources.Source, root: str, catalog: Catalog) -> list[str]:
    """Take the version that the sources report, else the name's, else the checked-in one's."""
    version_header = catalog.preset.source.get("version_header")
    header = tree.below(root, version_header or "")
    text = source.read([header])[header] if source.has(header) else b""
    parts = re.findall(rb"define\s+\w*(?:MAJOR|MINOR|PATCH)_VERSION\s+(\d+)", text)
    # A release's name gives its library's version only in the preset's first family.
    first, *others = catalog.preset.roots
    family = re.escape(f"{first}-") if others else r".*?"
    if len(parts) == 3:
        version = b".".join(parts).decode()
    elif named := re.match(rf"{family}(\d+\.[\d.]*\d)", name):
        version = named[1]
    elif catalog.current_name in catalog.names:
        version = catalog.get().pin.library_versions[0]
    else:
        version = "0"
    return [version, version]
