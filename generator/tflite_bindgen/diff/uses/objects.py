"""The uses of a package's `objects`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ...surface.objects.layer import ERROR
from ...surface.objects.members import Kind, Member
from ...surface.objects.shapes import Form, Value
from ..object_values import ARGUMENTS, NONE_REFUSED, RESULT
from ..objects import FIELD, KEYWORD, Aspect, Difference, ObjectComparison, is_sequence, named
from .meaning import NONE, PLAIN, UNKNOWN, Call, Items, Meaning, Row, Site
from .own import Defined
from .raw import RawNames, Record


class ObjectNames:
    """The old module's names, and the differences in each."""

    def __init__(self, comparison: ObjectComparison, raw: RawNames) -> None:
        self.raw, self.successors, self.classes = raw, comparison.successors, comparison.old.classes
        self.members = dict(comparison.old.members())
        self._differences: dict[tuple[str, Aspect], list[Difference]] = {}
        for each in comparison.differences:
            self._differences.setdefault((each.path, each.aspect), []).append(each)
        self.top: dict[str, Meaning] = {ERROR: Class(self, ERROR, PLAIN)}
        self._by_name: dict[str, list[str]] = {}
        """The members that have each name."""
        for record, cls in self.classes.items():
            self.top[cls.name] = Class(self, cls.name, Object(self, record))
        for path, member in self.members.items():
            if member.cls:
                self._by_name.setdefault(member.name, []).append(path)
            else:
                self.top[path] = Function(self, path)
            if member.result_class and not member.getter:
                self.top[member.result_class] = Class(self, member.result_class, Tuple(self, path))

    def differences(self, path: str, aspect: Aspect, *kinds: str) -> list[Difference]:
        found = self._differences.get((path, aspect), [])
        return [each for each in found if each.kind in kinds] if kinds else found

    def note(self, differences: Iterable[Difference], site: Site) -> None:
        for each in differences:
            name = f"objects.{each.path}".rstrip(".")
            site.note(self.raw.package, name, each.finding, each.detail)

    def member(self, path: str, site: Site, is_bound: bool = True) -> Meaning:
        """Return what reading a member gives, and check it."""
        self.note(self.differences(path, Aspect.NAME), site)
        if self.members[path].kind is not Kind.PROPERTY:
            return Function(self, path, is_bound)
        return self.result(path, site) if is_bound else PLAIN

    def result(self, path: str, site: Site | None) -> Meaning:
        """Return what a member gives. With a site, it is used there."""
        member, now = self.members[path], self.successors.get(path)
        if site and now and not _is_tuple_in_both(member, now):
            self.note(self.differences(path, Aspect.RESULT, RESULT), site)
        outputs = member.shape.outputs
        given = self.value(outputs[0].value) if outputs else NONE
        given = Tuple(self, path) if member.result_class else given
        return Items(given) if is_sequence(member) else given

    def value(self, value: Value) -> Meaning:
        if value.form is Form.OBJECT:
            return Object(self, value.name)
        if value.form is Form.RAW and value.name in self.raw.records:
            return Record(value.name, self.raw)
        if value.form is Form.LIST and value.item:
            return Items(self.value(value.item))
        return Items(PLAIN) if value.form is Form.MEMORY else PLAIN

    def of_unknown(self, name: str, site: Site) -> Meaning:
        """Check an attribute of an object whose class is not evident."""
        for each in self.top.values():
            if isinstance(each, Class) and isinstance(each.made, Tuple):
                each.made.attribute(name, site.doubted())
        found = [self.member(path, site.doubted()) for path in self._by_name.get(name, ())]
        methods = [each for each in found if isinstance(each, Function)]
        return Perhaps(methods) if methods else UNKNOWN


def _is_tuple_in_both(was: Member, now: Member) -> bool:
    return bool(was.result_class and now.result_class) and is_sequence(was) == is_sequence(now)


@dataclass
class _Named(Meaning):
    is_followed = is_name = True
    names: ObjectNames

    @property
    def package(self) -> str:
        return self.names.raw.package


class Objects(_Named):
    """The module."""

    is_module = True

    def everything(self) -> Iterable[tuple[str, Meaning]]:
        return self.names.top.items()

    def mention(self, site: Site) -> None:
        self.names.note(self.names.differences("", Aspect.NAME), site)

    def attribute(self, name: str, site: Site) -> Meaning:
        found = self.names.top.get(name, UNKNOWN)
        found.mention(site)
        return found


@dataclass
class Class(_Named):
    name: str
    made: Meaning

    def mention(self, site: Site) -> None:
        self.names.note(self.names.differences(self.name, Aspect.NAME), site)

    def attribute(self, name: str, site: Site) -> Meaning:
        path = f"{self.name}.{name}"
        return self.names.member(path, site, False) if path in self.names.members else UNKNOWN

    def call(self, call: Call, site: Site) -> Meaning:
        return self.made

    def instance(self) -> Meaning:
        return self.made


@dataclass
class Object(Meaning):
    is_followed = True
    names: ObjectNames
    record: str

    def attribute(self, name: str, site: Site) -> Meaning:
        path, raw = f"{self.names.classes[self.record].name}.{name}", self.names.raw
        if path in self.names.members:
            return self.names.member(path, site)
        return Record(self.record, raw) if name == "raw" and self.record in raw.records else UNKNOWN

    def item(self, site: Site, place: int | None = None) -> Meaning:
        self.names.note(
            self.names.differences(self.names.classes[self.record].name, Aspect.ITEMS), site
        )
        return PLAIN


@dataclass
class Tuple(Meaning):
    """The named tuple that a member gives."""

    is_followed = True
    names: ObjectNames
    path: str

    def _fields(self) -> tuple[dict[str, Meaning], list[str] | None]:
        """Return the old fields, and the new ones' names if there is still such a tuple."""
        was, now = self.names.members[self.path], self.names.successors.get(self.path)
        fields = {n: self.names.value(e.value) for n, e in named(was, was.shape.outputs).items()}
        is_kept = now and _is_tuple_in_both(was, now)
        return fields, list(named(now, now.shape.outputs)) if now and is_kept else None

    def _check(self, parts: Iterable[str], site: Site, *kinds: str) -> None:
        found = self.names.differences(self.path, Aspect.RESULT, *kinds)
        self.names.note((each for each in found if each.part in parts), site)

    def attribute(self, name: str, site: Site) -> Meaning:
        fields, new = self._fields()
        if name in fields and new is not None:
            is_renamed = self.names.differences(self.path, Aspect.RESULT, FIELD)
            self._check([name] if name in new or is_renamed else [""], site, RESULT, FIELD)
        return fields.get(name, PLAIN)

    def item(self, site: Site, place: int | None = None) -> Meaning:
        fields, new = self._fields()
        old = list(fields)
        if new is not None and place is not None and -len(old) <= place < len(old):
            is_in_place = -len(new) <= place < len(new) and new[place] == old[place]
            self._check([old[place], *([] if is_in_place else [""])], site, RESULT)
        elif new is not None:
            self._check([*old, *([] if new[: len(old)] == old else [""])], site.doubted(), RESULT)
        return Row(list(fields.values())).item(site, place)

    def unpack(self, count: int, site: Site) -> Sequence[Meaning]:
        fields, new = self._fields()
        if new is not None and count == len(fields):
            self._check(["", *fields], site, RESULT)
        return Row(list(fields.values())).unpack(count, site)


@dataclass
class Function(_Named):
    """A function of the module, or a method. One that is read from its class is not bound."""

    path: str
    is_bound: bool = True

    def mention(self, site: Site) -> None:
        if not self.names.members[self.path].cls:
            self.names.note(self.names.differences(self.path, Aspect.NAME), site)

    def attribute(self, name: str, site: Site) -> Meaning:
        return PLAIN

    def call(self, call: Call, site: Site) -> Meaning:
        was = self.names.members[self.path]
        if was.kind is Kind.METHOD and not self.is_bound:
            call = call._replace(positional=call.positional[1:])
        inputs = named(was, was.inputs)
        for name, argument in _arguments(was, call).items():
            shape = inputs[name].value.shape if name in inputs else None
            if shape and site.certain and isinstance(argument, Defined):
                argument.give(self.names.value(each.value) for each in shape.inputs)
        if now := self.names.successors.get(self.path):
            self._check(call, was, now, site)
        return self.names.result(self.path, None if call.is_discarded else site)

    def _check(self, call: Call, was: Member, now: Member, site: Site) -> None:
        if not _fits(was, call):
            return  # it is written for another release
        passed = _arguments(was, call)
        for each in self.names.differences(self.path, Aspect.ARGUMENT):
            argument = passed.get(each.part)
            if each.kind == KEYWORD:
                is_broken = each.part in call.keywords
            elif each.kind == NONE_REFUSED:
                is_broken = argument is NONE
            elif each.part:
                is_dropped = was.is_table and each.part not in now.parameters.values()
                is_given = argument is not None and (argument is not NONE or is_dropped)
                is_broken = each.kind == ARGUMENTS and is_given
            else:
                is_broken = not _fits(now, call) or _moves_arguments(call, was, now)
            if is_broken:
                self.names.note([each], site)
            elif (each.kind == ARGUMENTS and call.is_open) or (
                each.kind == KEYWORD and None in call.keywords
            ):
                self.names.note([each], site.doubted())


@dataclass
class Perhaps(Meaning):
    """The methods that an attribute of an unknown object may be."""

    is_evident = False
    methods: Sequence[Function]

    def call(self, call: Call, site: Site) -> Meaning:
        for each in self.methods:
            if _fits(each.names.members[each.path], call):
                each.call(call, site.doubted())
        return UNKNOWN


def _arguments(member: Member, call: Call) -> dict[str, Meaning]:
    """Return the arguments by their parameters' names."""
    passed = dict(zip(named(member, member.inputs), call.positional, strict=False))
    return passed | {name: value for name, (value, _) in call.keywords.items() if name}


def _fits(member: Member, call: Call) -> bool:
    """Whether Python can bind a call's arguments."""
    inputs, count = named(member, member.inputs), len(call.positional)
    rest = list(inputs)[count:]
    if count > (0 if member.is_table else len(inputs)) and not member.shape.is_printf:
        return False
    is_whole = all(each in call.keywords or member.has_default(inputs[each]) for each in rest)
    return all(each in rest for each in call.keywords if each) and (is_whole or call.is_open)


def _moves_arguments(call: Call, was: Member, now: Member) -> bool:
    """Whether an argument now goes to another parameter, not just to one with another name."""
    before, after = named(was, was.inputs), named(now, now.inputs)
    pairs = zip(before, after, call.positional, strict=False)
    return any(old != new and (old in after or new in before) for old, new, _ in pairs)
