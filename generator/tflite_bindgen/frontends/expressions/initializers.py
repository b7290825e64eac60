"""Reads an initializer in braces, as the value of each member that it sets."""

from __future__ import annotations

from ...model import ir
from .literals import UntranslatableError, number
from .reader import TokenReader

Path = tuple[int, ...]
"""The position of an element or field at each level."""


class Initializer:
    def __init__(self, parser: TokenReader, type_: ir.Type) -> None:
        self._parser, self._index, self._type = parser, parser.index, type_
        self._members: list[ir.Expression] = []
        self._entered: dict[Path, int] = {}
        """The highest position that is set in each record or array."""
        self._set: set[Path] = set()

    def read(self) -> ir.Expression:
        type_ = self._index.resolve(self._type)
        if not self._is_aggregate(type_):
            raise UntranslatableError("it is no record or array")
        self._braces(())
        if isinstance(type_, ir.Array) and type_.length is None:
            type_ = ir.Array(type_.of, self._entered.get((), -1) + 1)
        return ir.Expression("object", tuple(self._members), type_)

    def _is_aggregate(self, type_: ir.Type) -> bool:
        found = self._index.declaration(type_)
        return isinstance(type_, ir.Array) or bool(isinstance(found, ir.Record) and found.layout)

    def _fields(self, type_: ir.Type) -> list[ir.Field]:
        record = self._index.declaration(type_)
        fields = record.fields if isinstance(record, ir.Record) else ()
        return [each for each in fields if each.name or each.bits is None]

    def _is_union(self, type_: ir.Type) -> bool:
        return getattr(self._index.declaration(type_), "union", False)

    def _at(self, path: Path) -> tuple[ir.Type, list[str | int], int | None]:
        """Return a member's type, the names and indices that lead to it, and its bits."""
        type_, steps, bits = self._index.resolve(self._type), list[str | int](), None
        for depth, position in enumerate(path):
            if isinstance(type_, ir.Array):
                if (depth or type_.length is not None) and position >= (type_.length or 0):
                    raise UntranslatableError("it sets elements past the end of an array")
                type_ = type_.of
                steps.append(position)
            elif position < len(fields := self._fields(type_)):
                field = fields[position]
                type_, bits = field.type, field.bits
                steps += [field.name] if field.name else []
            else:
                raise UntranslatableError("it sets more members than there are")
            type_ = self._index.resolve(type_)
        return type_, steps, bits

    def _after(self, path: Path, outer: Path) -> Path:
        while len(path) > len(outer) + 1:
            parent = self._at(path[:-1])[0]
            count = parent.length if isinstance(parent, ir.Array) else len(self._fields(parent))
            if path[-1] + 1 < (count or 0) and not self._is_union(parent):
                break
            path = path[:-1]
        return (*path[:-1], path[-1] + 1)

    def _find(self, type_: ir.Type, name: str) -> Path:
        for position, field in enumerate(self._fields(type_)):
            if field.name == name:
                return (position,)
            if not field.name and (inner := self._find(field.type, name)):
                return (position, *inner)
        return ()

    def _designated(self, path: Path) -> Path:
        parser = self._parser
        while not parser.accept("="):
            if parser.accept("."):
                found = self._find(self._at(path)[0], parser.take())
                if not found:
                    raise UntranslatableError("it sets an unknown field")
                path += found
            else:
                parser.expect("[")
                path += (parser.count(),)
                parser.expect("]")
        return path

    def _braces(self, outer: Path) -> None:
        parser, path = self._parser, (*outer, 0)
        parser.expect("{")
        if parser.peek().startswith('"') and self._is_text(self._at(outer)[0]):
            self._value(outer, parser.expression())
        while not parser.accept("}"):
            if parser.peek() in (".", "["):
                path = self._designated(outer)
            if parser.peek() == "{":
                self._claim(path)
                self._braces(path)
                self._set.add(path)
            else:
                path = self._value(path, parser.expression())
            path = self._after(path, outer)
            if parser.peek() != "}":
                parser.expect(",")

    def _is_text(self, type_: ir.Type) -> bool:
        element = self._parser.number_type(type_.of) if isinstance(type_, ir.Array) else None
        return element is not None and self._index.numbers[element.name].size == 1

    def _claim(self, path: Path) -> None:
        """Refuse to set a member twice, as C then drops values that were given before."""
        is_taken = path in self._entered or path in self._set
        for depth, position in enumerate(path):
            outer = path[:depth]
            other = self._entered.get(outer, position)
            self._entered[outer] = max(other, position)
            is_taken |= outer in self._set
            is_taken |= other != position and self._is_union(self._at(outer)[0])
        if is_taken:
            raise UntranslatableError("it sets a member twice")

    def _value(self, path: Path, value: ir.Expression) -> Path:
        """Set the first member at `path` that takes the value, since braces may be left out."""
        type_, steps, bits = self._at(path)
        if value.operator == "string" and isinstance(type_, ir.Array) and self._is_text(type_):
            text = str(value.operands[0]).encode("utf-8", "surrogateescape") + b"\0"
            for position, byte in enumerate(text[: type_.length]):
                self._value((*path, position), number(byte))
            return path
        record = self._index.declaration(type_)
        is_whole = record and value.type and self._index.declaration(value.type) is record
        if self._is_aggregate(type_) and not is_whole:
            return self._value((*path, 0), value)
        self._claim(path)
        self._set.add(path)
        value = self._parser.assigned(value, type_)
        if bits and value.type != ir.Primitive("bool"):
            value = ir.Expression("cast", (value, bits), value.type)
        if value.operator != "null":
            self._members.append(ir.Expression("member", (*steps, value)))
        return path
