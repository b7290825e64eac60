"""What one C function takes and gives once it is a Python one, read from its contract."""

from __future__ import annotations

import contextlib
import enum
import functools
from typing import NamedTuple

from ...model import ir
from ...presets.contract import RESULT, WHOLE, Contract, Count, Terms
from ..callback_classes import parts_of
from ..surface import Surface
from .handles import handles_of

_BYTES = ("void", "char", "signed char", "unsigned char", "int8_t", "uint8_t")


class Form(enum.Enum):
    NUMBER = "`name` is int, float or bool"
    RAW = "`name` is an enum, record or callback class of the raw package"
    POINTER = "a raw pointer to the primitive `name`, or for `*` to a pointer or an array"
    VA_LIST = "a callback's variable arguments"
    OBJECT = "`name` is the raw class behind an object's"
    TEXT = "a str"
    MEMORY = "counted numbers, each an `item`; without one, bytes"
    LIST = "counted records or pointers, each an `item`"
    CALLBACK = "a function of some `shape`; `name` is its raw class"


class Value(NamedTuple):
    form: Form
    name: str = ""
    optional: bool = False
    item: Value | None = None
    shape: Shape | None = None
    is_const: bool = False
    of_pointers: bool = False
    """Whether a list's items are pointers, and not the records themselves."""


class Role(enum.Enum):
    PASSED = "the caller gives it"
    HELD = "the caller gives a value, which C reads through a pointer"
    COUNTED = "the caller gives an array, whose length goes in `length`"
    LENGTH = "the length of such an array"
    UPDATED = "the caller gives a value, and gets what C makes of it"
    UPDATED_LENGTH = "the length of an array, and what C makes of it is a result"
    CURSOR = "the caller gives an object, and gets the one that C moves on to"
    OUT = "a result"
    OUT_ARRAY = "a result of `length` elements"
    OUT_LENGTH = "the length of a result"


_TAKEN = (Role.PASSED, Role.HELD, Role.COUNTED, Role.UPDATED, Role.CURSOR)
_GIVEN = (Role.UPDATED, Role.UPDATED_LENGTH, Role.CURSOR, Role.OUT, Role.OUT_ARRAY)


class Part(NamedTuple):
    """A parameter, or the result. Names are C's."""

    name: str
    role: Role
    value: Value
    length: int | str | None = None
    is_owned: bool = False
    """Whether the caller must free what C gives."""
    stored: str = ""
    """What C gives, as `number`, `record` or `pointer`."""


class Shape(NamedTuple):
    parameters: tuple[Part, ...]
    result: Part | None
    success: tuple[int | None, ...] = ()
    is_printf: bool = False

    @property
    def inputs(self) -> list[Part]:
        return [each for each in self.parameters if each.role in _TAKEN]

    @property
    def outputs(self) -> list[Part]:
        """What the Python function returns. A status does if there are several ways to succeed."""
        first = [self.result] if self.result and len(self.success) != 1 else []
        return first + [each for each in self.parameters if each.role in _GIVEN]


def are_alike(one: object, other: object) -> bool:
    """Whether two shapes, or parts of them, are the same in Python. A view tells its own items."""
    if isinstance(one, Value) and isinstance(other, Value) and one.form is Form.MEMORY:
        one = one._replace(name=other.name)
    if isinstance(one, tuple) and isinstance(other, tuple) and one != other:
        return len(one) == len(other) and all(map(are_alike, one, other))
    return one == other


class LeftOutError(Exception):
    """A function cannot be a part of `objects`. The message says why."""


class Shapes:
    def __init__(self, surface: Surface) -> None:
        self._surface, self._index, self._at = surface, surface.index, surface.contracts.at
        self._facts = surface.contracts.facts
        self.handles = handles_of(surface)
        self._callback = functools.cache(self._of_callback)

    def of_function(self, site: str, signature: ir.Signature) -> Shape:
        contract = self._settled(site, "its")
        is_printf = any(each.printf for each in contract.terms.values())
        if signature.unprototyped or (signature.variadic and not is_printf):
            raise LeftOutError("nothing says what its further arguments are")
        types = dict(parts_of(signature)[1:])
        parts = {name: self._parameter(site, name, type_) for name, type_ in types.items()}
        for part in list(parts.values()):
            length = parts.get(part.length) if isinstance(part.length, str) else None
            if length and part.role is Role.COUNTED:
                role = {Role.PASSED: Role.LENGTH, Role.UPDATED: Role.UPDATED_LENGTH}
                parts[length.name] = length._replace(role=role.get(length.role, length.role))
        result = self._result(site, signature.result)
        for name in [RESULT, *(f"*{each}" for each in types)]:
            length = parts.get(_plain_count(contract[name]))  # type: ignore[arg-type]
            if length and length.role is Role.OUT:
                parts[length.name] = length._replace(role=Role.OUT_LENGTH)
        return Shape(tuple(parts.values()), result, contract[WHOLE].success or (), is_printf)

    def _settled(self, site: str, whose: str) -> Contract:
        if gaps := self._at[site].gaps:
            questions = "; ".join(f"{name} ({asked})" for name, asked in gaps)
            raise LeftOutError(f"{whose} contract has open questions: {questions}")
        return self._at[site]

    def _is_void(self, type_: ir.Type) -> bool:
        return self._index.resolve(type_) in (ir.Primitive("void"), ir.Primitive("void", True))

    def _result(self, site: str, type_: ir.Type) -> Part | None:
        if self._is_void(type_):
            return None
        return self._given(site, RESULT, type_)

    def _given(self, site: str, name: str, type_: ir.Type) -> Part:
        """Return what C returns, or stores for a parameter."""
        contract = self._at[site]
        terms = contract[name if name == RESULT else f"*{name}"]
        value = self.value(type_, f"{site}.{name}", terms)
        # Where a length comes with it, NULL is empty. From a maker, NULL is a failure, unless one
        # of several successes may mean that there is nothing to give.
        has_length = contract[_plain_count(terms) or RESULT].direction == "out"
        is_made = value.form is Form.OBJECT and terms.frees_with
        is_made = is_made and len(contract[WHOLE].success or ()) < 2
        is_present = terms.nullable is False or (terms.nullable is None and (has_length or is_made))
        value = value._replace(optional=value.optional and not is_present)
        is_new = name == RESULT and value.form is Form.OBJECT and not self._facts.pointee(type_)
        stored = "pointer" if self._facts.pointee(type_) else "number"
        return Part(name, Role.OUT, value, None, bool(terms.frees_with or is_new), stored)

    def _parameter(self, site: str, name: str, type_: ir.Type) -> Part:
        contract, target = self._at[site], self._facts.pointee(type_)
        terms, behind = contract[name], contract[f"*{name}"]
        value = self.value(type_, f"{site}.{name}", terms, behind, is_taken=True)
        value = value._replace(optional=value.optional and terms.nullable is not False)
        passed = Part(name, Role.PASSED, value)
        is_untyped = value.form is Form.POINTER and value.name == "void"
        if target is None or is_untyped or value.form is Form.CALLBACK or terms.extent == "opaque":
            return passed
        is_written = terms.direction in ("out", "in_out") and f"*{name}" not in contract.terms
        if is_written and _is_kept(name, contract) and not isinstance(terms.extent, Count):
            return passed  # C may write to it after the call
        if terms.direction == "out" and value.form is Form.TEXT and terms.extent == "text":
            raise LeftOutError(f"nothing says how much text C writes to {name}")
        if isinstance(terms.extent, Count):
            return self._array(site, passed, target)
        if value.form is Form.TEXT:
            return passed
        if record := self._facts.record_behind(type_):
            has_room = record.layout and not _flexible_array(self._surface, record)
            if terms.direction == "out" and has_room:
                filled = value._replace(optional=False)
                return Part(name, Role.OUT, filled, None, bool(terms.frees_with), "record")
            return passed
        if value.form is Form.POINTER and isinstance(self._index.resolve(target), ir.Array):
            return passed
        if terms.direction == "out":
            return self._given(site, name, target)
        inner = self.value(target, f"{site}.{name}", behind, is_taken=True)
        if terms.direction != "in_out":
            return Part(name, Role.HELD, inner._replace(optional=value.optional))
        is_opaque = inner.form is Form.OBJECT and not self._surface.records[inner.name].layout
        if is_opaque and behind.frees_with:  # C changes the object in place
            return Part(name, Role.PASSED, inner._replace(optional=False))
        if is_opaque:
            return Part(name, Role.CURSOR, inner._replace(optional=True))
        if inner.optional:
            raise LeftOutError(f"C reads and replaces the pointer in {name}")
        return Part(name, Role.UPDATED, inner)

    def _array(self, site: str, passed: Part, target: ir.Type) -> Part:
        contract, value = self._at[site], passed.value
        terms, count = contract[passed.name], _plain_count(contract[passed.name])
        extent: Count = terms.extent
        if isinstance(count, str) and contract[count].direction not in (None, "in_out"):
            return passed
        is_bytes = getattr(self._index.resolve(target), "name", "") in _BYTES
        # The caller brings its own buffer for bytes, and for what C may fill only in part.
        is_callers = extent.in_bytes or (count and (is_bytes or contract[count].direction))
        is_callers = is_callers or _is_kept(passed.name, contract)
        length = count or (extent.of if isinstance(extent.of, int) else None)
        if terms.direction == "out" and length and not is_callers:
            return Part(passed.name, Role.OUT_ARRAY, value._replace(optional=False), length)
        return passed._replace(role=Role.COUNTED, length=count) if count else passed

    def value(
        self,
        type_: ir.Type,
        site: str,
        terms: Terms = Terms(),  # noqa: B008
        behind: Terms = Terms(),  # noqa: B008
        is_taken: bool = False,
    ) -> Value:
        """Return a type's Python side, optional if it is a pointer. `is_taken`: C gets it."""
        type_, site = self._surface.follow(type_, site)
        type_ = self._index.decay(type_)
        if not isinstance(type_, ir.Pointer):
            return self._plain(type_)
        target, site = self._surface.follow(type_.to, site)
        is_const = self._index.is_const(target) or terms.direction == "in"
        primitive = self._index.primitive(target)
        if isinstance(target, ir.Signature) and not self._surface.signature_refusal(target):
            path = self._surface.callbacks.at[site].path
            if not is_taken:
                return Value(Form.RAW, path, True)
            return Value(Form.CALLBACK, path, True, shape=self._callback(site, target))
        is_counted = isinstance(terms.extent, Count)
        is_text = self._facts.is_text(type_) and terms.extent != "opaque" and not is_counted
        if terms.text or (is_text and terms.text is None):
            return Value(Form.TEXT, optional=True, is_const=is_const or not terms.direction)
        if isinstance(target, ir.Signature) or self._surface.value_refusal(
            target, may_be_opaque=True
        ):
            primitive = "void"
        if is_counted and primitive:
            item = None if primitive in ("void", "char") else self._plain(target)
            return Value(Form.MEMORY, primitive, True, item, is_const=is_const)
        if is_counted and self._index.shape(target) and not isinstance(target, ir.Array):
            item = self.value(target, site, behind)
            item = item._replace(optional=item.optional and behind.nullable is not False)
            of_pointers = isinstance(target, ir.Pointer)
            return Value(Form.LIST, "", True, item, is_const=is_const, of_pointers=of_pointers)
        if not primitive and isinstance(target, ir.Named):
            return self._plain(target)._replace(optional=True, is_const=is_const)
        return Value(Form.POINTER, primitive or "*", True, is_const=is_const)

    def _plain(self, type_: ir.Type) -> Value:
        assert isinstance(type_, ir.Primitive | ir.Named)
        if isinstance(type_, ir.Named):
            name = self._surface.names.of.get(type_.name)
            if type_.name in self._surface.names.inline or not name:
                return Value(Form.NUMBER, "int")
            return Value(Form.OBJECT if name in self.handles else Form.RAW, name)
        if type_.name == "va_list":
            return Value(Form.VA_LIST)
        family = self._index.numbers[type_.name].family
        return Value(Form.NUMBER, family if family in ("bool", "float") else "int")

    def _of_callback(self, site: str, signature: ir.Signature) -> Shape:
        """Return what a Python function gets from C, and gives back."""
        contract = self._settled(site, "its callback's")
        types, parts = dict(parts_of(signature)[1:]), {}
        for name, type_ in types.items():
            terms, count = contract[name], _plain_count(contract[name])
            count = count if count and self._facts.is_integer(types[count]) else None
            if isinstance(terms.extent, Count) and not count:
                terms = Terms(terms | {"extent": "opaque"})  # it arrives as the raw layer has it
            value = self.value(type_, f"{site}.{name}", terms, contract[f"*{name}"])
            is_array = value.form in (Form.MEMORY, Form.LIST)
            is_optional = value.optional and terms.nullable is not False and not is_array
            if value.form is Form.TEXT and not (terms.text or self._facts.is_text(type_)):
                value = Value(Form.POINTER, "char")
            role = Role.COUNTED if is_array or (count and value.form is Form.TEXT) else Role.PASSED
            parts[name] = Part(name, role, value._replace(optional=is_optional), count)
        for length in [each.length for each in parts.values() if each.role is Role.COUNTED]:
            parts[str(length)] = parts[str(length)]._replace(role=Role.LENGTH)
        result = None
        if not self._is_void(signature.result):
            result = Part(RESULT, Role.OUT, self.value(signature.result, f"{site}.{RESULT}"))
        return Shape(tuple(parts.values()), result, contract[WHOLE].success or ())

    def callbacks_in(self, record: str) -> list[Part]:
        """Return each function pointer of a record that Python can implement."""
        found = []
        for field, _ in self._index.members(self._surface.records[record]):
            site = f"{record}.{field.name}"
            type_, own = self._surface.follow(field.type, site)
            if site not in self._at or not isinstance(type_, ir.Pointer):
                continue
            signature, own = self._surface.follow(type_.to, own)
            if isinstance(signature, ir.Signature) and not signature.variadic:
                with contextlib.suppress(LeftOutError):
                    path = self._surface.callbacks.at[own].path
                    value = Value(Form.CALLBACK, path, True, shape=self._callback(site, signature))
                    found.append(Part(str(field.name), Role.PASSED, value))
        return found


def _is_kept(name: str, contract: Contract) -> bool:
    return any(name in (each.keeps or ()) for each in contract.terms.values())


def _plain_count(terms: Terms) -> str | None:
    """Return the parameter that counts a pointer, if the count is just that."""
    count = terms.extent
    return (
        count.of
        if isinstance(count, Count) and isinstance(count.of, str) and not count.fields
        else None
    )


def _flexible_array(surface: Surface, record: ir.Record) -> ir.Field | None:
    last = record.fields[-1] if record.fields else None
    array = last and surface.index.resolve(last.type)
    return last if isinstance(array, ir.Array) and (array.length or 0) <= 1 else None


def counted_numbers(surface: Surface, shapes: Shapes, record: str) -> tuple[str, str] | None:
    """Return the field and the Python type of the counted numbers that a record ends in."""
    declared = surface.records[record]
    field = _flexible_array(surface, declared)
    if field and isinstance(surface.contracts.of_record[record][str(field.name)].extent, Count):
        item = shapes.value(surface.index.element(field.type), "")
        if item.form is Form.NUMBER:
            return surface.names.fields(declared)[str(field.name)], item.name
    return None
