"""The questions that a preset's statements put to C's types and names."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from ..model import ir
from ..model.type_index import TypeIndex
from .contract import RESULT, Count
from .statements import MisfitError

_CALL = re.compile(r"\s*([\w$]+)\s*\((.*)\)\s*")


def type_key(spelling: str) -> str:
    """Return a type's spelling in the form that `TypeFacts.spellings` has."""
    return re.sub(r" ?\* ?", "*", " ".join(spelling.split()))


class TypeFacts:
    """`is_bound` tells whether a function has a binding, so that a contract may call it."""

    def __init__(self, index: TypeIndex, is_bound: Callable[[ir.Function], bool]) -> None:
        self.index, self._is_bound = index, is_bound
        # An API has few types, and each has many uses.
        self.spellings = functools.cache(self._spellings)
        self.pointee = functools.cache(self._pointee)
        self.record_behind = functools.cache(self._record_behind)
        self.is_callback = functools.cache(self._is_callback)
        self.is_text = functools.cache(self._is_text)

    def _pointee(self, type_: ir.Type) -> ir.Type | None:
        """Return what a parameter of this type points to, if it is a pointer."""
        resolved = self.index.resolve(self.index.decay(type_))
        return resolved.to if isinstance(resolved, ir.Pointer) else None

    def _record_behind(self, type_: ir.Type) -> ir.Record | None:
        """Return the record that a type is, or points to."""
        found = self.index.declaration(self.pointee(type_) or type_)
        return found if isinstance(found, ir.Record) else None

    def _is_callback(self, type_: ir.Type) -> bool:
        pointee = self.pointee(type_)
        return pointee is not None and isinstance(self.index.resolve(pointee), ir.Signature)

    def points_to_characters(self, type_: ir.Type) -> bool:
        name = getattr(self.index.resolve(self.pointee(type_) or ir.Primitive("")), "name", "")
        return name in ("char", "signed char", "unsigned char", "int8_t", "uint8_t")

    def _is_text(self, type_: ir.Type) -> bool:
        pointee = self.pointee(type_)
        return pointee is not None and self.index.resolve(pointee) == ir.Primitive("char", True)

    def is_integer(self, type_: ir.Type) -> bool:
        resolved = self.index.resolve(type_)
        number = isinstance(resolved, ir.Primitive) and self.index.numbers.get(resolved.name)
        return bool(number and number.family in ("signed", "unsigned"))

    def is_status(self, type_: ir.Type) -> bool:
        is_bool = getattr(self.index.resolve(type_), "name", "") == "bool"
        return (
            is_bool or self.is_integer(type_) or isinstance(self.index.declaration(type_), ir.Enum)
        )

    def _spellings(self, type_: ir.Type) -> frozenset[str]:
        """Return the names by which `[types]` finds a type, through each of its typedefs.

        A record's name alone also stands for a pointer to it.
        """
        found = set(self._spelled(type_))
        pointee = self.pointee(type_)
        if pointee is not None and self.record_behind(type_):
            found.update(self._spelled(pointee))
        return frozenset(found)

    def _spelled(self, type_: ir.Type) -> list[str]:
        """Spell a type in each way, without its outermost `const`, which no caller sees."""
        names = [each.name for each in self.index.typedefs(type_)]
        resolved = self.index.resolve(self.index.decay(type_))
        if isinstance(resolved, ir.Pointer):
            if isinstance(self.index.resolve(resolved.to), ir.Signature | ir.Array):
                return names
            const = "const" if self.index.is_const(resolved.to) else ""
            return names + [
                f"{each}{const}*" if each.endswith("*") else f"{const} {each}*".lstrip()
                for each in self._spelled(resolved.to)
            ]
        if isinstance(resolved, ir.Named):
            return [*names, resolved.name, ir.bare_name(resolved.name)]
        return [*names, resolved.name] if isinstance(resolved, ir.Primitive) else names

    @functools.cached_property
    def _values(self) -> dict[str, Any]:
        declarations = self.index.declared.values()
        constants = {e.name: e.value for e in declarations if isinstance(e, ir.Constant)}
        return ir.enumerators(declarations) | constants

    def number(self, value: int | str) -> int:
        found = self._values.get(value) if isinstance(value, str) else value
        if not isinstance(found, int):
            raise MisfitError(f"{value} is not an integer constant")
        return found

    def function(self, name: str) -> ir.Signature:
        found = self.index.declared.get(name)
        if not isinstance(found, ir.Function) or not self._is_bound(found):
            raise MisfitError(f"there is no bound function {name}")
        return found.type

    def taking_one_pointer(self, name: str) -> ir.Type:
        """Return the type of a function's only parameter."""
        parameters = self.function(name).parameters
        if len(parameters) != 1 or not self.pointee(parameters[0].type):
            raise MisfitError(f"{name} does not take just one pointer")
        return parameters[0].type

    def count(
        self, said: int | str, parameters: Mapping[str, ir.Type], test: bool = False
    ) -> Count:
        """Read `4`, `n`, `p.size`, `(Record)p.size` or `f(p)`. A `test` may be of a pointer too."""
        if isinstance(said, int):
            return Count(said)
        if call := _CALL.fullmatch(said):
            names = [choose(each, parameters) for each in call[2].split(",") if each.strip()]
            return self._asked(call[1], tuple(names), test)
        seen_as, _, path = said.strip().removeprefix("(").rpartition(")")
        first, *fields = path.split(".")
        name = choose(first, parameters)
        type_ = ir.Named(choose(seen_as, self.index.declared)) if seen_as else parameters[name]
        for field in fields:
            if field not in (known := self.fields_of(type_)):
                raise MisfitError(f"{said} leads to no field {field}")
            type_ = known[field]
        is_number = self.is_status if test else self.is_integer
        if not (
            is_number(type_ if fields else self.pointee(type_) or type_)
            or (test and self.is_text(type_))
            or (test and self.pointee(type_) and (fields or self.record_behind(type_)))
        ):
            raise MisfitError(f"{said} is not an integer")
        return Count(name, tuple(fields), record=seen_as or None)

    def condition(self, said: str, parameters: Mapping[str, ir.Type]) -> Count:
        """Read a count that must not be 0, or `count = A | B`; several, with `or` between them."""
        first, _, rest = said.partition(" or ")
        if rest:
            otherwise = self.condition(rest, parameters)
            return replace(self.condition(first, parameters), otherwise=otherwise)
        count, _, values = said.partition("=")
        names = tuple(map(str.strip, values.split("|"))) if values else ()
        among = tuple(self.number(int(each) if each.isdigit() else each) for each in names)
        return replace(self.count(count.strip(), parameters, True), among=among, among_names=names)

    def fields_of(self, type_: ir.Type) -> dict[str, ir.Type]:
        record = self.record_behind(type_)
        members = self.index.members(record) if record else ()
        return {each.field.name: each.field.type for each in members if each.field.name}

    def _asked(self, function: str, names: tuple[str, ...], test: bool) -> Count:
        signature = self.function(function)
        more = signature.parameters[len(names) :]
        answer = self.pointee(more[0].type) if more else signature.result
        fits = len(more) <= 1 and len(names) <= len(signature.parameters)
        if not (fits and answer and (self.is_status(answer) or (test and self.pointee(answer)))):
            raise MisfitError(f"{function} gives no integer for {len(names)} arguments")
        return Count(names, function=function)


def choose(names: str, known: Mapping[str, object]) -> str:
    """Return the first of `a|b` that a declaration has."""
    for name in map(str.strip, names.split("|")):
        if name in known:
            return name
    raise MisfitError("it returns nothing" if names == RESULT else f"it has no {names.strip()}")
