"""Pairs a class's counts with its getters by index."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from ...presets.contract import RESULT, Contract, Count
from ..surface import Surface
from .members import Kind, Member
from .naming import Namer, counted_noun, noun_of
from .shapes import Form, Part, Role, Shape, Value
from .words import Words, plural, snake

_INTEGER = Value(Form.NUMBER, "int")


def sequences_of(
    members: Sequence[Member], namer: Namer, home: Mapping[str, Surface]
) -> Iterator[Member]:
    """Yield a property for each pair or, if the getter takes more than the index, a method."""
    own = [each for each in members if each.subject and each.shape.outputs]
    counts = _Counts(own, namer)
    for getter in (each for each in own if each.inputs and each.inputs[-1].value == _INTEGER):
        *others, index = getter.inputs
        contract = home[getter.function].contracts.at[getter.function]
        at_hand = {each.name: each.value for each in others}
        fitting = (
            count
            for count in counts.of(getter, index.name, contract[index.name].index_below)
            if count is not getter and all(at_hand.get(e.name) == e.value for e in count.inputs)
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


class _Counts:
    """The members of a class that give one integer."""

    def __init__(self, members: Sequence[Member], namer: Namer) -> None:
        self._namer = namer
        self._by_function = {
            e.function: e for e in members if [p.value for p in e.shape.outputs] == [_INTEGER]
        }
        self._by_noun: dict[Words, list[Member]] = {}
        for each in self._by_function.values():
            if noun := counted_noun(each.words):
                self._by_noun.setdefault(plural(noun), []).append(each)

    def of(self, getter: Member, index: str, bound: Count | None) -> Iterator[Member]:
        """Yield those that count what a function gets, from 0 on or all at once."""
        if said := self._namer.said.get("counts", {}).get(getter.function):
            yield from filter(None, [self._by_function.get(said)])
        elif bound and bound.function:
            count = self._by_function.get(bound.function)
            if count and bound.of == (getter.subject, *(each.name for each in count.inputs)):
                yield count
        elif bound or getter.words[0] == "get":
            # `num_inputs` counts `get_input`; and `get_input_name`, if its index says "input".
            noun, words = noun_of(getter.words), self._namer.split(index)
            for stem in (noun[: end + 1] for end in range(len(noun))):
                is_named = words in ((*stem, "index"), (*stem, "idx"), ("index", "of", *stem))
                if is_named or stem == noun:
                    yield from self._by_noun.get(plural(stem), ())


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
