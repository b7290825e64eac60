"""Which records get a class in `objects`."""

from __future__ import annotations

from ...model import ir
from ...presets.contract import Count
from ..callback_classes import parts_of
from ..surface import Surface


def handles_of(surface: Surface) -> frozenset[str]:
    """Return the records without a body, and those that functions treat alike.

    For that, one function gives a pointer to it with an owner, and one that is no maker takes such
    a pointer first.
    """
    facts, owned, worked_on = surface.contracts.facts, set[str | None](), set[str | None]()

    def record_at(type_: ir.Type | None) -> str | None:
        return facts.class_of(type_) if type_ and facts.pointee(type_) else None

    for site, function in surface.functions.items():
        contract, (result, *parameters) = surface.contracts.at[site], parts_of(function.type)
        for name, type_ in [result, *((f"*{n}", facts.pointee(each)) for n, each in parameters)]:
            terms = contract.terms.get(name)
            if terms and (terms.frees_with or terms.view_of) and type(terms.extent) is not Count:
                owned.add(record_at(type_))
        if parameters and not any("frees_with" in each for each in contract.terms.values()):
            worked_on.add(record_at(parameters[0][1]))
    treated = owned & worked_on
    return frozenset(n for n, each in surface.records.items() if not each.layout or n in treated)
