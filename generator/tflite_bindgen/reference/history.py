"""Which releases declare each name, and which libraries export it."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ..model import ir
from ..model.c_text import heading
from ..presets.preset import Preset
from ..surface.identity import identities, renames
from ..surface.lineage import Known
from ..surface.naming import Names
from ..surface.surface import Surface
from .comments import inline
from .directory import RELEASES, Directory
from .libraries import Library
from .view import Block, Code, Page, Paragraph, Row, Span, Table, Text, joined, prose, section

_BOUND = (
    "Only these releases are known, so when a name was added is a bound. “B or earlier” names the "
    "first of them that has it, and “after A” the last before that whose recorded headers lack it."
)
_BUILDS = (
    "A build may leave out what its headers declare. `load().supports(name)` asks the library "
    "that you have."
)


class _Release:
    """What one release has, under its own names and the newest ones."""

    def __init__(
        self,
        known: Known,
        surfaces: Mapping[str, Surface],
        preset: Preset,
        renamed: Mapping[str, str],
    ) -> None:
        self.known, self.name = known, known.name
        self.homes: dict[str, str] = {}
        """The header of each name, as `Preset.stem_of` calls it."""
        first: dict[Names, Surface] = {}  # a target that shares its names has nothing to add
        for surface in surfaces.values():
            first.setdefault(surface.names, surface)
        distinct = list(first.values())[::-1]  # so that the primary target has the last word
        stem_of = functools.cache(preset.stem_of)
        for name, header in itertools.chain(*map(_names, distinct)):
            owner, dot, member = name.partition(".")
            newest = renamed.get(owner, owner) + dot + member
            self.homes[name] = self.homes[newest] = stem_of(header)
        self.identities = {k: v for e in distinct for k, v in identities(e, renamed).items()}
        apis = (known.recorded or {}).values()
        self.recorded = {stem_of(each.path) for api in apis for each in api.headers}
        self.in_headers = {each.name for api in apis for each in api.declarations}


class _Answer(NamedTuple):
    verdict: str
    style: str
    remark: str
    declaration: str = ""


class History:
    """`known` is empty for headers that are of no recorded release. `surfaces` are its own."""

    def __init__(
        self,
        shown: Surface,
        known: Sequence[Known],
        surfaces: Sequence[Mapping[str, Surface]],
        libraries: Sequence[Library],
    ) -> None:
        self._preset, self._renamed = shown.preset, renames(shown)
        for newest in known[-1:]:
            later = renames(Surface(ir.primary(newest.recording), shown.preset))
            self._renamed |= {k: v for k, v in later.items() if v not in shown.names.top.taken}
        self._shown = identities(shown, self._renamed)
        self._releases = [
            _Release(*each, shown.preset, self._renamed)
            for each in zip(known, surfaces, strict=True)
        ]
        self._symbols = {
            each.symbol or each.name
            for each in shown.api.declarations
            if isinstance(each, ir.Function | ir.Variable)
        }
        self.libraries = [each for each in libraries if each.exports & self._symbols]

    @property
    def columns(self) -> list[str]:
        return ["Added"] if self._releases else []

    def cells(self, name: str) -> list[Text]:
        return [[prose(self._bound(name))] for _ in self.columns]

    def facts(self, name: str) -> list[tuple[str, Text]]:
        if not (bound := self._bound(name)):
            return []
        first = next((each.identities[name].name for each in self._having(name)), name)
        then = [prose(", at first as "), Span(first)] if first != name else []
        return [("Added", [prose(bound), *then, prose(" "), prose("(only a bound)", RELEASES)])]

    def _bound(self, name: str) -> str:
        """`name` is a Python name, with its class in front if it is a member."""
        before = list(itertools.takewhile(lambda each: name not in each.homes, self._releases))
        if len(before) == len(self._releases):
            return ""
        first = self._releases[len(before)]
        # Where a header is not recorded, a release may well have had the name.
        lacking = [each.name for each in before if first.homes[name] in each.recorded]
        return f"{first.name} or earlier" + (f", after {lacking[-1]}" if lacking else "")

    def availability(self, name: str, symbol: str, directory: Directory) -> list[Block]:
        """Return the tables of the releases and libraries that have a function or variable."""
        name, rows = self._renamed.get(name, name), []
        answers = [(each.name, self._answer(each, name, symbol)) for each in self._releases]
        for answer, group in itertools.groupby(answers, key=lambda each: each[1]):
            releases = prose(", ".join(release for release, _ in group))
            text = [Span(answer.verdict, style=answer.style), *inline(answer.remark, directory)]
            code = [Code(directory.linked(answer.declaration))] if answer.declaration else []
            rows.append(Row([[releases], text], below=code))
        others = {_symbol(e.identities[name].declaration) for e in self._having(name)} - {symbol}
        exports = [
            Row([[prose(each.name)], _exported(each, symbol, others)]) for each in self.libraries
        ]
        if not (rows or exports):
            return []
        return [
            Table(["Library", "Exports it"], exports, "pairs"),
            Table(["Release", "Declares it"], rows, "pairs"),
            Paragraph(inline(_BUILDS, directory)),
        ]

    def _having(self, name: str) -> list[_Release]:
        return [each for each in self._releases if name in each.identities]

    def _answer(self, release: _Release, name: str, symbol: str) -> _Answer:
        found, has_headers = release.identities.get(name), release.known.recorded is not None
        if not found:
            homes = {each.homes[name] for each in self._having(name)}
            if homes and homes <= release.recorded:
                return _Answer("No", "break", "")
            why = "its recorded headers lack it, but not all are recorded"
            return _Answer(
                "Unknown", "review", f": {why if has_headers else 'no headers are recorded'}"
            )
        declaration = found.declaration
        assert isinstance(declaration, ir.Declaration)
        remarks = [f"as `{_symbol(declaration)}`"] if _symbol(declaration) != symbol else []
        shown = self._shown.get(name)
        differs = bool(shown and _type_in(shown.facts) != _type_in(found.facts))
        remarks += ["with other types"] if differs else []
        # Evidence says how a library differs from its base, and is silent on the rest.
        base = None if has_headers else self._preset.evidence[release.name]["base"]
        is_assumed = any(e.name == base and e.identities[name] == found for e in self._having(name))
        if is_assumed:
            remarks.append(f"since {base} does; no headers are recorded")
        elif declaration.name not in release.in_headers:
            remarks.append("by the preset's evidence, not from its own headers")
        remark = "".join(f", {each}" for each in remarks)
        verdict, style = ("Assumed", "review") if is_assumed else ("Yes", "safe")
        return _Answer(verdict, style, remark, f"{heading(declaration)};" if differs else "")

    def elsewhere(self, directory: Directory) -> Iterator[tuple[str, Text]]:
        """Yield each name that the shown release lacks, with the releases that have it."""
        for name in sorted({name for each in self._releases for name in each.homes}):
            if "." not in name and not directory.href(name):
                yield name, [prose(", ".join(e.name for e in self._releases if name in e.homes))]

    def page(self, directory: Directory, elsewhere: Sequence[Row]) -> Page:
        releases = [Row([[prose(each.name)], self._basis(each)]) for each in self._releases]
        total = len(self._symbols)
        libraries = [
            Row([[prose(each.name)], [prose(f"{len(each.exports & self._symbols)} of {total}")]])
            for each in self.libraries
        ]
        read = (
            "Their exports were read when this reference was built. "
            if libraries
            else "No library was at hand when this reference was built. "
        ) + "`tflite-bindgen reference --library PATH` adds one."
        sections = [
            *section(
                "Releases",
                Table(["Release", "Known from"], releases, "pairs"),
                Paragraph([prose(_BOUND)] if releases else []),
            ),
            *section(
                "Libraries",
                Table(["Library", "Functions and variables that it exports"], libraries, "pairs"),
                Paragraph(inline(f"{read} {_BUILDS}", directory.within(hidden=["reference"]))),
            ),
            *section("Names of other releases", Table(["Name", "Releases"], elsewhere, "pairs")),
        ]
        return Page(RELEASES, "list", "Releases and libraries", [], sections)

    def _basis(self, release: _Release) -> Text:
        evidence, versions = self._preset.evidence.get(release.name), release.known.versions
        if evidence and release.known.recorded is None:
            text = f"No headers. The preset's evidence, which starts from {evidence['base']}."
        else:
            text = "Its recorded headers" + (", and the preset's evidence." if evidence else ".")
        if versions and any(each != "0" for each in versions):
            text += f" Its libraries report version {' to '.join(dict.fromkeys(versions))}."
        return [prose(text)]


def _symbol(declaration: object) -> str:
    assert isinstance(declaration, ir.Declaration)
    return getattr(declaration, "symbol", None) or declaration.name


def _type_in(facts: object) -> object:
    """A function's or variable's identity is its symbol and its type."""
    return facts[1] if isinstance(facts, tuple) else facts


def _exported(library: Library, symbol: str, others: set[str]) -> Text:
    if symbol in library.exports:
        return [Span("Yes", style="safe")]
    if found := sorted(others & library.exports):
        return [Span("Yes", style="safe"), prose(", as "), *joined(list(map(Span, found)), " and ")]
    return [Span("No", style="break")]


def _names(surface: Surface) -> Iterator[tuple[str, str]]:
    """Yield each Python name, with its header."""
    names = surface.names
    for callback in surface.callbacks.all:
        yield callback.path, callback.header
    for each in surface.api.declarations:
        if name := names.of.get(each.name):
            yield name, each.header
            for field in names.fields(each).values() if isinstance(each, ir.Record) else ():
                yield f"{name}.{field}", each.header
        for member in each.members if isinstance(each, ir.Enum) else ():
            yield names.of[member.name], each.header
