"""A place in a list of tokens, which the parsers of expressions and of initializers share."""

from __future__ import annotations

import abc
from collections.abc import Sequence

from ...model import ir
from ...model.type_index import TypeIndex
from .literals import UntranslatableError
from .operations import Operations


class TokenReader(Operations, abc.ABC):
    def __init__(self, tokens: Sequence[str], index: TypeIndex) -> None:
        super().__init__(index)
        self._tokens = list(reversed(tokens))

    @abc.abstractmethod
    def expression(self) -> ir.Expression: ...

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
        if token in ("=", "++", "--") or (token[1:] in ("=", "<=", ">=") and token[0] != "'"):
            return UntranslatableError("it assigns")
        if "_bindgen_" in token:
            return UntranslatableError("it uses an argument as text, not as a value")
        if token in ("do", "if", "for", "while", "switch", "return", "goto", ";", "{"):
            return UntranslatableError("it is no single expression")
        return UntranslatableError(f"it uses {token[:40]}" if token else "it is no expression")

    def count(self) -> int:
        value = self.expression()
        count = value.operands[0] if value.operator == "number" else None
        if not isinstance(count, int) or count < 0:
            raise UntranslatableError("it calculates an index or a length")
        return count
