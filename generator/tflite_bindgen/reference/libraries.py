"""The shared libraries that are at hand, and what they export."""

from __future__ import annotations

import contextlib
import importlib.metadata
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..presets.preset import Preset
from ..releases.exports import exported_symbols
from ..releases.library_fit import reported_version
from ..support.errors import BindgenError


class Library(NamedTuple):
    file: Path
    """With its links followed, since `libz.so` leads to the name with the version."""
    origin: str
    """Its release, package or folder."""
    exports: frozenset[str]
    version: str = ""

    @property
    def name(self) -> str:
        """Never a whole path, since a site may be published."""
        version = self.version and f", version {self.version}"
        return f"{self.file.name} of {self.origin}{version}"


def read(file: Path, origin: str) -> Library:
    return Library(file.resolve(), origin, frozenset(exported_symbols(file)))


def with_version(library: Library, preset: Preset) -> Library:
    """Add the version that a library reports, if it has a function for that and loads here."""
    if preset.library.get("version_function") not in library.exports:
        return library
    return library._replace(version=reported_version(library.file, preset.source["package"]))


def named(path: Path) -> Iterator[Library]:
    """Yield the library at a path, or each one below a folder."""
    if not path.is_dir():
        yield read(path, path.absolute().parent.name)
    for file in sorted(filter(Path.is_file, path.rglob("*"))):
        with contextlib.suppress(BindgenError):  # not a library
            yield read(file, file.absolute().parent.name)


def installed(preset: Preset) -> Iterator[Library]:
    """Yield those of the preset's `library.in_packages` that are installed."""
    providers = importlib.metadata.packages_distributions()
    for relative in preset.library.get("in_packages", ()):
        for name in dict.fromkeys(providers.get(relative.partition("/")[0], ())):
            found = importlib.metadata.distribution(name)
            if (file := Path(str(found.locate_file(relative)))).is_file():
                with contextlib.suppress(BindgenError):  # damaged, which `check-library` would say
                    yield read(file, f"{name} {found.version}")
