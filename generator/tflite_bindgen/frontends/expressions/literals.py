"""The type and value of a number or character literal."""

from __future__ import annotations

import re
import struct

from ...model import ir
from ...model.targets import Target
from ..tokens import integer_types, literal_bytes

_INTEGER = re.compile(r"(0x[\da-f]+|0b[01]+|0[0-7]*|[1-9]\d*)(u?l{0,2}|l{1,2}u)")
_FLOAT = re.compile(r"((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|0x[\da-f]+\.?[\da-f]*p[-+]?\d{1,3})(f?)")


class UntranslatableError(Exception):
    """An expression has no exact counterpart in Python. The message says why."""


def number(value: float, type_name: str = "int") -> ir.Expression:
    return ir.Expression("number", (value,), ir.Primitive(type_name))


def read_literal(token: str, target: Target) -> ir.Expression:
    if token[0] == "'" and len(text := literal_bytes(token)) == 1:
        return number(int.from_bytes(text, "big", signed=target.char == "signed"))
    token = token if token[0] == "'" else token.replace("'", "")
    if len(token) < 100 and (match := _INTEGER.fullmatch(token.lower())):
        value, names = integer_types(*match.groups())
        for name in names:
            if target.numbers[name].holds(value):
                return number(value, name)
    elif match := _FLOAT.fullmatch(token.lower()):
        digits, suffix = match.groups()
        real = float.fromhex(digits) if "x" in digits else float(digits)
        if not suffix:
            return number(real, "double")
        # Halfway between two floats, the digits that a double has lost would decide.
        if struct.unpack("<Q", struct.pack("<d", real))[0] % 2**29 != 2**28:
            return ir.Expression("cast", (number(real, "double"),), ir.Primitive("float"))
    raise UntranslatableError(f"it has the literal {token[:40]}")
