"""The recorded releases, oldest first, and which of them is checked in."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..model import api_json, ir
from ..presets.preset import Preset
from ..support import paths
from ..support.errors import BindgenError
from .pin import Pin

CURRENT = "current.txt"


def numbers(text: str) -> tuple[int, ...]:
    return tuple(int(each) for each in re.findall(r"\d+", text))


@dataclass(frozen=True)
class Release:
    name: str
    pin: Pin

    @property
    def folder(self) -> Path:
        return paths.HEADERS / self.name

    @property
    def include_dir(self) -> Path:
        return paths.downloads() / self.name / "include"

    def library_path(self, target: str) -> Path | None:
        library = self.pin.libraries.get(target)
        return self.include_dir.with_name("lib") / Path(library["path"]).name if library else None

    def recording(self) -> ir.Recording:
        return api_json.load(self.folder / "api.json")


def in_order(releases: Sequence[Release], preset: Preset) -> list[Release]:
    """Sort by library version, then by the version in a name such as `litert-2.1.0`."""
    families = list(preset.source["roots"])

    def age(release: Release) -> tuple[object, ...]:
        family, _, version = release.name.partition("-")
        known = family in families and version[:1].isdigit()
        rank = families.index(family) if known else len(families)
        return numbers(release.pin.library_versions[0])[:2], rank, numbers(version), release.name

    return sorted(releases, key=age)


class Catalog:
    def __init__(self) -> None:
        self.preset = Preset.load(paths.PRESET)
        self.names = sorted(pin.parent.name for pin in paths.HEADERS.glob("*/source.toml"))

    @property
    def current_name(self) -> str | None:
        marker = paths.HEADERS / CURRENT
        return marker.read_text(encoding="utf-8-sig").strip() if marker.is_file() else None

    def all(self) -> list[Release]:
        return in_order([self.get(name) for name in self.names], self.preset)

    def get(self, name: str | None = None) -> Release:
        """Return a release; by default the checked-in one."""
        name = name or self.current_name
        if name not in self.names:
            raise BindgenError(f"unknown release {name!r}; recorded: {', '.join(self.names)}")
        return Release(name, Pin.load(paths.HEADERS / name / "source.toml"))
