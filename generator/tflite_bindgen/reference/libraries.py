"""The shared libraries that are at hand, and what they export. None is loaded."""

from __future__ import annotations

import contextlib
import importlib.metadata
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..presets.preset import Preset
from ..releases.exports import exported_symbols
from ..support.errors import BindgenError


class Library(NamedTuple):
    name: str
    """The library's name on the pages: never a whole path, since a site may be published."""
    exports: frozenset[str]


def read(file: Path, origin: str) -> Library:
    return Library(f"{file.name} of {origin}", frozenset(exported_symbols(file)))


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
