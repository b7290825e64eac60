"""Follows what a preset says once for a type, wherever that type occurs."""

from __future__ import annotations

import fnmatch
import functools
from collections.abc import Iterator

from ..model import ir
from . import answers
from .contract import RESULT, WHOLE, Parameter
from .draft import Draft
from .keys import follow
from .ledger import Ledger
from .statements import DIRECTIONS, MisfitError, Statement, checked_extent
from .type_facts import TypeFacts, type_key


class TypeRules:
    """A rule fills in what no `[functions]` entry says. Of two rules, the later one wins."""

    def __init__(self, statements: list[Statement], facts: TypeFacts, ledger: Ledger) -> None:
        self._facts, self._ledger = facts, ledger
        self._by_type: dict[str, list[tuple[int, Statement]]] = {}
        for order, statement in enumerate(statements):
            self._by_type.setdefault(type_key(statement.entry), []).append((order, statement))
        self.said = functools.cache(self._said)

    def _said(self, type_: ir.Type, *keys: str) -> list[Statement]:
        """Return the statements with these keys that are about a type, the winner first."""
        found = [
            each for name in self._facts.spellings(type_) for each in self._by_type.get(name, ())
        ]
        return [each for _, each in sorted(found, reverse=True) if each.key in keys]

    def _open(self, draft: Draft, key: str) -> Iterator[tuple[str, Statement]]:
        """Yield each pointer that has no answer for a key yet, with the rule that gives one."""
        for name, type_ in draft.pointers.items():
            if (said := self.said(type_, key)) and key not in draft[name]:
                yield name, said[0]

    def direct(self, draft: Draft) -> None:
        """Fill in directions, on which the meaning of other statements depends."""
        for name, statement in self._open(draft, "direction"):
            if name in draft.parameters:
                with self._ledger.trying(statement, draft.subject.sites[0]):
                    if statement.value not in DIRECTIONS:
                        raise MisfitError(f"a direction is one of {', '.join(DIRECTIONS)}")
                    answers.direction(draft, statement.value, name)

    def complete(self, draft: Draft) -> None:
        site = draft.subject.sites[0]
        for name, statement in self._open(draft, "nullable"):
            if not draft.is_given(name):
                with self._ledger.trying(statement, site):
                    draft.say(name, nullable=statement.value)
        for name, statement in self._open(draft, "extent"):
            with self._ledger.trying(statement, site):
                answers.extent(draft, checked_extent(statement.value), name)
        for name in list(draft.terms):
            parent = draft[name].view_of
            for statement in self.said(draft.pointers[parent], "fleeting")[:1] if parent else ():
                draft.say(name, fleeting=statement.value or draft[name].fleeting or None)
                self._ledger.applied.add(statement)
        statuses = [] if draft[WHOLE].success else self.said(draft.subject.result, "success")
        for statement in reversed(statuses):
            if statement.entry == statuses[0].entry:
                with self._ledger.trying(statement, site):
                    follow(draft, statement)
        if draft.subject.is_callback and draft[WHOLE].error is None:
            for statement in self.said(draft.subject.result, "error")[:1]:
                with self._ledger.trying(statement, site):
                    follow(draft, statement)

    def own(self, draft: Draft) -> None:
        """Say who frees each pointer that a function, or a member of a table, gives."""
        if draft.subject.is_callback and not draft.subject.table:
            return
        for name, type_ in (draft.types | draft.pointers).items():
            if draft.is_filled(name) and not draft[name].has_owner:
                self._find_parent(draft, name, type_)
            elif draft.is_given(name):
                if not draft[name].has_owner:
                    self._find_owner(draft, name, type_)
                for statement in self.said(type_, "keeps") if draft[name].frees_with else ():
                    for kept in self._parameters_of_type(draft, statement):
                        draft.add(name, "keeps", kept)
                        self._ledger.applied.add(statement)

    def _find_owner(self, draft: Draft, name: str, type_: ir.Type) -> None:
        site, makers = draft.subject.sites[0], self.said(type_, "made_by")
        making = [each for each in makers if fnmatch.fnmatchcase(site, each.value)]
        if (making or not makers) and (deleters := self.said(type_, "frees_with")):
            with self._ledger.trying(deleters[0], site):
                answers.deleter(draft, "frees_with", name, deleters[0].value)
                self._ledger.applied.update(making)
        else:
            self._find_parent(draft, name, type_)

    def _find_parent(self, draft: Draft, name: str, type_: ir.Type) -> None:
        for statement in reversed(self.said(type_, "view_of")):
            for parent in [e for e in self._parameters_of_type(draft, statement) if e != name][:1]:
                draft.say(name, view_of=parent)
                self._ledger.applied.add(statement)
                return
        for statement in self.said(type_, "static")[:1]:
            draft.say(name, static=statement.value or None)
            self._ledger.applied.add(statement)

    def _parameters_of_type(self, draft: Draft, statement: Statement) -> list[Parameter]:
        return [
            Parameter(name)
            for name, type_ in draft.pointers.items()
            if name != RESULT
            and name[0] != "*"
            and type_key(statement.value) in self._facts.spellings(type_)
        ]
