"""Sorts macros, by their tokens alone, into those worth evaluating and the rest."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Container, Iterable
from typing import NamedTuple

from ..model.validation import MAX_MACRO_TOKENS, MAX_NESTING
from .tokens import tokenize

NOT_A_CONSTANT = "does not expand to a constant"
UNDEFINED_BEHAVIOUR = "overflows or shifts out of range, so C gives it no value"
_COMPILER_VERSION = re.compile(
    r"__(GNUC(_MINOR|_PATCHLEVEL)?|clang_(major|minor|patchlevel|version)|VERSION)__|_MSC(_FULL)?_VER"
)
_VARYING = {
    f"__{name}__"
    for name in ("FILE", "FILE_NAME", "BASE_FILE", "LINE", "DATE", "TIME", "TIMESTAMP", "COUNTER")
} | {"__func__", "__FUNCTION__", "__PRETTY_FUNCTION__", "__INCLUDE_LEVEL__"}
_CLOSERS = {"(": ")", "[": "]"}


class Macro(NamedTuple):
    function_like: bool
    tokens: list[str]
    parameters: tuple[str, ...] = ()

    @classmethod
    def parse(cls, definition: str) -> Macro:
        """Read the text after `#define`."""
        text = re.sub(r"\\[ \t]*(\r\n?|\n)", "", definition)
        tokens = tokenize(text)
        if text.startswith(tokens[0] + "("):
            end = tokens.index(")")
            names, body = [each for each in tokens[2:end] if each != ","], tokens[end + 1 :]
            if tokens[end - 1] == "..." and tokens[end - 2] not in ("(", ","):  # gcc's `rest...`
                rest = names.pop(-2)
                body = ["__VA_ARGS__" if each == rest else each for each in body]
            return cls(True, body, tuple(names))
        return cls(False, tokens[1:])


class Screen:
    """Picks the macros that are safe to evaluate: all share one parse, which a bad one derails."""

    def __init__(self, find: Callable[[str], Macro | None]) -> None:
        self.find = find
        self._known: dict[str, tuple[int, str | None]] = {}

    def objection(self, name: str) -> str | None:
        macro = self.find(name)
        assert macro is not None
        if macro.function_like:
            return "a function-like macro"
        return self._expand(name, 0)[1] if macro.tokens else "expands to nothing"

    def admitted(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if not self.objection(name)]

    def alias_of(self, name: str, names: Container[str]) -> str | None:
        """Return the one name among `names` that a macro expands to."""
        for _ in range(MAX_NESTING):
            macro = self.find(name)
            tokens = [each for each in macro.tokens if each not in "()"] if macro else []
            if macro is None or macro.function_like or tokens == [name]:
                return name if name in names else None
            if len(tokens) != 1 or macro.tokens[0] not in ("(", tokens[0]):
                break
            if len(macro.tokens) != 2 * macro.tokens.index(tokens[0]) + 1:
                break
            name = tokens[0]
        return None

    def _expand(self, name: str, depth: int) -> tuple[int, str | None]:
        """Return the size of a macro's expansion, and any objection to it."""
        if name in self._known:
            return self._known[name]
        if _COMPILER_VERSION.fullmatch(name):
            return 1, "differs with the compiler's version"
        macro = self.find(name)
        if macro is None:
            return 1, "differs with the place or time of its use" if name in _VARYING else None
        if depth > 4 * MAX_NESTING:
            return 1, "nests too many macros"
        self._known[name] = 1, None  # a macro is not expanded inside itself
        size, objection = 0, None if _is_expression(macro.tokens) else NOT_A_CONSTANT
        for token in macro.tokens:
            inner_size, inner_objection = self._expand(token, depth + 1)
            size, objection = size + inner_size, objection or inner_objection
        if size > MAX_MACRO_TOKENS:
            objection = f"expands to more than the limit of {MAX_MACRO_TOKENS} tokens"
        self._known[name] = size, objection
        return size, objection


class _Expansion(NamedTuple):
    size: int = 1
    copies: int = 1
    """The most times that the macro repeats one of its arguments."""
    has_braces: bool = False
    objection: str | None = None


class Expansions:
    """Picks the macros with arguments or braces that are safe for clang to expand."""

    def __init__(self, find: Callable[[str], Macro | None]) -> None:
        self._find = find
        self._known: dict[str, _Expansion] = {}

    def objection(self, name: str) -> str | None:
        macro = self._find(name)
        if macro and "..." in macro.parameters and not self._passes_on(macro, MAX_NESTING):
            return "it does more with its `...` than pass it on"
        return self._measure(name, 0).objection

    def _passes_on(self, macro: Macro, depth: int) -> bool:
        """Whether `...` only reaches a function, and no macro that could count or split it."""
        tokens = macro.tokens
        if tokens.count("__VA_ARGS__") != 1 or "__VA_OPT__" in tokens or not depth:
            return False
        callees = [""]
        for position in range(tokens.index("__VA_ARGS__")):
            if tokens[position] == "(":
                callees.append(tokens[position - 1] if position else "")
            elif tokens[position] == ")" and len(callees) > 1:
                callees.pop()
        inner = self._find(callees[-1])
        return callees[-1].isidentifier() and (not inner or self._passes_on(inner, depth - 1))

    def has_braces(self, name: str) -> bool:
        return self._measure(name, 0).has_braces

    def _measure(self, name: str, depth: int) -> _Expansion:
        if name in self._known:
            return self._known[name]
        if name in _VARYING or _COMPILER_VERSION.fullmatch(name):
            return _Expansion(objection=f"it uses {name}")
        if name in ("_Pragma", "__pragma", '"', "'", "\\", ";"):
            return _Expansion(objection="it is no single expression")
        if (macro := self._find(name)) is None:
            return _Expansion(has_braces=name == "{")
        if depth > 4 * MAX_NESTING:
            return _Expansion(objection="it nests too many macros")
        self._known[name] = _Expansion()  # a macro is not expanded inside itself
        size, has_braces, objection = 0, False, None
        copies, repeats, inner = Counter[str](), [1], _Expansion()
        for token in macro.tokens:
            if token == "(":
                repeats.append(min(repeats[-1] * inner.copies, MAX_MACRO_TOKENS + 1))
            elif token == ")":
                repeats.pop()
                if not repeats:
                    break
            is_parameter = token in macro.parameters or token == "__VA_ARGS__"
            inner = _Expansion() if is_parameter else self._measure(token, depth + 1)
            copies[token] += repeats[-1] if is_parameter else 0
            size += repeats[-1] * inner.size
            has_braces, objection = has_braces or inner.has_braces, objection or inner.objection
        if len(repeats) != 1:
            objection = "it is no single expression"
        if size > MAX_MACRO_TOKENS:
            size = MAX_MACRO_TOKENS + 1
            objection = f"it expands to more than the limit of {MAX_MACRO_TOKENS} tokens"
        most = max([1, *copies.values()]) if macro.function_like else inner.copies
        self._known[name] = _Expansion(size, most, has_braces, objection)
        return self._known[name]


def _is_expression(tokens: list[str]) -> bool:
    expected = []
    for token in tokens:
        if token in ("{", "}", ";", "_Pragma", "__pragma", '"', "'", "\\"):
            return False
        if token in _CLOSERS:
            expected.append(_CLOSERS[token])
        elif token in _CLOSERS.values() and (not expected or expected.pop() != token):
            return False
    return not expected


def include_guard(text: bytes) -> str | None:
    """Return the macro that a header defines only so as to be included once."""
    match = re.search(rb"#\s*if(?:ndef\s+|\s*!\s*defined[\s(]*)(\w+)[^#]*#\s*define\s+\1\b", text)
    return match[1].decode() if match else None
