"""The files of a user's program, and what its imports lead to."""

from __future__ import annotations

import ast
import contextlib
import functools
import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ...support.errors import BindgenError
from .facts import Facts
from .meaning import NONE, UNKNOWN, Meaning, Site
from .package import Package

Place = tuple[str, ...]
"""The parts of a module's absolute path, without `.py` or `__init__.py`."""


def _python_files(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
    for folder, folders, files in os.walk(path):
        visible = sorted(each for each in folders if not each.startswith("."))
        folders[:] = [] if "pyvenv.cfg" in files else visible
        yield from (Path(folder, name) for name in sorted(files) if name.endswith(".py"))


@contextlib.contextmanager
def as_python(file: str) -> Iterator[None]:
    """Blame a file for what keeps it from being read."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    except (SyntaxError, ValueError, RecursionError) as error:
        line = f":{error.lineno}" if getattr(error, "lineno", None) else ""  # type: ignore[union-attr]
        reason = getattr(error, "msg", error)
        raise BindgenError(f"{file}{line}: cannot be read as Python: {reason}") from None


def _place(file: str) -> Place:
    path = Path(os.path.abspath(file))
    return path.parent.parts if path.stem == "__init__" else (*path.parent.parts, path.stem)


class Program:
    def __init__(self, paths: Sequence[Path], packages: Sequence[Package]) -> None:
        self.packages, self.facts = packages, Facts()
        self.find = functools.cache(self._find)
        self.trees: dict[str, ast.Module] = {}
        self._by_name: dict[str, dict[Place, None]] = {}
        """The modules and the folders above them, by their last part."""
        files = {each.resolve(): each for path in paths for each in _python_files(path)}
        for file in map(str, files.values()):
            with as_python(file):
                self.trees[file] = ast.parse(Path(file).read_bytes())
            place = _place(file)
            for end in range(len(place)):
                self._by_name.setdefault(place[end], {})[place[: end + 1]] = None
        self._regular = {_place(each) for each in self.trees if Path(each).stem == "__init__"}

    def at(self, place: Place) -> Module | None:
        return Module(self, place) if place and place in self._by_name.get(place[-1], ()) else None

    def module_of(self, file: str) -> Module:
        return Module(self, _place(file))

    def _find(self, dotted: str, level: int, importer: str) -> Module | None:
        """Return the scanned module that a file's import means. `level` counts its leading dots."""
        parts, folder = tuple(filter(None, dotted.split("."))), _place(importer)
        folder = folder if Path(importer).stem == "__init__" else folder[:-1]
        if level or not parts:
            return self.at(folder[: len(folder) + 1 - level] + parts)
        # The search path is not known. The nearest folder that could be on it is taken.
        roots = [
            place[: -len(parts)]
            for place in self._by_name.get(parts[-1], ())
            if place[-len(parts) :] == parts
        ]
        is_standard = parts[0] in sys.stdlib_module_names
        likely = [e for e in roots if e not in self._regular and (e == folder or not is_standard)]
        if not likely and folder in roots and not is_standard:
            likely = [folder]  # a script inside a package
        if not likely:
            return None
        root = max(likely, key=lambda each: (len(os.path.commonprefix([each, folder])), -len(each)))
        return Module(self, root + parts)


@dataclass
class Module(Meaning):
    """A scanned module or package. Its facts are its global names."""

    is_followed = is_name = is_module = True
    program: Program = field(compare=False)
    place: Place

    def attribute(self, name: str, site: Site) -> Meaning:
        found = self.program.facts.get(self.place, name) or UNKNOWN
        if not found.is_followed:
            return self.program.at((*self.place, name)) or UNKNOWN
        found.mention(site)
        return found

    def store(self, name: str, value: Meaning) -> None:
        if value is not NONE:
            self.program.facts.add(self.place, name, value)

    def everything(self) -> Iterator[tuple[str, Meaning]]:
        facts = self.program.facts
        names, listed = dict(facts.all(self.place)), facts.all((self.place, "__all__"))
        for name in listed or [each for each in names if not each.startswith("_")]:
            yield name, names.get(name) or self.program.at((*self.place, name)) or UNKNOWN
