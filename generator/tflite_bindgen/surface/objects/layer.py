"""All the classes and members of a package's `objects`, with their final names."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ...model import ir
from ...presets.contract import WHOLE
from ..identifiers import Namespace
from ..surface import Surface
from .members import Class, Kind, Member
from .naming import Namer, noun_of, typedefs_by_record
from .sequences import sequences_of
from .shapes import Form, LeftOutError, Part, Role, Shape, Shapes, Value, are_alike, counted_numbers
from .words import camel, snake

ERROR = "StatusError"
_OF_EVERY_OBJECT = ("close", "raw")


class Clash(NamedTuple):
    """A function or type that got a longer name, since another has the one that the rules give."""

    declaration: str
    wanted: str
    name: str


class ObjectLayer:
    """`surfaces` has one API on each target, and `earlier` its earlier releases, oldest first.

    Of two declarations that want one name, the older keeps it.
    """

    def __init__(self, surfaces: Sequence[Surface], earlier: Sequence[Surface] = ()) -> None:
        self._namer, self._earlier = Namer(surfaces[0].preset), earlier
        self.classes: dict[str, Class] = {}
        """By the name of the raw class."""
        self.functions: list[Member] = []
        self.left_out: dict[str, str] = {}
        self.clashes: list[Clash] = []
        self.home: dict[str, Surface] = {}
        """For each raw function, the first target that has it."""
        self.record_home: dict[str, Surface] = {}
        self._top = Namespace([ERROR])
        distinct = {id(each.contracts): each for each in reversed(surfaces)}
        shapes = {each: Shapes(each) for each in surfaces if each in distinct.values()}
        self._find_classes(shapes)
        members = list(self._members(shapes))
        members += self._tables(members, shapes)
        for member in members:
            (self.classes[member.cls].members if member.cls else self.functions).append(member)
        self._claim(self.functions, self._top)
        for cls in self.classes.values():
            cls.members += list(sequences_of(cls.members, self._namer, self.home))
            self._claim(cls.members, Namespace(_OF_EVERY_OBJECT))
        self._name_results()

    def members(self) -> Iterator[tuple[str, Member]]:
        """Yield each function and member, with its dotted name in the module."""
        for cls in self.classes.values():
            yield from ((f"{cls.name}.{each.name}", each) for each in cls.members)
        yield from ((each.name, each) for each in self.functions)

    def _age(self, name: str) -> int:
        having = (n for n, each in enumerate(self._earlier) if name in each.names.top.taken)
        return next(having, len(self._earlier))

    def _take(self, declaration: str, wanted: Sequence[str], space: Namespace, path: str) -> str:
        name = space.claim(next((each for each in wanted if each not in space.taken), wanted[-1]))
        if name != wanted[0]:
            self.clashes.append(Clash(declaration, path + wanted[0], path + name))
        return name

    def _find_classes(self, shapes: dict[Surface, Shapes]) -> None:
        wanted: dict[str, list[str]] = {}
        for surface, each in shapes.items():
            typedefs = typedefs_by_record(surface)
            for record in each.handles - wanted.keys():
                wanted[record] = self._namer.class_names(record, typedefs.get(record, ()))
                self.record_home[record] = surface
        for record in sorted(wanted, key=self._rank):
            surface = self.record_home[record]
            self.classes[record] = Class(
                self._take(record, wanted[record], self._top, ""),
                record,
                tuple(surface.contracts.of_record[record][WHOLE].accepts),
                bool(surface.records[record].layout),
                counted_numbers(surface, shapes[surface], record),
            )
        self.classes = dict(sorted(self.classes.items(), key=lambda each: each[1].name))

    def _rank(self, name: str, member: Member | None = None) -> tuple[object, ...]:
        """Order declarations by their right to a name."""
        count = member and member.count
        age = max(self._age(name), self._age(count.function) if count else 0)
        says_get = member is not None and "get" in member.words
        return (
            bool(count) or not self._namer.chosen(name),
            age,
            bool(count),
            not says_get,
            len(name),
            name,
        )

    def _in_order(self, members: Iterable[Member]) -> list[Member]:
        return sorted(members, key=lambda each: self._rank(each.function, each))

    def _members(self, shapes: dict[Surface, Shapes]) -> Iterator[Member]:
        found: dict[str, Shape] = {}
        for surface, each in shapes.items():
            for name, function in surface.functions.items():
                self.home.setdefault(name, surface)
                with self._leaving_out(name):
                    shape = each.of_function(name, function.type)
                    if not are_alike(found.setdefault(name, shape), shape):
                        raise LeftOutError("it takes or gives other things on some targets")
        for name, surface in self.home.items():
            if cls := self._freed_by(name, surface):
                cls.deleters.append(name)
                self.left_out.pop(name, None)
                found.pop(name, None)
        for name in [each for each in found if each not in self.left_out]:
            with self._leaving_out(name):
                yield self._member(name, found[name])

    @contextlib.contextmanager
    def _leaving_out(self, name: str) -> Iterator[None]:
        try:
            yield
        except LeftOutError as reason:
            self.left_out.setdefault(name, str(reason))

    def _freed_by(self, name: str, surface: Surface) -> Class | None:
        facts = surface.contracts.facts
        for parameter, terms in surface.contracts.at[name].terms.items():
            if terms.deletes:
                return self.classes.get(facts.class_of(facts.sites[name][parameter]) or "")
        return None

    def _member(self, name: str, shape: Shape) -> Member:
        namer, surface = self._namer, self.home[name]
        types = map(ir.bare_name, ir.names_used(surface.functions[name]))
        place = namer.place(name, shape, types)
        deleters = self.classes[place.cls].deleters if place.cls else []
        if namer.may_free(surface, name, shape, place, deleters):
            raise LeftOutError(f"by its name it frees {place.subject}, and no contract says so")
        if place.words[0] == "get" and not shape.outputs and len(shape.inputs) == 1:
            shape = shape._replace(success=())  # the status is what it gets
        kind = Kind.METHOD if place.subject else Kind.CLASS_METHOD if place.cls else Kind.FUNCTION
        chosen = namer.chosen(name)
        words = namer.split(chosen) if chosen else place.words
        is_method = len(shape.inputs) > 1 or shape.is_printf or namer.listed("methods", name)
        if namer.is_getter(surface, name, shape, place) and not is_method:
            kind = Kind.PROPERTY
        is_shortened = kind is Kind.PROPERTY and words[0] == "get" and len(words) > 1
        wanted = chosen or snake(words[1:] if is_shortened else words)
        return self._named(Member(wanted, kind, name, place.cls, place.subject, shape, words))

    def _named(self, member: Member) -> Member:
        """Give a member the Python names of its parameters."""
        space, shape = Namespace(["self", "cls", "c", "l", "function", "arguments"]), member.shape
        names = {each.name: snake(self._namer.parameter(each)) for each in shape.parameters}
        member.parameters = space.claim_all(names)
        if shape.result:
            member.parameters[shape.result.name] = space.claim(
                "status" if shape.success else "result"
            )
        return member

    def callback_parameters(self, shape: Shape) -> dict[str, str]:
        return self._named(Member("", Kind.FUNCTION, "", None, None, shape)).parameters

    def _tables(self, members: Sequence[Member], shapes: dict[Surface, Shapes]) -> Iterator[Member]:
        """Yield a maker for each record of callbacks that the caller gives to a function."""
        taken = {
            part.value.name: self.home[each.function]
            for each in reversed(members)
            for part in each.shape.inputs
            if part.value.form is Form.RAW and part.value.name in self.home[each.function].records
        }
        for record, surface in taken.items():
            if callbacks := shapes[surface].callbacks_in(record):
                self.record_home[record] = surface
                result = Part("return", Role.OUT, Value(Form.RAW, record))
                name = self._namer.chosen(record) or snake(
                    ("make", *self._namer.unprefixed(record))
                )
                shape = Shape(tuple(callbacks), result)
                yield self._named(
                    Member(name, Kind.FUNCTION, record, None, None, shape, is_table=True)
                )

    def _claim(self, members: list[Member], space: Namespace) -> None:
        namer = self._namer
        for each in self._in_order(members):
            if each.count and each.name in space.taken:
                members.remove(each)  # its count and its getter remain
                continue
            path = f"{self.classes[each.cls].name}." if each.cls else ""
            longer = map(snake, (namer.unprefixed(each.function), namer.split(each.function)))
            each.name = self._take(each.function, [each.name, *longer], space, path)
        members.sort(key=lambda each: (list(Kind).index(each.kind), each.name))

    def _name_results(self) -> None:
        members = [each for _, each in self.members() if len(each.shape.outputs) > 1]
        for each in self._in_order(members):
            if not each.getter:
                cls = self.classes[each.cls].name if each.cls else ""
                own = camel(noun_of(self._namer.split(each.name)) or ("get",))
                each.result_class = self._top.claim(f"{cls}{own}Result")
        for each in members:
            each.result_class = (each.getter or each).result_class
