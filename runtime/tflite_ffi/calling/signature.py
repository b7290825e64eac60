"""The C signature of a function or callback, read from the annotations of its declaration."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from ..memory.kind import Kind, kind_of

_VARARGS_FLAG = 0x04
RESULT = "return"


class Rules(NamedTuple):
    """What a preset says about a function, by parameter name. docs/presets.md explains each."""

    frees_with: str | None = None
    frees: str | None = None
    view_of: str | None = None
    keeps: Mapping[str, Sequence[str]] = {}
    copies: Mapping[str, Sequence[str]] = {}
    replaces: bool | str = False
    takes: Sequence[str] = ()
    during_call: Sequence[str] = ()
    sized: Mapping[str, str] = {}
    index_below: Mapping[str, str] = {}
    needs: Mapping[str, str] = {}
    needs_callbacks: Sequence[str] = ()


class Signature:
    """Resolved on first use, so that declaring a function imports nothing."""

    def __init__(
        self, declaration: Callable[..., Any], rules: Mapping[str, Any], *, method: bool = False
    ) -> None:
        self._declaration, self._given_rules = declaration, rules
        code = declaration.__code__
        self.name = declaration.__qualname__.removesuffix(".call" if method else "")
        self.names = code.co_varnames[method : code.co_argcount]
        self.variadic = bool(code.co_flags & _VARARGS_FLAG)

    @functools.cached_property
    def rules(self) -> Rules:
        return Rules(**self._given_rules)

    @functools.cached_property
    def parameters(self) -> list[Kind]:
        return [kind_of(self._declaration.__annotations__[name]) for name in self.names]

    @functools.cached_property
    def result(self) -> Kind:
        return kind_of(self._declaration.__annotations__[RESULT])

    @functools.cached_property
    def spelling(self) -> str:
        """Equal for two callback classes exactly when one can stand for the other."""
        parts = [kind.name for kind in self.parameters] + ["..."] * self.variadic
        return f"{self.result.name}({', '.join(parts)})"
