"""The source that an upgrade reads. It is fetched once, for all presets."""

from __future__ import annotations

import copy
import functools
import posixpath
import re
import tempfile
from pathlib import Path
from typing import NamedTuple

from ..presets.preset import Preset
from . import sources, tree
from .pin import Pin

_CPP = re.compile(rb"^\s*(?:namespace\b|class\s+\w|template\s*<)", re.MULTILINE)


class Tree(NamedTuple):
    """The part of a source that has one preset's headers."""

    source: sources.Source
    pinned: dict[str, str]


class Upstream:
    def __init__(self, kind: str, location: str, ref: str | None, scratch: Path) -> None:
        """`location` is a URL, a folder, an npm package, or a Debian package as PACKAGE/SUITE."""
        self.kind, self._location, self._scratch = kind, location, scratch
        self._source: sources.Git | sources.Archive | None = None
        self._pinned: dict[str, str] = {}
        self._at = functools.cache(self._fetch)
        if kind == "git":
            self._source = git = sources.Git(location, str(ref), scratch)
            self._pinned = {"url": sources.public(location), "ref": str(ref), "commit": git.commit}
        elif kind == "npm":
            self._source = sources.npm_package(location, scratch)
            self._pinned = {"package": location}
        elif kind == "apt":
            package, _, suite = location.partition("/")
            self._source, version = sources.debian_package(package, suite or "stable", scratch)
            self._pinned = {"package": package, "suite": suite or "stable", "version": version}

    def tree_of(self, preset: Preset) -> Tree | None:
        source, pinned = self._source, self._pinned
        if source is None:
            folder = tree.tree_at(Path(self._location), preset)
            return Tree(sources.Folder(folder), pinned) if folder else None
        if isinstance(source, sources.Archive):
            folders = [
                top
                for pattern in tree.first_headers(preset)
                for name in source.members
                if (top := name.rsplit("/", pattern.count("/") + 1)[0])
                if sources.matches(name.removeprefix(f"{top}/"), pattern)
            ]
            source = copy.copy(source)
            source.folder = min(folders, default="")
            pinned = pinned | {"folder": source.folder}
        return Tree(source, pinned) if tree.find_entries(source, preset, quiet=True)[1] else None

    def new_neighbours(self, pin: Pin, earlier: Pin) -> list[str]:
        """Return the C headers that have come beside the bound ones, and are not bound.

        A pin lists only what is bound, so just an earlier commit of this repository can tell.
        """
        git = self._source
        if not isinstance(git, sources.Git) or earlier.source.get("url") != pin.source["url"]:
            return []
        folders = set(map(posixpath.dirname, pin.entries))
        beside = [
            path
            for path in git.paths()
            if path.lower().endswith(".h")
            and posixpath.dirname(path) in folders
            and path not in pin.files
        ]
        new = [path for path in beside if not self._at(earlier.source["commit"]).has(path)]
        return [path for path, text in git.read(new).items() if not _CPP.search(text)]

    def _fetch(self, commit: str) -> sources.Git:

        return sources.Git(self._location, commit, Path(tempfile.mkdtemp(dir=self._scratch)))
