"""Compares the modules `objects` of two packages, name by name."""

from __future__ import annotations

import enum
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from ..model import ir
from ..surface.identifiers import Namespace
from ..surface.objects.layer import ObjectLayer
from ..surface.objects.members import Class, Member
from ..surface.objects.shapes import Part, Role
from ..surface.surface import Surface
from .change import Change
from .matching import Matching
from .object_values import ARGUMENTS, RESULT, ValueComparison, spelled

REMOVED, RENAMED = "object-removed", "object-renamed"
KEYWORD, FIELD = "object-keyword-renamed", "object-field-renamed"
FAILURE = "object-failure-changed"


class Aspect(enum.Enum):
    NAME = "any mention of the name"
    ITEMS = "indexing an object, or a loop over it"
    ARGUMENT = "what a call passes"
    RESULT = "what is done with a result"


@dataclass
class Difference:
    kind: str
    symbol: str
    """The raw function or record."""
    path: str
    """The dotted name in the old module; "" is the module."""
    detail: str
    aspect: Aspect = Aspect.NAME
    part: str = ""
    """The parameter or the field of a named tuple, if only one is concerned."""
    member: Member | None = None
    finding: Change | None = None
    """The finding that covers it."""


def is_sequence(member: Member) -> bool:
    return bool(member.getter) and member.shape.outputs[0].role is not Role.OUT_ARRAY


def named(member: Member, parts: Iterable[Part]) -> dict[str, Part]:
    return {member.parameters[each.name]: each for each in parts}


def _distinct(surfaces: Iterable[Surface]) -> list[Surface]:
    """Drop the targets that add nothing, since their contracts take long to resolve.

    `objects` takes each function and record from the first target that has it.
    """
    found: dict[object, Surface] = {}
    for surface in surfaces:
        shown = tuple(
            (each.name, bool(each.layout) if isinstance(each, ir.Record) else each.type)
            for each in surface.api.declarations
            if isinstance(each, ir.Function | ir.Typedef | ir.Record)
        )
        found.setdefault(shown, surface)
    return list(found.values())


class ObjectComparison:
    """Each side has a surface for each shared target."""

    def __init__(self, old: Sequence[Surface], new: Sequence[Surface], matching: Matching) -> None:
        self.old = ObjectLayer(_distinct(old))
        # Only a preset with releases lets the generator know which of two declarations is older.
        self.new = ObjectLayer(_distinct(new), old[:1] if old[0].preset.source else ())
        self._values = ValueComparison(old[0], new[0], matching, self.new)
        self._new_members = dict(self.new.members())
        self._new_paths = {_identity(each): path for path, each in self.new.members()}
        self.successors: dict[str, Member] = {}
        """The member that now answers to each old name."""
        self.differences = [e for cls in self.old.classes.values() for e in self._class(cls)]
        self.module, renamed = _module_name(old[0]), _module_name(new[0])
        if renamed != self.module:
            detail = f"the module {self.module} is now {renamed}"
            self.differences.append(Difference(RENAMED, self.module, "", detail))
        for path, member in self.old.members():
            self.differences += self._member(path, member)

    def new_class(self, record: str) -> Class | None:
        return self.new.classes.get(self._values.successor(record))

    def _class(self, was: Class) -> Iterator[Difference]:
        now = self.new_class(was.record)
        if now is None:
            yield Difference(REMOVED, was.record, was.name, f"the class {was.name} is gone")
        elif now.name != was.name:
            yield Difference(RENAMED, was.record, was.name, f"{was.name} is now {now.name}")
        if now and was.numbers and not now.numbers:
            detail = f"{was.name} is no longer a sequence"
            yield Difference(REMOVED, was.record, was.name, detail, Aspect.ITEMS)

    def _member(self, path: str, was: Member) -> Iterator[Difference]:
        cls = self.new_class(was.cls) if was.cls else None
        expected = f"{cls.name}.{was.name}" if cls else None if was.cls else path
        now = self._new_members.get(expected or "")
        function = self._values.successor(was.function) if was.is_table else was.function
        moved_to = self._new_paths.get((function, bool(was.count)), expected)

        def found(kind: str, text: str, aspect: Aspect = Aspect.NAME, part: str = "") -> Difference:
            return Difference(kind, was.function, path, f"{path} {text}", aspect, part, was)

        if moved_to != expected:
            taken = f", and its old name calls {now.function}" if now else ""
            yield found(RENAMED, f"is now {moved_to}{taken}")
        elif now is None:
            yield found(REMOVED, f"is gone: {self._why_gone(was)}")
        elif now.kind is not was.kind:
            yield found("object-kind-changed", f"was a {was.kind.value}, and is a {now.kind.value}")
        else:
            self.successors[path] = now
            for kind, part, text in self._arguments(was, now):
                yield found(kind, text, Aspect.ARGUMENT, part)
            for kind, part, text in self._results(was, now):
                yield found(kind, text, Aspect.RESULT, part)
        if (name := was.result_class) and not was.getter:
            heir = self._new_members.get(moved_to or "")
            if (other := heir and heir.result_class) != name:
                kind, text = (RENAMED, f"is now {other}") if other else (REMOVED, "is gone")
                yield Difference(kind, was.function, name, f"{name} {text}", member=was)

    def _why_gone(self, was: Member) -> str:
        if was.is_table and (cls := self.new_class(was.function)):
            return f"{was.function} is now the class {cls.name}"
        if was.is_table:
            return f"no function takes a {was.function} with callbacks"
        for name in (was.function, *([was.count.function] if was.count else [])):
            if name in self.new.left_out:
                return f"{name} is left out, since {self.new.left_out[name]}"
            if name not in self.new.home:
                return f"there is no {name}"
        if was.count:
            return f"{was.count.function} no longer pairs with {was.function}"
        return f"close() calls {was.function}"

    def _changed(self, was: Part, now: Part) -> str:
        return f"{spelled(was.value, self.old)} -> {spelled(now.value, self.new)}"

    def _arguments(self, was: Member, now: Member) -> Iterator[tuple[str, str, str]]:
        before, after = named(was, was.inputs), named(now, now.inputs)
        required = [sum(not each.has_default(p) for p in each.inputs) for each in (was, now)]
        in_place = not was.is_table and len(before) <= len(after) and _keep_places(before, after)
        lost_printf = was.shape.is_printf and not now.shape.is_printf
        if not was.is_table and (not in_place or required[1] > required[0] or lost_printf):
            yield ARGUMENTS, "", f"took {_parameters(was)}, and takes {_parameters(now)}"
        for name, other in zip(before, after if in_place else before, strict=False):
            if other not in after:
                yield from [(ARGUMENTS, name, f"no longer takes {name}")] if was.is_table else []
                continue
            if other != name:
                yield KEYWORD, name, f"takes {name} as {other}"
            for kind in dict.fromkeys(self._values.taken(before[name].value, after[other].value)):
                yield kind, name, f"takes {name}: {self._changed(before[name], after[other])}"

    def _results(self, was: Member, now: Member) -> Iterator[tuple[str, str, str]]:
        before, after = named(was, was.shape.outputs), named(now, now.shape.outputs)
        if bool(was.shape.success) != bool(now.shape.success):
            when = "now" if now.shape.success else "no longer"
            yield FAILURE, "", f"{when} raises StatusError for a failing status"
        if not before:
            return
        forms = [(is_sequence(each), min(len(each.shape.outputs), 2)) for each in (was, now)]
        is_tuple = len(before) > 1
        in_place = len(before) == len(after) and _keep_places(before, after)
        if forms[0] != forms[1] or not in_place:
            yield RESULT, "", f"gave {_given(was, self.old)}, and gives {_given(now, self.new)}"
        if forms[0] != forms[1]:
            return
        for name, other in zip(before, after if in_place else before, strict=True):
            part, label = (name, f"{name}: ") if is_tuple else ("", "")
            if other not in after:
                continue
            if is_tuple and other != name:
                yield FIELD, name, f"gives {name} as {other}"
            old, new = before[name], after[other]
            for kind in dict.fromkeys(self._values.given(old.value, new.value)):
                yield kind, part, f"gives {label}{self._changed(old, new)}"
            if old.value.optional and not new.value.optional and new.stored == "pointer":
                yield FAILURE, part, f"no longer gives None for NULL: {self._changed(old, new)}"


def _module_name(surface: Surface) -> str:
    """The module yields its name to a declaration, and to a header."""
    stems = (surface.preset.stem_of(each.path).lower() for each in surface.api.headers)
    return Namespace([*surface.names.top.taken, *stems]).claim("objects")


def _identity(member: Member) -> tuple[str, bool]:
    return member.function, bool(member.count)


def _keep_places(before: Iterable[str], after: Iterable[str]) -> bool:
    """Whether each name that both sides have stands where it stood."""
    places = {name: place for place, name in enumerate(after)}
    return all(places.get(name, place) == place for place, name in enumerate(before))


def _parameters(member: Member) -> str:
    inputs = named(member, member.inputs).items()
    names = [f"{name}=None" if member.has_default(each) else name for name, each in inputs]
    return f"({', '.join([*names, *(['...'] if member.shape.is_printf else [])])})"


def _given(member: Member, layer: ObjectLayer) -> str:
    outputs = member.shape.outputs
    text = spelled(outputs[0].value, layer) if outputs else "nothing"
    text = f"({', '.join(named(member, outputs))})" if member.result_class else text
    return f"a sequence of {text}" if is_sequence(member) else text
