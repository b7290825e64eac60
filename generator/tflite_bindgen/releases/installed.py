"""Finds a preset's libraries on this machine, and asks a package how it fits each."""

from __future__ import annotations

import importlib.metadata
import importlib.util
import re
import tempfile
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from ..emit import output
from ..presets.preset import Preset
from ..support.errors import BindgenError
from .library_fit import Examined, default_library, examine


class Installed(NamedTuple):
    name: str
    """As the preset spells it, so that a report holds no path of this machine."""
    examined: Examined | None
    problem: str = ""


def located(file: str) -> Path | None:
    """Return where a file of an installed Python package is, given as `package/file`."""
    package, _, rest = file.partition("/")
    try:
        spec = importlib.util.find_spec(package) if package.isidentifier() else None
    except ValueError:
        return None
    folders = (spec and spec.submodule_search_locations) or ()
    return next(filter(Path.is_file, (Path(each, rest) for each in folders)), None)


def file_of_build(name: str, build: Mapping[str, Any]) -> Path | None:
    """Builds share a file's name, so the installed version has to be a word of the build's name."""
    if path := located(build["file"]):
        top = path.parents[build["file"].count("/")]
        for each in importlib.metadata.distributions(path=[str(top)]):
            is_named = each.version in re.split(r"[^\w.+!]", name)
            if is_named and build["file"] in map(str, each.files or ()):
                return path
    return None


def installed_libraries(preset: Preset, files: Mapping[str, str]) -> list[Installed]:
    """Try the package with these files on its default library, and on each in a Python package."""
    if not preset.library and not preset.builds:
        return []
    package = preset.source["package"]
    listed = [*preset.library.get("in_packages", ()), *(e["file"] for e in preset.builds.values())]
    found = {path.resolve(): name for name in listed if (path := located(name))}
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(4) as pool:
        output.apply(output.plan(Path(folder, package), files))
        if default := default_library(package, folder):
            found.setdefault(default.resolve(), default.name)

        def tried(path: Path) -> Installed:
            try:
                examined = examine(path, preset, folder)
            except BindgenError as error:
                problem = str(error).splitlines()[-1].removeprefix(f"{path}: ")
                return Installed(found[path], None, problem)
            if problem := examined.told["cannot_run"]:
                return Installed(found[path], None, problem)
            return Installed(found[path], examined)

        return list(pool.map(tried, found))
