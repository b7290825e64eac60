"""Parses the expressions that Python can evaluate exactly as C does, and refuses the rest."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Protocol

from ...model import ir
from ...model.type_index import TypeIndex, qualified
from ..tokens import builtin_name, literal_bytes
from .initializers import Initializer
from .literals import UntranslatableError, number, read_literal
from .operations import NO_NUMBER
from .reader import TokenReader

REST = "_bindgen_rest_"
"""Stands for the `...` of a macro."""
_LEVELS = ("||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %")
_PRECEDENCE = {symbol: level for level, each in enumerate(_LEVELS) for symbol in each.split()}
_TYPE_WORDS = {"void", "_Bool", "bool", "char", "short", "int", "long", "float", "double"}
_TYPE_WORDS |= {"signed", "unsigned"}
_QUALIFIERS = {"const", "volatile", "restrict", "__restrict"}
_BUILTINS = {f"__builtin_bswap{bits}": ("swap", f"uint{bits}_t", 1) for bits in (16, 32, 64)}
_BUILTINS["__builtin_expect"] = ("cast", "long", 2)
"""For each built-in function: the operator that it becomes, its type, and its argument count."""
_TAGS = {"struct", "union", "enum"}


class Names(Protocol):
    """What the names in an expression are declared as; None if they are something else."""

    def typedef(self, name: str) -> ir.Type | None: ...
    def constant(self, name: str) -> ir.Expression | None: ...
    def function(self, name: str) -> ir.Signature | None: ...


class Parser(TokenReader):
    """`parameters` has the type of each of a function's; those of a macro have None."""

    def __init__(
        self,
        tokens: Sequence[str],
        index: TypeIndex,
        names: Names,
        parameters: Mapping[str, ir.Type | None],
    ) -> None:
        super().__init__(tokens, index)
        self._names, self._parameters = names, parameters

    def expression(self) -> ir.Expression:
        condition = self._binary(0)
        if not self.accept("?"):
            return condition
        first = self.expression()
        self.expect(":")
        branches = [first, self.expression()]
        pointers = [each for each in branches if each.type and not self.number_type(each.type)]
        type_ = None
        if pointers:
            typed = min(pointers, key=lambda each: each.operator == "null")
            type_ = self.index.decay(typed.type or NO_NUMBER)
            branches = [self.assigned(each, type_) for each in branches]
            # Only a macro's argument can tell what the NULL beside it stands for.
            type_ = None if typed.operator == "null" else type_
        return ir.Expression("?:", (condition, *branches), type_)

    def _binary(self, level: int) -> ir.Expression:
        left = self._unary()
        while _PRECEDENCE.get(self.peek(), -1) >= level:
            symbol = self.take()
            left = self._operation(symbol, left, self._binary(_PRECEDENCE[symbol] + 1))
        return left

    def _unary(self) -> ir.Expression:
        token = self.take()
        if token in ("-", "+", "~"):
            return ir.Expression(token, (self._number(self._unary()),))
        if token == "!":
            return ir.Expression(token, (self._unary(),))
        if token == "*":
            pointer = self._unary()
            return pointer if self._callee(pointer) else self._element(pointer, number(0))
        if token == "&":
            return self._address(self._unary())
        if token == "__extension__":
            return self._unary()
        if token == "sizeof":
            return self._size()
        if token == "(" and self._is_type(self.peek()):
            return self._postfix(self._cast())
        return self._postfix(self._primary(token))

    def _postfix(self, value: ir.Expression) -> ir.Expression:
        while self.peek() in ("[", ".", "->", "("):
            if self.peek() == "(":
                if not (signature := self._callee(value)):
                    raise UntranslatableError("it calls what is no bound function")
                call = self._call("a function pointer", signature)
                value = ir.Expression("apply", (value, *call.operands[1:]), call.type)
            elif self.take() == "[":
                value = self._element(value, self._number(self.expression()))
                self.expect("]")
            elif "_bindgen_" in self.peek():
                raise self._unexpected(self.peek())
            else:
                value = self._field(value, self.take())
        return value

    def _primary(self, token: str) -> ir.Expression:
        if token == "(":
            return self._parenthesized()
        if token.startswith('"'):
            return self._string(token)
        if token[:1].isdigit() or (len(token) > 1 and (token[0] == "." or token[-1] in "'\"")):
            return read_literal(token, self.index.target)
        if token == REST:
            return ir.Expression("rest", ())
        if token in self._parameters:
            type_, position = self._parameters[token], list(self._parameters).index(token)
            return ir.Expression("parameter", (position,), type_ and self._value_type(type_))
        if token == "__builtin_offsetof":
            return self._offset()
        if token in _BUILTINS:
            operator, name, count = _BUILTINS[token]
            type_ = ir.Primitive(name)
            call = self._call(token, ir.Signature(type_, (ir.Parameter(None, type_),) * count))
            return ir.Expression(operator, call.operands[1:2], type_)
        if self.peek() == "(" and (signature := self._names.function(token)):
            return self._call(token, signature)
        if value := self._names.constant(token):
            return value
        declared = self.index.declared.get(token)
        if isinstance(declared, ir.Function | ir.Variable):
            return ir.Expression("global", (token,), self._value_type(declared.type))
        raise self._unexpected(token)

    def _offset(self) -> ir.Expression:
        self.expect("(")
        type_, bits = self._type_name(","), 0
        while not self.accept(")"):
            self.accept(".")
            members = self.index.members_named(name := self.take(), type_)
            if not members:
                raise self._unexpected(name)
            type_, bits = members[0][1].field.type, bits + members[0][1].bit_offset
        return number(bits // 8, "size_t")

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
        self.expect("(")
        arguments: list[ir.Expression] = []
        types = [each.type for each in signature.parameters]
        while not self.accept(")"):
            if arguments:
                self.expect(",")
            value = self.expression()
            inner = value.operands[0] if value.operator == "pointer" else value
            if isinstance(inner, ir.Expression) and inner.operator in ("parameter", "rest"):
                # The function checks a macro's argument itself, so that a mistake raises.
                value = value if inner.type else inner
            is_direct = value.operator in ("parameter", "rest") and not value.type
            if len(arguments) < len(types):
                if any(self.number_type(each) for each in types[len(arguments) + 1 :][:1]):
                    self._exact(value)  # a length may follow, and reach past a NUL
                value = value if is_direct else self.assigned(value, types[len(arguments)])
            # With 32 bits, `...` would take a small long long for an int.
            elif not signature.variadic or not (is_direct or self.index.target.pointer == 8):
                raise UntranslatableError(f"it passes {name} more than its declared parameters")
            arguments.append(value)
        if len(arguments) < len(types) and not any(each.operator == "rest" for each in arguments):
            raise UntranslatableError(f"it passes {name} too few arguments")
        return ir.Expression("call", (name, *arguments), self._value_type(signature.result))

    def _size(self) -> ir.Expression:
        if self.peek() == "(" and self._is_type(self.peek(1)):
            self.take()
            type_ = self._type_name()
        else:
            value = self._unary()
            if value.operator == "string" and value.type == NO_NUMBER:  # else it was cast
                text = str(value.operands[0]).encode("utf-8", "surrogateescape")
                return number(len(text) + 1, "size_t")
            if not value.type:
                return ir.Expression("sizeof", (value,), ir.Primitive("size_t"))
            type_ = value.type
        shape = self.index.shape(type_)
        if not shape or getattr(self.index.resolve(type_), "length", 0) is None:
            raise UntranslatableError("it takes the size of a value or type that has no known one")
        return number(shape[0], "size_t")

    def _cast(self) -> ir.Expression:
        type_ = self._type_name()
        if self.peek() == "{":
            return Initializer(self, type_).read()
        if self.number_type(type_):
            return self.assigned(self._unary(), type_)
        if not isinstance(self.index.resolve(type_), ir.Pointer):
            raise UntranslatableError("it casts to what is neither a number nor a pointer")
        return self._as_pointer(self._unary(), type_)

    def _is_type(self, token: str) -> bool:
        if token in _TYPE_WORDS or token in _QUALIFIERS or token in _TAGS:
            return True
        return token not in self._parameters and self._names.typedef(token) is not None

    def _type_name(self, closer: str = ")") -> ir.Type:
        """Read a type, and the token that closes it."""
        words: list[str] = []
        type_: ir.Type | None = None
        const = False
        while self._is_type(self.peek()):
            word = self.take()
            const |= word == "const"
            if word in _TAGS:
                name = f"{word} {self.take()}"
                type_ = ir.Named(name) if name in self.index.declared else ir.Unsupported(name)
            elif word in _TYPE_WORDS:
                words.append(word)
            elif word not in _QUALIFIERS:
                type_ = self._names.typedef(word)
        type_ = qualified(type_ or ir.Primitive(builtin_name(words)), const)
        while self.peek() == "*" or self.peek() in _QUALIFIERS:
            type_ = ir.Pointer(type_) if self.take() == "*" else type_
        lengths = []
        while self.accept("["):
            lengths.append(None if self.peek() == "]" else self.count())
            self.expect("]")
        for length in reversed(lengths):
            type_ = ir.Array(type_, length)
        self.expect(closer)
        return type_
