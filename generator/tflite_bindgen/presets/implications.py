"""What one function's contract implies for other functions, and for fields."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from ..model import ir
from .draft import Draft
from .statements import Statement
from .type_facts import TypeFacts


def imply(
    drafts: Mapping[str, Draft], facts: TypeFacts, of_records: Sequence[Statement]
) -> set[str]:
    """Mark the deleters, and the views that calls move. Return each `Record.field` that they do."""
    freed_with_record = {f"{each.entry}.{each.value}" for each in of_records if each.key == "frees"}
    moved, doubted = set[str](), set[str]()
    for draft in drafts.values():
        for name, terms in list(draft.terms.items()):
            moved.update(each.what for each in terms.moves or ())
            doubted.update(each.what for each in terms.may_move or ())
            is_disposed = terms.frees_with and draft.may_be_filled(name)
            if deleter := drafts.get(terms.frees_with):
                freed = list(deleter.parameters)[(terms.frees_arguments or "*").index("*")]
                deleter.say(freed, **{"disposes" if is_disposed else "deletes": True})
            if is_disposed:
                moved.update(_fields_in(draft.types[name], facts))
            for field in terms.frees_fields or ():
                record, type_ = draft.types[name], facts.fields_of(draft.types[name])[field]
                inner = () if facts.pointee(type_) else _fields_in(type_, facts)
                moved |= {
                    f"{facts.class_of(record)}.{field}",
                    *freed_with_record.intersection(inner),
                }
    for site in (moved | doubted) & drafts.keys():
        for name, terms in list(drafts[site].terms.items()):
            if terms.view_of:
                drafts[site].say(name, named_by="moves" if site in moved else "may_move")
    return (moved | doubted) - drafts.keys()


def _fields_in(record: ir.Type, facts: TypeFacts) -> Iterator[str]:
    """Yield each pointer in a record, and in the records that it holds by value."""
    for name, type_ in facts.fields_of(record).items():
        if isinstance(element := facts.index.element(type_), ir.Pointer):
            yield f"{facts.class_of(record)}.{name}"
        else:
            yield from _fields_in(element, facts)
