"""Writes the statements of the functions in a package's `objects`. There, `c` is the C function."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from ...surface.identifiers import Namespace
from ...surface.objects.layer import ObjectLayer
from ...surface.objects.members import Kind, Member
from ...surface.objects.shapes import Form, Part, Role, Shape, Value
from . import view
from .python_text import call, literal

_INDENT = 8


class ObjectBodies:
    def __init__(self, layer: ObjectLayer) -> None:
        self._layer, self._adapter_names = layer, Namespace()
        self.adapters: dict[tuple[str, Shape], view.ObjectFunction] = {}
        """For each type of callback, the function that converts between C and a Python one."""

    def of(self, member: Member) -> list[str]:
        if member.is_table:
            return list(self._table(member))
        return list(self._sequence(member) if member.getter else self._call(member))

    def _call(self, member: Member) -> Iterator[str]:
        shape, names = member.shape, member.parameters
        yield f"c = _functions[{literal(member.function)}]"
        lengths = set[object]()
        for place, part in enumerate(shape.parameters):
            if part.role is Role.COUNTED:
                name, length = names[part.name], names[str(part.length)]
                same = f", {length}" if length in lengths else ""
                yield f"{name}, {length} = c.counted({place}, {name}{same})"
                lengths.add(length)
        passed = []
        for place, part in enumerate(shape.parameters):
            name = names[part.name]
            own = "self._handle_" if part.name == member.subject else name
            if room := self._room(place, part, own, names):
                yield f"{name} = {room}"
                passed.append(f"{name}.pointer" if _has_slot(part) else name)
            else:
                passed.append(self._passed(place, part, own))
        made = call("c.call", [*passed, *(["*arguments"] if shape.is_printf else [])], _INDENT + 16)
        if shape.success:
            made = f"c.check({made}, {', '.join(map(literal, shape.success))})"
        yield (
            f"{names[shape.result.name]} = {made}"
            if shape.result in shape.outputs and shape.result
            else made
        )
        for part in shape.parameters:
            if part.role is Role.OUT_LENGTH:  # the raw layer has bounded the result by it
                yield f"{names[part.name]}.read()"
        results = [self._result(each, member) for each in shape.outputs]
        if member.result_class:
            yield f"return {call(member.result_class, results, _INDENT + 7)}"
        elif results:
            yield f"return {results[0]}"

    @staticmethod
    def _room(place: int, part: Part, own: str, names: Mapping[str, str]) -> str | None:
        """Spell the memory that C writes a result to."""
        if part.role in (Role.UPDATED, Role.UPDATED_LENGTH):
            return f"c.holding({place}, {own})"
        if part.role is Role.CURSOR:
            return f"c.twin({own})"
        if part.role is Role.OUT_ARRAY:
            return f"c.out({place}, {names.get(str(part.length), part.length)})"
        if part.role in (Role.OUT, Role.OUT_LENGTH):
            return f"c.slot({place})" if _has_slot(part) else f"c.out({place})"
        return None

    def _passed(self, place: int, part: Part, name: str) -> str:
        if part.role in (Role.PASSED, Role.HELD) and part.value.form is Form.TEXT:
            name = f"_layer.whole_text({name})"
        if part.role is Role.HELD:
            return f"c.holding({place}, {name})"
        return self._callback(part.value, name)

    def _result(self, part: Part, member: Member) -> str:
        given = member.parameters[part.name]
        if part is not member.shape.result and part.role not in (Role.OUT_ARRAY, Role.CURSOR):
            if _has_slot(part):
                given += ".read()"
            elif part.stored != "record":
                given += "[0]"
        if part.role is Role.CURSOR:
            given = f"{given} or None"
        if is_required(part):
            given = f"c.present({given})"
        elif (
            part.stored == "pointer" and part.value.form is Form.MEMORY and not part.value.optional
        ):
            is_returned = part is member.shape.result
            return (
                f"c.memory({None if is_returned else member.shape.parameters.index(part)}, {given})"
            )
        if member.kind is Kind.CLASS_METHOD and part.value.name == member.cls and part.is_owned:
            return f"_layer.wrapped(cls, {given})"
        return self._converted(part.value, given)

    def _converted(self, value: Value, given: str, count: str = "") -> str:
        """Spell a raw value's Python side. An array that a callback gets has a `count`."""
        counted = f"{given}, {count}" if count else given
        if value.form is Form.OBJECT:
            return f"_layer.wrapped({self._layer.classes[value.name].name}, {given})"
        if value.form is Form.TEXT:
            return f"_layer.text({given})"
        if value.form is Form.MEMORY:
            array = f"_layer.{'copied' if count and value.is_const else 'memory'}({counted})"
        elif value.form is Form.LIST and value.item:
            item, array = self._converted(value.item, "_each"), f"_layer.items({counted})"
            array = array if item == "_each" else f"[{item} for _each in {array}]"
        else:
            return given
        return f"None if {given} is None else {array}" if value.optional else array

    def _sequence(self, member: Member) -> Iterator[str]:
        assert member.count and member.getter
        names = member.parameters
        count = f"self.{member.count.name}"
        if member.count.kind is not Kind.PROPERTY:
            count += f"({', '.join(names[each.name] for each in member.count.inputs)})"
        getter = f"self.{member.getter.name}"
        others = "".join(f"{names[each.name]}, " for each in member.inputs)
        if member.shape.outputs[0].role is Role.OUT_ARRAY:
            yield f"return {getter}({others}{count})"
            return
        item = f"{getter}({others}_index)"
        if member.shape.outputs != member.getter.shape.outputs:
            item = f"_functions[{literal(member.function)}].present({item})"
        elif not others:
            item = ""
        arguments = [f"lambda: {count}", f"lambda _index: {item}" if item else getter]
        yield f"return {call('_layer.Indexed', arguments, _INDENT + 7)}"

    def _table(self, member: Member) -> Iterator[str]:
        surface = self._layer.record_home[member.function]
        fields = surface.names.fields(surface.records[member.function])
        rows = "".join(
            f"    {literal(fields[name])}: {self._callback(value, member.parameters[name])},\n"
            for name, _, value, *_ in member.shape.parameters
        )
        yield f"return _layer.table(_raw.{member.function}, {{\n{rows}}})"

    def _callback(self, value: Value, name: str) -> str:
        if value.form is not Form.CALLBACK or value.shape is None:
            return name
        key = value.name, value.shape
        if key not in self.adapters:
            self.adapters[key] = self._adapter(*key)
        return f"_layer.adapted({self.adapters[key].name}, {name})"

    def _adapter(self, cls: str, shape: Shape) -> view.ObjectFunction:
        names = self._layer.callback_parameters(shape)
        given = [
            self._converted(
                e.value, names[e.name], names[str(e.length)] if e.role is Role.COUNTED else ""
            )
            for e in shape.inputs
        ]
        if any(e.value.form is Form.MEMORY and not e.value.is_const for e in shape.inputs):
            made = call("_layer.lend", ["function", *given], _INDENT + 9)
        else:
            made = call("function", given, _INDENT + 9)
        body = [f"return {made}"]
        if shape.result and len(shape.success) == 1:
            status = names[shape.result.name]
            body = [
                f"{status} = {made}",
                f"return {literal(shape.success[0])} if {status} is None else {status}",
            ]
        parameters = ("function", *(names[each.name] for each in shape.parameters))
        name = self._adapter_names.claim(f"_adapt_{cls.replace('.', '_')}")
        return view.ObjectFunction(name, "", parameters, "", "", tuple(body))


def is_required(part: Part) -> bool:
    """Whether NULL for a result is a failure. For an array it is an empty one."""
    is_array = part.value.form in (Form.MEMORY, Form.LIST)
    return part.stored == "pointer" and not (part.value.optional or is_array)


def _has_slot(part: Part) -> bool:
    return part.stored != "record" and part.role in (Role.OUT, Role.OUT_LENGTH)
