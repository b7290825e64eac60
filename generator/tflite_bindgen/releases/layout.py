"""Where each preset's files are: `headers/PRESET/`, with a folder for each release.

The flat layout is read too. It has only the default preset, as `headers/PRESET.toml`, with its
releases and `current.txt` directly in `headers/`.
"""

from __future__ import annotations

from pathlib import Path

from ..support import paths
from ..support.errors import BindgenError

PRESET, CURRENT, PIN = "preset.toml", "current.txt", "source.toml"
_DEFAULT = paths.HEADERS / "default.txt"


def read_name(file: Path) -> str | None:
    return file.read_text("utf-8-sig", "replace").strip() if file.is_file() else None


def preset_files() -> dict[str, Path]:
    nested = {file.parent.name: file for file in paths.HEADERS.glob(f"*/{PRESET}")}
    default = read_name(_DEFAULT)
    flat = {file.stem: file for file in paths.HEADERS.glob(f"{default or '*'}.toml")}
    return flat | nested


def preset_names() -> list[str]:
    return sorted(preset_files())


def default_preset() -> str:
    """Return the preset that a command means without --preset."""
    if named := read_name(_DEFAULT):
        return named
    flat = [name for name, file in preset_files().items() if file.parent == paths.HEADERS]
    if len(candidates := flat or preset_names()) != 1:
        raise BindgenError(f"{_DEFAULT}: must name the default preset")
    return candidates[0]


def preset_file(name: str) -> Path:
    if file := preset_files().get(name):
        return file
    raise BindgenError(f"unknown preset {name!r}; there are: {', '.join(preset_names())}")


def preset_holding(path: Path) -> str | None:
    """Return the preset in whose folder a path lies."""
    above = path.resolve().parents
    return next((name for name in preset_names() if paths.HEADERS / name in above), None)


def download_folder(preset: str, release: Path) -> Path:
    """Return the folder of a release's `include/` and `lib/`, given that of its record."""
    downloads = paths.downloads()
    nested, flat = downloads / preset / release.name, downloads / release.name
    if preset != default_preset():
        return nested
    # Scripts name these paths, so the default preset's files stay at the top of a cache.
    fresh = release if downloads == paths.HEADERS else flat
    return next((each for each in (fresh, nested, flat) if (each / "include").is_dir()), fresh)


def moved(path: Path) -> Path:
    """Return where a file is that a script names by its place in the flat layout."""
    if path.exists() or paths.HEADERS not in (full := path.resolve()).parents:
        return path
    inside, folder = full.relative_to(paths.HEADERS), paths.HEADERS / default_preset()
    new = folder / (PRESET if str(inside) == f"{folder.name}.toml" else inside)
    return new if new.exists() else path
