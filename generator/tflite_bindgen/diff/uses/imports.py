"""Follows imports, whether they are statements or calls."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field

from .meaning import MODULE, PLAIN, UNKNOWN, Call, Meaning, Site, merged, options_of
from .program import Program

_IMPORTERS = ("importlib.import_module", "importlib.__import__", "pytest.importorskip")


class Imports:
    """The imports of one file."""

    def __init__(self, program: Program, file: str) -> None:
        self._program, self._file = program, file
        self.packages: set[str] = set()
        """The compared packages that it names."""

    def of_package(self, dotted: str, site: Site) -> Meaning | None:
        for package in self._program.packages:
            if found := package.imported(dotted, site):
                self.packages.add(package.package)
                return found
        return None

    def module(self, dotted: str, level: int, site: Site) -> Meaning:
        found = self.of_package(dotted, site) or self._program.find(dotted, level, self._file)
        if found is None and any(each.startswith(f"{dotted}.") for each in _IMPORTERS):
            return Importer(self, dotted)
        return found or MODULE

    def top(self, dotted: str, site: Site) -> Meaning:
        """Return what `import a.b` binds to `a`."""
        first, *rest = dotted.split(".")
        self.module(dotted, 0, site)
        found = self.module(first, 0, site)
        for package in self._program.packages:
            if found is MODULE and package.package in rest:
                return Above(rest[: rest.index(package.package) + 1], package)
        return found

    def text(self, value: str) -> Meaning:
        """Return what a string stands for, which matters only if it names a compared package."""
        parts = value.split(".")
        is_package = any(each.package in parts for each in self._program.packages)
        return ModuleName(value) if is_package and all(map(str.isidentifier, parts)) else PLAIN


@dataclass
class ModuleName(Meaning):
    is_followed = is_name = True
    dotted: str

    def attribute(self, name: str, site: Site) -> Meaning:
        return PLAIN


@dataclass
class Above(Meaning):
    """A package that is not scanned, and holds a compared one."""

    is_followed = is_name = is_module = True
    path: list[str]
    inner: Meaning

    def attribute(self, name: str, site: Site) -> Meaning:
        if name != self.path[0]:
            return UNKNOWN
        return Above(self.path[1:], self.inner) if self.path[1:] else self.inner


@dataclass
class Importer(Meaning):
    """A function that imports by name, or its module."""

    is_followed = is_name = True
    imports: Imports = field(compare=False)
    dotted: str

    def attribute(self, name: str, site: Site) -> Meaning:
        dotted = f"{self.dotted}.{name}"
        return Importer(self.imports, dotted) if dotted in _IMPORTERS else UNKNOWN

    def call(self, call: Call, site: Site) -> Meaning:
        given = [*call.positional, *(e for name, (e, _) in call.keywords.items() if name == "name")]
        names = (
            [e.dotted for e in options_of(given[0]) if isinstance(e, ModuleName)] if given else []
        )
        if not names and call.nodes and isinstance(first := call.nodes[0], ast.Constant):
            names = [str(first.value)]
        if self.dotted.endswith("__import__") and len(call.positional) + len(call.keywords) == 1:
            return merged([self.imports.top(each, site) for each in names])
        levels = {each: len(each) - len(each.lstrip(".")) for each in names}
        return merged([self.imports.module(each[n:], n, site) for each, n in levels.items()])
