"""The contract of one function or callback while it is built, a statement at a time."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from ..model import ir
from .contract import RESULT, UNSAID, WHOLE, Contract, Count, Parameter, Terms
from .statements import MisfitError
from .type_facts import TypeFacts, choose

_LENGTH = re.compile(r"size|len|count|bytes", re.IGNORECASE)
_NO_LENGTH = re.compile(
    r"level|line|code|status|version|flag|type|kind|index|severity|err|mode|priority"
    r"|(^|_)(idx?|fd)$",
    re.IGNORECASE,
)


class Subject(NamedTuple):
    """A function, a callback class, or a function pointer in a record."""

    sites: tuple[str, ...]
    """The names that a preset knows it by."""
    parameters: dict[str, ir.Type]
    result: ir.Type
    is_callback: bool
    variadic: bool = False
    table: str | None = None
    """The record that it is a member of."""
    typedef: str | None = None
    """For a member, the callback class whose statements hold for it too."""


class Draft:
    """The methods that find a name take `a | b`, and raise MisfitError if none will do."""

    def __init__(self, subject: Subject, facts: TypeFacts, strict: bool) -> None:
        self.subject, self.facts, self.strict = subject, facts, strict
        self.parameters = subject.parameters
        self.types = {**self.parameters, RESULT: subject.result}
        self.pointers: dict[str, ir.Type] = {}
        """The type of each pointer that goes to or from C, by name: `p`, `*p` or `return`."""
        for name, type_ in self.types.items():
            if (pointee := facts.pointee(type_)) is not None:
                self.pointers[name] = type_
                if name != RESULT and isinstance(facts.index.resolve(pointee), ir.Pointer):
                    self.pointers[f"*{name}"] = pointee
        self.terms: dict[str, Terms] = {}

    def __getitem__(self, name: str) -> Terms:
        return self.terms.get(name, UNSAID)

    def say(self, name: str, **answers: Any) -> None:
        """Set terms. None takes one back."""
        said = self.terms[name] = Terms(self[name], **answers)
        for key, value in answers.items():
            if value is None:
                del said[key]

    def add(self, name: str, key: str, *values: Any) -> None:
        """Extend a term that is a list."""
        self.say(name, **{key: tuple(dict.fromkeys([*self[name].get(key, ()), *values]))})

    def type_of(self, name: str) -> ir.Type:
        return self.pointers.get(name) or self.types[name]

    def is_given(self, name: str) -> bool:
        """Whether C hands this pointer to the caller."""
        is_stored = name[0] == "*" and self[name[1:]].direction in ("out", "in_out")
        return is_stored or (name == RESULT and name in self.pointers)

    def may_be_filled(self, name: str) -> bool:
        """Whether this is a record in the caller's memory: a parameter's, or a returned one."""
        record = name in self.types and self.facts.record_behind(self.types[name])
        return bool(record and record.layout) and (name == RESULT) != (name in self.pointers)

    def is_filled(self, name: str) -> bool:
        """Whether C puts pointers into a record in the caller's memory."""
        is_written = name == RESULT or self[name].direction == "out"
        return is_written and self.may_be_filled(name) and self.facts.has_pointers(self.types[name])

    def is_read_only(self, name: str) -> bool:
        pointee = self.facts.pointee(self.pointers[name])
        return pointee is not None and self.facts.index.is_const(pointee)

    def whole(self, names: str) -> Parameter:
        return Parameter(WHOLE)

    def parameter(self, names: str) -> Parameter:
        return Parameter(choose(names, self.parameters))

    def integer(self, names: str) -> Parameter:
        if not self.facts.is_integer(self.parameters[name := self.parameter(names)]):
            raise MisfitError(f"{name} is not an integer")
        return name

    def pointer(self, names: str) -> Parameter:
        if names in self.pointers:
            return Parameter(names)
        name = choose(names, {**self.types, **{f"*{each}": None for each in self.parameters}})
        if name not in self.pointers:
            raise MisfitError(f"{'its result' if name == RESULT else name} is not a pointer")
        return Parameter(name)

    def passed(self, names: str) -> Parameter:
        """Find a pointer that is not the result."""
        if (name := self.pointer(names)) == RESULT:
            raise MisfitError("that is said of a parameter")
        return name

    def argument(self, names: str) -> Parameter:
        """Find a parameter that is a pointer."""
        return self.pointer(self.parameter(names))

    def argument_or_record(self, names: str) -> Parameter:
        name = self.parameter(names)
        return name if self.facts.record_behind(self.parameters[name]) else self.pointer(name)

    def given(self, names: str) -> Parameter:
        """Find what C gives: the result, a record that it fills, or for `p` the pointer `*p`."""
        name = RESULT if names == RESULT and self.may_be_filled(RESULT) else self.pointer(names)
        is_itself = name == RESULT or self.may_be_filled(name)
        return Parameter(name) if is_itself else self.pointer(f"*{name.lstrip('*')}")

    def holder(self, names: str) -> Parameter:
        """Find an object that can borrow: an argument, or what C gives."""
        if names == RESULT and self.facts.record_behind(self.subject.result):
            return Parameter(RESULT)
        name = self.pointer(names)
        is_stored = f"*{name}" in self.pointers and self[name].direction == "out"
        return Parameter(f"*{name}") if is_stored else name

    def follow_header(self) -> None:
        """Fill in the extents that C's declaration gives, or casts doubt on."""
        for name, type_ in self.parameters.items():
            array = self.facts.index.resolve(type_)
            if self[name].extent:
                continue
            if isinstance(array, ir.Array) and array.length:
                self.say(name, extent=Count(array.length))
            elif self.subject.is_callback and self.facts.is_text(type_) and self._has_length(name):
                self.say(name, text=False)

    def _has_length(self, name: str) -> bool:
        """Whether an integer parameter may count this one, by its place or its name."""
        names = list(self.parameters)
        counts = {each.extent.of for each in self.terms.values() if isinstance(each.extent, Count)}
        return any(
            _LENGTH.search(other)
            or (abs(place - names.index(name)) == 1 and not _NO_LENGTH.search(other))
            for place, other in enumerate(names)
            if other not in counts and self.facts.is_integer(self.parameters[other])
        )

    def finish(self) -> Contract:
        for name, terms in self.terms.items():
            if terms.nullable is not None and not terms.extent:
                record = self.facts.record_behind(self.pointers[name])
                if record and record.layout:
                    self.say(name, extent="one")
        order = [each for name in self.parameters for each in (name, f"*{name}")] + [RESULT]
        asked = [name for name in order if name in self.pointers or self.is_filled(name)]
        gaps = ((name, ", ".join(self._open_questions(name))) for name in asked)
        return Contract(
            {name: said for name in [*order, WHOLE] if (said := self.terms.get(name))},
            tuple(each for each in gaps if each[1] and not self.subject.typedef),
        )

    def _open_questions(self, name: str) -> list[str]:
        terms, type_, facts = self[name], self.type_of(name), self.facts
        is_callback = facts.is_callback(type_)
        is_text = facts.is_text(type_) if terms.text is None else terms.text
        is_whole = bool(is_callback or is_text or facts.record_behind(type_))
        questions = {"extent": not (terms.extent or is_whole)}
        if self.subject.is_callback:
            # C lends what it passes until the callback returns, and NULL reads as None.
            if name == RESULT and name in self.pointers:
                is_said = terms.has_owner or terms.brief or terms.extent == "opaque" or is_text
                return [] if is_said else ["lifetime"]
            return ["extent"] if questions["extent"] and name[0] != "*" else []
        if self.is_given(name) or self.is_filled(name):
            # Text that is returned is copied at once.
            borrows = self.is_filled(name) and (terms.keeps or terms.copies)
            questions["owner"] = not (terms.has_owner or borrows or (is_text and name == RESULT))
        if name != RESULT and not self.is_given(name):
            is_plain = is_whole or terms.extent == "opaque" or self.is_read_only(name)
            is_lent = is_callback and any(
                name in (each.keeps or ()) + (each.copies or ()) for each in self.terms.values()
            )
            questions["direction"] = not (terms.direction or is_plain)
            questions["NULL"] = terms.nullable is None
            questions["lifetime"] = is_callback and not (
                is_lent or terms.takes or terms.during_call or terms.static
            )
        return [question for question, is_open in questions.items() if is_open]
