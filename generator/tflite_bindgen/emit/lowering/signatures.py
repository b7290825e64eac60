"""Lowers functions and callback classes."""

from __future__ import annotations

import functools
from collections.abc import Mapping

from ...model import ir
from ...model.c_text import declare
from ...presets.contract import RESULT, Contract, Count, Terms
from ...surface.callback_classes import CallbackClass, parts_of
from ...surface.identifiers import Namespace, field_identifier, identifier
from . import view
from .context import Context
from .contract_code import arguments_for, renamed
from .contract_text import sentences
from .ctypes_spelling import as_used
from .python_text import call, docstring, keywords, literal

_AMBIGUOUS = ("l", "I", "O")  # linters refuse these


def lower_function(context: Context, function: ir.Function) -> view.Function:
    site, symbol = context.names.of[function.name], function.symbol or function.name
    name = context.newest_name(site)
    options: dict[str, object] = {"symbol": symbol} if symbol != name else {}
    if context.lineage and name in context.lineage.other_arity:
        options["varies"] = True
    lowered, contract = _lower(context, function.type, site, options, is_callback=False)
    passed = [each.name for each in lowered.parameters] + list(
        lowered.markers[bool(lowered.parameters) :]
    )
    return lowered._replace(
        name=name,
        doc=context.docstring(function, "\n".join(sentences(contract))),
        body=f"return {call(f'{context.code.calls}[{literal(name)}]', passed, 11)}",
    )


def lower_callback(context: Context, callback: CallbackClass) -> view.Callback:
    signature, site = callback.signature, callback.sites[0]
    options: dict[str, object] = {"unprototyped": True} if signature.unprototyped else {}
    if callback.scope and site.count(".") == 1:
        options["member"] = _member_name(context, site)
    lowered, contract = _lower(context, signature, site, options, is_callback=True)
    text = declare(ir.Pointer(signature), callback.stem)
    given = ", ".join(parameter.hint for parameter in lowered.parameters)
    returned = context.hints.written(signature.result, f"{site}.{RESULT}")
    if returned == "None":
        returned = f"{context.stub.hints}.Any"
    terms = "\n".join(sentences(contract))
    return view.Callback(
        callback.name,
        context.runtime_class("FunctionPointer"),
        docstring(callback.comment, f"``{text}``", terms, f"From {callback.header}."),
        lowered,
        f"{context.stub.hints}.Callable[[{given}], {returned}]",
        tuple(context.alias(alias, callback.name) for alias in callback.aliases),
    )


def lower_member(context: Context, site: str) -> tuple[str, str]:
    """Spell the type of a `Record.field` whose class is a typedef's, and say its contract."""
    callback = context.surface.members[site]
    names = _names_in(callback.signature, Namespace([*_AMBIGUOUS, "self"]))
    contract = renamed(context.contracts.at[site], names, context.names.of)
    head = [
        context.ctypes(callback.signature, callback.sites[0]),
        literal(_member_name(context, site)),
    ]
    spelling = call(
        f"{context.helpers.package}.member", head + arguments_for(context, contract), 12
    )
    return spelling, " ".join(sentences(contract))


def _member_name(context: Context, site: str) -> str:
    record, _, field = site.partition(".")
    return f"{context.newest_name(record)}.{field_identifier(field)}"


def _names_in(signature: ir.Signature, space: Namespace) -> dict[str, str]:
    parts = (part for part, _ in parts_of(signature)[1:])
    return {RESULT: RESULT} | {part: space.claim(_parameter_name(part)) for part in parts}


def _lower(
    context: Context,
    signature: ir.Signature,
    site: str,
    options: Mapping[str, object],
    is_callback: bool,
) -> tuple[view.Function, Contract]:
    """Return a function's or callback's view, and its contract with Python's names."""
    contract = context.contracts.at[site]
    space = Namespace([*_AMBIGUOUS, "self" if is_callback else context.helpers.calls])
    names, parameters = _names_in(signature, space), []
    for part, declared in parts_of(signature)[1:]:
        uses = contract[part], contract[f"*{part}"]
        spelled = context.spell(_parameter, declared, f"{site}.{part}", uses, is_callback)
        parameters.append(view.Parameter(names[part], *spelled))
    result = context.spell(_result, signature.result, f"{site}.{RESULT}", contract[RESULT])
    contract = renamed(contract, names, context.names.of)
    head = f"{context.helpers.package}.{'callback' if is_callback else 'declare'}"
    markers = ["/"] if parameters or is_callback else []
    rest = [f"*{space.claim('arguments')}"] if signature.variadic or signature.unprototyped else []
    lowered = view.Function(
        "call",
        call(head, arguments_for(context, contract) + keywords(options), 8),
        tuple(parameters),
        (*markers, *rest),
        (*markers, *(f"{each}: {context.stub.hints}.Any" for each in rest)),
        *result,
    )
    return lowered, contract


@functools.cache
def _parameter_name(part: str) -> str:
    """Drop leading underscores, which a compiled call reserves for its own names."""
    return identifier(identifier(part).lstrip("_") or "arg")


def _parameter(
    context: Context, type_: ir.Type, site: str, uses: tuple[Terms, Terms], is_callback: bool
) -> tuple[str, str]:
    """Return a parameter's spelling and hint. `uses` are the terms for `p` and for `*p`."""
    use, hints = uses[0], context.hints
    type_, site, binary = as_used(context.surface, type_, site, *uses)
    # A counted pointer may be None if its count is 0.
    nullable = use.nullable is not False or isinstance(use.extent, Count)
    hint = (
        hints.read(type_, site, binary=binary, nullable=nullable)
        if is_callback
        else hints.argument(type_, site, nullable=nullable)
    )
    return context.ctypes(type_, site, binary=binary), hint


def _result(context: Context, type_: ir.Type, site: str, use: Terms) -> tuple[str, str]:
    type_, site, binary = as_used(context.surface, type_, site, use, Terms())
    hint = context.hints.read(type_, site, binary=binary, nullable=use.nullable is not False)
    return context.ctypes(type_, site, binary=binary), hint
