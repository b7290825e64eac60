"""Where the generator's data lives, in a checkout or a wheel, and whose presets it uses."""

import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]

CHECKOUT = None if (_PACKAGE / "templates").is_dir() else _PACKAGE.parents[1]
TEMPLATES = (CHECKOUT or _PACKAGE) / "templates"
MANUAL = CHECKOUT or _PACKAGE
"""The folder with README.md, CHANGELOG.md and docs/."""
SYSROOT = (CHECKOUT or _PACKAGE) / "headers" / "sysroot"
RUNTIME = (CHECKOUT / "runtime" if CHECKOUT else _PACKAGE.parent) / "tflite_ffi"

# `in_project` changes these three. Without a project, they are the generator's own.
PROJECT = CHECKOUT
HEADERS = SYSROOT.parent
GENERATED = CHECKOUT / "generated" if CHECKOUT else _PACKAGE.parent

# Searched for, and not parsed: a broken pyproject.toml of something else must stop no command.
_PROJECT_TABLE = re.compile(rb"""(?m)^[ \t]*\[ *tool\.["']?tflite-bindgen["']? *\]""")


def nearest_project() -> Path | None:
    """Return the nearest folder, from the current one up, that says it is a project."""
    with contextlib.suppress(FileNotFoundError):  # the current folder was removed
        for folder in (Path.cwd(), *Path.cwd().parents):
            with contextlib.suppress(OSError):
                if _PROJECT_TABLE.search((folder / "pyproject.toml").read_bytes()):
                    return folder
    return None


@contextlib.contextmanager
def in_project(root: Path | None) -> Iterator[None]:
    """Use a project's presets and packages meanwhile. None changes nothing."""
    global PROJECT, HEADERS, GENERATED
    before = PROJECT, HEADERS, GENERATED
    if root:
        PROJECT, HEADERS, GENERATED = root, root / "headers", root / "generated"
    try:
        yield
    finally:
        PROJECT, HEADERS, GENERATED = before


def downloads() -> Path:
    """Return the folder for fetched files: never inside site-packages."""
    if PROJECT != CHECKOUT:  # its headers may have no source to be fetched from again
        return HEADERS
    if chosen := os.environ.get("TFLITE_BINDGEN_CACHE"):
        return Path(chosen).absolute()
    if CHECKOUT:
        return HEADERS
    return _user_cache()


def compiled_templates() -> Path:
    """Return the folder for the templates' bytecode: never inside site-packages."""
    return TEMPLATES / "__pycache__" if CHECKOUT else _user_cache() / "__pycache__"


def _user_cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tflite-bindgen"
