"""The functions and variables of a library, bound on first use."""

from __future__ import annotations

import functools
import types
from collections.abc import Callable
from typing import Any

from ..calling.calls import c_function, compile_call
from ..calling.ownership import Functions, delete
from ..calling.signature import Signature
from ..memory.kind import kind_of
from ..types.derived import ArrayKind, String
from ..types.scalars import c_char
from .library import Loaded

# Code for a function's own namespace, in which `_bind` and `_delete` are defined.
_FIRST_CALL = compile("lambda *arguments: _bind()(*arguments)", "<first call>", "eval").co_consts[0]
_DELETE = compile("lambda pointer, /: _delete(pointer)", "<deleter>", "eval").co_consts[0]


class Function:
    """Binding swaps the code of `callable`, so that a name imported earlier gets fast too."""

    def __init__(
        self,
        declaration: Callable[..., Any],
        symbol: str | None,
        rules: dict[str, Any],
        bind: Callable[[Function], Any],
    ) -> None:
        self._declaration, self._rules, self._bind = declaration, rules, bind
        self.symbol = symbol or declaration.__name__
        self._namespace: dict[str, Any] = {"_bind": functools.partial(bind, self)}
        self.callable = types.FunctionType(_FIRST_CALL, self._namespace)
        functools.update_wrapper(self.callable, declaration)

    @functools.cached_property
    def signature(self) -> Signature:
        return Signature(self._declaration, self._rules)

    def compile(
        self, library: Loaded, functions: Functions, namespace: dict[str, Any]
    ) -> Callable[..., Any]:
        namespace["_c"] = c_function(self.signature, library.address(self.symbol))
        return compile_call(self.signature, functions, namespace)  # type: ignore[no-any-return]

    def bind(self, library: Loaded, functions: Functions) -> None:
        if self.signature.rules.frees:
            bare = self.compile(library, functions, {})
            self._namespace["_delete"] = functools.partial(delete, self.signature, bare)
            self.callable.__code__ = _DELETE
        else:
            self.callable.__code__ = self.compile(library, functions, self._namespace).__code__

    def unbound_copy(self) -> Function:
        return Function(self._declaration, self.symbol, self._rules, self._bind)

    def unbind(self) -> None:
        self.callable.__code__ = _FIRST_CALL


class Variable:
    """A global variable, read and written in the library's memory."""

    def __init__(self, symbol: str, spelling: Any, const: bool) -> None:
        self.symbol, self._spelling, self._const = symbol, spelling, const

    def read(self, library: Loaded) -> Any:
        kind, address = kind_of(self._spelling), library.address(self.symbol)
        is_text = isinstance(kind, ArrayKind) and kind.element is c_char and kind.length is None
        if is_text and self._const:
            return String.from_c(address)
        return kind.load(address, None, self._const)

    def write(self, library: Loaded, value: Any) -> None:
        kind = kind_of(self._spelling)
        if self._const:
            raise AttributeError(f"{self.symbol} is const")
        if isinstance(kind, ArrayKind) and kind.length is None:
            raise AttributeError(f"the length of {self.symbol} is unknown; assign its elements")
        kind.store(library.address(self.symbol), value, None)
