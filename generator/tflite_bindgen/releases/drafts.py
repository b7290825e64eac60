"""Drafts the contracts that an API needs, as TOML to append to its preset.

A draft states only `not_null`, which at worst refuses a valid call. Every other answer is a comment
under its question, so the question stays in REPORT.md until someone has read the definition.
"""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from typing import Any

from ..model import ir
from ..model.c_text import declare, heading
from ..presets.contract import Contract
from ..surface.surface import Surface
from .definitions import definitions
from .questions import EXTENT, Asker, Questions
from .sources import Source


def first_contracts(surface: Surface, source: Source | None = None) -> str:
    """Return the drafts for a whole API that has no earlier release, as its preset holds them."""
    return as_toml(list(drafts(None, surface, source)), "They are part of the preset")


def as_toml(needed: Sequence[str], place: str = "Append them to the preset") -> str:
    advice = (
        f"# Contracts to review: {len(needed)}. {place}. An answer in a\n"
        "# comment is a guess: read the function's definition, and uncomment it if it holds.\n"
    )
    return "\n".join([advice, *needed]) if needed else ""


def drafts(old: Surface | None, new: Surface, source: Source | None = None) -> Iterator[str]:
    """Yield TOML for each declaration with an open question, or with pointers that changed."""
    contracts, asker = new.contracts, Asker(new)
    known, chosen = old.index.declared if old else {}, {}
    for name, function in new.functions.items():
        before = known.get(function.name)
        is_same = isinstance(before, ir.Function) and before.type == function.type
        has_pointers = any(map(contracts.facts.pointee, ir.inner_types(function.type)))
        if contracts.at[name].gaps or (old and has_pointers and not is_same):
            chosen[name] = "" if is_same or not old else "changed: " if before else "new: "
    headers = {new.functions[name].name: new.functions[name].header for name in chosen}
    places = definitions(source, headers) if source else {}
    for name, why in chosen.items():
        function = new.functions[name]
        about = [why + heading(function)]
        about += [f"defined at {places[function.name]}"] if function.name in places else []
        yield _table(new, "functions", name, about, _of_function(new, asker, name, function.type))
    for name, record in new.records.items():
        if contracts.of_record[name].gaps:
            lines = _comments(asker.of_record(record, contracts.of_record[name]))
            yield _table(new, "records", name, [heading(record)], lines)
    for callback in new.callbacks.all:
        site = callback.sites[0]
        if contracts.at.get(site, Contract()).gaps:
            about = [declare(ir.Pointer(callback.signature), callback.stem)]
            lines = _comments(asker.of_gaps(site, callback.signature))
            yield _table(new, "functions", site, about, lines)


def _of_function(surface: Surface, asker: Asker, name: str, signature: ir.Signature) -> list[str]:
    contract = surface.contracts.at[name]
    asked, unasked = asker.of_gaps(name, signature), asker.of_silence(name, signature)
    # Of what C gives, `not_null` is a promise, so `*p` waits for the direction of `p`.
    required = [
        pointer
        for pointer, questions in contract.gaps
        if "NULL" in questions
        if pointer[0] != "*" or "direction" not in dict(contract.gaps).get(pointer[1:], "")
    ]
    # `not_null` would make the contract look complete, or say that a record is just one.
    waits = EXTENT in unasked or (unasked and not asked)
    for question, (names, candidates) in unasked.items():
        for each in names:
            asked.ask(question, each)
        for key, value in candidates.items():
            asked.ask(question, names[0], key, value)
    not_null = [_statement("not_null", required)] if required else []
    if waits and not_null:
        return [*_comments(asked), "# Once that is answered:", f"# {not_null[0]}"]
    return not_null + _comments(asked)


def _comments(asked: Questions) -> list[str]:
    lines = []
    for question, (names, candidates) in asked.items():
        lines += [
            question.format(", ".join(names)),
            *map(_statement, candidates, candidates.values()),
        ]
    return [f"# {line}" for line in lines]


def _statement(key: str, value: Any) -> str:
    if isinstance(value, dict):
        pairs = (
            _statement(json.dumps(name, ensure_ascii=False), each) for name, each in value.items()
        )
        return f"{key} = {{ {', '.join(pairs)} }}"
    return f"{key} = {json.dumps(value, ensure_ascii=False)}"


def _table(surface: Surface, section: str, name: str, about: list[str], lines: list[str]) -> str:
    if not lines:
        lines = [f"# The preset already covers {name}; check that it is still right."]
    elif name in getattr(surface.preset, section):  # TOML allows a table only once
        lines = [f"# For the preset's entry {name}:", *(f"# {e.removeprefix('# ')}" for e in lines)]
    else:
        lines = [f"[{section}.{json.dumps(name, ensure_ascii=False)}]", *lines]
    return "\n".join([*(f"# {' '.join(each.split())}" for each in about), *lines, ""])
