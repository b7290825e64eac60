"""The command reference."""

from __future__ import annotations

import re
from argparse import Namespace

from ..emit import output
from ..model.targets import host_name
from ..reference import Site, Subject, front_door, libraries, manual_of
from ..reference.libraries import Library
from ..releases import layout
from ..releases.catalog import Catalog, Release
from ..releases.fetch import fetch, is_fetched
from ..releases.migration import migrate
from ..releases.package import known_releases, parse_fetched
from ..support import paths
from ..support.console import DONE, notify
from ..support.errors import BindgenError, UnreachableError
from ..support.locking import turn_at
from .headers import read_headers


def reference(arguments: Namespace) -> int:
    _check(arguments)
    folder = arguments.output
    at = {path: list(libraries.named(path)) for path in arguments.library}
    given = list(dict.fromkeys(each for found in at.values() for each in found))
    if arguments.all:
        migrate()
        catalogs = [each for each in map(Catalog, layout.preset_names()) if each.names]
        catalogs.sort(key=lambda each: bool(each.option))  # the default one first
        sites = {each.name: Site(_of_release(each, arguments, given)) for each in catalogs}
    elif arguments.headers:
        sites = {"": Site(_of_headers(arguments, given))}
    else:
        sites = {"": Site(_of_release(Catalog(arguments.preset), arguments, given))}
    # The manual is about the generator's own packages, so a user's site does not get it.
    has_manual = paths.PROJECT == paths.CHECKOUT and not arguments.headers
    manual = manual_of(paths.MANUAL, sites) if has_manual else None
    if arguments.all:
        folders = {folder / name: site.files(sites, manual) for name, site in sites.items()}
        folders[folder] = front_door(sites, manual)
    else:
        folders = {folder: sites[""].files(manual=manual)}
    shown = {each.file for site in sites.values() for each in site.libraries}
    for path, found in at.items():
        if shown.isdisjoint(each.file for each in found):
            notify(f"{path}: left out, since it exports none of the functions")
    with turn_at(folder.resolve().parent, create=True):
        changes: output.Changes = {}
        for each, files in folders.items():
            changes |= output.plan(each, files)
        output.apply(changes)
    print(folder / "index.html")
    return DONE


def _check(arguments: Namespace) -> None:
    if arguments.all and (arguments.headers or arguments.release or arguments.preset is not None):
        raise BindgenError("reference --all takes no HEADER, --preset or --release")
    if arguments.headers and (arguments.release or arguments.fetch):
        raise BindgenError("reference HEADER... takes no --release or --fetch")
    parsing = ("targets", "compiler", "config", "package")
    if not arguments.headers and any(getattr(arguments, each) for each in parsing):
        raise BindgenError("--compiler, --config, --package and --target go with HEADER...")


def _of_headers(arguments: Namespace, given: list[Library]) -> Subject:
    exported = frozenset[str]().union(*(each.exports for each in given))
    recording, preset, origin = read_headers(arguments, exported)
    package = arguments.package or re.sub(r"\W|^(?=\d)", "_", arguments.headers[0].stem)
    return Subject(package, origin, recording, preset, libraries=given)


def _of_release(catalog: Catalog, arguments: Namespace, given: list[Library]) -> Subject:
    release, releases, preset = catalog.get(arguments.release), catalog.all(), catalog.preset
    if arguments.fetch:
        _try_to_fetch(release)
    if is_fetched(release):
        recording, notice = parse_fetched(release, preset, arguments.frontend), ""
    else:
        command = f"tflite-bindgen fetch{catalog.option} {release.name}"
        notify(f"upstream's comments are left out; for them, run: {command}")
        cause = "could not be fetched" if arguments.fetch else "were not fetched"
        recording = release.recording()
        notice = (
            f"There are no descriptions: they are the comments of the headers of {release.name}, "
            f"which {cause}. Run `{command}`, and build the reference again."
        )
    pinned = []
    for each in releases:
        if file := each.library_path(host_name()):
            if arguments.fetch and each != release:
                _try_to_fetch(each)
            if is_fetched(each):
                pinned.append(libraries.read(file, each.name))
    known = list(known_releases(releases[-1], releases[-1].recording(), releases, preset))
    found = [*pinned, *given, *libraries.installed(preset)]
    at_hand = [libraries.with_version(each, preset) for each in found]
    return Subject(
        preset.source["package"], release.name, recording, preset, known, at_hand, notice
    )


def _try_to_fetch(release: Release) -> None:
    try:
        fetch(release)
    except UnreachableError as error:
        notify(str(error))
