"""Names a package's libraries so that it finds them on another machine, as a linker does."""

from __future__ import annotations

import contextlib
import os
import re
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ..presets.preset import OWN_FOLDER
from ..support.errors import BindgenError
from .exports import soname_of


def library_table(libraries: Sequence[str], package: Path) -> dict[str, Any]:
    """Return the keys of a preset's `[library]` for what `--library` gave, if anything."""
    names = list(dict.fromkeys(_spelled(each, package) for each in libraries))
    if not names:
        return {}
    more = {"together": names[1:], "sonames": sonames(names)}
    return {"names": names[:1], **{key: value for key, value in more.items() if value}}


def sonames(names: Sequence[str]) -> dict[str, str]:
    """Return what to ask the system's loader for, for each name or path that is found here."""
    return {name: found for name in names if (found := _known_as(name)) and found != name}


def path_of(name: str, package: Path) -> Path:
    """Return where a library's path leads, which may be into the package's folder."""
    return package / name.removeprefix(OWN_FOLDER) if name.startswith(OWN_FOLDER) else Path(name)


def is_path(name: str) -> bool:
    """Whether `--library` gave a file, and not a name for the system to find."""
    return bool(os.path.dirname(name)) or os.path.isfile(name)


def _spelled(name: str, package: Path) -> str:
    if name.startswith(OWN_FOLDER) or not is_path(name):
        return name
    path = Path(os.path.abspath(name))
    # A development link may be absent later, or lead to another version.
    with contextlib.suppress(OSError):
        if (soname := _soname(path)) and path.samefile(path.parent / soname):
            path = path.parent / soname
    folder, top = Path(os.path.realpath(path.parent)), os.path.realpath(package)
    if folder.is_relative_to(top):
        return OWN_FOLDER + (folder / path.name).relative_to(top).as_posix()
    return str(path)


def _known_as(name: str) -> str | None:
    if name.startswith(OWN_FOLDER):
        return None
    if is_path(name):
        return _soname(Path(name)) or os.path.basename(name) if os.path.isfile(name) else None
    file = _linked_by(name)
    soname = file and _soname(file)
    return soname if file and soname and (file.parent / soname).exists() else None


def _soname(path: Path) -> str | None:
    try:
        return soname_of(path)
    except (OSError, BindgenError):  # it is not built yet, or is a linker's script
        return None


def _linked_by(name: str) -> Path | None:
    """Return the file that `-lNAME` or `-l:FILE` would take."""
    if sys.platform != "linux":
        return None
    is_file = re.search(r"\.so\b", name)
    files = [name] if is_file else [f"lib{name}.so", f"lib{name.removeprefix('lib')}.so"]
    paths = (Path(folder, file) for file in files for folder in _folders())
    return next(filter(os.path.isfile, paths), None)


def _folders() -> Iterator[str]:
    for variable in ("LIBRARY_PATH", "LD_LIBRARY_PATH"):
        yield from filter(None, os.environ.get(variable, "").split(os.pathsep))
    for top in ("/usr/local", "/usr", ""):
        yield f"{top}/lib/{sysconfig.get_config_var('MULTIARCH') or ''}"
        yield from (f"{top}/lib64", f"{top}/lib")
