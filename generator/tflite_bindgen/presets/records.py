"""Builds the contract of a record's fields."""

from __future__ import annotations

from collections.abc import Container
from typing import Any

from ..model import ir
from .contract import WHOLE, Contract, Count, Parameter, Terms
from .ledger import Ledger
from .statements import MisfitError, Statement, checked_extent
from .type_facts import TypeFacts, choose
from .type_rules import TypeRules


def record_contract(
    name: str,
    statements: list[Statement],
    fleeting: Container[str],
    types: TypeRules,
    facts: TypeFacts,
    ledger: Ledger,
) -> Contract:
    """`fleeting` has each `Record.field` whose target some call moves or frees."""
    fields = facts.fields_of(ir.Named(facts.records[name].name))
    terms = {each: Terms(fleeting=True) for each in fields if f"{name}.{each}" in fleeting}
    accepts = []

    def say(names: str, *, of_records: bool = False, **answers: Any) -> None:
        type_ = fields[field := choose(names, fields)]
        if not (facts.pointee(type_) or (of_records and facts.record_behind(type_))):
            raise MisfitError(f"{field} is neither a pointer nor an array")
        terms.setdefault(field, Terms()).update(answers)

    own = (each for each in statements if each.entry == name)
    for statement in sorted(own, key=lambda each: each.key == "only_if"):
        key, inner, value = statement[2:]
        with ledger.trying(statement, name):
            if key == "accepts":
                accepts.append(choose(value, facts.records))
            elif key == "binary":
                say(value, text=False)
            elif key == "read_only":
                facts.require_pointer(value, fields[choose(value, fields)])
                say(value, read_only=True)
            elif key == "frees":
                say(value, of_records=True, frees=True)
            elif key in ("only_if", "read_only_if"):
                if key == "only_if" and not terms.get(str(inner), Terms()).frees:
                    raise MisfitError("it takes a field that C frees")
                say(str(inner), of_records=True, **{key: facts.field_condition(value, fields)})
            elif inner is None:
                say(value, extent=key)
            elif facts.is_integer(fields[length := choose(value, fields)]):
                in_bytes = key == "sized_in_bytes"
                say(inner, of_records=in_bytes, extent=Count(Parameter(length), in_bytes=in_bytes))
            else:
                raise MisfitError(f"{length} is not an integer")
    gaps = []
    for field, type_ in fields.items():
        resolved, use = facts.index.resolve(type_), terms.get(field, Terms())
        is_flexible = isinstance(resolved, ir.Array) and not resolved.length
        if use.extent or not (is_flexible or isinstance(resolved, ir.Pointer)):
            continue
        is_text = facts.is_text(type_) and use.text is None
        if said := types.said(type_, "extent"):
            with ledger.trying(said[0], name):
                say(field, extent=checked_extent(said[0].value))
        elif is_flexible or not (is_text or facts.is_callback(type_) or facts.record_behind(type_)):
            gaps.append((field, "extent"))
    return Contract(terms | {WHOLE: Terms(accepts=tuple(accepts))}, tuple(gaps))
