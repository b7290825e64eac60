"""What one loaded library has of a package's functions, and the library's variables."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

from ..calling.calls import compile_call
from ..calling.deleting import delete
from ..calling.signature import Signature
from ..memory.kind import kind_of
from ..memory.pointer import VoidPointer
from ..types.derived import ArrayKind, String
from ..types.scalars import c_char
from .library import Loaded


class Function(NamedTuple):
    symbol: str
    signature: Signature


class LibraryFunctions:
    """Compiles each function for one library, when it is first asked for."""

    def __init__(self, library: Loaded, declared: Callable[[str], Function]) -> None:
        self.library, self._declared = library, declared
        self._bare = functools.cache(self._compile)

    def signature(self, name: str) -> Signature:
        return self._declared(name).signature

    def checked(self, name: str) -> Callable[..., Any]:
        signature, bare = self.signature(name), self._bare(name)
        if signature.names and signature.contract[signature.names[0]].freed:
            return functools.partial(delete, signature, self.deleter(name))
        return bare

    def deleter(self, name: str) -> Callable[[int], Any]:
        return lambda address: self._bare(name)(VoidPointer(address))

    def _compile(self, name: str) -> Callable[..., Any]:
        symbol, signature = self._declared(name)
        return compile_call(signature, self, self.library.address(symbol))  # type: ignore[no-any-return]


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
