"""From a release to its package, and from its fetched headers back to its record."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from .. import frontends
from ..emit.generation import Generated, generate
from ..emit.lowering import Options
from ..model import api_json, ir
from ..model.targets import TARGETS
from ..presets.preset import Preset
from ..support import paths
from .catalog import Release
from .tree import facts_only, request_for


def checked_in_folder(preset: Preset) -> Path:
    return paths.GENERATED / str(preset.source["package"])


def generate_release(
    release: Release,
    recording: ir.Recording,
    releases: Sequence[Release],
    preset: Preset,
    options: Options,
) -> Generated:
    versions = {each.name: each.pin.library_versions for each in releases}
    library = {**options.library, "release": release.name, "releases": versions}
    return generate(recording, preset, options._replace(origin=release.name, library=library))


def parse_fetched(release: Release, preset: Preset, frontend: str = "clang") -> ir.Recording:
    """Parse a release's headers afresh, comments included."""
    request = request_for(release.include_dir, release.pin.entries, preset)
    return frontends.parse(request, list(TARGETS), frontend)


def differences(release: Release, parsed: ir.Recording) -> list[str]:
    """Return the lines that only the record (-), or only a fresh parse (+), has."""
    recorded = api_json.dumps(release.recording()).splitlines()
    fresh = api_json.dumps(facts_only(parsed)).splitlines()
    common = set(recorded) & set(fresh)
    lines = [f"- {line}" for line in recorded if line not in common]
    lines += [f"+ {line}" for line in fresh if line not in common]
    return lines or ["the order of declarations differs"] * (recorded != fresh)
