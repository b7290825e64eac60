"""The compared package, as a user's imports reach it."""

from __future__ import annotations

from collections.abc import Iterator

from ..compare import Diff
from .meaning import UNKNOWN, Meaning, Site
from .objects import ObjectNames, Objects
from .raw import Name, RawNames


class Package(Meaning):
    def __init__(self, name: str, diff: Diff) -> None:
        self.name, self._raw = name, RawNames(name, diff.changes, diff.old, diff.new)
        self._objects = diff.objects and ObjectNames(diff.objects, self._raw)
        self._module = diff.objects and diff.objects.module

    def attribute(self, name: str, site: Site) -> Meaning:
        if self._objects and name == self._module:
            (module := Objects(self._objects)).mention(site)
            return module
        return self._raw.named(name, site)

    def imported(self, module: str | None, site: Site) -> Meaning | None:
        """Return a module of the package, wherever the package itself is nested."""
        parts = (module or "").split(".")
        if self.name not in parts:
            return None
        path = ".".join(parts[parts.index(self.name) + 1 :])
        found = self.attribute(path, site) if path else self
        return Name(self._raw, "") if isinstance(found, Name) else found

    def everything(self, module: Meaning) -> Iterator[tuple[str, Meaning]]:
        """Yield what `import *` gives."""
        if isinstance(module, Objects):
            return module.names.everything()
        return ((name, Name(self._raw, name)) for name in self._raw.paths)

    def of_unknown(self, name: str, site: Site) -> Meaning:
        """Check an attribute of an object whose class is not evident."""
        self._raw.check_unknown(name, site)
        return self._objects.of_unknown(name, site) if self._objects else UNKNOWN
