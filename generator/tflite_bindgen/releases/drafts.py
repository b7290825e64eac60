"""Drafts the contracts that a new release needs. They are guesses from types and names."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from ..model import ir
from ..model.c_text import declare, heading
from ..presets.contract import RESULT, Contract
from ..presets.type_facts import TypeFacts
from ..surface.callback_classes import parts_of
from ..surface.surface import Surface

_COUNT = re.compile(r"size|count|len|num|bytes|^n$", re.IGNORECASE)
_MAKER = re.compile(r"create|new|open|clone|copy|alloc", re.IGNORECASE)
_DELETER = re.compile(r"delete|destroy|free|close|release", re.IGNORECASE)


def drafts(old: Surface | None, new: Surface) -> Iterator[str]:
    """Yield TOML for each declaration with an open question, or with pointers that changed."""
    facts, contracts = TypeFacts(new.index), new.contracts
    known = old.index.declared if old else {}
    for each in new.api.declarations:
        name = new.names.of.get(each.name, "")
        if isinstance(each, ir.Function) and name in contracts.at:
            before = known.get(each.name)
            is_same = isinstance(before, ir.Function) and before.type == each.type
            has_pointers = any(map(facts.pointee, ir.inner_types(each.type)))
            if contracts.at[name].gaps or (old and has_pointers and not is_same):
                why = "" if is_same else "changed: " if before else "new: "
                yield _function(name, why + heading(each), each.type, contracts.at[name], facts)
        elif isinstance(each, ir.Record) and (
            gaps := contracts.of_record.get(name, Contract()).gaps
        ):
            yield _table("records", name, heading(each), {"opaque": [field for field, _ in gaps]})
    for callback in new.callbacks.all:
        site = callback.sites[0]
        if contracts.at.get(site, Contract()).gaps:
            text = declare(ir.Pointer(callback.signature), callback.stem)
            yield _function(site, text, callback.signature, contracts.at[site], facts)


def _function(
    name: str, comment: str, signature: ir.Signature, contract: Contract, facts: TypeFacts
) -> str:
    types, said = dict(parts_of(signature)), dict[str, Any]()
    gaps = dict(contract.gaps)
    for pointer, type_ in types.items():
        if "direction" in gaps.get(pointer, ""):
            said.setdefault("out", []).append(pointer)
            if facts.pointee(facts.pointee(type_) or type_):  # then C gives what is behind it
                lacks_extent = "extent" in gaps.get(f"*{pointer}", "")
                gaps[f"*{pointer}"] = "owner, extent" if lacks_extent else "owner"
    for pointer, questions in gaps.items():
        type_ = types[pointer.lstrip("*")]
        type_ = (facts.pointee(type_) or type_) if pointer[0] == "*" else type_
        if "NULL" in questions:
            said.setdefault("not_null", []).append(pointer)
        if "extent" in questions:
            _guess_extent(pointer, type_, types, said, facts)
        if "lifetime" in questions:
            said.setdefault("static", []).append(pointer)
        if "owner" in questions:
            _guess_owner(name, pointer, type_, types, said, facts)
    if not said:
        return f"# {comment}\n# The preset already covers {name}; check that it is still right.\n"
    return _table("functions", name, comment, said)


def _guess_extent(
    pointer: str,
    type_: ir.Type,
    types: Mapping[str, ir.Type],
    said: dict[str, Any],
    facts: TypeFacts,
) -> None:
    names = list(types)[1:]
    place = names.index(pointer) if pointer in names else None
    beside = (
        [] if place is None else names[place + 1 : place + 2] + names[max(place - 1, 0) : place]
    )
    beside = [each for each in beside if each not in said.get("sized", {}).values()]
    if counts := [each for each in beside if facts.is_integer(types[each]) and _COUNT.search(each)]:
        said.setdefault("sized", {})[pointer] = counts[0]
    else:
        is_void = getattr(facts.index.resolve(facts.pointee(type_) or type_), "name", "") == "void"
        said.setdefault("opaque" if is_void else "one", []).append(pointer)


def _guess_owner(
    function: str,
    pointer: str,
    type_: ir.Type,
    types: Mapping[str, ir.Type],
    said: dict[str, Any],
    facts: TypeFacts,
) -> None:
    record, name = facts.record_behind(type_), pointer.lstrip("*")
    deleters = [
        each.name
        for each in facts.index.declared.values()
        if record and isinstance(each, ir.Function) and _DELETER.search(each.name)
        if [facts.record_behind(one.type) for one in each.type.parameters] == [record]
    ]
    parents = [each for each, one in types.items() if each != RESULT and facts.record_behind(one)]
    if deleters and _MAKER.search(function):
        said.setdefault("frees_with", {})[name] = deleters[0]
    elif parents:
        said.setdefault("view_of", {})[name] = parents[0]
    else:
        said.setdefault("static", []).append(name)


def _table(section: str, name: str, comment: str, said: Mapping[str, Any]) -> str:
    lines = [f"# {comment}", f"[{section}.{json.dumps(name)}]"]
    for key, value in said.items():
        text = json.dumps(value, separators=(", ", " = "))  # which makes it TOML
        text = f"{{ {text[1:-1]} }}" if isinstance(value, dict) else text
        lines.append(f"{key} = {text}")
    return "\n".join(lines) + "\n"
