"""Compares one argument or result of `objects`, as the Python code that gives or gets it does."""

from __future__ import annotations

from collections.abc import Iterator

from ..model import ir
from ..surface.objects.layer import ObjectLayer
from ..surface.objects.shapes import Form, Shape, Value
from ..surface.surface import Surface
from .matching import Matching, classes

ARGUMENTS, RESULT = "object-arguments-changed", "object-result-changed"
NONE_REFUSED, MAY_BE_NONE = "object-none-refused", "object-may-be-none"
_WITH_ADDRESS = (Form.OBJECT, Form.RAW, Form.POINTER, Form.MEMORY)


class ValueComparison:
    """Enums and integers count as alike: the raw finding `enum-type-changed` covers them."""

    def __init__(self, old: Surface, new: Surface, matching: Matching, layer: ObjectLayer) -> None:
        self._old, self._new, self._classes = old, new, layer.classes
        self._enums = _enums(old), _enums(new)
        self._renamed = {old.names.of[a]: new.names.of[b] for a, b in matching.types.items()}

    def successor(self, name: str) -> str:
        """Return the new name of a raw class."""
        return self._renamed.get(name, name)

    def taken(self, was: Value, now: Value) -> Iterator[str]:
        """Yield the rules for a value that goes to C."""
        if was.optional and not now.optional:
            yield NONE_REFUSED
        if was.shape and now.shape:
            yield from self._callback(was.shape, now.shape)
        elif not self._still_takes(was, now):
            yield ARGUMENTS
        elif was.item and now.item and was.form is Form.LIST:
            yield from self.taken(was.item, now.item)

    def given(self, was: Value, now: Value) -> Iterator[str]:
        """Yield the rules for a value that comes from C."""
        if not self._is_alike(was, now):
            yield RESULT
            return
        if now.optional and not was.optional:
            yield MAY_BE_NONE
        if was.form is Form.MEMORY and now.is_const and not was.is_const:
            yield "object-read-only"
        if was.item and now.item and was.form is Form.LIST:
            yield from self.given(was.item, now.item)

    def _is_alike(self, was: Value, now: Value) -> bool:
        if _is_integer(was, self._enums[0]):
            return _is_integer(now, self._enums[1])
        if was.form is Form.RAW and was.name not in self._old.records:  # a callback's class
            return now.form is Form.RAW and now.name not in {*self._new.records, *self._enums[1]}
        if was.form is Form.MEMORY and not (was.item or now.item):
            return now.form is Form.MEMORY
        name = self.successor(was.name) if was.form in (Form.OBJECT, Form.RAW) else was.name
        return (was.form, name) == (now.form, now.name) or self._are_one_number(was, now)

    def _are_one_number(self, was: Value, now: Value) -> bool:
        """Whether two pointers are to one type of number, such as `int` and `int32_t`."""
        if was.form is not now.form or was.form not in (Form.MEMORY, Form.POINTER):
            return False
        before, after = self._old.index.numbers.get(was.name), self._new.index.numbers.get(now.name)
        return bool(before and after and (before.family, before.size) == (after.family, after.size))

    def _still_takes(self, was: Value, now: Value) -> bool:
        if was.form in (Form.OBJECT, Form.RAW) and now.form in (Form.OBJECT, Form.RAW):
            accepted = self._classes[now.name].accepts if now.form is Form.OBJECT else ()
            return self.successor(was.name) in (now.name, *accepted) or self._is_alike(was, now)
        takes_copies = was.is_const and was.form in (Form.TEXT, Form.MEMORY, Form.LIST)
        if takes_copies and not now.is_const:
            return False
        if (now.form, now.name) == (Form.POINTER, "void") and was.form in _WITH_ADDRESS:
            return True
        if (now.form, now.name) == (Form.NUMBER, "float") and _is_integer(was, self._enums[0]):
            return True
        return self._is_alike(was, now)

    def _callback(self, was: Shape, now: Shape) -> Iterator[str]:
        may_return_none = [len(each.success) == 1 or not each.result for each in (was, now)]
        if len(was.inputs) != len(now.inputs) or may_return_none == [True, False]:
            yield ARGUMENTS
            return
        for before, after in zip(was.inputs, now.inputs, strict=True):
            kinds = self.given(before.value, after.value)
            yield from (ARGUMENTS if each == RESULT else each for each in kinds)
        if was.result and now.result:
            yield from self.taken(was.result.value, now.result.value)


def _enums(surface: Surface) -> set[str]:
    return {surface.names.of[n] for n, each in classes(surface).items() if type(each) is ir.Enum}


def _is_integer(value: Value, enums: set[str]) -> bool:
    if value.form is Form.RAW:
        return value.name in enums
    return value.form is Form.NUMBER and value.name != "float"


def spelled(value: Value, layer: ObjectLayer) -> str:
    """Return a value's type, in short."""
    text = value.name
    if value.form is Form.OBJECT:
        text = layer.classes[value.name].name
    elif value.form is Form.LIST and value.item:
        text = f"list[{spelled(value.item, layer)}]"
    elif value.form is Form.MEMORY:
        text = f"{'read-only ' if value.is_const else ''}memory of {value.name}"
    elif value.form is Form.POINTER:
        text = f"pointer to {value.name}"
    elif value.shape:
        result = spelled(value.shape.result.value, layer) if value.shape.result else "None"
        text = (
            f"callable({', '.join(spelled(e.value, layer) for e in value.shape.inputs)}): {result}"
        )
    elif not text:
        text = "str" if value.form is Form.TEXT else "va_list"
    return f"{text} or None" if value.optional else text
