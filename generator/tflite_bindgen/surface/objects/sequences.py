"""Pairs a class's counts with its getters by index."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from ...presets.contract import RESULT, Contract, Count
from ..surface import Surface
from .members import Kind, Member
from .naming import Namer, counted_noun, noun_of
from .shapes import Form, Part, Role, Shape, Value
from .words import plural, snake

_INTEGER = Value(Form.NUMBER, "int")


def sequences_of(
    members: Sequence[Member], namer: Namer, home: Mapping[str, Surface]
) -> Iterator[Member]:
    """Yield a property for each pair or, if the getter takes more than the index, a method."""
    own = [each for each in members if each.subject and each.shape.outputs]
    counts = [each for each in own if [part.value for part in each.shape.outputs] == [_INTEGER]]
    for getter in (each for each in own if each.inputs and each.inputs[-1].value == _INTEGER):
        *others, index = getter.inputs
        contract = home[getter.function].contracts.at[getter.function]
        at_hand = {each.name: each.value for each in others}
        fitting = (
            count
            for count in counts
            if all(at_hand.get(each.name) == each.value for each in count.inputs)
            and count is not getter
            and _counts(count, getter, index.name, contract, namer)
        )
        if count := max(fitting, key=lambda each: (len(each.words), each.function), default=None):
            words = plural(noun_of(getter.words) or ("item",))
            yield replace(
                getter,
                name=snake(("get", *words) if others else words),
                kind=Kind.METHOD if others else Kind.PROPERTY,
                shape=_without_none(getter.shape, contract),
                count=count,
                getter=getter,
                index=index.name,
            )


def _counts(count: Member, getter: Member, index: str, contract: Contract, namer: Namer) -> bool:
    """Whether one function counts what another gets, from 0 on or all at once."""
    bound: Count | None = contract[index].index_below
    if said := namer.said.get("counts", {}).get(getter.function):
        return bool(count.function == said)
    if bound and bound.function:
        is_asked = count.function == bound.function and isinstance(bound.of, tuple)
        return is_asked and bound.of == (getter.subject, *(each.name for each in count.inputs))
    counted, noun = counted_noun(count.words), noun_of(getter.words)
    if not (counted and noun and (getter.words[0] == "get" or bound)):
        return False
    # `num_inputs` counts `get_input`; and `get_input_name`, if its index is named for inputs.
    stem = noun[: len(counted)]
    is_named = namer.split(index) in ((*stem, "index"), (*stem, "idx"), ("index", "of", *stem))
    return plural(stem) == plural(counted) and (stem == noun or is_named)


def _without_none(shape: Shape, contract: Contract) -> Shape:
    """An item within the count is not NULL, unless the contract says that it may be."""

    def present(part: Part) -> Part:
        terms = contract[RESULT if part.name == RESULT else f"*{part.name}"]
        is_item = part.role is Role.OUT and len(shape.outputs) == 1 and not terms.nullable
        is_single = part.value.form not in (Form.MEMORY, Form.LIST)
        return (
            part._replace(value=part.value._replace(optional=False))
            if is_item and is_single
            else part
        )

    parameters, result = tuple(map(present, shape.parameters)), shape.result
    return shape._replace(parameters=parameters, result=result and present(result))
