"""Turns a front end's declarations into an Api: merged, trimmed, commented and in order."""

from __future__ import annotations

import functools
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from ..model import ir
from ..model.flags import has_gnu_inline
from ..model.request import Request
from ..model.targets import Number, Target
from ..support.graphs import reachable
from ..support.paths import SYSROOT
from .comments import Comments
from .macros import Screen, include_guard
from .parsed import Parsed
from .scope import Scope

_ALIGNMENT_OF_ANY_ALLOCATION = 16
INLINE = "a static or inline function, which no library exports"
INLINE_ONLY = (
    "only declared inline, so it has no symbol (unless a file given as --library exports one)"
)
HIDDEN = "has hidden visibility, so no library exports it"
THREAD_LOCAL = "a thread-local variable"
NO_VALUE = "a static variable that is not a constant number or string"
_RANKS = (ir.Enum, ir.Record, ir.Typedef)


class Value(NamedTuple):
    """The facts of an `ir.Constant`."""

    value: int | float | bytes | str
    address: bool = False
    type: ir.Type | None = None


def number_value(value: float, number: Number) -> Value:
    if number.family == "float":
        name = {4: "float", 8: "double"}.get(number.size, "long double")
    else:
        sign = "u" if number.family == "unsigned" else ""
        name = "bool" if number.family == "bool" else f"{sign}int{number.size * 8}_t"
    type_ = ir.Primitive(name)
    return Value(value, type=None if type_ == ir.literal_type(value) else type_)


def text_value(text: bytes, element: str | None, length: int | None, is_pointer: bool) -> Value:
    """Return a string that is a pointer, or an array. `element` is a primitive's name."""
    names = {"int8_t": "signed char", "uint8_t": "unsigned char"}
    element = names.get(element or "", element)
    character = ir.Primitive(element if element and element in names.values() else "char", True)
    if is_pointer:
        return Value(text, type=ir.Pointer(character))
    is_literal = length in (None, len(text) + 1) and character.name == "char"
    return Value(text, type=None if is_literal else ir.Array(character, length or len(text) + 1))


class Collector:
    """Until `finish`, the `header` of each declaration is the path of its file."""

    def __init__(self, scope: Scope, target: Target) -> None:
        self.scope, self.target = scope, target
        self.declared: dict[str, ir.Declaration] = {}
        self._comments = functools.cache(Comments)

    def comment(self, path: str, line: int, *, member: bool = False) -> str:
        is_wanted = self.scope.with_comments and path in self.scope.own
        return self._comments(path).at(line, member=member) if is_wanted else ""

    def add(self, declaration: ir.Declaration) -> None:
        """Add a declaration, or merge it with an earlier one of the same name."""
        if isinstance(declaration, ir.Function) and declaration.type.unprototyped:
            # `int f();` is bound as taking nothing: a call with arguments raises, and loses none.
            declaration = replace(declaration, type=ir.Signature(declaration.type.result, ()))
        earlier = self.declared.get(declaration.name)
        has_own_comment = not (
            isinstance(declaration, ir.Skipped) or ir.is_unnamed(declaration.name)
        )
        if has_own_comment and (comment := self.comment(declaration.header, declaration.line)):
            declaration = replace(declaration, comment=comment)
        self.declared[declaration.name] = self._merge(earlier, declaration)

    def _merge(self, earlier: ir.Declaration | None, later: ir.Declaration) -> ir.Declaration:
        own = self.scope.own
        if isinstance(earlier, ir.Skipped):
            return earlier
        if earlier is None or isinstance(later, ir.Skipped | ir.Constant):
            return later
        if isinstance(later, ir.Record) and later.layout:
            return later
        complete = isinstance(earlier, ir.Record) and earlier.layout
        if earlier.header not in own and later.header in own and not complete:
            return later
        facts: dict[str, Any] = {}
        if isinstance(earlier, ir.Function | ir.Variable) and isinstance(later, type(earlier)):
            # Of two declarations, one often has a comment that only points to the other.
            facts["comment"] = max(earlier.comment, later.comment, key=len)
            facts["symbol"] = later.symbol or earlier.symbol
            facts["deprecated"] = earlier.deprecated or later.deprecated
            incomplete = isinstance(earlier.type, ir.Array) and earlier.type.length is None
            if incomplete or getattr(earlier.type, "parameters", None) == ():
                facts["type"] = later.type
        return replace(earlier, **facts)

    def follow_alignment(self, typedef: str, alignment: int) -> None:
        """Raise a record's alignment to that of a typedef, since one class stands for both.

        The size stays. A tagged record is left alone where any allocation is aligned enough.
        """
        found = self.declared.get(typedef)
        least = 1 if isinstance(found, ir.Record) else _ALIGNMENT_OF_ANY_ALLOCATION
        while isinstance(found, ir.Typedef) and isinstance(found.type, ir.Named):
            found = self.declared.get(found.type.name)
        if not isinstance(found, ir.Record) or not found.layout:
            return
        if alignment > max(found.layout.alignment, least):
            layout = found.layout._replace(alignment=alignment, realigned=True)
            self.declared[found.name] = replace(found, layout=layout)

    def add_file_type(self) -> None:
        """Declare FILE, which is the same opaque record whatever the C library makes of it."""
        self.declared["FILE"] = ir.Record(name="FILE", header=str(SYSROOT / "libc" / "stdio.h"))

    def skip_inline_only(self, specifiers: dict[str, list[set[str]]], request: Request) -> None:
        """Skip the functions that have no symbol, given the words of all their declarations."""
        exported, is_gnu = request.exported, has_gnu_inline(request.flags)
        for name, declarations in specifiers.items():
            function = self.declared.get(name)
            if not isinstance(function, ir.Function) or (function.symbol or name) in exported:
                continue
            if not _has_symbol(declarations, is_gnu):
                self.declared[name] = ir.Skipped(
                    name=name,
                    header=function.header,
                    line=function.line,
                    what="inline function",
                    reason=INLINE_ONLY,
                )

    def add_macros(
        self, places: dict[str, tuple[str, int]], screen: Screen, values: dict[str, Value | str]
    ) -> None:
        """Add the macros that were last defined at the given places of bound headers.

        Each admitted macro that is still defined has a value, or the reason that it has none.
        """
        guards = {include_guard(Path(path).read_bytes()) for path in self.scope.own}
        enumerators = ir.enumerators(self.declared.values())
        symbols = {
            name
            for name, declaration in self.declared.items()
            if isinstance(declaration, ir.Function | ir.Variable)
        }
        for name, (path, line) in places.items():
            macro, outcome = screen.find(name), screen.objection(name) or values.get(name)
            if macro is None or outcome is None or (name in guards and not macro.tokens):
                continue
            common: dict[str, Any] = {"name": name, "header": path, "line": line}
            target = None if macro.function_like else screen.alias_of(name, symbols)
            if macro.tokens == [name] and (name in enumerators or name in self.declared):
                continue
            if not isinstance(outcome, str):
                constant = ir.Constant(**common, **outcome._asdict())
                if not isinstance(self.declared.get(name), _RANKS):
                    self.declared[name] = constant
            elif target and not isinstance(self.declared.get(name), _RANKS):
                self.declared[name] = ir.Alias(**common, target=target)
            elif name not in self.declared and name not in enumerators:
                what = "function macro" if macro.function_like else "macro"
                self.declared[name] = ir.Skipped(**common, what=what, reason=outcome)

    def finish(self) -> ir.Api:
        """Keep the bound headers' declarations and the types that those need."""
        for each in list(self.declared.values()):
            # A record without a comment of its own gets that of its typedef.
            record = self.declared.get(getattr(getattr(each, "type", None), "name", ""))
            if (
                isinstance(each, ir.Typedef)
                and isinstance(record, ir.Record)
                and not record.comment
            ):
                self.declared[record.name] = replace(record, comment=each.comment)
        order = {path: position for position, path in enumerate(self.scope.own)}
        own = (name for name, each in self.declared.items() if each.header in order)
        kept = set(reachable(own, lambda name: ir.names_needed(self.declared[name])))
        name_of = functools.cache(lambda path: self.scope.own.get(path) or self.scope.name(path))

        def position(each: ir.Declaration) -> tuple[int, str, int, int, str]:
            rank = _RANKS.index(type(each)) if type(each) in _RANKS else len(_RANKS)
            tie = each.name if rank < _RANKS.index(ir.Typedef) else ""
            return order.get(each.header, -1), name_of(each.header), each.line, rank, tie

        chosen = sorted(
            (each for name, each in self.declared.items() if name in kept), key=position
        )
        named = tuple(replace(each, header=name_of(each.header)) for each in chosen)
        files = {path: name_of(path) for path in self.scope.files()}
        return Parsed(self.target.name, self.scope.headers(), named, files=files)


def _has_symbol(declarations: list[set[str]], is_gnu: bool) -> bool:
    """Whether a function that is not static has a symbol, by C17 6.7.4 and its extensions."""
    anywhere = set().union(*declarations)
    if anywhere & {"dllexport", "dllimport"}:
        return True
    # gnu_inline swaps the meanings of `inline` and `extern inline`.
    without_symbol = {"inline", "extern"} if is_gnu or "gnu_inline" in anywhere else {"inline"}
    return any(words & {"inline", "extern"} != without_symbol for words in declarations)


def standard_type(name: str, target: Target) -> ir.Type | None:
    """Return what a typedef from a system header is known as, whatever its definition."""
    if name in ("va_list", "__gnuc_va_list", "__builtin_va_list"):
        return ir.Primitive("va_list")
    return ir.Primitive(name) if name in target.numbers else None
