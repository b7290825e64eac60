"""Works out which new declaration stands for which old one, through renames too."""

from __future__ import annotations

import difflib
import os
import re
from collections import Counter
from collections.abc import Iterator

from ..model import ir
from ..model.type_index import Spellings
from ..surface.surface import Surface

_LIKE = 0.7
"""How alike two names must be for a rename to be likely, by difflib's ratio."""


def classes(surface: Surface) -> dict[str, ir.Record | ir.Enum]:
    return {
        name: each
        for name, each in surface.index.declared.items()
        if isinstance(each, ir.Record | ir.Enum) and name in surface.names.of
    }


def _spellings(surface: Surface) -> dict[str, str]:
    """Return the record or enum behind every Python name that is one."""
    names = surface.names
    found = {names.of[name]: name for name in classes(surface)}
    found |= {alias: name for name, alias in names.tag_aliases.items()}
    for each in surface.api.declarations:
        if isinstance(each, ir.Typedef) and (behind := surface.index.declaration(each.type)):
            found[names.of[each.name]] = behind.name
    return found


class Matching:
    def __init__(self, old: Surface, new: Surface) -> None:
        self._old, self._new = old, new
        self.old_names, self.new_names = _spellings(old), _spellings(new)
        old_classes, new_classes = classes(old), classes(new)
        self._gone = dict(old_classes)
        self._fresh = dict(new_classes)
        self.types: dict[str, str] = {}
        """The new record or enum for each old one, by C name."""
        for name in old_classes:
            self._pair(name, name)
        for spelling, name in self.old_names.items():
            self._pair(name, self.new_names.get(spelling))
        for name in list(self._gone):
            # Two types that became one.
            merged = self.new_names.get(old.names.of[name])
            if merged in new_classes and type(new_classes[merged]) is type(self._gone[name]):
                self.types[name] = merged
                del self._gone[name]
        while self._gone and self._fresh and any([self._pair(*pair) for pair in self._likely()]):  # noqa: C419
            pass

    def _pair(self, old: str, new: str | None) -> bool:
        if old not in self._gone or new not in self._fresh:
            return False
        if type(self._gone[old]) is not type(self._fresh[new]):
            return False
        self.types[old] = new
        del self._gone[old], self._fresh[new]
        return True

    def _likely(self) -> list[tuple[str, str]]:
        """Pair types that stand in the same places, or have the same members or functions."""
        pairs = [
            pair
            for pair, _ in Counter(self._swapped_in_place()).most_common()
            if self._alike(*pair)
        ]
        by_contents: dict[object, tuple[list[str], list[str]]] = {}
        for side, declarations in enumerate((self._gone, self._fresh)):
            for name, each in declarations.items():
                if contents := _contents(each):
                    by_contents.setdefault(contents, ([], []))[side].append(name)
        pairs += [
            (old[0], new[0]) for old, new in by_contents.values() if len(old) == len(new) == 1
        ]
        gone = [name for name in self._old.index.declared if name not in self._new.index.declared]
        fresh = self._new.index.declared.keys() - self._old.index.declared.keys()
        for old in (name for name, each in self._gone.items() if not _contents(each)):
            prefix = self._old.names.of[old]
            verbs = {name.removeprefix(prefix) for name in gone if name.startswith(prefix)} - {""}
            for new in (name for name, each in self._fresh.items() if not _contents(each)):
                carried_over = sum(self._new.names.of[new] + verb in fresh for verb in verbs)
                if 2 * carried_over > len(verbs):
                    pairs.append((old, new))
        return pairs

    def _swapped_in_place(self) -> Iterator[tuple[str, str]]:
        for name, before in self._old.index.declared.items():
            after = self._new.index.declared.get(self.types.get(name, name))
            waiting = (
                list(zip(ir.types_of(before), ir.types_of(after), strict=False)) if after else []
            )
            while waiting:
                old, new = waiting.pop()
                first, second = self._old.index.declaration(old), self._new.index.declaration(new)
                if first and second and first.name in self._gone and second.name in self._fresh:
                    yield first.name, second.name
                waiting += zip(ir.inner_types(old), ir.inner_types(new), strict=False)

    def _alike(self, old: str, new: str) -> bool:
        before, after = self._gone[old], self._fresh[new]
        if isinstance(before, ir.Record) and isinstance(after, ir.Record):
            is_same = before.layout == after.layout or _contents(before) == _contents(after)
            return is_same or ir.is_unnamed(old)
        if isinstance(before, ir.Enum) and isinstance(after, ir.Enum):
            values = [[member.value for member in each.members] for each in (before, after)]
            return values[0] == values[1] or not {*_contents(before)}.isdisjoint(_contents(after))
        return False

    def symbols(
        self, gone: list[ir.Function | ir.Variable], fresh: list[ir.Function | ir.Variable]
    ) -> dict[str, str]:
        """Return the likely new name of functions and variables that are gone."""
        if not gone or not fresh:
            return {}
        renames = [
            _without_shared_words(self._old.names.of[old], self._new.names.of[new])
            for old, new in self.types.items()
            if self._old.names.of[old] != self._new.names.of[new]
        ]
        free, found = {each.name: each for each in fresh}, {}
        for each in gone:
            for before, after in renames:
                if before in each.name and (name := each.name.replace(before, after)) in free:
                    found[each.name] = free.pop(name).name
        old_type = Spellings(self._old.index, lambda leaf: self.types.get(leaf.name, leaf.name))
        new_type = Spellings(self._new.index, lambda leaf: leaf.name)
        by_type: dict[str, list[str]] = {}
        for each in free.values():
            by_type.setdefault(new_type(each.type), []).append(each.name)
        for each in gone:
            candidates = by_type.get(old_type(each.type), []) if each.name not in found else []
            for name in difflib.get_close_matches(each.name, candidates[:200], 1, _LIKE):
                if _differ_in_a_part(each.name, name):
                    found[each.name] = name
                    candidates.remove(name)
        return found


def _without_shared_words(old: str, new: str) -> tuple[str, str]:
    """Drop the leading words that two names share, but never a whole name."""
    before, after = (re.findall(r"[A-Z]?[^A-Z_]*_*", name)[:-1] for name in (old, new))
    while len(before) > 1 and len(after) > 1 and before[0] == after[0]:
        del before[0], after[0]
    return "".join(before), "".join(after)


def _differ_in_a_part(old: str, new: str) -> bool:
    """Whether names share more than a prefix, which a library's names all do."""
    shared = len(os.path.commonprefix([old, new]))
    rests = old[shared:], new[shared:]
    return not all(rests) or difflib.SequenceMatcher(None, *rests).ratio() >= 0.5


def _contents(declaration: ir.Record | ir.Enum) -> tuple[object, ...]:
    members = declaration.members if isinstance(declaration, ir.Enum) else declaration.fields
    return tuple(each.name for each in members)
