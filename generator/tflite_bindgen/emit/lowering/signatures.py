"""Lowers functions and callback classes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...model import ir
from ...model.c_text import declare
from ...surface.callback_classes import RESULT, CallbackClass, parts_of
from ...surface.identifiers import Namespace, identifier
from . import view
from .context import Context
from .ctypes_spelling import as_parameter
from .python_text import call, docstring, keywords

_AMBIGUOUS = ("l", "I", "O")  # linters refuse these
_NAME_FUNCTIONS = ("frees_with", "index_below", "needs")


def lower_function(context: Context, function: ir.Function) -> view.Function:
    name = context.names.of[function.name]
    rules = context.rules.for_signature([name], function.type)
    rules.pop("error", None)
    symbol = function.symbol or function.name
    options = {"symbol": symbol} if symbol != name else {}
    lowered = _lower(context, function.type, name, "function", options, rules)
    return lowered._replace(name=name, doc=context.docstring(function))


def lower_callback(context: Context, callback: CallbackClass) -> view.Callback:
    signature, site = callback.signature, callback.sites[0]
    rules = context.rules.for_signature(callback.sites, signature)
    error = context.rules.error_value(rules, signature.result)
    rules.pop("error", None)
    lowered = _lower(
        context, signature, site, "prototype", {"error": error} if error else {}, rules
    )
    text = declare(ir.Pointer(signature), callback.stem)
    given = ", ".join(parameter.hint for parameter in lowered.parameters)
    returned = context.hints.written(signature.result, f"{site}.{RESULT}")
    if returned == "None":
        returned = f"{context.helpers.hints}.Any"
    return view.Callback(
        callback.name,
        f"{context.helpers.ffi}.FunctionPointer",
        docstring(callback.comment, f"``{text}``", f"From {callback.header}."),
        lowered,
        f"{context.helpers.hints}.Callable[[{given}], {returned}]",
        tuple(context.alias(alias, callback.name) for alias in callback.aliases),
    )


def _lower(
    context: Context,
    signature: ir.Signature,
    site: str,
    decorator: str,
    options: dict[str, Any],
    rules: dict[str, Any],
) -> view.Function:
    is_callback = decorator == "prototype"
    space = Namespace([*_AMBIGUOUS, *["self"] * is_callback])
    names, parameters = {RESULT: RESULT}, []
    for part, declared in list(parts_of(signature))[1:]:
        # The runtime's own names in a call all start with an underscore.
        names[part] = space.claim(identifier(identifier(part).lstrip("_") or "arg"))
        type_, at = as_parameter(context.surface, declared, f"{site}.{part}")
        binary = part in rules.get("sized", ())
        hint = (
            context.hints.read(type_, at, binary=binary)
            if is_callback
            else context.hints.written(type_, at)
        )
        parameters.append(
            view.Parameter(names[part], context.ctypes(type_, at, binary=binary), hint)
        )
    options |= {key: _renamed(context, key, value, names) for key, value in rules.items()}
    head = f"{context.helpers.package}.{decorator}"
    markers = ["/"] * (bool(parameters) or is_callback)
    rest = f"*{space.claim('arguments')}"
    at, owned = f"{site}.{RESULT}", "frees_with" in rules
    return view.Function(
        "call",
        call(head, keywords(options), 8) if options else head,
        tuple(parameters),
        (*markers, *[rest] * signature.variadic),
        (*markers, *[f"{rest}: {context.helpers.hints}.Any"] * signature.variadic),
        context.ctypes(signature.result, at, binary=owned),
        context.hints.read(signature.result, at, binary=owned),
        "",
    )


def _renamed(context: Context, key: str, value: Any, names: dict[str, str]) -> Any:
    """Put the Python names of parameters and functions into a rule."""
    if isinstance(value, str):
        return (context.names.of if key in _NAME_FUNCTIONS else names)[value]
    if isinstance(value, dict):
        return {names[inner]: _renamed(context, key, each, names) for inner, each in value.items()}
    return [names[each] for each in value] if isinstance(value, Sequence) else value
