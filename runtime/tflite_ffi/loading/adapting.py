"""Makes a package's records, enums and callback classes those of the loaded library."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ..calling.callbacks import FunctionKind
from ..errors import IncompatibleLibraryError
from ..types.record_kind import RecordKind, shape_of
from .fit import ABSENT, Fit, Releases

SHOWN = "="
"""In a pattern, a release that declares the name as the package shows it."""


def newest_of(values: Sequence[Any]) -> Any:
    """Return a constant's value in the newest release that has it."""
    return next(each for each in reversed(values) if each is not None)


class Variants:
    """How one library declares each name. `define(module, name)` finds a variant's definition."""

    def __init__(
        self, releases: Releases, fit: Fit, library: str, define: Callable[[str | None, str], Any]
    ) -> None:
        self.releases, self.fit, self._library, self._define = releases, fit, library, define
        self._letters: dict[str, Sequence[str]] = {}
        for pattern, names in releases.variants.items():
            letters = list(dict.fromkeys(pattern[place] for place in fit.candidates))
            if letters != [SHOWN]:
                self._letters |= dict.fromkeys(names.split(), letters)

    def differs_from(self, other: Variants, name: str) -> bool:
        return list(self._letters.get(name, SHOWN)) != list(other._letters.get(name, SHOWN))

    def supports(self, name: str) -> bool:
        """Whether the library has a record, a `Record.field` or an enumerator as Python sees it."""
        record, _, field = name.partition(".")
        if field:
            found = {
                next((e.identity for e in shape_of(variant)[0] if e.name == field), None)
                for variant in self._variants_of(record)
            }
            return len(found) == 1 and None not in found
        for enumerators in self.releases.enumerators.values():
            if name in enumerators:
                return not isinstance(self._value_or_refusal(name, enumerators[name]), str)
        return self.is_known(name) and self._define(None, name) is not None

    def _variants_of(self, name: str) -> list[Any]:
        modules = self.releases.modules
        letters = self._letters.get(name, SHOWN)
        return [
            None if each == ABSENT else self._define(modules.get(each), name) for each in letters
        ]

    def is_known(self, name: str) -> bool:
        """Whether all the releases that the library may be of declare a name, and alike."""
        letters = self._letters.get(name, SHOWN)
        return len(letters) == 1 and ABSENT not in letters

    def modules_of(self, name: str) -> list[str | None]:
        """Return the module of each declaration that the library may have."""
        letters = self._letters.get(name, SHOWN)
        return [self.releases.modules.get(each) for each in letters if each != ABSENT]

    def module_of(self, name: str) -> str | None:
        """Return the module with the library's declaration; None if the package shows that."""
        if not self.is_known(name):
            raise IncompatibleLibraryError(self.refusal(name))
        return self.modules_of(name)[0]

    def refusal(self, name: str, cause: str = "", way_out: str = "") -> str:
        """Say that a declaration cannot be used, why, and what can be done."""
        if not cause:
            is_sure = len(self.fit.candidates) == 1
            cause = (
                "nothing says how that declares it"
                if is_sure
                else "the releases around it do not all declare it alike"
            )
        way_out = way_out or (
            "Load another library, or record this one's headers with `tflite-bindgen upgrade`"
        )
        return (
            f"{name} cannot be used with {self._library}, which is {self.fit}: {cause}. {way_out}."
        )

    def value(self, name: str, values: Sequence[Any]) -> Any:
        found = {values[place] for place in self.fit.candidates}
        if len(found) > 1 or None in found:
            raise IncompatibleLibraryError(self.refusal(name))
        return found.pop()

    def adapt(self, earlier: Variants | None) -> None:
        """Change the classes in place, so that those imported before the library follow too."""
        names = dict.fromkeys([*self._letters, *(earlier._letters if earlier else ())])
        kinds = {name: getattr(self._define(None, name), "_kind_", None) for name in names}
        for name, kind in kinds.items():
            if isinstance(kind, RecordKind | FunctionKind):
                kind.adopt(self._variants_of(name), self.refusal)
        for kind in kinds.values():
            if isinstance(kind, RecordKind):
                kind.review_instances(self.refusal)
        if "newer" in (self.fit.relation, earlier and earlier.fit.relation):
            self._expect_growth()
        for enum, members in self.releases.enumerators.items():
            values = {name: self._value_or_refusal(name, each) for name, each in members.items()}
            if earlier or self.fit.candidates != (len(self.releases.known) - 1,):
                self._define(None, enum)._kind_.adopt(values)

    def _expect_growth(self) -> None:
        """Tell each record that has grown before whether the library may have a larger one."""
        cause = "it has grown before, and a larger one would be passed in another way"
        for pattern, names in self.releases.variants.items():
            modules = [self.releases.modules[each] for each in set(pattern) - {SHOWN, ABSENT}]
            for name in names.split() if modules else ():
                kind = getattr(cls := self._define(None, name), "_kind_", None)
                if isinstance(kind, RecordKind):
                    sizes = [shape_of(self._define(each, name))[1] for each in modules]
                    has_grown = any(0 < size < shape_of(cls)[1] for size in sizes)
                    refusal = self.refusal(f"A {name} by value", cause)
                    kind.expect_growth(
                        refusal if has_grown and self.fit.relation == "newer" else None
                    )

    def _value_or_refusal(self, name: str, values: Sequence[int | None]) -> int | str:
        try:
            return int(self.value(name, values))
        except IncompatibleLibraryError as error:
            return str(error)
