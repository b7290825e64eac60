"""Builds the nodes for C's conversions and operators, with their types where those are known."""

from __future__ import annotations

from ...model import ir
from ...model.type_index import TypeIndex
from .literals import UntranslatableError, number

NO_NUMBER = ir.Primitive("void")
_TAKE_POINTERS = {"||", "&&", "<", "<=", ">", ">=", "==", "!=", "+", "-"}


class Operations:
    """A node whose type depends on a macro's arguments gets none, and is typed at run time."""

    def __init__(self, index: TypeIndex) -> None:
        self.index = index

    def _is_function(self, value: ir.Expression) -> bool:
        is_global = value.operator == "global"
        return is_global and isinstance(self.index.declared[str(value.operands[0])], ir.Function)

    def number_type(self, type_: ir.Type) -> ir.Primitive | None:
        name = self.index.primitive(type_)
        if name == "long double":
            raise UntranslatableError("it uses long double")
        return ir.Primitive(name) if name in self.index.numbers else None

    def _value_type(self, type_: ir.Type) -> ir.Type:
        return self.number_type(type_) or self._plain(type_)

    def _plain(self, type_: ir.Type) -> ir.Type:
        """Put void in the place of what has no Python class here, as a bare function type."""
        if isinstance(type_, ir.Pointer):
            return ir.Pointer(self._plain(type_.to))
        if isinstance(type_, ir.Array):
            return ir.Array(self._plain(type_.of), type_.length)
        is_plain = isinstance(type_, ir.Named) or getattr(type_, "name", "") in self.index.numbers
        return type_ if is_plain else ir.Primitive("void", getattr(type_, "const", False))

    def _target(self, value: ir.Expression) -> ir.Type | None:
        """Return what a pointer or array is known to point to."""
        type_ = value.type and self.index.resolve(self.index.decay(value.type))
        return self.index.resolve(type_.to) if isinstance(type_, ir.Pointer) else None

    def _may_point(self, value: ir.Expression) -> bool:
        if value.type:
            return not self.number_type(value.type)
        if value.operator in ("+", "-", "?:"):
            operands = (each for each in value.operands[-2:] if isinstance(each, ir.Expression))
            return any(map(self._may_point, operands))
        return value.operator in ("parameter", "field", "[]", "address")

    def _exact(self, value: ir.Expression) -> ir.Expression:
        """Refuse a string whose address is lost, since Python gets a copy of it."""
        is_text = self._target(value) == ir.Primitive("char", True)
        if is_text and value.operator in ("call", "global"):
            raise UntranslatableError(f"it needs the address of the string of {value.operands[0]}")
        return value

    def _number(self, value: ir.Expression) -> ir.Expression:
        if value.type and not self.number_type(value.type):
            raise UntranslatableError("it calculates with what is not a number")
        return value

    def assigned(self, value: ir.Expression, type_: ir.Type) -> ir.Expression:
        """Convert a value as an assignment to this type does."""
        if numeric := self.number_type(type_):
            is_same = self._exact(value).type == numeric
            return value if is_same else ir.Expression("cast", (value,), numeric)
        if value.operator == "number" and value.operands == (0,):
            return ir.Expression("null", (), self._plain(type_))
        if not self._may_point(value):
            raise UntranslatableError("it makes a pointer of a number")
        return value

    def returned(self, value: ir.Expression, type_: ir.Type) -> ir.Expression:
        """Convert a value as a function with this result does."""
        value, resolved = self.assigned(value, type_), self.index.resolve(type_)
        if isinstance(resolved, ir.Pointer):
            is_pointer = value.type and isinstance(self.index.resolve(value.type), ir.Pointer)
            is_same = is_pointer and self._target(value) == self.index.resolve(resolved.to)
            return value if is_same else self._as_pointer(value, type_)
        is_record = isinstance(self.index.declaration(type_), ir.Record)
        is_shared = is_record and value.operator not in ("object", "call")
        return ir.Expression("copy", (value,), type_) if is_shared else value

    def _as_pointer(self, value: ir.Expression, type_: ir.Type) -> ir.Expression:
        cast = ir.Expression("pointer", (value,), self._plain(type_))
        target = self._target(cast)
        if value.operator == "null" or value == number(0):
            return ir.Expression("null", (), cast.type)
        if value.operator == "string" and getattr(target, "name", "") == "char":
            return ir.Expression("string", value.operands, cast.type)
        if self._is_function(value):
            return value
        if not self._may_point(value) and getattr(target, "name", "") != "void":
            raise UntranslatableError("it makes a pointer of a number")
        if target != self._target(value):
            self._exact(value)
        return cast

    def _operation(self, symbol: str, left: ir.Expression, right: ir.Expression) -> ir.Expression:
        if symbol not in _TAKE_POINTERS:
            return ir.Expression(symbol, (self._number(left), self._number(right)))
        type_ = None
        for one, other in ((left, right), (right, left)):
            if symbol not in ("&&", "||") and other.operator not in ("null", "number"):
                self._exact(one)
            if symbol in ("+", "-") and (target := self._target(one)):
                if not self.index.shape(target):
                    raise UntranslatableError("it moves a pointer to what has no size")
                if symbol == "+" or not self._may_point(other):
                    type_ = ir.Pointer(self._plain(target))
        return ir.Expression(symbol, (left, right), type_)

    def _callee(self, value: ir.Expression) -> ir.Signature | None:
        """Return the type of the function that a field, element or variable points to."""
        types = [value.type] if value.type and value.operator in ("[]", "global") else []
        if value.operator == "field" and isinstance(record := value.operands[0], ir.Expression):
            types = [each.type for each in self._fields(record, str(value.operands[1]))]
        found = {self.index.resolve(getattr(self.index.resolve(e), "to", NO_NUMBER)) for e in types}
        signature = found.pop() if len(found) == 1 else None
        return signature if isinstance(signature, ir.Signature) else None

    def _fields(self, record: ir.Expression, name: str) -> list[ir.Field]:
        """Return the fields that a name may mean: one, unless the record is a macro's argument."""
        if type_ := self._target(record) or record.type:
            return [member.field for _, member in self.index.members_named(name, type_)]
        return self.index.fields_named(name)

    def _element(self, pointer: ir.Expression, index: ir.Expression) -> ir.Expression:
        target = self._target(pointer)
        if not self._may_point(pointer) or (target and not self.index.shape(target)):
            raise UntranslatableError("it reads through what is no pointer to a bound type")
        return ir.Expression("[]", (pointer, index), target and self._value_type(target))

    def _field(self, record: ir.Expression, name: str) -> ir.Expression:
        fields = self._fields(record, name)
        if not fields:
            raise UntranslatableError(f"it reads {name[:40]}, which is no field of a bound record")
        is_known = record.type and fields[0].bits is None
        return ir.Expression(
            "field", (record, name), self._value_type(fields[0].type) if is_known else None
        )

    def _address(self, value: ir.Expression) -> ir.Expression:
        if self._is_function(value):
            return value
        found = value.type and self.index.declaration(value.type)
        is_argument = value.operator == "parameter" and not value.type
        if not (value.operator in ("field", "[]") or is_argument or isinstance(found, ir.Record)):
            raise UntranslatableError("it takes the address of a variable")
        return ir.Expression("address", (value,), value.type and ir.Pointer(value.type))
