"""Compares functions, variables, and the macros that name them."""

from __future__ import annotations

from collections.abc import Iterator

from ..model import ir
from ..model.c_text import heading
from ..surface.javacpp import parameter_names
from ..surface.surface import Surface
from .change import Change, retyped
from .matching import Matching
from .types import TypeComparison, moved_parameters, parameters_differ

Symbol = ir.Function | ir.Variable


def _symbols(surface: Surface, unchanged: set[str]) -> dict[str, Symbol]:
    declared = surface.index.declared.items()
    return {
        name: each for name, each in declared if name not in unchanged and isinstance(each, Symbol)
    }


def _what(symbol: Symbol) -> str:
    return type(symbol).__name__.lower()


class SymbolComparison:
    def __init__(
        self, old: Surface, new: Surface, matching: Matching, types: TypeComparison
    ) -> None:
        self._old, self._new, self._matching, self._types = old, new, matching, types
        self.pairs: list[tuple[Symbol, Symbol]] = []

    def changes(self, unchanged: set[str]) -> Iterator[Change]:
        before, after = _symbols(self._old, unchanged), _symbols(self._new, unchanged)
        fresh = {
            name: each for name, each in after.items() if type(before.get(name)) is not type(each)
        }
        gone = []
        for name, was in before.items():
            now = self._new.index.declared.get(name)
            if isinstance(now, ir.Alias):
                now = self._new.index.declared[now.target]
                fresh.pop(now.name, None)
            if isinstance(now, Symbol) and type(now) is type(was):
                yield from self._compare(was, now)
            elif isinstance(now, ir.Skipped):
                yield Change(_skip_rule(was, now), name, now.reason)
            else:
                gone.append(was)
        renames = self._matching.symbols(gone, list(fresh.values()))
        for was in gone:
            if other := renames.get(was.name):
                self.pairs.append((was, fresh.pop(other)))
                yield Change(
                    "symbol-renamed", was.name, f"likely renamed to {other}", renamed_to=other
                )
            else:
                yield Change(f"{_what(was)}-removed", was.name, f"removed: {heading(was)}")
        for name, now in fresh.items():
            if not isinstance(self._old.index.declared.get(name), ir.Alias):
                yield Change(f"{_what(now)}-added", name, f"added: {heading(now)}")
        yield from self._aliases(renames)

    def _aliases(self, renames: dict[str, str]) -> Iterator[Change]:
        old, new = self._old.index.declared, self._new.index.declared
        for name, was in old.items():
            if not isinstance(was, ir.Alias):
                continue
            now = new.get(name)
            target = new[now.target] if isinstance(now, ir.Alias) else now
            if not isinstance(target, Symbol):
                yield Change("alias-removed", name, f"removed: {heading(was)}")
            elif target.name not in (was.target, renames.get(was.target)):
                yield Change("alias-retargeted", name, f"{was.target} -> {target.name}")
                before = old[was.target]
                if isinstance(before, Symbol) and type(before) is type(target):
                    yield from self._compare_types(name, before, target)
        for name, now in new.items():
            if isinstance(now, ir.Alias) and name not in old:
                yield Change("constant-added", name, f"added: {heading(now)}")

    def _compare(self, was: Symbol, now: Symbol) -> Iterator[Change]:
        self.pairs.append((was, now))
        if (reason := self._new.refusal(now)) and not self._old.refusal(was):
            yield Change("became-unsupported", was.name, reason)
            return
        if (was.symbol or was.name) != (symbol := now.symbol or now.name):
            detail = f"renamed to {symbol}; the old name remains"
            yield Change("symbol-renamed-aliased", was.name, detail, renamed_to=symbol)
        if now.deprecated and not was.deprecated:
            yield Change("deprecated", was.name, "is deprecated now")
        yield from self._compare_types(was.name, was, now)

    def _compare_types(self, name: str, was: Symbol, now: Symbol) -> Iterator[Change]:
        if isinstance(was, ir.Function) and isinstance(now, ir.Function):
            yield from self._signature(name, was.type, now.type)
            return
        was_const, is_const = self._old.index.is_const(was.type), self._new.index.is_const(now.type)
        rule = "const-mapping-changed" if is_const else "const-changed"
        qualifier = rule if was_const != is_const else None
        if kind := self._types.difference(was.type, now.type) or qualifier:
            yield Change(kind, name, retyped(was.type, now.type))

    def _signature(self, name: str, old: ir.Signature, new: ir.Signature) -> Iterator[Change]:
        if parameters_differ(old, new):
            yield Change("parameters-changed", name, retyped(old, new, name))
            return
        if kind := self._types.difference(old.result, new.result):
            if getattr(self._old.index.resolve(old.result), "name", "") == "void":
                kind = "width-changed"  # old code has no use for the result
            yield Change(kind, name, f"result: {retyped(old.result, new.result)}", ("return",))
        if moved := moved_parameters(old, new):
            places = (
                f"{each} was parameter {a + 1}, and is {b + 1}" for each, (a, b) in moved.items()
            )
            yield Change("parameter-moved", name, "; ".join(places), tuple(moved))
        pairs = zip(parameter_names(old), old.parameters, new.parameters, strict=True)
        for label, before, after in pairs:
            if kind := self._types.parameter_difference(before.type, after.type):
                yield Change(kind, name, f"{label}: {retyped(before.type, after.type)}", (label,))
            elif before.name in moved or after.name in moved:
                continue
            elif before.name and after.name and before.name != after.name:
                yield Change("parameter-renamed", name, f"{before.name} -> {after.name}", (label,))


def _skip_rule(was: Symbol, now: ir.Skipped) -> str:
    if isinstance(was, ir.Function) and now.what in ("inline function", "function macro", "macro"):
        return "function-inlined"
    is_unexported = now.what in ("hidden symbol", "static variable")
    return "symbol-unexported" if is_unexported else "became-unsupported"
