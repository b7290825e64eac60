"""What an expression of a user's code stands for. Each kind of thing checks its own uses."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..change import Change

_MOST_OPTIONS = 8


class Use(NamedTuple):
    file: str
    line: int
    name: str
    kind: str
    detail: str
    certain: bool = True
    """False if the class of an object, or the arguments of a call, are not evident."""


@dataclass(slots=True)
class Site:
    """A line of a file, and the table that takes what is broken there, by package."""

    file: str
    line: int
    found: dict[tuple[str, Use], Change | None]
    of_unknown: Callable[[str, Site], Meaning]
    """Checks an attribute of an object whose class is not evident."""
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
    nodes: Sequence[ast.expr]
    """The positional arguments as they are written."""


class Meaning:
    """By itself, a thing that has nothing to do with the package, such as a number or a str."""

    is_evident = True
    """False if it may be an object of any class."""
    is_followed = False
    """Whether it may lead to a compared package."""
    is_name = False
    """Whether it is a module, class or function, as against a value."""
    is_module = False

    @property
    def package(self) -> str:
        """The compared package that it is, or is a name in."""
        return ""

    def escape(self, site: Site) -> None:
        """Check an expression whose value goes where it is not followed."""

    def store(self, name: str, value: Meaning) -> None:
        """Take an assignment to one of its attributes."""

    def everything(self) -> Iterable[tuple[str, Meaning]]:
        """Return what `import *` gives."""
        return ()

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

    def __post_init__(self) -> None:
        self.is_followed = self.each.is_followed

    def attribute(self, name: str, site: Site) -> Meaning:
        return PLAIN

    def item(self, site: Site, place: int | None = None) -> Meaning:
        return self.each


@dataclass
class Row(Meaning):
    """A tuple."""

    parts: Sequence[Meaning]

    def __post_init__(self) -> None:
        self.is_followed = any(each.is_followed for each in self.parts)

    def attribute(self, name: str, site: Site) -> Meaning:
        return PLAIN

    def item(self, site: Site, place: int | None = None) -> Meaning:
        is_within = place is not None and -len(self.parts) <= place < len(self.parts)
        return self.parts[place or 0] if is_within else either(self.parts)

    def unpack(self, count: int, site: Site) -> Sequence[Meaning]:
        return self.parts if count == len(self.parts) else super().unpack(count, site)


@dataclass
class OneOf(Meaning):
    """What differs from one path through the program to another."""

    is_followed = True
    options: Sequence[Meaning]

    def __post_init__(self) -> None:
        self.is_name = all(each.is_name for each in self.options)
        self.is_module = all(each.is_module for each in self.options)

    def mention(self, site: Site) -> None:
        for each in self.options:
            each.mention(site)

    def escape(self, site: Site) -> None:
        for each in self.options:
            each.escape(site)

    def attribute(self, name: str, site: Site) -> Meaning:
        return merged([each.attribute(name, site) for each in self.options])

    def call(self, call: Call, site: Site) -> Meaning:
        return merged([each.call(call, site) for each in self.options])

    def item(self, site: Site, place: int | None = None) -> Meaning:
        return merged([each.item(site, place) for each in self.options])

    def instance(self) -> Meaning:
        return merged([each.instance() for each in self.options])


@dataclass
class Doubted(Meaning):
    """What an attribute of an unknown object may be."""

    is_followed = True
    guess: Meaning

    def attribute(self, name: str, site: Site) -> Meaning:
        return doubted(self.guess.attribute(name, site.doubted()))

    def call(self, call: Call, site: Site) -> Meaning:
        return doubted(self.guess.call(call, site.doubted()))


def doubted(guess: Meaning) -> Meaning:
    return Doubted(guess) if guess.is_followed else UNKNOWN


def options_of(meaning: Meaning) -> Sequence[Meaning]:
    return meaning.options if isinstance(meaning, OneOf) else [meaning]


def merged(meanings: Sequence[Meaning]) -> Meaning:
    """Return what stands for all that is followed among several things."""
    if len(meanings) == 1 and meanings[0] is not NONE:
        return meanings[0]
    found: list[Meaning] = []
    for meaning in meanings:
        found += [each for each in options_of(meaning) if each.is_followed and each not in found]
    if not found:
        return either(meanings)
    return OneOf(found[:_MOST_OPTIONS]) if found[1:] else found[0]


def either(meanings: Sequence[Meaning]) -> Meaning:
    """Return what several expressions all stand for, apart from None, or else the names in them."""
    first, *rest = [each for each in meanings if each is not NONE] or [UNKNOWN]
    if all(each == first for each in rest):
        return first
    return merged([each for each in meanings if each.is_name])
