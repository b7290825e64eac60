"""Says where to get a function that the loaded library lacks, without loading another."""

from __future__ import annotations

import fnmatch
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .fit import ABSENT, Fit, Releases


class Build(NamedTuple):
    """A library that exports the functions of one release, but for those that it `lacks`."""

    name: str
    file: str
    target: str
    """Where its exports were read."""
    release: str
    lacks: Sequence[str]


def advice(name: str, releases: Releases, fit: Fit, package: str, variable: str) -> Iterator[str]:
    """Yield a sentence on the releases that declare a function, and those on who exports it."""
    patterns = (each for each, names in releases.variants.items() if name in names.split())
    letters = next(patterns, "=" * len(releases.known))
    declaring = [each for each, own in zip(releases.known, letters, strict=True) if own != ABSENT]
    recorded = [each.name for each in declaring if each.evidence is None]
    if recorded and any(letters[place] == ABSENT for place in fit.candidates):
        yield f"The library is {fit}; the function is declared in {', '.join(recorded)}."
    builds = [Build(*each) for each in releases.builds]
    having = [
        build
        for build in builds
        if any(each.name == build.release for each in declaring)
        and not any(fnmatch.fnmatchcase(name, glob) for glob in build.lacks)
    ]
    for each in having:
        yield f"{each.name} exports it on {each.target}, in {each.file}."
    if having:
        yield f"To use such a library, set {variable} to its path, or call {package}.load(path)."
    elif builds:
        checked = ", ".join(f"{each.name} on {each.target}" for each in builds)
        yield f"None of these is known to export it: {checked}."
