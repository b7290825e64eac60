"""What one loaded library has of a package's functions."""

from __future__ import annotations

import ctypes
import functools
from collections.abc import Callable, Iterable
from typing import Any

from ..calling.calls import compile_call
from ..calling.deleting import with_bookkeeping
from ..calling.signature import Signature
from ..errors import IncompatibleLibraryError, MissingSymbolError
from ..memory.view import reachable
from ..types.record_kind import RecordKind
from .adapting import Variants
from .declarations import Function
from .library import Loaded


class LibraryFunctions:
    """Compiles each function for one library, when it is first asked for.

    `declared(module, name)` finds a function in an earlier release or, with None, in the newest.
    `advice(name, variants)` gives the lines that say where to get one that the library lacks.
    """

    def __init__(
        self,
        library: Loaded,
        variants: Variants | None,
        declared: Callable[[str | None, str], Function | None],
        advice: Callable[[str, Variants], Iterable[str]] = lambda name, variants: (),
    ) -> None:
        self.library, self.variants, self._declared = library, variants, declared
        self._advice = advice
        self._function = functools.cache(self._find)
        self._bare = functools.cache(self._compile)
        self.checked = functools.cache(self._checked)
        self.supports = functools.cache(self._supports)

    def _find(self, name: str) -> Function:
        """Return the library's own declaration."""
        shown = self._declared(None, name)
        if shown is None:
            raise MissingSymbolError(f"{name} is not a function on this target")
        name = shown.signature.name  # for an alias
        if self.variants is None:
            return shown
        if self._is_missing(shown) and not self._stands_in(shown):  # the plainer of two causes
            raise self._missing(shown)
        return self._declared(self.variants.module_of(name), name) or shown

    def _is_missing(self, shown: Function) -> bool:
        """Whether the library has none of the symbols that its releases give a function."""
        name = shown.signature.name
        modules = self.variants.modules_of(name) if self.variants else ()
        others = [self._declared(each, name) or shown for each in modules]
        return not any(self.library.exports(each.symbol) for each in [*others, shown])

    def _stands_in(self, function: Function) -> bool:
        """Whether the contract gives the result of a function that the library has, but hides."""
        signature = function.signature
        is_there = self.variants is not None and self.variants.is_known(signature.name)
        return is_there and signature.contract.always is not None

    def _missing(self, function: Function) -> MissingSymbolError:
        fault = f"{self.library.description} does not export {function.symbol}"
        advice = self._advice(function.signature.name, self.variants) if self.variants else ()
        return MissingSymbolError("\n  ".join([fault, *advice]))

    def _address(self, function: Function) -> int:
        try:
            return self.library.address(function.symbol)
        except MissingSymbolError:
            if self._stands_in(function):
                return (
                    ctypes.c_void_p.from_buffer(_giving(function.signature.contract.always)).value
                    or 0
                )
            raise self._missing(function) from None

    def _supports(self, name: str) -> bool:
        if (shown := self._declared(None, name)) is None:
            return self.variants.supports(name) if self.variants else self.library.exports(name)
        try:
            return not self._is_missing(shown) and self.library.exports(self._function(name).symbol)
        except IncompatibleLibraryError:
            return False

    def signature(self, name: str) -> Signature:
        return self._function(name).signature

    def _checked(self, name: str) -> Callable[..., Any]:
        signature = self.signature(name)
        function = with_bookkeeping(signature, self._bare(name))
        shown = self._declared(None, name)
        if not (self.variants and shown and shown.varies) or signature.variadic:
            return function
        way_out = f"Call it as {signature.name}({', '.join(signature.names)})"
        refusal = self.variants.refusal(f"This call of {name}", "its parameters differ", way_out)
        is_shown = len(signature.names) == len(shown.signature.names)

        def call(*arguments: Any) -> Any:
            if len(arguments) != len(signature.names):
                raise IncompatibleLibraryError(refusal)
            return function(*arguments)

        return function if is_shown else call

    def deleter(self, name: str) -> Callable[..., Any]:
        # Compile it now, since that may import a module, and the collector may be its first
        # caller. Before Python 3.12, an import fails if another one interrupts it.
        if self.supports(name):
            self._bare(name)
        return lambda *arguments: self._bare(name)(*arguments)

    def unchecked(self, name: str) -> Any:
        """Return a function for the unchecked path of kernels: each pointer is a plain address."""
        signature, address = self.signature(name), self._address(self._function(name))
        wires = (kind.wire for kind in (signature.result, *signature.parameters))
        function = signature.function_type(*wires)(address)
        function.errcheck = lambda raw, *_: signature.result.from_c(raw)
        return function

    def _compile(self, name: str) -> Callable[..., Any]:
        function = self._function(name)
        return compile_call(function.signature, self, self._address(function))  # type: ignore[no-any-return]


@functools.cache
def _giving(address: int | None) -> Any:
    return ctypes.CFUNCTYPE(ctypes.c_void_p)(lambda: address)


def records_of(signature: Signature) -> set[str]:
    """Return the names of the records that a call can reach."""
    kinds = reachable(signature.result, *signature.parameters)
    return {kind.name for kind in kinds if isinstance(kind, RecordKind)}
