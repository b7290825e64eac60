"""What OLD and NEW stand for: a recorded release, a path, or a revision of a repository."""

from __future__ import annotations

import os
import posixpath
import re
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from ...emit import output
from ...releases.catalog import Catalog
from ...releases.pin import stays_inside
from ...support.errors import BindgenError

if TYPE_CHECKING:
    from ...releases.sources import Git

_INCLUDE = re.compile(rb'(?m)^(?:\xef\xbb\xbf)?[ \t]*#[ \t]*include[ \t]*(["<])([^">\n\0]+)[">]')


def includes_in(content: bytes) -> list[tuple[bool, str]]:
    """Return whether each #include is quoted, and its name, whatever its conditions."""
    return [(mark == b'"', os.fsdecode(name)) for mark, name in _INCLUDE.findall(content)]


@dataclass(frozen=True)
class Side:
    name: str
    path: Path | None = None
    """None for a release, and for a whole revision that is not yet written out."""
    git: Git | None = None
    export: Path | None = None
    """The folder that stands for the top of a revision."""

    @property
    def is_release(self) -> bool:
        return not (self.path or self.git)

    @property
    def is_tree(self) -> bool:
        return self.path.is_dir() if self.path else not self.is_release

    def on_disk(self, inner: str = "") -> Side:
        """Write out a revision's headers at or below `inner`, and whatever they might include."""
        if self.path or not (self.git and self.export):
            return self
        paths = [each for each in self.git.paths() if stays_inside(each)]
        below = [each for each in paths if not inner or f"{each}/".startswith(f"{inner}/")]
        if not below:
            raise BindgenError(f"{self.name}: that revision has no such file or folder")
        files: dict[str, bytes] = {}
        wanted = [each for each in below if each == inner or each.lower().endswith(".h")]
        while wanted:
            files |= (fresh := self.git.read(wanted))
            names = {posixpath.basename(e) for text in fresh.values() for _, e in includes_in(text)}
            wanted = [e for e in paths if posixpath.basename(e) in names and e not in files]
        (self.export / ("" if inner in files else inner)).mkdir(parents=True, exist_ok=True)
        output.apply({self.export / name: content for name, content in files.items()})
        return replace(self, path=self.export / inner)

    def worded(self, message: object) -> str:
        """Name the files of a revision as git does, and not by their temporary folder."""
        ref = self.name.partition(":")[0]
        return (
            str(message).replace(f"{self.export}{os.sep}", f"{ref}:")
            if self.export
            else str(message)
        )


def shown(file: str, sides: Sequence[Side]) -> str:
    """Return a file's path from the top of its revision, or else from the current folder."""
    tops = [*(side.export for side in sides if side.export), Path.cwd()]
    inside = (Path(file).relative_to(top) for top in tops if Path(file).is_relative_to(top))
    return next(inside, Path(file)).as_posix()


def open_sides(arguments: Namespace, catalogs: Sequence[Catalog], scratch: Path) -> list[Side]:
    sides = []
    for role in ("old", "new"):
        name = getattr(arguments, role)
        if not name:
            raise BindgenError(f"{role.upper()} is empty")
        if any(name in each.names for each in catalogs):
            sides.append(Side(name))
        elif os.path.exists(name):
            sides.append(Side(name, Path(os.path.abspath(name))))
        elif arguments.git:
            sides.append(_revision(name, arguments.git, scratch / role))
        else:
            recorded = "".join(f"; {each.name}: {each.inventory()}" for each in catalogs)
            raise BindgenError(
                f"{name}: no such file, folder or release, and no --git URL for a tag{recorded}"
            )
    return sides


def _revision(name: str, url: str, scratch: Path) -> Side:
    from ...releases import sources

    ref, colon, inner = name.partition(":")
    scratch.mkdir()
    with sources.reaching(url):
        side = Side(name, git=sources.Git(url, ref, scratch), export=scratch / "files")
        return side.on_disk(posixpath.normpath(f"/{inner}").lstrip("/")) if colon else side
