"""Compares two recordings, target by target."""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from ..model import ir
from ..presets.preset import Preset
from ..support.errors import BindgenError
from ..support.graphs import reachable
from ..surface.naming import PACKAGE_NAMES
from ..surface.surface import Surface, surfaces_of
from .change import Change, retyped
from .formulas import compare_formulas
from .handles import came_or_went
from .matching import Matching, classes
from .object_findings import add_objects
from .objects import ObjectComparison
from .reach import Reach
from .records import RecordComparison
from .registers import Registers
from .rules import VERDICTS
from .symbols import SymbolComparison
from .types import TypeComparison
from .unchanged import unchanged_names
from .usage import Usage
from .values import compare_values

_TYPES = (ir.Typedef, ir.Record, ir.Enum)


def shared_targets(old: Collection[str], new: Collection[str]) -> list[str]:
    if targets := [target for target in old if target in new]:
        return targets
    raise BindgenError(f"the sides share no target: {', '.join(old)} against {', '.join(new)}")


class Diff(NamedTuple):
    """`old` and `new` are on the first shared target."""

    changes: list[Change]
    old: Surface
    new: Surface
    objects: ObjectComparison | None


def compare(old: ir.Recording, new: ir.Recording, preset: Preset) -> list[Change]:
    """Return each change once, with the targets that it hits; the gravest first."""
    return diff_of(old, new, preset).changes


def diff_of(old: ir.Recording, new: ir.Recording, preset: Preset) -> Diff:
    """Return the changes, with the names that they were found in."""
    return diff_of_surfaces(surfaces_of(old, preset), surfaces_of(new, preset), preset)


def diff_of_surfaces(
    old: Mapping[str, Surface], new: Mapping[str, Surface], preset: Preset
) -> Diff:
    merged: dict[object, Change] = {}
    targets = shared_targets(old, new)
    before, after = ([surfaces[each] for each in targets] for surfaces in (old, new))
    comparisons: list[_Comparison] = []
    for was, now in zip(before, after, strict=True):
        comparisons.append(_Comparison(was, now, comparisons))
    for target, comparison in zip(targets, comparisons, strict=True):
        for change in comparison.changes():
            found = merged.setdefault((change.kind, change.symbol, change.members), change)
            if target not in found.targets:
                found.targets.append(target)
    changes, objects = list(merged.values()), None
    if preset.objects is not None:
        objects = ObjectComparison(before, after, comparisons[0].matching)
        changes += add_objects(changes, objects, before)
    changes.sort(key=lambda each: (-VERDICTS.index(each.verdict), each.symbol, each.kind))
    return Diff(changes, before[0], after[0], objects)


class _Comparison:
    def __init__(self, old: Surface, new: Surface, others: Sequence[_Comparison]) -> None:
        self._old, self._new = old, new
        self.matching = Matching(old, new)
        self._types = TypeComparison(old, new, self.matching)
        self._unchanged = unchanged_names(old, new, self.matching)
        # Targets that share their names differ only in numbers, and so use their types alike.
        like = next((each for each in others if each._old.names is old.names), None)
        self._usage: Usage = like._usage if like else Usage(old)
        self._reach: Callable[[], Reach] = (
            like._reach if like else functools.cache(lambda: Reach(old))
        )
        self._places: list[tuple[ir.Type, str, ir.Type, str]] = []
        """The types that stand in the same place on both sides, each with its site."""
        self._causes: dict[str, list[Change]] = {}
        """The changes to each type, by its old C name."""
        self._records: dict[str, RecordComparison] = {}
        self._roots = functools.cache(self._find_roots)

    def changes(self) -> list[Change]:
        symbols = SymbolComparison(self._old, self._new, self.matching, self._types)
        changes = list(symbols.changes(self._unchanged))
        old, new = self._old.names.of, self._new.names.of
        self._places += [(a.type, old[a.name], b.type, new[b.name]) for a, b in symbols.pairs]
        self._typedefs()
        self._bodies()
        self._transparency()
        self._register_classes(is_result=False)
        self._register_classes(is_result=True)
        for name, causes in self._causes.items():
            for change in (each for each in causes if each.verdict != "safe"):
                change.reaches = self._reach().functions(name)
            changes += causes
        changes += compare_values(self._old, self._new, self.matching, self._unchanged)
        changes += compare_formulas(self._old, self._new, self.matching)
        return [*changes, *self._type_names(), *self._collisions(), *self._callback_names()]

    def _typedefs(self) -> None:
        for name, was in self._old.index.declared.items():
            now = None if name in self._unchanged else self._new.index.declared.get(name)
            if " " in name or not (isinstance(was, _TYPES) and isinstance(now, _TYPES)):
                continue
            if not isinstance(was, ir.Typedef) and not isinstance(now, ir.Typedef):
                continue
            before, after = (
                each.type if isinstance(each, ir.Typedef) else ir.Named(name) for each in (was, now)
            )
            self._places.append((before, self._old.names.of[name], after, self._new.names.of[name]))
            # A typedef may be used as an input or not, so the graver verdict counts.
            kind = self._types.difference(before, after)
            if kind in ("const-changed", "const-mapping-changed"):
                lost = self._types.difference(before, after, is_input=True)
                kind = lost if lost and lost.startswith("input-") else kind
            elif kind == "type-changed" and isinstance(self._new.index.resolve(after), ir.Array):
                kind = self._array_typedef(name, before, after)
            if kind:
                self._causes[name] = [Change(kind, name, retyped(before, after))]

    def _array_typedef(self, name: str, before: ir.Type, after: ir.Type) -> str:
        """Where an array type stands only for parameters, its length is no part of a layout."""
        kind = self._types.difference(before, after, is_input=True)
        if not self._usage.is_only_a_parameter(name):
            return "type-changed"
        if kind == "array-parameter-shrank":
            return "array-typedef-shrank"
        return kind if kind == "array-parameter-grew" else "type-changed"

    def _bodies(self) -> None:
        records = self._records
        for name, successor in self.matching.types.items():
            if name in self._unchanged:
                continue
            was, now = self._old.index.declared[name], self._new.index.declared[successor]
            if isinstance(was, ir.Record) and isinstance(now, ir.Record):
                record = records[name] = RecordComparison(self._old, was, self._new, now)
                exposure = functools.partial(self._usage.exposure, name)
                if found := record.changes(self._types, exposure):
                    self._causes.setdefault(name, []).extend(found)
                    max(found, key=lambda each: VERDICTS.index(each.abi)).moved = record.moved()
                outer = self._new.names.of[successor]
                self._places += [
                    (old.type, f"{record.name}.{old.name}", new.type, f"{outer}.{new.name}")
                    for old, new in record.fields()
                ]
            elif isinstance(was, ir.Enum) and isinstance(now, ir.Enum):
                sizes = [self._old.index.numbers[each.base].size for each in (was, now)]
                if sizes[0] != sizes[1]:
                    self._note(name, "enum-width-changed", f"{sizes[0]} -> {sizes[1]} bytes")
        for name, record in records.items():
            is_reported = any(each.moved for each in self._causes.get(name, ()))
            if (moved := record.moved()) and not is_reported:
                if roots := self._roots(record):
                    roots[0].moved += moved
                else:
                    self._note(name, "layout-changed", "a member has another size").moved = moved

    def _note(self, name: str, kind: str, detail: str) -> Change:
        """Record a change to the type that has this old C name."""
        change = Change(kind, self._old.names.of.get(name, name), detail)
        self._causes.setdefault(name, []).append(change)
        return change

    def _by_value(self, is_result: bool) -> Iterator[tuple[str, ir.Record, ir.Record]]:
        """Yield each record that is returned, or else passed, by value: a user, old and new."""
        old, new = self._old.index.declared, self._new.index.declared
        for name, user in self._usage.by_value[is_result].items():
            was, now = old[name], new.get(self.matching.types.get(name, ""))
            if isinstance(was, ir.Record) and isinstance(now, ir.Record):
                yield user, was, now

    def _transparency(self) -> None:
        for user, was, now in self._by_value(is_result=False):
            if was.layout and now.layout and was.layout.transparent != now.layout.transparent:
                kind = "transparency-gained" if now.layout.transparent else "transparency-lost"
                when = "now" if now.layout.transparent else "no longer"
                self._note(was.name, kind, f"{user} {when} takes a value for one of its members")

    def _register_classes(self, is_result: bool) -> None:
        registers = Registers(self._old.index), Registers(self._new.index)
        for user, was, now in self._by_value(is_result):
            name = was.name
            if not (was.layout and now.layout and was.layout.size == now.layout.size):
                continue
            before, after = registers[0].of(was, is_result), registers[1].of(now, is_result)
            if before == after:
                continue
            changed = [each for each in reachable([name], self._held_in) if each in self._causes]
            # A break in what it holds is the root cause, and is reported already.
            if not any(each.abi == "break" for held in changed for each in self._causes[held]):
                passed = self._old.names.of[name]
                detail = f"{user} passes {passed} by value: it went {before}, and now {after}"
                self._note((changed or [name])[0], "register-class-changed", detail)

    def _held_in(self, name: str) -> Iterator[str]:
        """Yield the names of the types that a record or typedef holds by value."""
        for type_ in ir.types_of(self._old.index.declared[name]):
            while isinstance(type_, ir.Array):
                type_ = type_.of
            if isinstance(type_, ir.Named):
                yield type_.name

    def _find_roots(self, record: RecordComparison) -> list[Change]:
        """Return the changes that resized the types which a record holds by value."""
        for type_ in record.resized_members():
            while isinstance(type_, ir.Named | ir.Array):
                if isinstance(type_, ir.Array):
                    type_ = type_.of
                    continue
                name = type_.name
                found = [each for each in self._causes.get(name, ()) if each.abi == "break"]
                if found or (name in self._records and (found := self._roots(self._records[name]))):
                    return found
                type_ = getattr(self._old.index.declared[name], "type", ir.Primitive("void"))
        return []

    def _type_names(self) -> Iterator[Change]:
        old, new, matching = self._old, self._new, self.matching
        explained = set()
        removed: list[tuple[str, ir.Declaration]] = []
        added: list[tuple[str, ir.Declaration]] = []
        for name, was in classes(old).items():
            before, successor = old.names.of[name], matching.types.get(name)
            after = new.names.of[successor] if successor else None
            if after is None:
                now = new.index.declared.get(name)
                explained.add(before)
                if isinstance(now, ir.Skipped):
                    yield Change("became-unsupported", before, now.reason)
                elif now is None and not ir.is_unnamed(name):
                    removed.append((before, was))
            elif before != after:
                explained |= {before, after}
                kept = matching.new_names.get(before) == successor
                if kept and matching.old_names.get(after) == name:
                    continue
                change = Change("type-renamed", before, f"renamed to {after}", renamed_to=after)
                if kept:
                    change.kind = "type-renamed-aliased"
                    change.detail += "; the old name remains"
                else:
                    change.kind = "name-collision" if before in new.names.top.taken else change.kind
                    change.reaches = self._reach().functions(name)
                yield change
        before_names, after_names = _type_names(old), _type_names(new)
        for name in before_names.keys() - explained:
            if name not in after_names:
                now = new.index.declared.get(before_names[name].name)
                if now and (reason := new.refusal(now)):
                    yield Change("became-unsupported", name, reason)
                elif name not in matching.old_names or matching.old_names[name] in matching.types:
                    removed.append((name, before_names[name]))
        successors = set(matching.types.values())
        for name in after_names.keys() - before_names.keys() - explained:
            behind = matching.new_names.get(name)
            is_further_name = (
                behind is not None and behind not in successors and new.names.of.get(behind) != name
            )
            if not is_further_name and not ir.is_unnamed(after_names[name].name):
                added.append((name, after_names[name]))
        yield from came_or_went(old, "removed", removed)
        yield from came_or_went(new, "added", added)

    def _collisions(self) -> Iterator[Change]:
        old, new = self._old.names, self._new.names
        for name, before in old.of.items():
            after = new.of.get(name, before)
            if after != before and " " not in name and name not in self.matching.types:
                detail = f"{name} is now called {after}"
                yield Change("name-collision", before, detail, renamed_to=after)
        for name in sorted(set(PACKAGE_NAMES) & new.top.taken - old.top.taken):
            detail = f"the package's own {name} is now called {name}_"
            yield Change("name-collision", name, detail, renamed_to=f"{name}_")

    def _callback_names(self) -> Iterator[Change]:
        old, new = self._old.callbacks, self._new.callbacks
        for place in self._places:
            for old_site, new_site in self._types.callback_pairs(*place):
                was, now = old.at.get(old_site), new.at.get(new_site)
                if was is None or now is None:
                    continue
                kept = {now.name, *now.aliases} if bool(was.scope) == bool(now.scope) else set()
                lost = [name for name in (was.name, *was.aliases) if name not in kept]
                # A typedef that is gone is reported as such.
                if lost and old_site != was.name:
                    name = was.path.removesuffix(was.name) + lost[0]
                    yield Change(
                        "callback-class-renamed", name, f"{name} -> {now.path}", renamed_to=now.path
                    )


def _type_names(surface: Surface) -> dict[str, ir.Declaration]:
    """Return the declaration behind each Python name of a type."""
    names, declared = surface.names, surface.index.declared
    found = {alias: declared[name] for name, alias in names.tag_aliases.items()}
    for name, each in declared.items():
        if isinstance(each, ir.Typedef) and not surface.refusal(each):
            found[names.of[name]] = each
    return found | {names.of[name]: each for name, each in classes(surface).items()}
