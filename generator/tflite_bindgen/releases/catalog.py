"""A preset's recorded releases, oldest first, and which of them is checked in."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..model import api_json, ir
from ..presets.preset import Preset
from ..support import paths
from ..support.errors import BindgenError
from . import layout
from .pin import Pin


def numbers(text: str) -> tuple[int, ...]:
    return tuple(int(each) for each in re.findall(r"\d+", text))


@dataclass(frozen=True)
class Release:
    name: str
    pin: Pin
    folder: Path
    include_dir: Path
    unsaved: ir.Recording | None = field(default=None, compare=False, repr=False)
    """Its record, while an upgrade has not written that yet."""

    def library_path(self, target: str) -> Path | None:
        library = self.pin.libraries.get(target)
        return self.include_dir.with_name("lib") / Path(library["path"]).name if library else None

    def recording(self) -> ir.Recording:
        return self.unsaved or api_json.load(self.folder / "api.json")


def in_order(releases: Sequence[Release], preset: Preset) -> list[Release]:
    """Sort by library version, then by the version in a name of the form FAMILY-VERSION."""
    families = list(preset.roots)

    def age(release: Release) -> tuple[object, ...]:
        family, _, version = release.name.partition("-")
        known = family in families and version[:1].isdigit()
        rank = families.index(family) if known else len(families)
        return numbers(release.pin.library_versions[0])[:2], rank, numbers(version), release.name

    return sorted(releases, key=age)


class Catalog:
    def __init__(self, name: str | None = None) -> None:
        """Open a preset; by default the one that `headers/default.txt` names."""
        default = layout.default_preset()
        self.name = default if name is None else name
        self.option = "" if self.name == default else f" --preset {self.name}"
        """What a command that we suggest needs, to mean this preset."""
        file = layout.preset_file(self.name)
        self.preset, self._folder = Preset.load(file), file.parent
        for key in ("package", "headers"):
            if not self.preset.source.get(key):
                raise BindgenError(f"{file}: a preset with releases needs source.{key}")
        homes = [self._folder, *[paths.HEADERS] * (self.name == default)]
        self._recorded = {
            pin.parent.name: pin.parent
            for home in reversed(homes)
            for pin in home.glob(f"*/{layout.PIN}")
        }
        self.names = sorted(self._recorded)
        markers = [home / layout.CURRENT for home in homes]
        self.current_file = next(filter(Path.is_file, markers), markers[0])

    @property
    def current_name(self) -> str | None:
        return layout.read_name(self.current_file)

    def all(self) -> list[Release]:
        return in_order([self.get(name) for name in self.names], self.preset)

    def get(self, name: str | None = None) -> Release:
        """Return a release; by default the checked-in one."""
        name = name or self.current_name
        if name in self.names:
            return self.release(name, Pin.load(self.folder_of(name) / layout.PIN))
        if not self.names:
            raise BindgenError(self.inventory())
        if name is None:
            raise BindgenError(f"{self.current_file}: must name a release; {self.inventory()}")
        raise BindgenError(f"unknown release {name!r}; {self.inventory()}")

    def inventory(self) -> str:
        if self.names:
            return f"recorded: {', '.join(self.names)}"
        return (
            f"the preset {self.name} has no release yet; "
            f"record one with: tflite-bindgen upgrade{self.option} NAME"
        )

    def folder_of(self, name: str) -> Path:
        """Return where a release is recorded, or would be."""
        return self._recorded.get(name, self._folder / name)

    def release(self, name: str, pin: Pin) -> Release:
        folder = self.folder_of(name)
        return Release(name, pin, folder, layout.download_folder(self.name, folder) / "include")
