"""Builds the contract of a record's fields."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..model import ir
from .contract import Contract, Count, Use
from .ledger import Ledger
from .statements import MisfitError, Statement, checked_extent
from .type_facts import TypeFacts, choose
from .type_rules import TypeRules


def record_contract(
    name: str,
    records: Mapping[str, ir.Record],
    statements: list[Statement],
    types: TypeRules,
    facts: TypeFacts,
    ledger: Ledger,
) -> Contract:
    fields = facts.fields_of(ir.Named(records[name].name))
    uses, accepts = dict[str, Use](), []

    def say(names: str, *, of_records: bool = False, **answers: Any) -> None:
        type_ = fields[field := choose(names, fields)]
        if not (facts.pointee(type_) or (of_records and facts.record_behind(type_))):
            raise MisfitError(f"{field} is neither a pointer nor an array")
        uses[field] = uses.get(field, Use(field))._replace(**answers)

    own = (each for each in statements if each.entry == name)
    for statement in sorted(own, key=lambda each: each.key == "only_if"):
        key, inner, value = statement[2:]
        with ledger.trying(statement, name):
            if key == "accepts":
                accepts.append(choose(value, records))
            elif key == "binary":
                say(value, is_text=False)
            elif key == "frees":
                say(value, of_records=True, adopted=True)
            elif key == "only_if":
                condition = facts.condition(value, fields)
                is_simple = not (condition.fields or condition.function or condition.otherwise)
                if not (uses.get(str(inner), Use("")).adopted and condition.among and is_simple):
                    raise MisfitError("it takes a field that C frees, and `field = A | B`")
                say(str(inner), of_records=True, only_if=condition)
            elif inner is None:
                say(value, extent=key)
            elif facts.is_integer(fields[length := choose(value, fields)]):
                in_bytes = key == "sized_in_bytes"
                say(inner, of_records=in_bytes, extent=Count(length), in_bytes=in_bytes)
            else:
                raise MisfitError(f"{length} is not an integer")
    gaps = []
    for field, type_ in fields.items():
        resolved, use = facts.index.resolve(type_), uses.get(field, Use(field))
        is_flexible = isinstance(resolved, ir.Array) and not resolved.length
        if use.extent or not (is_flexible or isinstance(resolved, ir.Pointer)):
            continue
        is_text = facts.is_text(type_) and use.is_text is None
        if said := types.said(type_, "extent"):
            with ledger.trying(said[0], name):
                say(field, extent=checked_extent(said[0].value))
        elif is_flexible or not (is_text or facts.is_callback(type_) or facts.record_behind(type_)):
            gaps.append((field, "extent"))
    return Contract(tuple(uses.values()), accepts=tuple(accepts), gaps=tuple(gaps))
