"""Builds the contract of one function or callback, a statement at a time."""

from __future__ import annotations

from typing import Any, NamedTuple

from ..model import ir
from .contract import C_FREE, RESULT, Contract, Count, Use
from .statements import DIRECTIONS, EXTENTS, MisfitError, Statement
from .type_facts import TypeFacts, choose

_FLAGS = {
    "takes": "taken",
    "retains": "retained",
    "changes": "changed",
    "adopts": "adopted",
    "needs_callbacks": "needs_callbacks",
}
_NO_OWNER: dict[str, Any] = {"frees_with": None, "view_of": None, "static": False}


class Subject(NamedTuple):
    """A function or a callback class."""

    sites: tuple[str, ...]
    """The names that a preset knows it by."""
    parameters: dict[str, ir.Type]
    result: ir.Type
    is_callback: bool
    variadic: bool = False


class Draft:
    """Each method raises MisfitError, and changes nothing, where a statement cannot hold."""

    def __init__(self, subject: Subject, facts: TypeFacts, strict: bool) -> None:
        self.subject, self._facts, self._strict = subject, facts, strict
        self.parameters = subject.parameters
        self.pointers: dict[str, ir.Type] = {}
        """The type of each pointer that goes to or from C, by name: `p`, `*p` or `return`."""
        for name, type_ in [*self.parameters.items(), (RESULT, subject.result)]:
            if (pointee := facts.pointee(type_)) is not None:
                self.pointers[name] = type_
                if name != RESULT and isinstance(facts.index.resolve(pointee), ir.Pointer):
                    self.pointers[f"*{name}"] = pointee
        self._uses: dict[str, Use] = {}
        self._bounds: dict[str, Count] = {}
        self.success: list[int] = []
        self.error: int | str | None = None
        self._conditions: list[tuple[str, Count]] = []
        self._replaces: bool | str = False
        self._null_on_error = False

    def __getitem__(self, name: str) -> Use:
        return self._uses.get(name) or Use(name)

    def say(self, name: str, **answers: Any) -> None:
        self._uses[name] = self[name]._replace(**answers)

    def is_given(self, name: str) -> bool:
        """Whether C hands this pointer to the caller."""
        return name == RESULT or (name[0] == "*" and self[name[1:]].direction in ("out", "both"))

    def is_read_only(self, name: str) -> bool:
        pointee = self._facts.pointee(self.pointers[name])
        return pointee is not None and self._facts.index.is_const(pointee)

    def state(self, statement: Statement) -> None:
        """Follow a statement of a `[functions]` entry."""
        key, inner, value = statement[2:]
        if key in DIRECTIONS:
            self.set_direction(self._pointer(value, result=False), DIRECTIONS[key])
        elif key in EXTENTS:
            self.set_extent(self._pointer(value), key)
        elif key in ("nullable", "not_null"):
            self.say(self._pointer(value), nullable=key == "nullable")
        elif key in ("sized", "sized_in_bytes"):
            count = self._facts.count(value, self.parameters)
            self.say(self._pointer(str(inner)), extent=count, in_bytes=key != "sized")
        elif key in ("frees_with", "view_of", "static"):
            self._state_owner(key, value if key == "static" else inner or RESULT, value)
        elif key in ("keeps", "copies"):
            self._state_borrowing(key, str(inner), value)
        elif key == "fleeting":
            name = self._given(value)
            if not self[name].view_of:
                raise MisfitError(f"{value} is not a view")
            self.say(name, fleeting=True)
        elif key == "frees_if":
            flag = choose(value, self.parameters)
            if not self._facts.is_status(self.parameters[flag]):
                raise MisfitError(f"{flag} is not a flag")
            self.say(self._argument(str(inner)), freed_if=flag)
        elif key == "takes" and value.startswith("*"):
            name = self._pointer(value)
            if self[name[1:]].direction != "both":
                raise MisfitError(f"{name[1:]} is not in_out")
            self.say(name, taken=True)
        elif key in _FLAGS:
            name = self._argument(value)
            if key == "needs_callbacks" and not self._facts.record_behind(self.pointers[name]):
                raise MisfitError(f"{name} does not point to a record")
            self.say(name, **{_FLAGS[key]: True})
        elif key in ("frees_fields", "only_if", "valid_if", "printf"):
            self._state_demand(key, str(inner), value)
        elif key == "during_call":
            self.say(self._argument(value, by_value=True), during_call=True)
        elif key == "needs":
            self._facts.taking_one_pointer(value)
            self.say(self._argument(str(inner)), needs=value)
        elif key == "index_below":
            self._state_bound(str(inner), value)
        else:
            self._state_outcome(key, value)

    def set_direction(self, name: str, direction: str) -> None:
        if direction != "in" and self.is_read_only(name):
            raise MisfitError(f"{name} points to const")
        self.say(name, direction=direction)

    def set_extent(self, name: str, extent: str) -> None:
        are_characters = self._facts.points_to_characters(self.pointers[name])
        if extent == "text" and not are_characters:
            raise MisfitError(f"{name} does not point to characters")
        self.say(name, extent=extent, is_text=extent == "text" if are_characters else None)

    def set_deleter(self, name: str, deleter: str) -> None:
        if deleter != C_FREE or deleter in self._facts.index.declared:
            wanted = self._facts.record_behind(self._facts.taking_one_pointer(deleter))
            found = self._facts.record_behind(self.pointers[name])
            if self._strict and wanted and wanted != found:
                raise MisfitError(f"{deleter} frees a {wanted.name}, which {name} is not")
        self.say(name, **_NO_OWNER | {"frees_with": deleter})

    def keep(self, holder: str, name: str, answer: str = "kept_by") -> None:
        self.say(name, **{answer: tuple(dict.fromkeys([*getattr(self[name], answer), holder]))})

    def _pointer(self, names: str, result: bool = True) -> str:
        stars = {f"*{name}": None for name in self.parameters}
        name = choose(names, {**self.parameters, **stars, RESULT: None})
        if name not in self.pointers:
            raise MisfitError(f"{'its result' if name == RESULT else name} is not a pointer")
        if name == RESULT and not result:
            raise MisfitError("that is said of a parameter")
        return name

    def _argument(self, names: str, by_value: bool = False) -> str:
        name = choose(names, self.parameters)
        is_record = by_value and self._facts.record_behind(self.parameters[name])
        return name if is_record else self._pointer(name)

    def _given(self, names: str) -> str:
        name = self._pointer(names)
        return name if name == RESULT else self._pointer(f"*{name.lstrip('*')}")

    def _state_owner(self, key: str, names: str, value: str) -> None:
        name = self._pointer(names)
        is_callback = name in self.parameters and self._facts.is_callback(self.pointers[name])
        if key == "static" and is_callback:
            self.say(name, static=True)
            return
        given = self._given(names)
        if key == "frees_with":
            self.set_deleter(given, value)
        else:
            answer = self._argument(value) if key == "view_of" else True
            # In format 1, `frees_with` wins wherever it stands.
            if self._strict or not self[given].frees_with:
                self.say(given, **_NO_OWNER | {key: answer})
        if not self.is_given(given):
            self.set_direction(given[1:], "out")

    def _state_borrowing(self, key: str, holders: str, names: str) -> None:
        name = self._argument(names, by_value=key == "copies" or self._strict)
        if holders == RESULT and self._facts.record_behind(self.subject.result):
            holder = RESULT
        else:
            holder = self._pointer(holders)
            if f"*{holder}" in self.pointers and self[holder].direction == "out":
                holder = f"*{holder}"
        self.keep(holder, name, "kept_by" if key == "keeps" else "copied_by")

    def _state_demand(self, key: str, names: str, value: str) -> None:
        if key == "printf":
            name = self._argument(value)
            if not (self.subject.variadic and self._facts.is_text(self.pointers[name])):
                raise MisfitError(f"{name} is not the format of a variadic function")
            self.say(name, is_format=True)
        elif key == "valid_if":
            condition = self._facts.condition(value, self.parameters)
            self._conditions.append((choose(names, self.parameters), condition))
        elif key == "frees_fields":
            name = self._argument(names, by_value=True)
            field = choose(value, self._facts.fields_of(self.parameters[name]))
            self.say(name, freed_fields=(*self[name].freed_fields, field))
        else:
            use = self[self._argument(names, by_value=True)]
            if not (use.taken or use.adopted or use.freed_fields):
                raise MisfitError(f"C frees nothing of {use.name}")
            self.say(use.name, only_if=self._facts.condition(value, self.parameters))

    def _state_bound(self, names: str, count: int | str) -> None:
        name = choose(names, self.parameters)
        if not self._facts.is_integer(self.parameters[name]):
            raise MisfitError(f"{name} is not an integer")
        if isinstance(self._facts.index.declared.get(str(count)), ir.Function):
            count = f"{count}({next(iter(self.parameters))})"
        self._bounds[name] = self._facts.count(count, self.parameters)

    def _state_outcome(self, key: str, value: Any) -> None:
        if key == "error":
            if not self.subject.is_callback:
                raise MisfitError("only a callback has an error value")
            if isinstance(value, str) and value.endswith("()"):
                self._facts.count(value, {}, test=True)
                self.error = value.removesuffix("()")
            else:
                self.error = self._facts.number(value)
        elif key == "null_on_error":
            self._null_on_error = value
        elif key == "success":
            if not self._facts.is_status(self.subject.result):
                raise MisfitError("it returns no status")
            self.success.append(self._facts.number(value))
        elif key == "even_on_failure":
            name = self._argument(value)
            name = name if self[name].taken else f"*{name}"
            if not (self[name].taken or self[name].has_owner):
                raise MisfitError(f"C neither takes nor gives {value}")
            self.say(name, even_on_failure=True)
        else:
            if not any(use.kept_by or use.copied_by for use in self._uses.values()):
                raise MisfitError("it keeps nothing")
            if isinstance(value, str):
                value = choose(value, self.parameters)
                if not self._facts.is_integer(self.parameters[value]):
                    raise MisfitError(f"{value} is not an integer")
            self._replaces = value

    def finish(self) -> Contract:
        for name, use in self._uses.items():
            if use.nullable is not None and not use.extent:
                record = self._facts.record_behind(self.pointers[name])
                if record and record.layout:
                    self.say(name, extent="one")
        order = [each for name in self.parameters for each in (name, f"*{name}")] + [RESULT]
        gaps = ((name, ", ".join(self._open_questions(name))) for name in self.pointers)
        return Contract(
            tuple(self._uses[name] for name in order if name in self._uses),
            tuple(self._bounds.items()),
            tuple(self._conditions),
            tuple(self.success),
            self._replaces,
            self.error,
            self._null_on_error,
            gaps=tuple((name, questions) for name, questions in gaps if questions),
        )

    def _open_questions(self, name: str) -> list[str]:
        use, type_, facts = self[name], self.pointers[name], self._facts
        is_callback, is_text = facts.is_callback(type_), facts.is_text(type_) or use.is_text
        is_whole = bool(is_callback or is_text or facts.record_behind(type_))
        questions = {"extent": not (use.extent or is_whole)}
        if self.subject.is_callback:
            # C lends what it passes until the callback returns, and NULL reads as None.
            if name == RESULT:
                is_said = use.has_owner or use.extent == "opaque" or is_text
                return [] if is_said else ["lifetime"]
            return ["extent"] if questions["extent"] and name[0] != "*" else []
        if self.is_given(name):
            # Text that is returned is copied at once.
            questions["owner"] = not (use.has_owner or (is_text and name == RESULT))
        else:
            is_plain = is_whole or use.extent == "opaque" or self.is_read_only(name)
            questions["direction"] = not (use.direction or is_plain)
            questions["NULL"] = use.nullable is None
            questions["lifetime"] = is_callback and not use.has_lifetime
        return [question for question, is_open in questions.items() if is_open]
