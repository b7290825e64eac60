"""Works out how the earlier releases of an API differ from the one that a package shows."""

from __future__ import annotations

import string
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ..model import ir
from ..presets.preset import Preset
from .identifiers import class_body_identifier
from .identity import identities, renames
from .surface import Surface

SHOWN, ABSENT = "=", "-"


class Known(NamedTuple):
    """A recorded release, or a library that the preset has evidence for."""

    name: str
    versions: Sequence[str] | None
    recording: ir.Recording
    recorded: ir.Recording | None
    """The API of the release's headers, without the evidence; None for a library without any."""
    exports: Sequence[str] = ()
    """For a library without headers, the exports by which it is known."""


def letter_of(place: int) -> str:
    """Return the letter that stands for a release in a pattern."""
    letters = string.ascii_letters
    return letters[place] if place < len(letters) else chr(0x100 + place)


class Lineage:
    """`surfaces` has each release on one target, oldest first; None where it lacks that target."""

    def __init__(self, shown: Surface, surfaces: Sequence[Surface | None]) -> None:
        self._shown, self._surfaces, self.renamed = shown, surfaces, renames(shown)
        self.variants: list[set[str]] = [set() for _ in surfaces]
        """For each release, the declarations that no later one has alike, by its own names."""
        self.other_arity: set[str] = set()
        own = identities(shown, self.renamed)
        faces = dict(own)
        letters = {(name, each.facts): SHOWN for name, each in faces.items()}
        rows: list[dict[str, str]] = [{} for _ in surfaces]
        for place, surface in reversed(list(enumerate(surfaces))):
            if surface is shown:
                rows[place] = dict.fromkeys(own, SHOWN)
                continue
            for name, identity in identities(surface, self.renamed).items() if surface else ():
                kind = type(identity.declaration)
                if name not in faces and name not in shown.names.top.taken:
                    faces[name], letters[name, identity.facts] = identity, SHOWN
                elif name not in faces or type(faces[name].declaration) is not kind:
                    continue  # the name means something else by now
                if (name, identity.facts) not in letters:
                    letters[name, identity.facts] = letter_of(place)
                    self.variants[place].add(identity.name)
                    if _arity(identity.declaration) != _arity(faces[name].declaration):
                        self.other_arity.add(name)
                rows[place][name] = letters[name, identity.facts]
        patterns = {name: "".join(row.get(name, ABSENT) for row in rows) for name in sorted(faces)}
        self.patterns = {name: each for name, each in patterns.items() if set(each) != {SHOWN}}
        """For each name that differs, a letter per release: SHOWN, ABSENT or its variant's."""

    def enumerators(self) -> dict[str, dict[str, tuple[int | None, ...]]]:
        """Return, by enum, each release's value of the members that are not always as shown."""
        releases = [dict(self._enums(each)) if each else {} for each in self._surfaces]
        found: dict[str, dict[str, tuple[int | None, ...]]] = {}
        for enum, members in self._enums(self._shown):
            rows = {
                class_body_identifier(name): row
                for name, value in members.items()
                if set(row := tuple(each.get(enum, members).get(name) for each in releases))
                != {value}
            }
            found |= {enum: rows} if rows else {}
        return found

    def constants(self) -> dict[str, tuple[Any, ...]]:
        """Return each release's value of the constants that change, or have left their enum."""
        releases = [dict(_constants(each)) if each else {} for each in self._surfaces]
        shown_enums = dict(self._enums(self._shown))
        found: dict[str, tuple[Any, ...]] = {
            name: (value,) * len(releases)
            for surface in filter(None, self._surfaces)
            for enum, members in self._enums(surface)
            for name, value in members.items()
            if enum in shown_enums and name not in self._shown.names.top.taken
        }
        for name in {name for each in releases for name in each}:
            row = tuple(each.get(name) for each in releases)
            if len({repr(value) for value in row if value is not None}) > 1:
                found[name] = row
        return dict(sorted(found.items()))

    def _enums(self, surface: Surface) -> Iterator[tuple[str, dict[str, int]]]:
        for each in surface.api.declarations:
            if isinstance(each, ir.Enum) and (name := surface.names.of.get(each.name)):
                yield self.renamed.get(name, name), {e.name: e.value for e in each.members}


def _constants(surface: Surface) -> Iterator[tuple[str, Any]]:
    for each in surface.api.declarations:
        if isinstance(each, ir.Constant) and not each.address:
            yield surface.names.of[each.name], each.value
        for member in each.members if isinstance(each, ir.Enum) else ():
            if member.name in surface.names.enumerators:
                yield surface.names.of[member.name], member.value


def _arity(declaration: object) -> int | None:
    return len(declaration.type.parameters) if isinstance(declaration, ir.Function) else None


def marks(apis: Sequence[ir.Api | None], preset: Preset) -> list[tuple[list[str], dict[str, str]]]:
    """Return what tells the libraries of releases apart, for each header whose functions change.

    For one header, that is the functions that it always has, and a pattern for each other one:
    by release, + if declared, ABSENT if not, and ? if the header is not recorded.
    """
    homes = [
        {
            each.symbol or each.name: preset.stem_of(each.header)
            for each in (api.declarations if api else ())
            if isinstance(each, ir.Function)
        }
        for api in apis
    ]
    headers = [{preset.stem_of(e.path) for e in api.headers} if api else set() for api in apis]
    by_header: dict[str, tuple[list[str], dict[str, str]]] = {}
    for symbol, header in sorted({k: v for each in homes for k, v in each.items()}.items()):
        pattern = "".join(
            "+" if symbol in declared else ABSENT if header in recorded else "?"
            for declared, recorded in zip(homes, headers, strict=True)
        )
        constant, changing = by_header.setdefault(header, ([], {}))
        if ABSENT in pattern:
            changing[symbol] = pattern
        else:
            constant.append(symbol)
    return [each for _, each in sorted(by_header.items()) if each[1]]
