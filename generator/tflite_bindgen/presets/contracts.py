"""Resolves a preset against one API, into a contract for each function, callback and record."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..model import ir
from ..model.type_index import TypeIndex
from . import keys
from .contract import WHOLE
from .draft import Draft, Subject
from .implications import imply
from .ledger import Ledger
from .preset import Preset
from .records import record_contract
from .statements import Statement, statements_of
from .type_facts import TypeFacts
from .type_rules import TypeRules


def _of_objects(said: Mapping[str, Any]) -> Iterator[tuple[Statement, list[str]]]:
    """Yield what `[objects]` says, each statement with the declarations that it needs."""
    for key in ("names", "also_called", "getters", "methods", "counts", "dispensable"):
        for name in said.get(key, ()):
            count = [said[key][name]] if key == "counts" else []
            yield Statement(f"objects.{key}", name), [name, *count]


class Contracts:
    """`records` has each record by the name that a preset knows it by."""

    def __init__(
        self,
        preset: Preset,
        index: TypeIndex,
        subjects: Sequence[Subject],
        records: Mapping[str, ir.Record],
    ) -> None:
        sites = {site: each.parameters for each in subjects for site in each.sites}
        self.facts = facts = TypeFacts(index, sites, records)
        self._strict = preset.format > 1
        errors = [Statement("errors", name, value=value) for name, value in preset.errors.items()]
        renames = [Statement("rename", site) for site in preset.rename]
        of_types = list(statements_of("types", preset.types))
        of_records = list(statements_of("records", preset.records))
        of_functions = list(statements_of("functions", preset.functions))
        of_objects = dict(_of_objects(preset.objects or {}))
        self.ledger = Ledger(
            [*errors, *renames, *of_types, *of_records, *of_functions, *of_objects]
        )
        self.ledger.applied.update(
            each
            for each, names in of_objects.items()
            if all(e in records or e in index.declared or facts.sites_like(e) for e in names)
        )
        self._errors = {each.entry: each for each in errors}
        self._types = TypeRules(of_types, facts, self.ledger)

        said: dict[str, list[int]] = {}
        for number, statement in enumerate(of_functions):
            for site in facts.sites_like(statement.entry):
                said.setdefault(site, []).append(number)
        drafts: dict[str, Draft] = {}
        for subject in subjects:
            numbers = sorted({number for site in subject.sites for number in said.get(site, ())})
            numbers[:0] = said.get(subject.typedef or "", ())
            draft = self._draft(subject, [of_functions[number] for number in numbers])
            drafts |= dict.fromkeys(subject.sites, draft)
        fleeting = imply(drafts, facts, of_records)
        finished = {draft: draft.finish() for draft in dict.fromkeys(drafts.values())}
        self.at = {site: finished[draft] for site, draft in drafts.items()}
        """The contract of each function, and of the callback at each site."""
        self.ledger.applied.update(each for each in renames if each.entry in self.at)
        self.of_record = {
            name: record_contract(name, of_records, fleeting, self._types, facts, self.ledger)
            for name in records
        }

    def _draft(self, subject: Subject, statements: list[Statement]) -> Draft:
        draft = Draft(subject, self.facts, self._strict)

        rounds: dict[int, list[Statement]] = {}
        for each in statements:
            rounds.setdefault(keys.KEYS[each.key].round, []).append(each)

        def follow(round_: int) -> None:
            for statement in rounds.get(round_, ()):
                with self.ledger.trying(statement, subject.sites[0]):
                    keys.follow(draft, statement)

        follow(keys.DIRECTIONS)
        self._types.direct(draft)
        follow(keys.OWNERS)
        self._types.own(draft)
        follow(keys.THE_REST)
        follow(keys.REFINEMENTS)
        draft.follow_header()
        if subject.is_callback and draft[WHOLE].error is None:
            self._error_by_type(draft)
        self._types.complete(draft)
        return draft

    def _error_by_type(self, draft: Draft) -> None:
        index, result = self.facts.index, draft.subject.result
        names = [each.name for each in index.typedefs(result)]
        if isinstance(resolved := index.resolve(result), ir.Named):
            names.append(ir.bare_name(resolved.name))
        elif isinstance(resolved, ir.Primitive):
            names.append(resolved.name)
        for statement in (self._errors[name] for name in names if name in self._errors):
            with self.ledger.trying(statement, draft.subject.sites[0]):
                draft.say(WHOLE, error=self.facts.number(statement.value))
            if draft[WHOLE].error is not None:
                return
