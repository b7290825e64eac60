"""Lowers what lets one package fit the library of any release that it knows."""

from __future__ import annotations

import fnmatch
import re
import textwrap
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ...model import ir
from ...model.targets import TARGETS
from ...presets.preset import Preset
from ...support.errors import BindgenError
from ...surface.identifiers import Namespace
from ...surface.lineage import Known, Lineage, letter_of, marks
from ...surface.surface import Surface, surfaces_of
from . import view
from .constants import constants_of, typed_literal
from .context import Context
from .declarations import Lowered, names_in
from .modules import build_module, merge, openings
from .python_text import docstring, keywords, literal


class Releases:
    """The earlier releases of a package. `shown` has the newest, which the stubs show."""

    def __init__(
        self, known: Sequence[Known], shown: Mapping[str, Surface], preset: Preset
    ) -> None:
        self._known, self._shown, self._preset = known, shown, preset
        apis = {target: each.api for target, each in shown.items()}
        self.surfaces = [
            shown if each.recording == apis else surfaces_of(each.recording, preset)
            for each in known
        ]
        self.lineages = {
            target: Lineage(surface, [each.get(target) for each in self.surfaces])
            for target, surface in shown.items()
        }
        self.modules: list[view.Module] = []
        self.names: dict[str, str] = {}
        """The module of each name that only earlier releases have."""
        self.layouts: dict[str, dict[str, str]] = {target: {} for target in shown}
        self._letters: dict[str, str] = {}

    def lower(self, top: Namespace, helpers: view.Helpers, runtime: str) -> None:
        """Make a module for each release that has variants, or names that no later one has."""
        taken = {name for each in self._shown.values() for name in each.names.top.taken}
        for place, release in reversed(list(enumerate(self._known))):
            module = top.claim("_" + re.sub(r"\W", "_", release.name))
            if not any(
                self.lineages[target].variants[place] or each.names.top.taken - taken
                for target, each in self.surfaces[place].items()
                if target in self._shown
            ):
                continue
            lowered = {
                target: self._lower(place, target, module, taken, helpers)
                for target in self._shown
                if target in self.surfaces[place]
            }
            if not (merged := merge(lowered)):
                continue
            built = build_module(module, [], merged, len(self._shown), helpers, runtime)
            doc = docstring(
                f"What {release.name} declares and later releases do not, or not alike."
            )
            self.modules.append(built._replace(doc=doc, is_hidden=True))
            self._letters[letter_of(place)] = module
            new = {name for each in merged for item in each.variants for name in names_in(item)}
            self.names |= dict.fromkeys(sorted(new - taken), module)
            taken |= new

    def _lower(
        self, place: int, target: str, module: str, taken: set[str], helpers: view.Helpers
    ) -> Lowered:
        lineage = self.lineages[target]
        variants = lineage.variants[place]

        def is_wanted(name: str) -> bool:
            return name in variants or name not in taken

        context = Context(self.surfaces[place][target], helpers, lineage, module, variants)
        lowered = Lowered(context, is_wanted)
        newest = set(map(context.newest_name, variants))
        lowered.entries = [
            each
            for each in lowered.entries
            if (each.item.name in newest or is_wanted(each.item.name))
            and each.section not in ("variables", "function aliases")
        ]
        self.layouts[target] |= lowered.layouts
        return lowered

    def changing(self) -> tuple[str, ...]:
        return tuple(sorted({name for each in self.lineages.values() for name in each.constants()}))

    def tables(self, ffi: str) -> tuple[view.Table, ...]:
        def table(
            name: str, rows_for: Callable[[str], list[str]], brackets: str = "{}"
        ) -> view.Table:
            groups: dict[tuple[str, ...], list[str]] = {}
            for target in self._shown:
                groups.setdefault(tuple(rows_for(target)), []).append(target)
            lines = openings(groups.values(), len(self._shown), ffi)
            return view.Table(name, brackets, tuple(zip(lines, groups, strict=True)))

        def release(each: Known) -> str:
            evidence: dict[str, Any] = {} if each.recorded else {"evidence": each.exports}
            arguments = [literal(each.name), literal(each.versions), *keywords(evidence)]
            return f"{ffi}.Release({', '.join(arguments)})"

        def marks_for(target: str) -> list[str]:
            apis = [(each.recorded or {}).get(target) for each in self._known]
            return [
                _nested("()", [_words(constant), _nested("{}", _by_pattern(patterns))])
                for constant, patterns in marks(apis, self._preset)
            ]

        def enumerators(target: str) -> list[str]:
            found = self.lineages[target].enumerators().items()
            return [f"{literal(enum)}: {_nested('{}', _pairs(rows))}" for enum, rows in found]

        return (
            table("known", lambda target: list(map(release, self._known)), "()"),
            table("marks", marks_for, "()"),
            table("modules", lambda target: _pairs(dict(sorted(self._letters.items())))),
            table("variants", lambda target: _by_pattern(self.lineages[target].patterns)),
            table("enumerators", enumerators),
            table("constants", lambda target: self._constants(target, ffi)),
            table("builds", self._builds, "()"),
        )

    def _builds(self, target: str) -> list[str]:
        """Return a row for each build of a release that this package knows."""
        recordings = {each.name: each.recording for each in self._known}
        rows = []
        for name, build in self._preset.builds.items():
            if build["target"] not in TARGETS:
                raise BindgenError(f'builds."{name}": the target is none of {", ".join(TARGETS)}')
            recording = recordings.get(build["release"], {})
            if build["target"] not in recording:
                continue
            declared, lacks = _functions(recording[build["target"]]), build.get("lacks", [])
            for glob in lacks:
                if not any(fnmatch.fnmatchcase(each, glob) for each in declared):
                    raise BindgenError(
                        f'builds."{name}".lacks: {glob} matches no function of {build["release"]}'
                    )
            # The build's exports say nothing of a function that its own target does not declare.
            foreign = _functions(recording[target]) - declared if target in recording else ()
            facts = (name, build["file"], build["target"], build["release"])
            rows.append(_nested("()", [*map(literal, facts), literal((*lacks, *sorted(foreign)))]))
        return rows

    def _constants(self, target: str, ffi: str) -> list[str]:
        surfaces = [each.get(target) for each in self.surfaces]
        declared = [constants_of(each) if each else {} for each in surfaces]

        def spelled(name: str, value: Any, constants: Mapping[str, ir.Constant]) -> str:
            # An enumerator that has left its enum keeps its value in the releases that lack it.
            constant = constants.get(name) or ir.Constant(name=name, header="", value=value)
            index = self._shown[target].index
            return "None" if value is None else typed_literal(constant, index, ffi)

        return [
            f"{literal(name)}: "
            + _nested("()", [spelled(name, *each) for each in zip(row, declared, strict=True)])
            for name, row in self.lineages[target].constants().items()
        ]


def _functions(api: ir.Api) -> set[str]:
    return {each.name for each in api.declarations if isinstance(each, ir.Function)}


def _pairs(rows: Mapping[str, Any]) -> list[str]:
    return [f"{literal(key)}: {literal(value)}" for key, value in rows.items()]


def _by_pattern(patterns: Mapping[str, str]) -> list[str]:
    names: dict[str, list[str]] = {}
    for name, pattern in patterns.items():
        names.setdefault(pattern, []).append(name)
    return [f"{literal(pattern)}: {_words(each)}" for pattern, each in sorted(names.items())]


def _words(names: Sequence[str]) -> str:
    """Return one string of names, over as many lines as it takes."""
    lines = textwrap.wrap(" ".join(names), 80, break_long_words=False)
    if len(lines) < 2:
        return literal("".join(lines))
    return "(\n" + "".join(f"    {literal(line + ' ')}\n" for line in lines) + ")"


def _nested(brackets: str, rows: Sequence[str]) -> str:
    body = textwrap.indent("".join(f"{row},\n" for row in rows), "    ")
    return f"{brackets[0]}\n{body}{brackets[1]}"
