"""Where each preset's files are: `headers/PRESET/`, with a folder for each release."""

from __future__ import annotations

from pathlib import Path

from ..support import paths
from ..support.errors import BindgenError

PRESET, CURRENT, PIN = "preset.toml", "current.txt", "source.toml"
DEFAULT = "default.txt"


def read_name(file: Path) -> str | None:
    return file.read_text("utf-8-sig", "replace").strip() if file.is_file() else None


def preset_names() -> list[str]:
    return sorted(file.parent.name for file in paths.HEADERS.glob(f"*/{PRESET}"))


def default_preset() -> str:
    """Return the preset that a command means without --preset."""
    if named := read_name(paths.HEADERS / DEFAULT):
        return named
    if len(names := preset_names()) != 1:
        raise BindgenError(f"{paths.HEADERS / DEFAULT}: must name the default preset")
    return names[0]


def preset_file(name: str) -> Path:
    if name not in preset_names():
        raise BindgenError(f"unknown preset {name!r}; there are: {', '.join(preset_names())}")
    return paths.HEADERS / name / PRESET


def preset_holding(path: Path) -> str | None:
    """Return the preset in whose folder a path lies."""
    above = path.resolve().parents
    return next((name for name in preset_names() if paths.HEADERS / name in above), None)


def download_folder(preset: str, release: str) -> Path:
    """Return the folder of a release's `include/` and `lib/`."""
    downloads = paths.downloads()
    # A cache has the default preset's releases at its top.
    is_at_top = downloads != paths.HEADERS and preset == default_preset()
    return downloads / release if is_at_top else downloads / preset / release
