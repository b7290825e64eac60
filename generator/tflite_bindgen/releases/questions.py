"""What a contract has yet to say, and the answers that types and names suggest.

None of these answers is safe if it is wrong. A direction lets C write to read-only memory or read a
slot that was emptied; an extent lets it overrun; an owner frees twice, dangles or leaks.
"""

from __future__ import annotations

import functools
import re
from typing import Any

from ..model import ir
from ..presets.contract import RESULT, WHOLE, Contract, Count
from ..surface.callback_classes import parts_of
from ..surface.objects.words import Splitter
from ..surface.surface import Surface

DIRECTION = "Does C write {}, read it, or both?"
EXTENT = "How much is behind {}?"
OWNER = "Who frees {}? Choose one; of a view, say too which calls move it."
LIFETIME = "Does C keep {} after the call, or take it over?"
DELETING = "Does this free {}? Then name it in its maker's frees_with."
ENDING = "Does this free {}, or count a reference to it?"
FILLING = "Does C fill {}, or free what it holds?"
BOUND = "Does C check {}?"
MOVING = "Does this move what was read from {}?"
OUTCOME = "Which {} means success?"

_words = Splitter(())
_COUNT = re.compile(r"(?i:size|count|len|num|bytes|^(n|sz|cnt|argc)$)|^n[A-Z_]")
_NO_COUNT = re.compile(
    r"(?i)flag|mode|type|kind|version|level|force|index|idx|^(is|use)_|(^|_)(id|fd|op)$"
)
_INDEX = {"index", "idx", "i", "n", "pos", "position", "offset"}
_QUERY = {"get", "is", "has", "find", "count", "cmp", "compare", "equal", "contains", "exists"}
_CHANGE = {"set", "add", "append", "insert", "push", "register"}
_FREE = {"free", "destroy", "delete", "close", "release", "unref", "finalize", "dispose"}
_END = _FREE | {"finish", "end", "done", "fini", "deinit", "cleanup", "drop", "decref", "put"}
_RETAIN = {"ref", "retain", "incref", "duplicate", "acquire"}


class Questions(dict[str, tuple[list[str], dict[str, Any]]]):
    """By question, the names that it is asked of, and candidates as a preset would have them."""

    def ask(self, question: str, name: str, key: str = "", value: Any = None) -> None:
        """Without a value, the key lists the name. A value that is a dict is merged."""
        names, candidates = self.setdefault(question, ([], {}))
        names += [name] * (name not in names)
        if isinstance(value, dict):
            candidates.setdefault(key, {}).update(value)
        elif value is not None:
            candidates[key] = value
        elif key:
            candidates.setdefault(key, []).append(name)


class Asker:
    def __init__(self, surface: Surface) -> None:
        self._surface, self._facts = surface, surface.contracts.facts

    def of_record(self, record: ir.Record, contract: Contract) -> Questions:
        asked, fields = Questions(), self._facts.fields_of(ir.Named(record.name))
        for field, _ in contract.gaps:
            if count := self._count_of(field, fields, contract):
                asked.ask(EXTENT, field, "lengths", {field: count})
            else:
                asked.ask(EXTENT, field, "opaque" if self._is_void(fields[field]) else "one")
        return asked

    def of_gaps(self, site: str, signature: ir.Signature) -> Questions:
        """Ask what REPORT.md does, but for NULL, and what the likely answers would ask next."""
        asked, contract, facts = Questions(), self._surface.contracts.at[site], self._facts
        types, gaps = dict(parts_of(signature)), dict(contract.gaps)
        for name, type_ in types.items():
            inner = facts.pointee(type_) or type_
            is_undirected = "direction" in gaps.get(name, "")
            count = self._count_of(name, types, contract)
            is_list = bool(facts.pointee(inner) and count)
            if is_undirected and (count or not self._is_void(type_)):  # `opaque` needs none
                asked.ask(DIRECTION, name, "in" if is_list else "out")
            for pointer, its_type in ((name, type_), (f"*{name}", inner)):
                if "extent" in gaps.get(pointer, ""):
                    self._ask_extent(asked, pointer, its_type, types, contract)
            is_stored = is_undirected and facts.pointee(inner) and not is_list
            if "owner" in gaps.get(name, ""):
                self._ask_owner(asked, name, type_, types)
            elif is_stored or "owner" in gaps.get(f"*{name}", ""):
                self._ask_owner(asked, name, inner, types)
            if "lifetime" in gaps.get(name, ""):
                asked.ask(LIFETIME, name, "brief" if name == RESULT else "during_call")
        may_fail = facts.is_status(signature.result) and not contract[WHOLE].success
        if may_fail and DIRECTION in asked and site in self._surface.functions:
            asked.ask(OUTCOME, "result", "success", 0)
        return asked

    def of_silence(self, site: str, signature: ir.Signature) -> Questions:
        """Ask what REPORT.md does not, since a contract that is silent on it counts as complete."""
        asked, contract, facts = Questions(), self._surface.contracts.at[site], self._facts
        types, words, gaps = dict(parts_of(signature)[1:]), _words(site), dict(contract.gaps)
        passed = [
            name
            for name, type_ in types.items()
            if facts.pointee(type_) and contract[name].direction != "out"
            if "direction" not in gaps.get(name, "") or self._is_void(type_)
        ]
        for name in passed:
            terms, has_body = contract[name], self._has_body(types[name])
            is_whole = (has_body or facts.is_text(types[name])) and not terms.text
            count = self._count_of(name, types, contract)
            if is_whole and count and not isinstance(terms.extent, Count):
                asked.ask(EXTENT, name, "sized", {name: count})
            if has_body and not (terms.direction or self._is_const(types[name])):
                asked.ask(FILLING, name)
        counts = {
            self._count_of(e, types, contract) for e in passed if not facts.record_behind(types[e])
        }
        for name in [each for each in types if passed and each not in counts]:
            is_index = facts.is_integer(types[name]) and _INDEX.intersection(_words(name))
            if is_index and not (contract[name].index_below or contract[name].valid_if):
                asked.ask(BOUND, name)
        records = [each for each in passed if facts.record_behind(types[each])]
        subject = min(records, key=lambda each: self._has_body(types[each]), default=None)
        self._ask_lifetime(asked, site, signature, passed, subject)
        if subject and not contract[subject].keys() & {"deletes", "disposes", "takes", "retains"}:
            if self._deleters.get(facts.class_of(types[subject])) == site:
                asked.ask(DELETING, subject)
            elif _END.intersection(words):
                asked.ask(ENDING, subject, "takes")
            elif _RETAIN.intersection(words):
                asked.ask(ENDING, subject, "retains")
        if subject and _CHANGE.intersection(words) and not contract[subject].moves:
            twin = tuple("get" if each in _CHANGE else each for each in words)
            if getters := [name for its, name in self._views.items() if its[: len(twin)] == twin]:
                asked.ask(MOVING, subject, "moves", {subject: getters})
        return asked

    def _ask_lifetime(
        self,
        asked: Questions,
        site: str,
        signature: ir.Signature,
        passed: list[str],
        subject: str | None,
    ) -> None:
        """What a function makes, or else what it works on, may hold on to any other argument."""
        facts, contract = self._facts, self._surface.contracts.at[site]
        types, words = dict(parts_of(signature)), set(_words(site))
        made = []
        for name, type_ in types.items():
            given = type_ if name == RESULT else facts.pointee(type_) or type_
            terms = contract[name if name == RESULT else f"*{name}"]
            is_object = facts.pointee(given) and facts.record_behind(given)
            if is_object and not (self._is_const(given) or terms.view_of or terms.static):
                made += [name] * (contract[name].direction != "in")
        if words & _QUERY and not words & _CHANGE and not made:
            return
        holder = made[0] if made else subject
        lent = {
            e
            for one in contract.terms.values()
            for e in (*one.get("keeps", ()), *one.get("copies", ()))
        }
        unsaid = [
            name
            for name, type_ in types.items()
            if name in passed or (not facts.pointee(type_) and facts.has_pointers(type_))
            if name not in (RESULT, holder, *lent)
            if not contract[name].keys() & {"takes", "adopts", "during_call", "static"}
        ]
        for name in unsaid:
            asked.ask(LIFETIME, name)
        # Text and plain records are mostly copied.
        likely = [e for e in unsaid if not (facts.is_text(types[e]) or self._has_body(types[e]))]
        if holder and likely:
            asked.ask(LIFETIME, likely[0], "keeps", {holder: likely})

    def _ask_extent(
        self, asked: Questions, name: str, type_: ir.Type, types: dict[str, ir.Type], of: Contract
    ) -> None:
        if count := self._count_of(name, types, of):
            asked.ask(EXTENT, name, "sized", {name: count})
        elif self._is_void(type_):
            asked.ask(EXTENT, name, "opaque")
        elif not self._facts.points_to_characters(type_):
            asked.ask(EXTENT, name, "one")
        else:  # a buffer of a size that only the library's manual gives, unless C hands it over
            asked.ask(EXTENT, name, "text" if name == RESULT or name[0] == "*" else "")

    def _ask_owner(
        self, asked: Questions, name: str, type_: ir.Type, types: dict[str, ir.Type]
    ) -> None:
        facts, deleter = self._facts, self._deleters.get(self._facts.class_of(type_))
        parents = [
            each
            for each, one in types.items()
            if each not in (RESULT, name) and facts.pointee(one) and facts.record_behind(one)
        ]
        if deleter and not self._is_const(type_):
            asked.ask(OWNER, name, "frees_with", {name: deleter})
        if parents:
            asked.ask(OWNER, name, "view_of", {name: parents[0]})
        asked.ask(OWNER, name, "static" if self._is_const(type_) and not parents else "")

    def _count_of(self, pointer: str, types: dict[str, ir.Type], contract: Contract) -> str | None:
        """Return the integer beside a pointer that may count it."""
        facts, names, own = self._facts, [e for e in types if e != RESULT], pointer.lstrip("*")
        used = {e.extent.of for e in contract.terms.values() if isinstance(e.extent, Count)}
        place = names.index(own) if own in names else len(names)
        after, before = names[place + 1 : place + 2], names[max(place - 1, 0) : place]
        earlier = types[names[place - 2]] if place > 1 else None
        if earlier and facts.pointee(earlier) and not facts.record_behind(earlier):
            # What stands between two pointers counts the first, unless it is named for the second.
            before = [each for each in before if set(_words(each)) & set(_words(own))]
        # A record is mostly passed alone, so only a name shows that an integer counts records.
        likely = [] if own == pointer and facts.record_behind(types[own]) else after
        found = []
        for name in (*after, *before):
            # The count of what C gives is stored too.
            type_ = facts.pointee(types[name]) if own == RESULT or own != pointer else types[name]
            is_named = _COUNT.search(name) or (name in likely and not _NO_COUNT.search(name))
            if type_ and facts.is_integer(type_) and name not in used and is_named:
                found.append(name)
        return max(found, key=lambda each: len({*_words(each)} & {*_words(own)}), default=None)

    def _has_body(self, type_: ir.Type) -> bool:
        record = self._facts.record_behind(type_)
        return bool(record and record.layout)

    def _is_void(self, type_: ir.Type) -> bool:
        target = self._facts.index.resolve(self._facts.pointee(type_) or type_)
        return getattr(target, "name", "") == "void"

    def _is_const(self, type_: ir.Type) -> bool:
        return self._facts.index.is_const(self._facts.pointee(type_) or type_)

    @functools.cached_property
    def _deleters(self) -> dict[str | None, str]:
        """By record, the function that is said to free it, or else the one named most like that."""
        ranked = []
        for name, function in self._surface.functions.items():
            parts, words = parts_of(function.type)[1:], _words(name)
            if len(parts) == 1 and (record := self._facts.class_of(parts[0][1])):
                is_said = bool(self._surface.contracts.at[name][parts[0][0]].deletes)
                if is_said or _FREE.intersection(words):
                    is_void = self._is_void(function.type.result)
                    ranked.append((is_said, is_void, -len(words), record, name))
        return {record: name for *_, record, name in sorted(ranked)}

    @functools.cached_property
    def _views(self) -> dict[tuple[str, ...], str]:
        """By their words, the functions that give a view."""
        contracts = self._surface.contracts.at.items()
        return {
            _words(n): n for n, each in contracts if any(e.view_of for e in each.terms.values())
        }
