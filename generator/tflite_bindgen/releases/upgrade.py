"""Records a release. Everything is prepared aside, then written all or nothing."""

from __future__ import annotations

import re
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ..emit import output
from ..emit.lowering import Options
from ..model import api_json, ir
from ..presets.evidence import releases_needed
from ..presets.ledger import Unapplied
from ..presets.preset import Preset
from ..presets.statements import Statement
from ..support import paths
from ..support.errors import BindgenError, UnreachableError
from ..surface.surface import Surface
from . import layout, sources, telling, tree
from .catalog import Catalog, Release, in_order
from .fetch import sha256
from .package import checked_in_folder, generate_release
from .pin import Pin


class Wanted(NamedTuple):
    name: str
    kind: str
    location: str
    """A URL, a folder, an npm package, or a Debian package as PACKAGE/SUITE."""
    ref: str | None = None
    note: str = ""
    library_versions: list[str] | None = None
    check_in: bool | None = None
    """None checks the release in unless it is older than the checked-in one."""


class Prepared(NamedTuple):
    release: Release
    previous: Release | None
    checked_in: str
    unapplied: list[Unapplied]
    changes: output.Changes
    remarks: list[str]


def prepare(wanted: Wanted, catalog: Catalog) -> Prepared:
    if paths.CHECKOUT is None:
        raise BindgenError("upgrade changes a checkout of the project; run it from one")
    _check_destination(wanted.name, catalog)
    release, headers = _read(wanted, catalog)

    recording, recorded = release.recording(), catalog.all()
    releases = in_order(
        [each for each in recorded if each.name != release.name] + [release], catalog.preset
    )
    names, current = [each.name for each in releases], catalog.current_name
    older = current in names and names.index(release.name) < names.index(current)
    check_in = (
        current not in names
        or current == release.name
        or (not older if wanted.check_in is None else wanted.check_in)
    )
    before = current if check_in else names[max(names.index(release.name) - 1, 0)]
    previous = next((each for each in recorded if each.name == before), None)

    package = checked_in_folder(catalog.preset)
    options = Options(package.name, "")
    preset, remarks = _with_usable_evidence(catalog.preset, names)
    generated = generate_release(release, recording, releases, preset, options)
    unapplied = _newly_unapplied(generated.unapplied, previous, recorded, catalog.preset)
    if not check_in:
        # The checked-in package fits the libraries of all releases before its own.
        kept = catalog.get()
        generated = generate_release(kept, kept.recording(), releases, preset, options)
    checked_in = release.name if check_in else str(current)
    known = releases[: names.index(checked_in) + 1]
    if release in known:
        others = [each for each in known if each is not release]
        remarks += telling.explain(release, recording, others, preset)
    else:
        remarks.append(f"the package does not know {release.name} until that is checked in")
    if check_in and previous and previous.name != release.name:
        remarks += [
            f'[evidence."{name}"] still starts from {previous.name}; '
            f"if that library has {release.name}'s declarations, change its base"
            for name, evidence in preset.evidence.items()
            if evidence.get("base") == previous.name
        ]
    changes = output.plan(package, generated.files)
    changes[release.folder / "api.json"] = api_json.dumps(recording).encode()
    # The pin makes it a release, so it comes after the record, in case we are killed between.
    changes[release.folder / layout.PIN] = release.pin.dumps().encode()
    changes[catalog.current_file] = f"{checked_in}\n".encode()
    changes |= {release.include_dir / name: content for name, content in headers.items()}
    return Prepared(release, previous, checked_in, unapplied, changes, remarks)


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


def _check_destination(name: str, catalog: Catalog) -> None:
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
    package = catalog.preset.source["package"]
    if not package.isidentifier():
        raise BindgenError(f"source.package: {package!r} cannot be an import name")
    for other in layout.preset_names():
        file = layout.preset_file(other)
        in_use = other != catalog.name and file.with_name(layout.CURRENT).is_file()
        if in_use and Preset.load(file).source.get("package") == package:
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


def _read(wanted: Wanted, catalog: Catalog) -> tuple[Release, dict[str, bytes]]:
    preset = catalog.preset
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        try:
            source, pinned = _open(wanted, preset, scratch)
            root, entries = tree.find_entries(source, preset)
            if not entries:
                raise tree.no_tree(wanted.location, preset)
            needed = tree.needed_by_preset(source, preset)
            files = tree.with_includes(source, entries) | needed
            versions = wanted.library_versions or _library_versions(
                wanted.name, source, root, catalog
            )
        except UnreachableError as error:
            raise UnreachableError(
                f"cannot fetch from {_public(wanted.location)}: {error}"
            ) from None
        include_dir = scratch / "include"
        output.apply({include_dir / name: content for name, content in files.items()})
        try:
            entries, recording = tree.parse_tree(include_dir, root, entries, preset)
        except BindgenError as error:
            raise BindgenError(str(error).replace(f"{include_dir}/", "")) from None
    used = {header.path: files[header.path] for api in recording.values() for header in api.headers}
    used |= needed
    hashes = {name: sha256(content) for name, content in used.items()}
    # A release's own libraries are pinned by hand, and stay when it is recorded again.
    earlier = catalog.get(wanted.name).pin if wanted.name in catalog.names else None
    same = earlier if earlier and (earlier.kind, earlier.source) == (wanted.kind, pinned) else None
    if same and not wanted.library_versions:
        versions = same.library_versions
    note, libraries = wanted.note or (same.note if same else ""), same.libraries if same else {}
    pin = Pin(wanted.kind, pinned, entries, hashes, versions, note, libraries)
    release, recording = catalog.release(wanted.name, pin), tree.facts_only(recording)
    others = [each for each in catalog.all() if each.name != wanted.name]
    place = in_order([*others, release], preset).index(release)
    if place and not (same or wanted.library_versions):
        versions = telling.inherited_versions(versions[0], recording, others[place - 1], preset)
    if earlier and not wanted.library_versions and earlier.files == hashes:
        versions = earlier.library_versions  # the same headers, from another source
    return replace(release, pin=replace(pin, library_versions=versions), unsaved=recording), used


def _public(url: str) -> str:
    return re.sub(r"^(https?://)[^/]*@", r"\1", url)


def _open(wanted: Wanted, preset: Preset, scratch: Path) -> tuple[sources.Source, dict[str, str]]:
    if wanted.kind == "git":
        git = sources.Git(wanted.location, str(wanted.ref), scratch)
        return git, {"url": _public(wanted.location), "ref": str(wanted.ref), "commit": git.commit}
    if wanted.kind == "local":
        return tree.open_folder(Path(wanted.location), preset), {}
    if wanted.kind == "npm":
        archive = sources.npm_package(wanted.location, scratch)
        pinned = {"package": wanted.location}
    else:
        package, _, suite = wanted.location.partition("/")
        archive, version = sources.debian_package(package, suite or "stable", scratch)
        pinned = {"package": package, "suite": suite or "stable", "version": version}
    folders = [
        top
        for pattern in tree.first_headers(preset)
        for name in archive.members
        if (top := name.rsplit("/", pattern.count("/") + 1)[0])
        if sources.matches(name.removeprefix(f"{top}/"), pattern)
    ]
    archive.folder = min(folders, default="")
    return archive, pinned | {"folder": archive.folder}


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
