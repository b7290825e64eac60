"""The questions that a preset's statements put to C's types and names."""

from __future__ import annotations

import fnmatch
import functools
import re
from collections.abc import Mapping
from typing import Any

from ..model import ir
from ..model.type_index import TypeIndex
from .contract import RESULT, Count, Declared, Member, Parameter
from .statements import MisfitError

_CALL = re.compile(r"\s*([\w$.]+)\s*\((.*)\)\s*")


def type_key(spelling: str) -> str:
    """Return a type's spelling in the form that `TypeFacts.spellings` has."""
    return re.sub(r" ?\* ?", "*", " ".join(spelling.split()))


class TypeFacts:
    """Answers for one API.

    `sites` has the parameters of each function and function pointer that has a binding, and
    `records` each record that has a class, by the name that a preset knows it by.
    """

    def __init__(
        self,
        index: TypeIndex,
        sites: Mapping[str, Mapping[str, ir.Type]] = {},
        records: Mapping[str, ir.Record] = {},
    ) -> None:
        self.index, self.sites, self.records = index, sites, records
        self._classes = {record.name: name for name, record in records.items()}
        self.sites_like = functools.cache(self._sites_like)
        self.has_pointers = functools.cache(self._has_pointers)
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

    def _sites_like(self, pattern: str) -> list[str]:
        """Return the functions and function pointers that a name or a glob pattern stands for."""
        if not any(each in pattern for each in "*?["):
            return [pattern] if pattern in self.sites else []
        matches = filter(re.compile(fnmatch.translate(pattern)).match, self.sites)
        return [each for each in matches if each.count(".") == pattern.count(".")]

    def parameters_of(self, site: str) -> Mapping[str, ir.Type]:
        if site not in self.sites:
            raise MisfitError(f"there is no bound function {site}")
        return self.sites[site]

    def class_of(self, type_: ir.Type) -> str | None:
        record = self.record_behind(type_)
        return self._classes.get(record.name) if record else None

    def fields_of(self, type_: ir.Type) -> dict[str, ir.Type]:
        record = self.record_behind(type_)
        members = self.index.members(record) if record else ()
        return {each.field.name: each.field.type for each in members if each.field.name}

    def _has_pointers(self, record: ir.Type) -> bool:
        """Whether a record, or one inside it, has a pointer to data."""
        return any(
            not self.is_callback(each) if isinstance(each, ir.Pointer) else self.has_pointers(each)
            for each in map(self.index.element, self.fields_of(record).values())
        )

    def require_pointer(self, name: str, type_: ir.Type) -> None:
        record = self.record_behind(type_)
        if not (isinstance(self.index.resolve(type_), ir.Pointer) or (record and record.union)):
            raise MisfitError(f"{name} is neither a pointer nor a union of pointers")

    def argument(self, said: str, parameters: Mapping[str, ir.Type]) -> int | Parameter:
        """Read what a contract passes to a function: a parameter, a number or a constant."""
        if said == "NULL" or said.lstrip("-").isdigit():
            return 0 if said == "NULL" else int(said)
        is_constant = said in self._values and said not in parameters
        return self.number(said) if is_constant else Parameter(choose(said, parameters))

    def _path(self, said: str, parameters: Mapping[str, ir.Type]) -> tuple[Count, ir.Type]:
        """Read `n`, `p.size` or `(Record)p.size`. Return the type that it leads to, too."""
        seen_as, _, path = said.strip().removeprefix("(").rpartition(")")
        first, *fields = path.split(".")
        name = choose(first, parameters)
        type_ = ir.Named(choose(seen_as, self.index.declared)) if seen_as else parameters[name]
        for field in fields:
            if field not in (known := self.fields_of(type_)):
                raise MisfitError(f"{said} leads to no field {field}")
            type_ = known[field]
        record = Declared(seen_as) if seen_as else None
        return Count(Parameter(name), tuple(map(Member, fields)), record=record), type_

    def pointer_field(self, said: str, parameters: Mapping[str, ir.Type]) -> Count:
        found, type_ = self._path(said, parameters)
        if len(found.fields) != 1:
            raise MisfitError(f"{said} is not a field of a parameter")
        self.require_pointer(said, type_)
        return found

    def count(
        self, said: int | str, parameters: Mapping[str, ir.Type], test: bool = False
    ) -> Count:
        """Read a number, a path or `f(p)`. A `test` may be of a pointer too."""
        if isinstance(said, int):
            return Count(said)
        function, arguments = split_call(said)
        if arguments is not None:
            passed = tuple(self.argument(each, parameters) for each in arguments)
            return self._asked(function, passed, test)
        found, type_ = self._path(said, parameters)
        is_number = self.is_status if test else self.is_integer
        if not (
            is_number(type_ if found.fields else self.pointee(type_) or type_)
            or (test and self.is_text(type_))
            or (test and self.pointee(type_) and (found.fields or self.record_behind(type_)))
        ):
            raise MisfitError(f"{said} is not an integer")
        return found

    def condition(self, said: str, parameters: Mapping[str, ir.Type]) -> Count:
        """Read a count that must not be 0, or one with `=` or `!=`; several, with `or` between."""
        first, _, rest = said.partition(" or ")
        if rest:
            otherwise = self.condition(rest, parameters)
            return self.condition(first, parameters)._replace(otherwise=otherwise)
        left, _, values = map(str.strip, said.partition("="))
        count = self.count(left.rstrip("! "), parameters, True)._replace(negated=left.endswith("!"))
        if values in parameters or any(each in values for each in ".("):
            return count._replace(equals=self.count(values, parameters))
        names = tuple(map(str.strip, values.split("|"))) if values else ()
        among = tuple(self.number(int(each) if each.isdigit() else each) for each in names)
        return count._replace(among=among, among_names=names)

    def field_condition(self, said: str, fields: Mapping[str, ir.Type]) -> Count:
        """Read `field = A | B`."""
        found = self.condition(said, fields)
        if found.fields or found.function or found.otherwise or found.negated or not found.among:
            raise MisfitError("the condition must be `field = A | B`")
        return found._replace(of=Member(found.of))  # type: ignore[arg-type]

    def _asked(self, function: str, passed: tuple[int | Parameter, ...], test: bool) -> Count:
        declared = self.index.declared.get(function)
        if not isinstance(declared, ir.Function) or function not in self.sites:
            raise MisfitError(f"there is no bound function {function}")
        signature = declared.type
        more = signature.parameters[len(passed) :]
        answer = self.pointee(more[0].type) if more else signature.result
        fits = len(more) <= 1 and len(passed) <= len(signature.parameters)
        if not (fits and answer and (self.is_status(answer) or (test and self.pointee(answer)))):
            raise MisfitError(f"{function} gives no integer for {len(passed)} arguments")
        return Count(passed, function=Declared(function))


def split_call(said: str) -> tuple[str, list[str] | None]:
    """Return the name and the arguments of `f(a, b)`; None for the arguments of a bare name."""
    call = _CALL.fullmatch(said)
    if call is None:
        return said, None
    return call[1], [each.strip() for each in call[2].split(",") if each.strip()]


def choose(names: str, known: Mapping[str, object]) -> str:
    """Return the first of `a|b` that a declaration has."""
    for name in map(str.strip, names.split("|")):
        if name in known:
            return name
    raise MisfitError("it returns nothing" if names == RESULT else f"it has no {names.strip()}")
