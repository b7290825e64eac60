"""What an expression of a user's code stands for. Each kind of thing checks its own uses."""

from __future__ import annotations

import ast
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ..change import Change


class Use(NamedTuple):
    file: str
    line: int
    name: str
    kind: str
    detail: str
    certain: bool = True
    """False if the class of an object, or the arguments of a call, are not evident."""


@dataclass(frozen=True)
class Site:
    """A line of a file, and the table that takes what is broken there, by package."""

    file: str
    line: int
    found: dict[tuple[str, Use], Change | None]
    certain: bool = True

    def note(self, package: str, name: str, change: Change | None, detail: str = "") -> None:
        kind, detail = (change.kind, detail or change.detail) if change else ("name-gone", detail)
        self.found[package, Use(self.file, self.line, name, kind, detail, self.certain)] = change

    def doubted(self) -> Site:
        return replace(self, certain=False)


class Call(NamedTuple):
    """A keyword of None is `**more`, and `is_open` says that there is that or `*more`."""

    positional: Sequence[Meaning]
    keywords: Mapping[str | None, tuple[Meaning, Site]]
    is_open: bool
    is_discarded: bool


class Meaning:
    """By itself, a thing that has nothing to do with the package, such as a number or a str."""

    is_evident = True
    """False if it may be an object of any class."""

    def mention(self, site: Site) -> None:
        """Check a variable that stands for it."""

    def attribute(self, name: str, site: Site) -> Meaning:
        return self

    def call(self, call: Call, site: Site) -> Meaning:
        return UNKNOWN

    def item(self, site: Site, place: int | None = None) -> Meaning:
        """Return what an index or a loop gives."""
        return UNKNOWN

    def slice(self, site: Site) -> Meaning:
        return Items(self.item(site))

    def unpack(self, count: int, site: Site) -> Sequence[Meaning]:
        return [self.item(site)] * count

    def instance(self) -> Meaning:
        """Return what it says as an annotation."""
        return UNKNOWN


class _Unknown(Meaning):
    is_evident = False


class _Module(Meaning):
    """Another module, which may hold anything."""

    def attribute(self, name: str, site: Site) -> Meaning:
        return UNKNOWN


PLAIN, NONE, UNKNOWN, MODULE = Meaning(), Meaning(), _Unknown(), _Module()


@dataclass
class Items(Meaning):
    """A sequence or an iterator."""

    each: Meaning

    def attribute(self, name: str, site: Site) -> Meaning:
        return PLAIN

    def item(self, site: Site, place: int | None = None) -> Meaning:
        return self.each


@dataclass
class Row(Meaning):
    """A tuple."""

    parts: Sequence[Meaning]

    def attribute(self, name: str, site: Site) -> Meaning:
        return PLAIN

    def item(self, site: Site, place: int | None = None) -> Meaning:
        is_within = place is not None and -len(self.parts) <= place < len(self.parts)
        return self.parts[place or 0] if is_within else either(self.parts)

    def unpack(self, count: int, site: Site) -> Sequence[Meaning]:
        return self.parts if count == len(self.parts) else super().unpack(count, site)


@dataclass
class Defined(Meaning):
    """A function of the user's. `given` has what C passes to it, once it is seen as a callback."""

    node: ast.AST
    result: Meaning = UNKNOWN
    given: Sequence[Meaning] = field(default=(), compare=False)

    def attribute(self, name: str, site: Site) -> Meaning:
        return UNKNOWN

    def call(self, call: Call, site: Site) -> Meaning:
        return self.result


def either(meanings: Sequence[Meaning]) -> Meaning:
    """Return what several expressions all stand for, apart from None."""
    first, *rest = [each for each in meanings if each is not NONE] or [UNKNOWN]
    return first if all(each == first for each in rest) else UNKNOWN
