"""Reports each difference in `objects` once: under a raw finding that covers it, or alone."""

from __future__ import annotations

from collections.abc import Sequence

from ..surface.objects.naming import typedefs_by_record
from ..surface.surface import Surface
from .change import Change
from .objects import REMOVED, RENAMED, Aspect, Difference, ObjectComparison
from .rules import BREAK, SAFE


def add_objects(
    raw: Sequence[Change], objects: ObjectComparison, old: Sequence[Surface]
) -> list[Change]:
    """Name in each raw finding what it hits, and return the findings that only `objects` has."""
    causes, new = _Causes(raw, objects, old[0]), dict[object, Change]()
    # A name that is gone or changed takes along its members, its sequence and its named tuple.
    lost: dict[str, Change] = {}
    for each in objects.differences:
        is_lost = each.kind in (REMOVED, RENAMED) and each.aspect is Aspect.NAME
        cause = causes.of(each) or next(filter(None, map(lost.get, _owners(each, objects))), None)
        if cause is None:
            members = (each.part,) if each.part else ()
            targets = [
                e.api.target for e in old if each.symbol in e.names.top.taken or not each.path
            ]
            own = Change(each.kind, each.symbol, each.detail, members, targets=targets)
            cause = new.setdefault((each.kind, each.symbol, members), own)
        if is_lost:
            lost.setdefault(each.symbol, cause)
        each.finding = cause
        cause.objects += [each.path] if each.path else []
    for change in raw:
        change.objects += causes.passed_on(change)
    for change in (*raw, *new.values()):
        change.objects = sorted(set(change.objects))
    return list(new.values())


def _owners(difference: Difference, objects: ObjectComparison) -> list[str]:
    """Return the raw names whose loss in `objects` explains a difference."""
    member = difference.member
    if member is None or difference.kind not in (REMOVED, RENAMED):
        return []
    # A class's new name may rename its members, but removes none.
    follows_class = member.cls and (difference.kind == RENAMED or not objects.new_class(member.cls))
    return [member.function, *([str(member.cls)] if follows_class else [])]


class _Causes:
    def __init__(self, raw: Sequence[Change], objects: ObjectComparison, old: Surface) -> None:
        self._old, self._typedefs = old, typedefs_by_record(old)
        self._paths: dict[str, list[str]] = {}
        for path, member in objects.old.members():
            self._paths.setdefault(member.function, []).append(path)
        self._own: dict[str, list[Change]] = {}
        self._by_type: dict[str, Change] = {}
        """For each function, a break in a type that it reaches, other than in one of its fields."""
        for change in (each for each in raw if each.python == BREAK):
            self._own.setdefault(self._python_name(change.symbol), []).append(change)
            if not change.members:
                self._by_type |= dict.fromkeys(map(self._python_name, change.reaches), change)

    def _python_name(self, symbol: str) -> str:
        is_record = symbol in self._old.records
        return symbol if is_record else self._old.names.of.get(symbol, symbol)

    def of(self, difference: Difference) -> Change | None:
        member, names = difference.member, [difference.symbol]
        if member is None:
            names += self._typedefs.get(difference.symbol, ())
        elif member.count:
            names.append(member.count.function)
        own = [e for name in names for e in self._own.get(name, ())]
        if member is None and difference.aspect is Aspect.NAME:
            own = [each for each in own if not each.members]  # a field does not name a class
        if own:
            return next((each for each in own if difference.part in each.members), own[0])
        has_own_cause = difference.kind.endswith(
            ("kind-changed", "keyword-renamed", "field-renamed")
        )
        return None if has_own_cause else self._by_type.get(difference.symbol)

    def passed_on(self, change: Change) -> list[str]:
        """Return the names that hand a raw change on unaltered: a number's, or a field's."""
        is_of_fields = change.symbol in self._old.records and change.members
        if change.python == SAFE or (change.python == BREAK and not is_of_fields):
            return []
        functions = map(self._python_name, [change.symbol, *change.reaches])
        return [path for each in functions for path in self._paths.get(each, ())]
