"""Checks what a statement says against a declaration, and notes it in the draft.

Each function serves rows of `keys.KEYS`. It gets the draft, the key, the name that the statement
is about, and its value. It raises MisfitError, and changes nothing, where that cannot hold.
"""

from __future__ import annotations

from typing import Any

from ..model import ir
from .contract import C_FREE, RESULT, Declared, Member, Move, Parameter
from .draft import Draft
from .statements import MisfitError
from .type_facts import choose, split_call

_NO_OWNER = dict.fromkeys(["frees_with", "frees_arguments", "view_of", "in_field", "static"])
_OBJECT = "*"
"""Among a deleter's arguments, the object that it frees."""


def as_it_is(draft: Draft, key: str, name: str, value: Any) -> None:
    draft.say(name, **{key: value})


def direction(draft: Draft, key: str, name: str, value: Any = True) -> None:
    if key != "in" and draft.is_read_only(name):
        raise MisfitError(f"{name} points to const")
    draft.say(name, direction=key)


def nullable(draft: Draft, key: str, name: str, value: Any) -> None:
    draft.say(name, nullable=key == "nullable")


def extent(draft: Draft, key: str, name: str, value: Any = True) -> None:
    are_characters = draft.facts.points_to_characters(draft.pointers[name])
    if key == "text" and not are_characters:
        raise MisfitError(f"{name} does not point to characters")
    kept = key == "text" and draft[name].extent  # text may have a count too
    draft.say(name, extent=kept or key, text=key == "text" if are_characters else None)


def path(draft: Draft, key: str, name: str, value: Any) -> None:
    if not draft.facts.is_text(draft.pointers[name]):
        raise MisfitError(f"{name} is not a const char*")
    draft.say(name, path=True)


def count(draft: Draft, key: str, name: str, value: int | str) -> None:
    found = draft.facts.count(value, draft.parameters)
    draft.say(name, extent=found._replace(in_bytes=key == "sized_in_bytes"))


def bound(draft: Draft, key: str, name: str, value: int | str) -> None:
    if isinstance(draft.facts.index.declared.get(str(value)), ir.Function):
        first = next(iter(draft.parameters))
        if draft[first].direction == "out":
            raise MisfitError(f'{first} is an out-parameter; write "{value}(PARAMETER)"')
        value = f"{value}({first})"
    draft.say(name, index_below=draft.facts.count(value, draft.parameters))


def _own(draft: Draft, name: str, **answers: Any) -> None:
    if not (draft.is_given(name) or name == RESULT or draft[name].direction == "in_out"):
        direction(draft, "out", name.lstrip("*"))
    # In format 1, `frees_with` wins wherever it stands.
    if draft.strict or "frees_with" in answers or not draft[name].frees_with:
        draft.say(name, **_NO_OWNER | answers)


def deleter(draft: Draft, key: str, name: str, value: str) -> None:
    facts, (function, said) = draft.facts, split_call(value)
    if function == C_FREE and function not in facts.index.declared:
        if draft.may_be_filled(name):
            raise MisfitError(f"{name} is the caller's memory, which free() cannot dispose of")
        _own(draft, name, frees_with=function)
        return
    parameters, record = facts.parameters_of(function), facts.record_behind(draft.type_of(name))
    table = function.rpartition(".")[0]
    at_hand = [draft.type_of(name), *draft.parameters.values()]
    tables = [draft.subject.table] + [facts.class_of(each) for each in at_hand]
    if table and table not in tables:
        raise MisfitError(f"it has no {table} to find {function} in")
    arguments = _deleter_arguments(draft, function, name, said)
    wanted = facts.record_behind(list(parameters.values())[arguments.index(_OBJECT)])
    if draft.strict and wanted and wanted != record:
        raise MisfitError(f"{function} frees a {wanted.name}, which {name} is not")
    further = arguments if len(arguments) > 1 else None
    _own(draft, name, frees_with=Declared(function), frees_arguments=further)


def _deleter_arguments(
    draft: Draft, function: str, name: str, said: list[str] | None
) -> tuple[int | str, ...]:
    """Return a deleter's arguments. Those that the preset omits are found by name, or by type."""
    facts, parameters = draft.facts, draft.facts.parameters_of(function)
    if said is None:
        record = facts.record_behind(draft.type_of(name))
        pointers = [each for each, type_ in parameters.items() if facts.pointee(type_)]
        fitting = [each for each in pointers if facts.record_behind(parameters[each]) == record]
        said = []
        for each, type_ in parameters.items():
            alike = [other for other, one in draft.parameters.items() if one == type_]
            if each in (fitting or pointers)[:1]:
                said.append(_OBJECT)
            elif each in alike or len(alike) == 1:
                said.append(each if each in alike else alike[0])
            else:
                raise MisfitError(f'{function} also takes {each}: write "{function}(*, ...)"')
    if len(said) != len(parameters) or said.count(_OBJECT) != 1:
        raise MisfitError(f"{function} takes {len(parameters)} arguments, of which one must be *")
    if not facts.pointee(list(parameters.values())[said.index(_OBJECT)]):
        raise MisfitError(f"{function} takes no pointer in the place of *")
    return tuple(
        each if each == _OBJECT else facts.argument(each, draft.parameters) for each in said
    )


def parent(draft: Draft, key: str, name: str, value: str) -> None:
    if "." not in value:
        _own(draft, name, view_of=draft.argument(value))
        return
    field = draft.facts.pointer_field(value, draft.parameters)
    _own(draft, name, view_of=draft.argument(str(field.of)), in_field=field)


def static(draft: Draft, key: str, names: str, value: Any) -> None:
    name = names if names == RESULT else draft.pointer(names)
    if name in draft.parameters and draft.facts.is_callback(draft.pointers[name]):
        draft.say(name, static=True)
    else:
        _own(draft, draft.given(name), static=True)


def fleeting(draft: Draft, key: str, name: str, value: Any) -> None:
    if not draft[name].view_of:
        raise MisfitError(f"{name.lstrip('*')} is not a view")
    draft.say(name, fleeting=True)


def moved(draft: Draft, key: str, name: str, value: str) -> None:
    what, _, condition = map(str.strip, value.partition(" if "))
    record, _, field = what.partition(".")
    facts, when = draft.facts, None
    fields = (
        facts.fields_of(ir.Named(facts.records[record].name)) if record in facts.records else {}
    )
    if field in fields and not facts.is_callback(fields[field]):
        facts.require_pointer(field, fields[field])
        when = facts.field_condition(condition, fields) if condition else None
        draft.add(name, key, Move(what, when))
    elif condition:
        raise MisfitError("only a field takes an `if`")
    elif sites := facts.sites_like(what):
        draft.add(name, key, *map(Move, sites))
    else:
        raise MisfitError(f"{what} is neither a function nor a field")


def borrowed(draft: Draft, key: str, name: str, value: str) -> None:
    find = draft.argument_or_record if key == "copies" or draft.strict else draft.argument
    draft.add(name, key, find(value))


def taken(draft: Draft, key: str, name: str, value: Any) -> None:
    if name[0] == "*" and draft[name[1:]].direction != "in_out":
        raise MisfitError(f"{name[1:]} is not in_out")
    draft.say(name, takes=True)


def flag(draft: Draft, key: str, name: str, value: str) -> None:
    if not draft.facts.is_status(draft.parameters[found := draft.parameter(value)]):
        raise MisfitError(f"{found} is not a flag")
    draft.say(name, **{key: found})


def field(draft: Draft, key: str, name: str, value: str) -> None:
    draft.add(name, key, Member(choose(value, draft.facts.fields_of(draft.parameters[name]))))


def freeing_condition(draft: Draft, key: str, name: str, value: str) -> None:
    if not draft[name].keys() & {"takes", "adopts", "frees_fields", "moves", "may_move"}:
        raise MisfitError(f"C frees nothing of {name}")
    draft.say(name, only_if=draft.facts.condition(value, draft.parameters))


def condition(draft: Draft, key: str, name: str, value: str) -> None:
    try:
        draft.add(name, key, draft.facts.condition(value, draft.parameters))
    except MisfitError:
        # The test that this release cannot make may be all that says when NULL is safe.
        if draft[name].get("nullable"):
            draft.say(name, nullable=False)
        raise


def getter(draft: Draft, key: str, name: str, value: str) -> None:
    parameters = list(draft.facts.parameters_of(value).values())
    if "." in value or len(parameters) != 1 or not draft.facts.pointee(parameters[0]):
        raise MisfitError(f"{value} does not take just one pointer")
    draft.say(name, **{key: Declared(value)})


def of_record(draft: Draft, key: str, name: str, value: Any) -> None:
    if not draft.facts.record_behind(draft.pointers[name]):
        raise MisfitError(f"{name} does not point to a record")
    draft.say(name, **{key: value})


def of_callback_result(draft: Draft, key: str, name: str, value: Any) -> None:
    if not draft.subject.is_callback or name != RESULT:
        raise MisfitError("that is said of a callback's result")
    draft.say(name, **{key: value})


def printf(draft: Draft, key: str, names: str, value: str) -> None:
    name = draft.argument(value)
    if not (draft.subject.variadic and draft.facts.is_text(draft.pointers[name])):
        raise MisfitError(f"{name} is not the format of a variadic function")
    draft.say(name, printf=True)


def even_on_failure(draft: Draft, key: str, name: str, value: Any) -> None:
    own = name if draft[name].takes or draft[name].has_owner else f"*{name}"
    if not (draft[own].takes or draft[own].has_owner):
        raise MisfitError(f"C neither takes nor gives {name}")
    draft.say(own, even_on_failure=True)


def replaces(draft: Draft, key: str, name: str, value: bool | str) -> None:
    if not any(each.keeps or each.copies for each in draft.terms.values()):
        raise MisfitError("it keeps nothing")
    by: bool | Parameter = draft.integer(value) if isinstance(value, str) else value
    draft.say(name, replaces=by or None)


def success(draft: Draft, key: str, name: str, value: int | str) -> None:
    if RESULT in draft.pointers and value == "NULL":
        draft.add(name, key, None)
    elif draft.facts.is_status(draft.subject.result):
        draft.add(name, key, draft.facts.number(value))
    else:
        raise MisfitError('it returns no status; for a pointer, write "NULL"')


def always(draft: Draft, key: str, name: str, value: int) -> None:
    if draft.subject.is_callback or draft.parameters or RESULT not in draft.pointers or not value:
        raise MisfitError("only a function without parameters can always give one address, not 0")
    draft.say(name, always=value)


def error(draft: Draft, key: str, name: str, value: int | str) -> None:
    if not draft.subject.is_callback:
        raise MisfitError("only a callback has an error value")
    if isinstance(value, str) and value.endswith("()"):
        draft.say(name, error=draft.facts.count(value, {}, test=True).function)
    else:
        number, result = draft.facts.number(value), draft.facts.index.shape(draft.subject.result)
        bits = 8 * result[0] if result else 64
        if isinstance(value, int) and not -(1 << bits - 1) <= number < 1 << bits:
            raise MisfitError(f"{value} does not fit in its result")
        draft.say(name, error=number)
