"""Lowers structs and unions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...model import ir
from ...model.c_text import field_text
from ...presets.contract import WHOLE, Count
from ...surface.callback_classes import CallbackClass
from ...surface.identifiers import Namespace
from . import view
from .context import Context
from .contract_text import of_field
from .python_text import call, keywords, literal
from .signatures import lower_callback, lower_member


def lower_record(
    context: Context,
    record: ir.Record,
    callbacks: Sequence[CallbackClass],
    aliases: tuple[view.Assignment, ...],
) -> view.Record:
    name, ffi = context.names.of[record.name], context.code.ffi
    contract, attributes = context.contracts.of_record[name], context.names.fields(record)
    context.hints.inside([*attributes.values(), *(each.name for each in callbacks)])
    members, fields = [], []
    for field, _ in context.index.members(record):
        attribute, site = attributes.get(field.name or ""), f"{name}.{field.name}"
        options: dict[str, Any] = {} if field.bits is None else {"bits": field.bits}
        if field.bits and (record.union or not any(field is each for each in record.fields)):
            options["direct"] = False
        if refusal := context.surface.value_refusal(field.type):
            members.append(
                call(
                    f"{ffi}.Field",
                    [literal(attribute), "None", *keywords(options | {"doc": refusal})],
                    8,
                )
            )
            continue
        use = contract[field.name or ""]
        binary, terms = use.text is False, " ".join(of_field(use))
        if isinstance(use.extent, Count):
            options["length"] = attributes[str(use.extent.of)]
            options |= {"in_bytes": True} if use.extent.in_bytes else {}
        options |= {key: True for key in ("frees", "fleeting", "read_only") if use.get(key)}
        for key in ("only_if", "read_only_if"):
            if condition := use.get(key):
                options[key] = attributes[condition.of], condition.among
        if site in context.surface.members:
            spelling, terms = lower_member(context, site)
        else:
            spelling = context.spell(_spelling, field.type, site, binary)
        if attribute:
            options["doc"] = "\n\n".join(filter(None, [field.comment, field_text(field), terms]))
            fields.append(view.Field(attribute, *context.spell(_hints, field.type, site, binary)))
        members.append(call(f"{ffi}.Field", [literal(attribute), spelling, *keywords(options)], 8))
    nested = tuple(lower_callback(context, callback) for callback in callbacks)
    context.hints.inside(())
    base = "Opaque" if record.layout is None else "Union" if record.union else "Struct"
    newest, settings = context.newest_name(name), []
    if accepts := contract[WHOLE].accepts:
        settings.append(f"_accepts_ = {literal(accepts)}")
    if name not in context.variants and (tag := record.name.split()[-1]) != newest:
        settings.append(f"_tag_ = {literal(tag)}")
    if name in context.variants:
        base, aliases = "RecordVariant", ()
    elif context.lineage and newest in context.lineage.patterns:
        settings.append("_varies_ = True")
    if record.layout:
        settings.append(f"_recorded_ = {context.code.layouts}[{literal(context.layout_key(name))}]")
    return view.Record(
        newest,
        context.runtime_class(base),
        context.docstring(record),
        tuple(settings),
        record.layout is not None,
        tuple(members),
        tuple(fields),
        Namespace(attributes.values()).claim("self"),
        nested,
        aliases,
        () if context.module else _inner_callbacks(context, record, callbacks),
    )


def _spelling(context: Context, type_: ir.Type, site: str, binary: bool) -> str:
    return context.ctypes(type_, site, binary=binary)


def _hints(context: Context, type_: ir.Type, site: str, binary: bool) -> tuple[str, str]:
    """Return the hint for a field, and that for its initializer."""
    read = context.hints.read(type_, site, binary=binary)
    written = context.hints.written(type_, site)
    return read if read == written else f"{context.stub.hints}.Member[{read}, {written}]", written


def _inner_callbacks(
    context: Context, record: ir.Record, own: Sequence[CallbackClass]
) -> tuple[view.Assignment, ...]:
    """JavaCPP puts the callback classes of a member of unnamed type on the outer record."""
    taken = {*context.names.fields(record).values()}
    taken.update(name for each in own for name in (each.name, *each.aliases))
    found: dict[str, str] = {}
    for callback in context.surface.callbacks.in_unnamed_members(record):
        if not context.surface.signature_refusal(callback.signature):
            for name in (callback.name, *callback.aliases):
                found.setdefault(name, callback.path)
    return tuple(context.alias(name, path) for name, path in found.items() if name not in taken)


def layout_of(context: Context, record: ir.Record) -> str:
    assert record.layout is not None
    offsets = [
        offset // 8 if field.bits is None else offset
        for field, offset in context.index.members(record)
    ]
    arguments = [literal(each) for each in (record.layout.size, record.layout.alignment, offsets)]
    if context.module or not context.index.is_natural(record):
        arguments.append("natural=False")
    arguments += ["realigned=True"] if record.layout.realigned else []
    arguments += ["transparent=True"] if record.layout.transparent else []
    return f"{context.helpers.ffi}.Layout({', '.join(arguments)})"
