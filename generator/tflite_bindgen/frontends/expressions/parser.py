"""Parses the expressions that Python can evaluate exactly as C does, and refuses the rest."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Protocol

from ...model import ir
from ...model.type_index import TypeIndex
from ..tokens import literal_bytes
from .initializers import Initializer
from .literals import UntranslatableError, number, read_literal

NO_NUMBER = ir.Primitive("void")
_NULL = ir.Expression("null", (), NO_NUMBER)
_LEVELS = ("||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %")
_PRECEDENCE = {symbol: level for level, each in enumerate(_LEVELS) for symbol in each.split()}
_TYPE_WORDS = {"void", "_Bool", "bool", "char", "short", "int", "long", "float", "double"}
_TYPE_WORDS |= {"signed", "unsigned"}
_QUALIFIERS = {"const", "volatile", "restrict", "__restrict"}
_TAGS = {"struct", "union", "enum"}


class Names(Protocol):
    """What the names in an expression are declared as; None if they are something else."""

    def typedef(self, name: str) -> ir.Type | None: ...
    def constant(self, name: str) -> ir.Expression | None: ...
    def function(self, name: str) -> ir.Signature | None: ...


class Parser:
    """A parameter of a macro has no type."""

    def __init__(
        self,
        tokens: Sequence[str],
        index: TypeIndex,
        names: Names,
        parameters: Mapping[str, ir.Type | None],
    ) -> None:
        self.index, self._names, self._parameters = index, names, parameters
        self._tokens = list(reversed(tokens))

    def peek(self, ahead: int = 0) -> str:
        return self._tokens[-1 - ahead] if ahead < len(self._tokens) else ""

    def take(self) -> str:
        return self._tokens.pop() if self._tokens else ""

    def accept(self, token: str) -> bool:
        found = self.peek() == token
        if found:
            self.take()
        return found

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise self._unexpected(self.peek())

    def _unexpected(self, token: str) -> UntranslatableError:
        if "_bindgen_" in token:
            return UntranslatableError("it uses an argument as text, not as a value")
        if token in ("do", "if", "for", "while", "switch", "return", "goto", ";", "{"):
            return UntranslatableError("it is no single expression")
        return UntranslatableError(f"it uses {token[:40]}" if token else "it is no expression")

    def number_type(self, type_: ir.Type) -> ir.Primitive | None:
        found, type_ = self.index.declaration(type_), self.index.resolve(type_)
        if isinstance(found, ir.Enum):
            return ir.Primitive(found.base)
        if not isinstance(type_, ir.Primitive) or type_.name not in self.index.numbers:
            return None
        if type_.name == "long double":
            raise UntranslatableError("it uses long double")
        return ir.Primitive(type_.name)

    def _value_type(self, type_: ir.Type) -> ir.Type:
        found = self.index.declaration(type_)
        return self.number_type(type_) or (ir.Named(found.name) if found else NO_NUMBER)

    def _number(self, value: ir.Expression) -> ir.Expression:
        if value.type and not self.number_type(value.type):
            raise UntranslatableError("it calculates with what is not a number")
        return value

    def assigned(self, value: ir.Expression, type_: ir.Type) -> ir.Expression:
        """Convert a value as an assignment to this type does."""
        if numeric := self.number_type(type_):
            is_same = self._number(value).type == numeric
            return value if is_same else ir.Expression("cast", (value,), numeric)
        if value.operator == "number" and value.operands == (0,):
            return _NULL
        if value.operator != "parameter" and (not value.type or self.number_type(value.type)):
            raise UntranslatableError("it makes a pointer of a number")
        return value

    def count(self) -> int:
        value = self.expression()
        count = value.operands[0] if value.operator == "number" else None
        if not isinstance(count, int) or count < 0:
            raise UntranslatableError("it calculates an index or a length")
        return count

    def expression(self) -> ir.Expression:
        condition = self._binary(0)
        if not self.accept("?"):
            return condition
        first = self.expression()
        self.expect(":")
        branches = [first, self.expression()]
        type_ = next((e.type for e in branches if e.type and not self.number_type(e.type)), None)
        if type_:
            branches = [self.assigned(each, type_) for each in branches]
        return ir.Expression("?:", (self._number(condition), *branches), type_)

    def _binary(self, level: int) -> ir.Expression:
        left = self._unary()
        while _PRECEDENCE.get(self.peek(), -1) >= level:
            symbol = self.take()
            right = self._binary(_PRECEDENCE[symbol] + 1)
            left = ir.Expression(symbol, (self._number(left), self._number(right)))
        return left

    def _unary(self) -> ir.Expression:
        token = self.take()
        if token in ("-", "+", "~", "!"):
            return ir.Expression(token, (self._number(self._unary()),))
        if token == "__extension__":
            return self._unary()
        if token == "sizeof":
            return number(self._size(), "size_t")
        if token == "(":
            return self._cast() if self._is_type(self.peek()) else self._parenthesized()
        if token.startswith('"'):
            return self._string(token)
        if token[:1].isdigit() or (len(token) > 1 and (token[0] == "." or token[-1] in "'\"")):
            return read_literal(token, self.index.target)
        if token in self._parameters:
            type_, position = self._parameters[token], list(self._parameters).index(token)
            return ir.Expression("parameter", (position,), type_ and self._value_type(type_))
        if signature := self._names.function(token):
            return self._call(token, signature)
        if value := self._names.constant(token):
            return value
        raise self._unexpected(token)

    def _parenthesized(self) -> ir.Expression:
        if self.peek(1) == ")" and self.peek(2) == "(" and self._names.function(self.peek()):
            del self._tokens[-2]  # (f)(x)
            return self._unary()
        value = self.expression()
        self.expect(")")
        return value

    def _string(self, token: str) -> ir.Expression:
        text = literal_bytes(token)
        while self.peek().startswith('"'):
            text += literal_bytes(self.take())
        if b"_bindgen_" in text:
            raise self._unexpected("_bindgen_")
        return ir.Expression("string", (text.decode("utf-8", "surrogateescape"),), NO_NUMBER)

    def _call(self, name: str, signature: ir.Signature) -> ir.Expression:
        if not self.accept("("):
            raise UntranslatableError(f"it takes the address of {name}")
        arguments: list[ir.Expression] = []
        for parameter in signature.parameters:
            if arguments:
                self.expect(",")
            value = self.expression()
            # The function checks a macro's argument itself, so that a mistake raises.
            is_direct = value.operator == "parameter" and not value.type
            arguments.append(value if is_direct else self.assigned(value, parameter.type))
        if not self.accept(")"):
            raise UntranslatableError(f"it passes {name} more than its declared parameters")
        return ir.Expression("call", (name, *arguments), self._value_type(signature.result))

    def _size(self) -> int:
        type_: ir.Type | None
        if self.peek() == "(" and self._is_type(self.peek(1)):
            self.take()
            type_ = self._type_name()
        else:
            value = self._unary()
            if value.operator == "string":
                return len(str(value.operands[0]).encode("utf-8", "surrogateescape")) + 1
            type_ = value.type
        shape = self.index.shape(type_) if type_ else None
        if not shape:
            raise UntranslatableError("it takes the size of a value or type that has no known one")
        return shape[0]

    def _cast(self) -> ir.Expression:
        type_ = self._type_name()
        if self.peek() == "{":
            return Initializer(self, type_).read()
        if not (self.number_type(type_) or isinstance(type_, ir.Pointer)):
            raise UntranslatableError("it casts to what is neither a number nor a pointer")
        value = self.assigned(self._unary(), type_)
        if not isinstance(type_, ir.Pointer) or value.operator == "null":
            return value
        if value.operator == "string" and type_.to == ir.Primitive("char", True):
            return value
        if value.operator != "parameter" or self.peek() not in (",", ")"):
            raise UntranslatableError("it casts a pointer")
        return ir.Expression("pointer", (value,), NO_NUMBER)

    def _is_type(self, token: str) -> bool:
        if token in _TYPE_WORDS or token in _QUALIFIERS or token in _TAGS:
            return True
        return token not in self._parameters and self._names.typedef(token) is not None

    def _type_name(self) -> ir.Type:
        """Read a type, and the parenthesis that closes it."""
        words: list[str] = []
        type_: ir.Type | None = None
        while self._is_type(self.peek()):
            word = self.take()
            if word in _TAGS:
                name = f"{word} {self.take()}"
                type_ = ir.Named(name) if name in self.index.declared else ir.Unsupported(name)
            elif word in _TYPE_WORDS:
                words.append(word)
            elif word not in _QUALIFIERS:
                type_ = self._names.typedef(word)
        type_ = type_ or ir.Primitive(_primitive_name(words), words == ["char"])
        while self.peek() == "*" or self.peek() in _QUALIFIERS:
            type_ = ir.Pointer(type_) if self.take() == "*" else type_
        lengths = []
        while self.accept("["):
            lengths.append(None if self.peek() == "]" else self.count())
            self.expect("]")
        for length in reversed(lengths):
            type_ = ir.Array(type_, length)
        self.expect(")")
        return type_


def _primitive_name(words: list[str]) -> str:
    name = " ".join(each for each in words if each not in ("int", "signed", "unsigned")) or "int"
    if "unsigned" in words:
        return f"unsigned {name}"
    if name == "char" and "signed" in words:
        return "signed char"
    return {"_Bool": "bool", "double long": "long double"}.get(name, name)
