"""Holds a shared library against the recorded releases."""

from __future__ import annotations

import json
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from ..model import ir
from ..model.targets import host_name
from ..support.errors import BindgenError
from .catalog import Catalog, Release, numbers
from .exports import exported_symbols

# The package finds and loads the library, in a process that a bad library may crash.
_PROBE = """
import importlib, json, os, sys
try:
    loaded = importlib.import_module(sys.argv[1]).load(*sys.argv[2:])
except OSError as error:
    sys.exit(str(error))
path = loaded.path
if not os.path.isfile(path) and sys.platform == "linux":
    mapped = [line.split(None, 5)[-1].strip() for line in open("/proc/self/maps")]
    path = next((each for each in mapped if os.path.basename(each).startswith(path)), path)
print(json.dumps([path, loaded.version]))
"""


class Fit(NamedTuple):
    path: Path
    version: str | None
    release: Release
    bound: int
    lacking: list[str]
    unbound: list[str]
    best: Release

    @property
    def fits(self) -> bool:
        return self.best.name == self.release.name and len(self.lacking) < self.bound


def _symbols(release: Release) -> set[str]:
    recording = release.recording()
    api = recording.get(host_name()) or next(iter(recording.values()))
    return {each.symbol or each.name for each in api.declarations if isinstance(each, ir.Function)}


def _load(package: str, path: Path | None) -> tuple[Path, str | None]:
    command = [
        sys.executable,
        "-Wignore",
        "-c",
        _PROBE,
        package,
        *([str(path.absolute())] if path else []),
    ]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode == 0:
        found, version = json.loads(done.stdout.splitlines()[-1])
        return path or Path(found), version
    if path is None:
        raise BindgenError(done.stderr.strip() or "loading the library crashed")
    return path, None


def check_library(path: Path | None, release: Release, catalog: Catalog) -> Fit:
    path, version = _load(catalog.preset.source["package"], path)
    exports = exported_symbols(path)
    prefix = catalog.preset.source.get("prefix", "")
    prefixes = (prefix,) if isinstance(prefix, str) else tuple(prefix)
    prefixed = {name for name in exports if name.startswith(prefixes)}
    if not prefixed:
        raise BindgenError(f"{path}: it exports no {'* or '.join(prefixes)}* function")
    releases = catalog.all()
    symbols = {each.name: _symbols(each) for each in releases}
    # A symbol proves nothing about its signature, so the version rules out newer releases first.
    old_enough = [
        each
        for each in releases
        if not version or numbers(each.pin.library_versions[0])[:2] <= numbers(version)[:2]
    ]

    def misfit(each: Release) -> tuple[int, int]:
        # Builds leave out whole headers, so what one lacks only counts when nothing else is known.
        unbound = len(prefixed - symbols[each.name])
        lacking = 0 if version else len(symbols[each.name] - exports)
        if "version_function" in catalog.preset.library:
            return unbound + lacking, 0
        # With no version to rule it out, the oldest release would win by declaring the least.
        return unbound, lacking

    best = min(reversed(old_enough or releases[:1]), key=misfit)
    bound = symbols[release.name]
    return Fit(
        path, version, release, len(bound), sorted(bound - exports), sorted(prefixed - bound), best
    )
