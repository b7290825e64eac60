"""A preset's recorded releases, oldest first, and which of them is checked in."""

from __future__ import annotations

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..model import api_json, ir
from ..presets.preset import Preset
from ..support.errors import BindgenError
from . import layout
from .migration import migrate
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
    """The release's API, while an upgrade has not yet written it to api.json."""

    def library_path(self, target: str) -> Path | None:
        library = self.pin.libraries.get(target)
        return self.include_dir.with_name("lib") / Path(library["path"]).name if library else None

    def recording(self) -> ir.Recording:
        return self.unsaved or self._saved

    def targets(self) -> list[str]:
        return list(self.recording())

    @functools.cached_property
    def _saved(self) -> ir.Recording:
        return api_json.load(self.folder / "api.json")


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
        migrate()
        default = layout.default_preset()
        self.name = default if name is None else name
        self.option = "" if self.name == default else f" --preset {self.name}"
        """The option that a suggested command needs to choose this preset."""
        file = layout.preset_file(self.name)
        self.preset, self.folder = Preset.load(file), file.parent
        for key in ("package", "headers"):
            if not self.preset.source.get(key):
                raise BindgenError(f"{file}: a preset with releases needs source.{key}")
        self.names = sorted(pin.parent.name for pin in self.folder.glob(f"*/{layout.PIN}"))
        self.current_file = self.folder / layout.CURRENT
        self._recorded = functools.cache(self._read)

    @property
    def current_name(self) -> str | None:
        return layout.read_name(self.current_file)

    def all(self) -> list[Release]:
        return in_order([self.get(name) for name in self.names], self.preset)

    def get(self, name: str | None = None) -> Release:
        """Return a release; by default the checked-in one."""
        name = name or self.current_name
        if name in self.names:
            return self._recorded(name)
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

    def _read(self, name: str) -> Release:
        return self.release(name, Pin.load(self.folder / name / layout.PIN))

    def release(self, name: str, pin: Pin) -> Release:
        include_dir = layout.download_folder(self.name, name) / "include"
        return Release(name, pin, self.folder / name, include_dir)


def catalogs_with_sources() -> list[Catalog]:
    """Open the default preset, and then each other one that can have releases."""
    default = Catalog()
    others = [each for each in layout.preset_names() if each != default.name]
    return [default, *(Catalog(e) for e in others if Preset.load(layout.preset_file(e)).source)]
