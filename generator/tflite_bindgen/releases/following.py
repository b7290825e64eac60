"""Brings a preset's builds and evidence up to a new release, as far as installed libraries prove.

Each change goes into the preset's file, so a machine without those libraries generates the same.
"""

from __future__ import annotations

import fnmatch
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..model import ir
from ..model.targets import host_name
from ..presets.preset import Preset
from ..support.errors import BindgenError
from ..support.markdown import code
from ..support.toml_edit import with_value
from ..surface.lineage import marks
from .catalog import Release, numbers
from .exports import exported_symbols
from .installed import Installed, file_of_build
from .package import reported_versions
from .telling import unlike_names


class Following:
    """`earlier` has the releases before the new one, oldest first."""

    def __init__(
        self, preset: Preset, file: Path, release: Release, earlier: Sequence[Release]
    ) -> None:
        self.preset, self._release = preset, release
        self._earlier = {each.name: each for each in earlier}
        self.text = file.read_bytes().decode(errors="surrogateescape")
        self.edits: list[str] = []
        self.to_do: list[str] = []

    def _set(self, table: str, name: str, **values: str | list[str]) -> bool:
        entries, text = getattr(self.preset, table), self.text
        entry = code(f'[{table}."{name}"]')
        said = " and ".join(f"{code(key)} to {_spelled(each)}" for key, each in values.items())
        for key, value in values.items():
            if (edited := with_value(text, (table, name, key), value)) is None:
                self.to_do.append(f"In {entry}, set {said}.")
                return False
            text = edited
        self.text = text
        self.preset = replace(self.preset, **{table: entries | {name: entries[name] | values}})
        self.edits.append(f"In {entry}, the upgrade set {said}.")
        return True

    def move_builds(self) -> None:
        """A build is a list of exports, so its file says all that there is to say."""
        own = {self._release.name: self._release}
        for name, build in self.preset.builds.items():
            old, target = (self._earlier | own).get(build["release"]), build["target"]
            if not old or target != host_name() or not (path := file_of_build(name, build)):
                continue
            try:
                exports = exported_symbols(path)
            except BindgenError:
                continue  # the table of libraries says why
            functions = _functions(self._release.recording().get(target))
            having = {each for each, symbol in functions.items() if symbol in exports}
            if old is not self._release and having <= set(_functions(old.recording().get(target))):
                continue
            lacks = [
                glob
                for glob in build.get("lacks", ())
                if (matched := fnmatch.filter(functions, glob)) and having.isdisjoint(matched)
            ]
            covered = {each for glob in lacks for each in fnmatch.filter(functions, glob)}
            lacks += sorted(functions.keys() - having - covered)
            values: dict[str, Any] = {"release": self._release.name, "lacks": lacks}
            if changed := {k: v for k, v in values.items() if v != build.get(k, [])}:
                self._set("builds", name, **changed)

    def move_evidence(self, libraries: Sequence[Installed]) -> bool:
        """Return whether any evidence has a new base. It takes both the version and the exports."""
        moved, new = False, self._release
        own = reported_versions(new, new.recording(), self.preset)
        for name, evidence in self.preset.evidence.items():
            base = self._earlier.get(evidence.get("base", ""))
            versions = [numbers(each)[:2] for each in evidence.get("versions", ())]
            if not base or (versions and own and versions[-1] < numbers(own[0])[:2]):
                continue
            found = [e.examined for e in libraries if e.examined and e.examined.releases == [name]]
            apis = [each.recording().get(host_name()) for each in (base, new)]
            signs = set[str]().union(*(_signs(apis, each.exports, self.preset) for each in found))
            if signs == {"newer"} and self._may_move(name, evidence, versions, own):
                moved |= self._set("evidence", name, base=new.name)
            elif signs != {"older"} and (signs or base.name == list(self._earlier)[-1]):
                self._ask(name, base, bool(found), "newer" in signs)
        return moved

    def _may_move(
        self,
        name: str,
        evidence: Mapping[str, Any],
        versions: Sequence[tuple[int, ...]],
        own: Sequence[str] | None,
    ) -> bool:
        """Whether what one library shows holds for all that the evidence covers."""
        # What was established against the old base may not hold against the new one.
        is_amended = not evidence.keys().isdisjoint(("like", "without", "symbols"))
        is_relied_on = any(each["release"] == name for each in self.preset.builds.values())
        if is_amended or is_relied_on or not versions:
            return False
        return versions[0] > numbers(own[1])[:2] if own else versions[0] == versions[-1]

    def _ask(self, name: str, base: Release, is_installed: bool, has_newer: bool) -> None:
        old, new = base.recording(), self._release.recording()
        unlike = unlike_names(old, new, self.preset)
        has_grown = _functions(ir.primary(new)).keys() - _functions(ir.primary(old)).keys()
        if not is_installed and (unlike or has_grown):
            why = "Its library is not installed: install it, and upgrade again"
        elif has_newer:
            why = "Its library exports some of the new functions, which proves no more than that"
        elif unlike:
            why = f"No export shows how its library declares {_spelled(unlike)}"
        else:
            return
        entry = code(f'[evidence."{name}"]')
        self.to_do.append(
            f"Check {entry}, which still starts from {code(base.name)}. {why}. "
            f"If it is like {code(self._release.name)}, change `base` or add `like`."
        )


def _signs(apis: Sequence[ir.Api | None], exports: set[str], preset: Preset) -> set[str]:
    """Return what a library's exports say of it, beside the first of two releases: newer, older."""
    signs = set()
    for constant, patterns in marks(apis, preset):
        # A build may leave out a header. Then what it lacks of that tells nothing.
        has_header = not exports.isdisjoint([*constant, *patterns])
        for symbol, pattern in patterns.items():
            is_new = pattern.endswith("+")
            if symbol in exports:
                signs.add("newer" if is_new else "older")
            elif is_new and has_header:
                signs.add("older")
    return signs


def _functions(api: ir.Api | None) -> dict[str, str]:
    declarations = api.declarations if api else ()
    return {e.name: e.symbol or e.name for e in declarations if isinstance(e, ir.Function)}


def _spelled(value: str | Sequence[str]) -> str:
    return code(value) if isinstance(value, str) else ", ".join(map(code, value)) or "nothing"
