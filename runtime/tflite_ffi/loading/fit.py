"""Decides which releases a library may be of, from its version and its exports."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

ABSENT = "-"
"""In a pattern, a release that does not declare the name."""
_DECLARED = "+"


class Release(NamedTuple):
    """A recorded release, or a library that the preset has evidence for."""

    name: str
    versions: tuple[str, str] | None = None
    """The oldest and the newest version that its libraries report, if they report one."""
    evidence: tuple[str, ...] | None = None
    """None for a recorded release; else the exports by which the library is known."""


class Fit(NamedTuple):
    """The releases that a library may be of. A declaration is safe if they all have it alike."""

    candidates: tuple[int, ...]
    """Their indices in `Releases.known`."""
    releases: tuple[str, ...]
    """Their names."""
    relation: str
    """exact, between, older (than all) or newer (than all)."""

    def __str__(self) -> str:
        first, last = self.releases[0], self.releases[-1]
        return {
            "exact": f"of {first}" if first == last else f"of a release from {first} to {last}",
            "between": f"between {first} and {last}",
            "older": f"older than {first}",
            "newer": f"newer than {last}",
        }[self.relation]


class Releases(NamedTuple):
    """What a package knows of its releases, oldest first. A pattern has a letter for each."""

    known: Sequence[Release]
    marks: Sequence[tuple[str, Mapping[str, str]]] = ()
    """For each header: the functions that every release has, and the others by pattern.

    In these patterns, `+` is declared, `-` is not, and `?` means that the header is not recorded.
    """
    modules: Mapping[str, str] = {}
    """The module of each letter in `variants`."""
    variants: Mapping[str, str] = {}
    """By pattern, the names that differ. `=` is as the package shows it, and `-` is absent."""
    enumerators: Mapping[str, Mapping[str, Sequence[int | None]]] = {}
    """By enum, the members that are absent or have another value in some release."""
    constants: Mapping[str, Sequence[object]] = {}
    """The constants and enumerators whose value differs, or that only earlier releases have."""
    builds: Sequence[tuple[str, str, str, str, Sequence[str]]] = ()
    """The libraries whose exports are known, each as the fields of a `missing.Build`."""

    def fit(self, version: str | None, exports: Callable[[str], bool]) -> Fit:
        newer_than, older_than = set[int](), set[int]()
        for place, is_newer in self._signs_of_exports(exports):
            (newer_than if is_newer else older_than).add(place)
        by_exports, unproven = newer_than | older_than, set()
        for place, release in enumerate(self.known):
            order = _compare(version, release.versions)
            if order:
                (newer_than if order > 0 else older_than).add(place)
            elif release.evidence is not None:
                has_version = bool(version) == bool(release.versions)
                if has_version and all(map(exports, release.evidence)):
                    return self._of([place], "exact")
                unproven.add(place)
        everything = range(len(self.known))
        if exact := set(everything) - newer_than - older_than - unproven:
            return self._of(sorted(exact), "exact")
        if not older_than:
            return self._of(everything[-1:], "newer")
        orders = {_compare(version, each.versions) for each in self.known}
        if not newer_than or orders == {-1}:
            return self._of(everything, "older")
        first, last = max(newer_than), min(older_than)
        if last <= first:
            first, last = max(last - 1, 0), min(first + 1, everything[-1])
        # A version that several releases report says nothing of its place among them.
        while first and first not in by_exports and self._has_stale_version(first):
            first -= 1
        if orders == {1}:  # a later release may have dropped what makes it look older
            return self._of(everything[first:], "newer")
        return self._of(range(first, last + 1), "between")

    def _of(self, places: Sequence[int], relation: str) -> Fit:
        return Fit(tuple(places), tuple(self.known[place].name for place in places), relation)

    def _has_stale_version(self, place: int) -> bool:
        oldest = [each.versions and each.versions[0] for each in self.known]
        return oldest[place] is not None and oldest.count(oldest[place]) > 1

    def _signs_of_exports(self, exports: Callable[[str], bool]) -> Iterator[tuple[int, bool]]:
        """Yield each release that the exports rule out, and whether the library is newer."""
        for constant, patterns in self.marks:
            signs = {each: set(map(exports, names.split())) for each, names in patterns.items()}
            lacks_some = any(False in each for each in signs.values())
            # A build may leave out a header, or a part. Then what it lacks of that tells nothing.
            is_whole = lacks_some and bool(constant) and all(map(exports, constant.split()))
            for pattern, found in signs.items():
                for is_exported in found:
                    unlike, like = (ABSENT, _DECLARED) if is_exported else (_DECLARED, ABSENT)
                    for place, letter in enumerate(pattern if is_exported or is_whole else ""):
                        later, earlier = like in pattern[place:], like in pattern[:place]
                        if letter == unlike and (later or earlier):
                            yield place, later


def _numbers(version: str) -> tuple[int, ...]:
    """Return the major and the minor number: a patch changes no declaration."""
    return tuple(int(number) for number in re.findall(r"\d+", version)[:2])


def _compare(version: str | None, versions: tuple[str, str] | None) -> int:
    """Return 1 if a version is above a range, -1 if it is below, and else 0."""
    numbers = _numbers(version or "")
    if not numbers or not versions:
        return 0
    return (numbers > _numbers(versions[1])) - (numbers < _numbers(versions[0]))
