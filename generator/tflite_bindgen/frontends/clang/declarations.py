"""clang's declarations as IR declarations."""

from __future__ import annotations

from typing import Any

from ...model import ir
from ...model.targets import Target
from .. import collector as reasons
from ..collector import Collector, standard_type
from ..tokens import tokenize
from . import native
from .constants import value_of
from .layouts import Layouts
from .native import Cursor, TypeKind
from .types import TypeReader, primitive_name
from .unit import Unit

_KEYWORDS = {native.STRUCT: "struct", native.UNION: "union", native.ENUM: "enum"}


class Reader:
    def __init__(self, collector: Collector, target: Target, unit: Unit) -> None:
        self._collector, self._target, self._unit = collector, target, unit
        self._ignored = unit.ignored_attributes()
        self.layouts = Layouts(target, unit)
        self._types = TypeReader(self._refer)
        self._referred: dict[int, ir.Type] = {}
        self._waiting: list[tuple[Cursor, str]] = []
        self._unnamed_enums: list[Cursor] = []
        self._aligned_typedefs: dict[str, int] = {}

    def read(self, cursors: list[Cursor]) -> None:
        for cursor in cursors:
            if self._unit.place(cursor)[0] in self._collector.scope.own:
                self._declare(cursor)
                self._drain()
        for cursor in self._unnamed_enums:
            self._refer(cursor, "")
            self._drain()
        for name, alignment in self._aligned_typedefs.items():
            self._collector.follow_alignment(name, alignment)

    def _drain(self) -> None:
        # A worklist, so that a long chain of records that point to each other is no recursion.
        while self._waiting:
            cursor, name = self._waiting.pop()
            if cursor.kind == native.TYPEDEF:
                self._typedef(cursor, name)
            elif cursor.kind == native.ENUM:
                self._enum(cursor, name)
            else:
                self._record(cursor, name)

    def _declare(self, cursor: Cursor) -> None:
        kind = cursor.kind
        if kind == native.FUNCTION:
            self._function(cursor)
        elif kind == native.VARIABLE:
            self._variable(cursor)
        elif kind == native.TYPEDEF or (kind in _KEYWORDS and not native.is_anonymous(cursor)):
            self._refer(cursor, "")
        elif kind == native.ENUM:
            self._unnamed_enums.append(cursor)

    def _refer(self, cursor: Cursor, place: str) -> ir.Type:
        """Return the type that stands for a declaration, and see that it gets declared."""
        first = native.first_declaration(cursor)
        identity = first.identity
        if identity in self._referred:
            return self._referred[identity]
        if cursor.kind == native.TYPEDEF:
            name, own = native.spelling(cursor), self._collector.scope.own
            if self._unit.place(first)[0] in own:
                cursor = first
            elif name == "FILE":
                self._collector.add_file_type()
                return ir.Named(name)
            elif standard := standard_type(name, self._target):
                return self._referred.setdefault(identity, standard)
        else:
            cursor = native.definition(cursor) or first
            name = (
                self._unnamed(cursor, place)
                if native.is_anonymous(cursor)
                else native.type_spelling(native.type_of(cursor))
            )
        self._waiting.append((cursor, name))
        return self._referred.setdefault(identity, ir.Named(name))

    def _unnamed(self, cursor: Cursor, place: str) -> str:
        if cursor.kind == native.ENUM:
            members = (each for each in native.children(cursor) if each.kind == native.ENUMERATOR)
            place = f".{native.spelling(next(members))}"
        return f"{_KEYWORDS[cursor.kind]} {place}"

    def _common(self, cursor: Cursor, name: str) -> dict[str, Any]:
        path, line = self._unit.place(cursor)
        return {"name": name, "header": path or "/<built-in>", "line": line}

    def _skip(self, cursor: Cursor, name: str, what: str, reason: str) -> None:
        self._collector.add(ir.Skipped(**self._common(cursor, name), what=what, reason=reason))

    def _member_comment(self, cursor: Cursor) -> str:
        return self._collector.comment(*self._unit.place(cursor), member=True)

    def _typedef(self, cursor: Cursor, name: str) -> None:
        if reason := self.layouts.refusal(cursor):
            self._skip(cursor, name, "type", reason)
            return
        type_ = self._types.read(native.underlying_type(cursor), cursor, f"{name}.type")
        if isinstance(type_, ir.Named) and native.has_attributes(cursor):
            self._aligned_typedefs[name] = native.shape(native.type_of(cursor))[1]
        if type_ != ir.Named(name):  # else it only names a tagless record or enum
            self._collector.add(ir.Typedef(**self._common(cursor, name), type=type_))

    def _enum(self, cursor: Cursor, name: str) -> None:
        base = primitive_name(native.canonical(native.type_of(cursor)))
        if base is None or not native.is_definition(cursor):
            self._skip(cursor, name, "type", "an enum that is incomplete or wider than 64 bits")
            return
        if reason := self.layouts.refusal(cursor):
            self._skip(cursor, name, "type", reason)
            return
        members = []
        for child in native.children(cursor):
            if child.kind == native.ENUMERATOR:
                value = self._target.numbers[base].wrapped(native.enumerator_value(child))
                comment = self._member_comment(child)
                members.append(ir.Enumerator(native.spelling(child), value, comment))
        common = self._common(cursor, name)
        self._collector.add(ir.Enum(**common, base=base, members=tuple(members)))

    def _record(self, cursor: Cursor, name: str) -> None:
        common = self._common(cursor, name)
        common["union"] = cursor.kind == native.UNION
        if not native.is_definition(cursor):
            self._collector.add(ir.Record(**common))
            return
        for path, line, attribute in self._ignored:
            if self._unit.spans(cursor, path, line):
                why = f"its layout depends on gcc's attribute {attribute}"
                self._skip(cursor, name, "type", why)
                return
        fields: list[ir.Field] = []
        members = native.fields(native.type_of(cursor))
        for member in members:
            field_name = native.field_name(member)
            place = f"{ir.bare_name(name)}.{field_name or len(fields)}"
            type_ = self._types.read(native.type_of(member), member, place)
            bits = native.bit_width(member) if native.is_bit_field(member) else None
            comment = self._member_comment(member) if field_name else ""
            fields.append(ir.Field(field_name, type_, bits, comment))
        offsets = self.layouts.bit_offsets(cursor, members)
        if min(offsets, default=0) < 0:
            self._skip(cursor, name, "type", "clang cannot lay it out")
            return
        realigned = False
        for child in native.children(cursor):
            realigned |= child.kind == native.ALIGNED
            if child.kind in _KEYWORDS:
                self._declare(child)
        if reason := self.layouts.refusal(cursor) or self.layouts.unsure_passing(cursor, members):
            self._skip(cursor, name, "type", reason)
            return
        size, alignment = native.shape(native.type_of(cursor))
        transparent = self.layouts.is_transparent(cursor, members)
        layout = ir.Layout(size, alignment, offsets, realigned, transparent)
        self._collector.add(ir.Record(**common, fields=tuple(fields), layout=layout))

    def _symbol(self, cursor: Cursor, name: str) -> dict[str, Any]:
        symbol = native.symbol_of(cursor).removeprefix("\x01")
        symbol = symbol.removeprefix(self._target.os.symbol_prefix)
        facts = {"symbol": None if symbol == name else symbol}
        return self._common(cursor, name) | facts | {"deprecated": native.is_deprecated(cursor)}

    def _function(self, cursor: Cursor) -> None:
        name = native.spelling(cursor)
        if native.is_static(cursor):
            self._skip(cursor, name, "inline function", reasons.INLINE)
            return
        if native.is_hidden(cursor):
            self._skip(cursor, name, "hidden symbol", reasons.HIDDEN)
            return
        type_ = self._types.read(native.type_of(cursor), cursor, name)
        while isinstance(type_, ir.Named):  # declared with the typedef of a function type
            self._drain()
            typedef = self._collector.declared[type_.name]
            if isinstance(typedef, ir.Skipped):
                self._skip(cursor, name, "function", typedef.reason)
                return
            assert isinstance(typedef, ir.Typedef)
            type_ = typedef.type
        if isinstance(type_, ir.Signature):
            self._collector.add(ir.Function(**self._symbol(cursor, name), type=type_))
        else:
            self._skip(cursor, name, "function", "it does not use C's calling convention")

    def _variable(self, cursor: Cursor) -> None:
        name = native.spelling(cursor)
        canonical = native.canonical(native.type_of(cursor))
        static = native.is_static(cursor)
        fixed = native.is_const(canonical) or (
            static and native.is_const(native.pointee(canonical))
        )
        if reason := self.layouts.refusal(cursor):
            self._skip(cursor, name, "variable", reason)
        elif fixed and (value := value_of(cursor, self._collector.target)):
            common = self._common(cursor, name)
            self._collector.add(ir.Constant(**common, value=value.value, type=value.type))
        elif static:
            self._declare_elements(cursor, f"{name}.type")
            self._skip(cursor, name, "static variable", reasons.NO_VALUE)
        elif native.is_thread_local(cursor):
            self._skip(cursor, name, "variable", reasons.THREAD_LOCAL)
        elif native.is_hidden(cursor):
            self._skip(cursor, name, "hidden symbol", reasons.HIDDEN)
        else:
            type_ = self._types.read(native.type_of(cursor), cursor, f"{name}.type")
            self._collector.add(ir.Variable(**self._symbol(cursor, name), type=type_))

    def _declare_elements(self, table: Cursor, name: str) -> None:
        """Declare a table's record or function pointer, if nothing else names that type."""
        type_ = native.type_of(table)
        while type_.kind == TypeKind.ARRAY:
            type_ = native.element(type_)
        if not native.is_const(type_):
            return
        if native.is_anonymous(native.declaration_of(type_)):
            self._types.read(type_, table, name)
        elif native.canonical(native.pointee(type_)).kind == TypeKind.PROTOTYPE:
            pointer = self._types.read(type_, table, name)
            self._collector.add(ir.Typedef(**self._common(table, name), type=pointer))


def inline_specifiers(declarations: list[Cursor]) -> dict[str, list[set[str]]]:
    """For each function that is `inline` somewhere, return the words of each declaration."""
    functions = [each for each in declarations if each.kind == native.FUNCTION]
    found: dict[str, list[set[str]]] = {
        native.spelling(each): [] for each in functions if native.is_inline(each)
    }
    for function in functions if found else ():
        if (name := native.spelling(function)) in found:
            found[name].append(set(tokenize(native.printed(function))))
    return found
