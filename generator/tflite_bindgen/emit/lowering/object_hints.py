"""Spells the type hints of a package's `objects`."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable

from ...surface.objects.layer import ObjectLayer
from ...surface.objects.members import Member
from ...surface.objects.shapes import Form, Part, Role, Shape, Value
from .hint_spelling import POINTER_TO

_BUILT_IN = re.compile(r"(?<![\w.])(bool|float|int|str|list|memoryview|property|classmethod)\b")
_CHARACTERS = (Form.MEMORY, Form.POINTER)
_GIVEN = {
    Form.NUMBER: "{name}",
    Form.RAW: "_raw.{name}",
    Form.CALLBACK: "_raw.{name}",
    Form.POINTER: "_ffi.{pointer}",
    Form.VA_LIST: "_ffi.VaList",
    Form.TEXT: "str",
    Form.MEMORY: "memoryview",
}


def hiding(names: Iterable[str]) -> frozenset[str]:
    """Return those of some names that hide a built-in one which the hints use."""
    return frozenset(filter(_BUILT_IN.fullmatch, names))


def unhidden(text: str, hidden: Collection[str]) -> str:
    """Qualify each built-in name that a member of the class or the module hides."""
    return _BUILT_IN.sub(
        lambda each: f"_builtins.{each[0]}" if each[0] in hidden else each[0], text
    )


def _or_none(hint: str, value: Value) -> str:
    return f"{hint} | None" if value.optional else hint


class ObjectHints:
    def __init__(self, layer: ObjectLayer) -> None:
        self._classes = layer.classes

    def given(self, value: Value) -> str:
        """The hint for what comes from C."""
        if value.form is Form.OBJECT:
            return _or_none(self._classes[value.name].name, value)
        if value.form is Form.LIST and value.item:
            return _or_none(f"list[{self.given(value.item)}]", value)
        pointer = POINTER_TO.get(value.name, "Pointer")
        return _or_none(_GIVEN[value.form].format(name=value.name, pointer=pointer), value)

    def taken(self, value: Value) -> str:
        """The hint for what goes to C."""
        hints = [self.given(value._replace(optional=False))]
        if value.form is Form.OBJECT:
            cls = self._classes[value.name]
            hints += [f"_raw.{cls.record}"] if cls.has_body else []
            hints += [
                self._classes[e].name if e in self._classes else f"_raw.{e}" for e in cls.accepts
            ]
        elif value.form is Form.TEXT:
            hints = ["_layer.Text" if value.is_const else "_layer.Buffer"]
        elif value.form is Form.POINTER:
            hints = ["_layer.Address" if value.name == "void" else "_layer.Buffer"]
        elif value.form is Form.CALLBACK and value.shape:
            hints.insert(0, self._callable(value.shape))
        elif value.form in (Form.MEMORY, Form.LIST):
            hints = self._array(value)
        if value.is_const and value.name in ("char", "wchar_t") and value.form in _CHARACTERS:
            hints.insert(0, "str")
        return _or_none(" | ".join(hints), value)

    def _array(self, value: Value) -> list[str]:
        item = value.item
        hints = [f"_abc.Sequence[{self.taken(item)}]"] if item and value.is_const else []
        if item and value.form is Form.LIST:
            return [*hints, "_ffi.PointerPointer" if value.of_pointers else f"_raw.{item.name}"]
        return [*hints, "_layer.Buffer"]

    def _callable(self, shape: Shape) -> str:
        given = ", ".join(self.given(each.value) for each in shape.inputs)
        result = shape.result and shape.result.value
        if result and len(shape.success) == 1:
            result = result._replace(optional=True)
        return f"_abc.Callable[[{given}], {self.taken(result) if result else 'object'}]"

    def parameter(self, part: Part) -> str:
        is_cursor = part.role is Role.CURSOR
        return self.taken(part.value._replace(optional=False) if is_cursor else part.value)

    def result(self, member: Member) -> str:
        outputs = member.shape.outputs
        if not outputs:
            return "None"
        is_item = member.getter and outputs[0].role is not Role.OUT_ARRAY
        hint = member.result_class or self.given(outputs[0].value)
        return f"_abc.Sequence[{hint}]" if is_item else hint
