"""Adds a generated package's library to a frozen program: the one that it loads on this machine."""

from __future__ import annotations

import functools
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from PyInstaller import isolated
from PyInstaller.config import CONF
from PyInstaller.depend.bindepend import resolve_library_path
from PyInstaller.depend.dylib import include_library
from PyInstaller.utils.hooks import logger


class Bundled(NamedTuple):
    source: Path
    folder: Path
    """Where it goes, relative to the top of the program."""


def add_library(api: Any, bindings: str) -> None:
    """Add the library of the package with this `_bindings` module, and a note of its place."""
    if library := _library_of(bindings):
        # The loader tries this first, so another package's library cannot take its place.
        note = Path(CONF["workpath"], f"{bindings.rpartition('.')[0]}.library")
        note.write_bytes(os.fsencode(library.folder / library.source.name))
        api.add_datas([(str(note), ".")])
        _add(api, library, library.source)


def add_plug_ins(api: Any, bindings: str, patterns: Sequence[str]) -> None:
    """Add the files that match, relative to the library's folder."""
    if library := _library_of(bindings):
        for pattern in patterns:
            for file in sorted(library.source.parent.glob(pattern)):
                _add(api, library, file)


def _add(api: Any, library: Bundled, file: Path) -> None:
    folder = library.folder / file.parent.relative_to(library.source.parent)
    api.add_binaries([(str(file), str(folder))])


@functools.cache
def _library_of(bindings: str) -> Bundled | None:
    package = bindings.rpartition(".")[0]
    loaded, failure, search_path = isolated.call(_load, bindings)
    found = loaded and resolve_library_path(loaded)
    if found and include_library(found):  # which leaves out the C library and its like
        source = Path(found)
        # A Python package's file keeps its place, so that its other users share the one copy.
        tops = [top for top in map(Path, search_path) if top in source.parent.parents]
        folder = source.parent.relative_to(max(tops)) if tops else Path(f"{package}.libs")
        logger.info("%s is frozen with %s", package, source)
        return Bundled(source, folder)
    if loaded and not found:
        failure = f"The file of {loaded} was not found; name it in the package's variable."
    if failure:
        logger.warning("%s is frozen without a library. %s", package, failure)
    return None


def _load(bindings: str) -> tuple[str, str, list[str]]:
    """Return the library's path or why none loads, and `sys.path`. It runs in a child, alone."""
    import importlib
    import sys

    import tflite_ffi

    for each in vars(importlib.import_module(bindings)).values():
        if isinstance(each, tflite_ffi.Package):
            try:
                return each.load().path, "", sys.path
            except tflite_ffi.LibraryNotFoundError as error:
                return "", str(error), []
    return "", "", []
