"""Evaluates C constant expressions, with C's types and conversions."""

from __future__ import annotations

import ctypes
import math
import operator
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from pycparser import c_ast

from ...model import ir
from ...model.targets import Number
from ...model.type_index import TypeIndex
from ..macros import NOT_A_CONSTANT, UNDEFINED_BEHAVIOUR
from ..tokens import integer_types, literal_bytes

INT, ADDRESS = Number("signed", 4), "address"
_FLOAT, _DOUBLE = Number("float", 4), Number("float", 8)
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
_ARITHMETIC = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
}


class NoValue(Exception):
    """The reason that an expression has no value."""


class Typed(NamedTuple):
    value: Any
    type: Number
    """A string has the family "string", and a pointer the family "address"."""


def converted(value: Any, to: Number) -> Typed:
    if isinstance(value, bytes):
        if to.family != ADDRESS:
            raise NoValue(NOT_A_CONSTANT)
        return Typed(value, Number("string", to.size))
    if to.family == "bool":
        return Typed(int(bool(value)), to)
    if to.family == "float":
        if to.size > 8:
            raise NoValue("pycparser cannot compute with long double")
        return Typed(ctypes.c_float(value).value if to.size == 4 else float(value), to)
    if isinstance(value, float) and not math.isfinite(value):
        raise NoValue(UNDEFINED_BEHAVIOUR)
    wrapped = to.wrapped(int(value))
    if isinstance(value, float) and wrapped != int(value):
        raise NoValue(UNDEFINED_BEHAVIOUR)
    return Typed(wrapped, to)


def _promoted(typed: Typed) -> Typed:
    if typed.type.family in ("string", ADDRESS):
        raise NoValue(NOT_A_CONSTANT)
    return Typed(typed.value, INT) if typed.type.size < 4 else typed


def _common(left: Typed, right: Typed) -> Number:
    return max(
        _promoted(left).type,
        _promoted(right).type,
        key=lambda each: (each.family == "float", each.size, each.family == "unsigned"),
    )


def _checked(value: Any, to: Number) -> Typed:
    result = converted(value, to)
    if to.family == "signed" and result.value != value:
        raise NoValue(UNDEFINED_BEHAVIOUR)
    return result


class Evaluator:
    def __init__(self, index: TypeIndex, read_type: Callable[[Any], ir.Type]) -> None:
        self._index, self._read_type, self._numbers = index, read_type, index.numbers
        self.known: dict[str, Typed] = {}
        """The enumerators and constants so far."""

    def __call__(self, node: Any) -> Typed:
        if isinstance(node, c_ast.Constant):
            return self._literal(node.value)
        if isinstance(node, c_ast.ID) and node.name in self.known:
            return self.known[node.name]
        if isinstance(node, c_ast.Cast):
            return converted(self(node.expr).value, self.number(self._read_type(node.to_type.type)))
        if isinstance(node, c_ast.UnaryOp):
            return self._unary(node.op, node.expr)
        if isinstance(node, c_ast.BinaryOp):
            return self._binary(node.op, self(node.left), node.right)
        if isinstance(node, c_ast.TernaryOp):
            yes, no = self(node.iftrue), self(node.iffalse)
            return converted((yes if self(node.cond).value else no).value, _common(yes, no))
        if isinstance(node, c_ast.FuncCall) and getattr(node.name, "name", "") == "offsetof":
            return self._offset(*node.args.exprs)
        raise NoValue(NOT_A_CONSTANT)

    def number(self, type_: ir.Type) -> Number:
        if isinstance(self._index.resolve(type_), ir.Pointer | ir.Array):
            return Number(ADDRESS, self._index.target.pointer)
        if (name := self._index.primitive(type_)) not in self._numbers:
            raise NoValue(NOT_A_CONSTANT)
        return self._numbers[name]

    def _literal(self, text: str) -> Typed:
        if text[-1] == '"' and text.removeprefix("u8")[0] == '"':
            return Typed(value := literal_bytes(text), Number("string", len(value) + 1))
        if text[0] == "'":
            value = literal_bytes(text)
            whole = converted(
                int.from_bytes(value, "big"), self._numbers["char"] if len(value) == 1 else INT
            )
            return Typed(whole.value, INT)
        if text[-1] in "'\"":
            raise NoValue(NOT_A_CONSTANT)
        text = text.lower()
        if integer := re.fullmatch(r"(0x[\da-f]+|0b[01]+|\d+)([ul]*)", text):
            return self._integer(*integer.groups())
        digits = text.rstrip("fl")
        number = float.fromhex(digits) if text.startswith("0x") else float(digits)
        return converted(
            number, {"f": _FLOAT, "l": self._numbers["long double"]}.get(text[-1], _DOUBLE)
        )

    def _integer(self, digits: str, suffix: str) -> Typed:
        value, names = integer_types(digits, suffix)
        for name in [*names, "unsigned long long"]:
            if self._numbers[name].holds(value):
                return Typed(value, self._numbers[name])
        raise NoValue(NOT_A_CONSTANT)

    def _unary(self, symbol: str, operand: Any) -> Typed:
        if symbol in ("sizeof", "_Alignof"):
            if not isinstance(operand, c_ast.Typename):
                return Typed(self(operand).type.size, self._numbers["size_t"])
            if (shape := self._index.shape(self._read_type(operand.type))) is None:
                raise NoValue("pycparser does not know the layout of a type in it")
            return Typed(shape[symbol != "sizeof"], self._numbers["size_t"])
        value, type_ = _promoted(self(operand))
        if symbol == "!":
            return Typed(int(not value), INT)
        if symbol == "~" and type_.family != "float":
            return converted(~value, type_)
        if symbol in ("+", "-"):
            return _checked(-value if symbol == "-" else value, type_)
        raise NoValue(NOT_A_CONSTANT)

    def _binary(self, symbol: str, left: Typed, operand: Any) -> Typed:
        if symbol in ("&&", "||"):
            decided = bool(_promoted(left).value) == (symbol == "||")
            return Typed(int(bool(left.value if decided else _promoted(self(operand)).value)), INT)
        right = self(operand)
        type_ = _common(left, right)
        if type_.family == "float" and symbol not in ("+", "-", "*", "/", *_COMPARISONS):
            raise NoValue(NOT_A_CONSTANT)
        if symbol in ("<<", ">>"):
            value, type_ = _promoted(left)
            if not 0 <= right.value < type_.size * 8:
                raise NoValue(UNDEFINED_BEHAVIOUR)
            return converted(
                value << right.value if symbol == "<<" else value >> right.value, type_
            )
        first, second = (converted(each.value, type_).value for each in (left, right))
        if symbol in _COMPARISONS:
            return Typed(int(_COMPARISONS[symbol](first, second)), INT)
        if symbol in _ARITHMETIC:
            return _checked(_ARITHMETIC[symbol](first, second), type_)
        if type_.family == "float":
            return converted(
                first / second if second else first * math.copysign(math.inf, second), type_
            )
        if not second:
            raise NoValue(NOT_A_CONSTANT)
        quotient = abs(first) // abs(second) * (-1 if (first < 0) != (second < 0) else 1)
        return _checked(quotient if symbol == "/" else first - quotient * second, type_)

    def _offset(self, type_name: Any, member: Any) -> Typed:
        record = self._index.declaration(self._read_type(type_name.type))
        for field, offset in self._index.members(record) if isinstance(record, ir.Record) else ():
            if isinstance(member, c_ast.ID) and field.name == member.name:
                return Typed(offset // 8, self._numbers["size_t"])
        raise NoValue("pycparser does not know the offset in it")
