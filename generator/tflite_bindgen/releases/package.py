"""From a release to its package, and from its fetched headers back to its record."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from .. import frontends
from ..emit.generation import Generated, generate
from ..emit.lowering import Options
from ..model import api_json, ir
from ..presets.evidence import recording_from, releases_needed
from ..presets.preset import Preset
from ..support import paths
from ..support.errors import BindgenError
from ..surface.lineage import Known
from .catalog import Release
from .tree import as_recorded, for_a_release, request_for, with_flags


def checked_in_folder(preset: Preset) -> Path:
    return paths.GENERATED / str(preset.source["package"])


def generate_release(
    release: Release,
    recording: ir.Recording,
    releases: Sequence[Release],
    preset: Preset,
    options: Options,
) -> Generated:
    known = list(known_releases(release, recording, releases, preset))
    is_newest = release.name == releases[-1].name
    standalone = options.standalone or preset.source.get("standalone", False)
    options = options._replace(origin=release.name, standalone=standalone)
    return generate(recording, preset, options, known, is_newest)


def known_releases(
    shown: Release, recording: ir.Recording, releases: Sequence[Release], preset: Preset
) -> Iterator[Known]:
    """Yield the releases up to the shown one, each followed by the evidence that starts from it."""
    by_name = {each.name: each for each in releases}

    @functools.cache
    def recorded(name: str) -> ir.Recording:
        return recording if name == shown.name else by_name[name].recording()

    for name, evidence in preset.evidence.items():
        entry = f'the preset\'s [evidence."{name}"]'
        if name not in by_name and len(evidence.get("versions", "..")) != 2:
            raise BindgenError(f"{entry}: versions needs the oldest and the newest")
        if lacking := [each for each in releases_needed(name, evidence) if each not in by_name]:
            raise BindgenError(f"{entry}: no release {lacking[0]} is recorded")
    for release in releases[: list(by_name).index(shown.name) + 1]:
        name = release.name
        amended = recording_from(name, preset.evidence.get(name, {}), recorded)
        yield Known(
            name, reported_versions(release, recorded(name), preset), amended, recorded(name)
        )
        for library, evidence in preset.evidence.items():
            if evidence.get("base") == name and library not in by_name:
                made = recording_from(library, evidence, recorded, amended)
                yield Known(
                    library, evidence.get("versions"), made, None, evidence.get("exports", ())
                )


def reported_versions(
    release: Release, recording: ir.Recording, preset: Preset
) -> list[str] | None:
    """Return the range of versions that a release's libraries report, if that is known."""
    if "version_function" in preset.library:
        return release.pin.library_versions
    function = preset.library.get("abi_version_function")
    declared = {each.name for api in recording.values() for each in api.declarations}
    # A library that reports a version is newer than a release that has no function for it.
    return ["0", "0"] if function and function not in declared else None


def parse_fetched(
    release: Release, preset: Preset, frontend: str = "clang", *, with_comments: bool = True
) -> ir.Recording:
    """Parse a release's headers afresh, for the targets of its record."""
    preset = with_flags(preset, release.pin.flags)
    request = request_for(release.include_dir, release.pin.entries, preset)
    request = replace(request, with_comments=with_comments)
    try:
        return frontends.parse(request, release.targets(), frontend)
    except BindgenError as error:
        raise BindgenError(for_a_release(str(error)), error.header) from None


def differences(release: Release, parsed: ir.Recording, preset: Preset) -> list[str]:
    """Return the lines that only the record (-), or only a fresh parse (+), has."""
    fresh = api_json.dumps(as_recorded(parsed, preset)).splitlines()
    if fresh == (release.folder / "api.json").read_text("utf-8", "replace").splitlines():
        return []
    recording = release.recording()  # it may only be written otherwise, or in an older version
    if not ir.primary(recording).has_constant_types:
        untyped = {target: ir.without_constant_types(api) for target, api in parsed.items()}
        fresh = api_json.dumps(as_recorded(untyped, preset)).splitlines()
    recorded = api_json.dumps(recording).splitlines()
    common = set(recorded) & set(fresh)
    lines = [f"- {line}" for line in recorded if line not in common]
    lines += [f"+ {line}" for line in fresh if line not in common]
    return [] if recorded == fresh else lines or ["the order of declarations differs"]
