"""Resolves a preset against one API, into a contract for each function, callback and record."""

from __future__ import annotations

import fnmatch
import re
from collections.abc import Iterable, Mapping, Sequence

from ..model import ir
from .contract import Contract
from .draft import Draft, Subject
from .ledger import Ledger
from .preset import Preset
from .records import record_contract
from .statements import DIRECTIONS, Statement, statements_of
from .type_facts import TypeFacts
from .type_rules import TypeRules

# Statements are followed in rounds, since one may rely on those of an earlier round.
_DIRECTIONS, _OWNERS, _THE_REST, _REFINEMENTS = range(4)
_ROUNDS = {
    **dict.fromkeys(DIRECTIONS, _DIRECTIONS),
    **dict.fromkeys(("frees_with", "view_of", "static", "text"), _OWNERS),
    **dict.fromkeys(("replaces", "even_on_failure", "only_if"), _REFINEMENTS),
}


class Contracts:
    """`records` has each record by the name that a preset knows it by."""

    def __init__(
        self,
        preset: Preset,
        facts: TypeFacts,
        subjects: Sequence[Subject],
        records: Mapping[str, ir.Record],
    ) -> None:
        self._facts, self._strict = facts, preset.format > 1
        errors = [Statement("errors", name, value=value) for name, value in preset.errors.items()]
        renames = [Statement("rename", site) for site in preset.rename]
        of_types = list(statements_of("types", preset.types))
        of_records = list(statements_of("records", preset.records))
        of_functions = list(statements_of("functions", preset.functions))
        self.ledger = Ledger([*errors, *renames, *of_types, *of_records, *of_functions])
        self._errors = {each.entry: each for each in errors}
        self._types = TypeRules(of_types, facts, self.ledger)

        said = _by_site(of_functions, [site for each in subjects for site in each.sites])
        drafts = []
        for subject in subjects:
            numbers = sorted({number for site in subject.sites for number in said[site]})
            drafts.append(self._draft(subject, [of_functions[number] for number in numbers]))
        deleters = {each.value for each in of_types + of_functions if each.key == "frees_with"}
        self.at: dict[str, Contract] = {}
        """The contract of each function, and of the callback at each site."""
        for draft in drafts:
            sites, names = draft.subject.sites, list(draft.parameters)
            if sites[0] in deleters and len(names) == 1 and names[0] in draft.pointers:
                draft.say(names[0], freed=True)
            self.at |= dict.fromkeys(sites, draft.finish())
        self.ledger.applied.update(each for each in renames if each.entry in self.at)
        self.of_record = {
            name: record_contract(name, records, of_records, self._types, facts, self.ledger)
            for name in records
        }

    def _draft(self, subject: Subject, statements: list[Statement]) -> Draft:
        draft = Draft(subject, self._facts, self._strict)
        if not self.ledger.statements:
            return draft

        def follow(round_: int) -> None:
            for statement in statements:
                if _ROUNDS.get(statement.key, _THE_REST) == round_:
                    with self.ledger.trying(statement, subject.sites[0]):
                        draft.state(statement)

        follow(_DIRECTIONS)
        self._types.direct(draft)
        follow(_OWNERS)
        self._types.own(draft)
        follow(_THE_REST)
        follow(_REFINEMENTS)
        if subject.is_callback and draft.error is None:
            self._error_by_type(draft)
        self._types.complete(draft)
        return draft

    def _error_by_type(self, draft: Draft) -> None:
        index, result = self._facts.index, draft.subject.result
        names = [each.name for each in index.typedefs(result)]
        if isinstance(resolved := index.resolve(result), ir.Named):
            names.append(ir.bare_name(resolved.name))
        elif isinstance(resolved, ir.Primitive):
            names.append(resolved.name)
        for statement in (self._errors[name] for name in names if name in self._errors):
            with self.ledger.trying(statement, draft.subject.sites[0]):
                draft.error = self._facts.number(statement.value)
            if draft.error is not None:
                return


def _by_site(statements: Sequence[Statement], sites: Iterable[str]) -> dict[str, list[int]]:
    """Return the numbers of the statements whose name or glob pattern matches each site."""
    by_entry: dict[str, list[int]] = {}
    for number, statement in enumerate(statements):
        by_entry.setdefault(statement.entry, []).append(number)
    found: dict[str, list[int]] = {site: [] for site in sites}
    for entry, numbers in by_entry.items():
        is_glob = any(each in entry for each in "*?[")
        matches = filter(re.compile(fnmatch.translate(entry)).match, found) if is_glob else [entry]
        for site in matches:
            if site in found and site.count(".") == entry.count("."):
                found[site] += numbers
    return found
