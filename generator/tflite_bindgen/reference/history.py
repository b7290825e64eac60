"""The first recorded release that has each name."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from ..model import ir
from ..presets.preset import Preset
from ..surface.surface import Surface


class History:
    def __init__(self, recordings: Mapping[str, ir.Recording], preset: Preset) -> None:
        self._first: dict[str, str] = {}
        for release, recording in recordings.items():
            for name in _names(Surface(next(iter(recording.values())), preset)):
                self._first.setdefault(name, release)

    def since(self, name: str) -> str:
        """`name` is a Python name, with its class in front if it is a member."""
        return self._first.get(name, "")


def _names(surface: Surface) -> Iterator[str]:
    names = surface.names
    yield from names.of.values()
    for callback in surface.callbacks.all:
        yield callback.path
    for each in surface.api.declarations:
        if isinstance(each, ir.Record) and each.name in names.of:
            yield from (f"{names.of[each.name]}.{field}" for field in names.fields(each).values())
