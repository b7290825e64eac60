"""The compared package, as a user's imports reach it."""

from __future__ import annotations

from collections.abc import Iterable

from ..compare import Diff
from .meaning import UNKNOWN, Meaning, Site
from .objects import ObjectNames, Objects
from .raw import Name, RawNames


class Package(Meaning):
    is_followed = is_name = is_module = True

    def __init__(self, name: str, diff: Diff) -> None:
        self._raw = RawNames(name, diff.changes, diff.old, diff.new)
        self._objects = diff.objects and ObjectNames(diff.objects, self._raw)
        self._module = diff.objects and diff.objects.module

    @property
    def package(self) -> str:
        return self._raw.package

    def attribute(self, name: str, site: Site) -> Meaning:
        if self._objects and name == self._module:
            (module := Objects(self._objects)).mention(site)
            return module
        return self._raw.named(name, site)

    def imported(self, module: str, site: Site) -> Meaning | None:
        """Return a module of the package, wherever the package itself is nested."""
        parts = module.split(".")
        if self.package not in parts:
            return None
        path = ".".join(parts[parts.index(self.package) + 1 :])
        found = self.attribute(path, site) if path else self
        return Name(self._raw, "") if isinstance(found, Name) else found

    def everything(self) -> Iterable[tuple[str, Meaning]]:
        return Name(self._raw, "").everything()

    def of_unknown(self, name: str, site: Site) -> Meaning:
        """Check an attribute of an object whose class is not evident."""
        self._raw.check_unknown(name, site)
        return self._objects.of_unknown(name, site) if self._objects else UNKNOWN
