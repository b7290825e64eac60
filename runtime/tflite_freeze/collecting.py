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
    """Add the libraries of the package with this `_bindings` module, and a note of their places."""
    libraries, places = _libraries_of(bindings), []
    for each in libraries:
        if isinstance(each, Bundled):
            _add(api, each, each.source)
        places.append(each if isinstance(each, str) else each.folder / each.source.name)
    if any(isinstance(each, Bundled) for each in libraries):
        # The loader tries this first, so another package's library cannot take its place.
        note = Path(CONF["workpath"], f"{bindings.rpartition('.')[0]}.library")
        note.write_bytes(b"\0".join(map(os.fsencode, places)))
        api.add_datas([(str(note), ".")])


def add_plug_ins(api: Any, bindings: str, patterns: Sequence[str]) -> None:
    """Add the files that match, relative to the first library's folder."""
    library = next(iter(_libraries_of(bindings)), None)
    if isinstance(library, Bundled):
        for pattern in patterns:
            for file in sorted(library.source.parent.glob(pattern)):
                _add(api, library, file)


def _add(api: Any, library: Bundled, file: Path) -> None:
    folder = library.folder / file.parent.relative_to(library.source.parent)
    api.add_binaries([(str(file), str(folder))])


@functools.cache
def _libraries_of(bindings: str) -> list[Bundled | str]:
    """Return each library that the package loads, or its name if it is left to the system."""
    package, libraries = bindings.rpartition(".")[0], list[Bundled | str]()
    paths, failure, search_path = isolated.call(_load, bindings)
    for loaded in paths:
        if not (found := resolve_library_path(loaded)):
            failure = f"The file of {loaded} was not found; name it in the package's variable."
        elif include_library(found):  # which leaves out the C library and its like
            source = Path(found)
            # A Python package's file keeps its place, so that its other users share the one copy.
            tops = [top for top in map(Path, search_path) if top in source.parent.parents]
            folder = source.parent.relative_to(max(tops)) if tops else Path(f"{package}.libs")
            logger.info("%s is frozen with %s", package, source)
            libraries.append(Bundled(source, folder))
        else:
            libraries.append(os.path.basename(loaded))
    if failure:
        logger.warning("%s is frozen without a library. %s", package, failure)
    return [] if failure else libraries


def _load(bindings: str) -> tuple[list[str], str, list[str]]:
    """Return the libraries' paths or why none loads, and `sys.path`. It runs in a child, alone."""
    import importlib
    import sys

    import tflite_ffi

    for each in vars(importlib.import_module(bindings)).values():
        if isinstance(each, tflite_ffi.Package):
            try:
                return list(each.load().paths), "", sys.path
            except tflite_ffi.LibraryNotFoundError as error:
                return [], str(error), []
    return [], "", []
