"""The C signature of a function or callback, read from the annotations of its declaration."""

from __future__ import annotations

import copy
import ctypes
import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any, Protocol

from ..memory.view import Kind, kind_of
from ..types.by_value import check_floats
from ..types.transparent import as_parameter
from .contract import RESULT, Contract

Values = Sequence[Any]
"""A call's arguments. Its steps get them twice: `values` as passed, and `arguments` converted.

After the last of `arguments` comes the C function itself.
"""


class Signature:
    """A function's names, types and contract. Types resolve on first use, which may import."""

    def __init__(
        self,
        declaration: Callable[..., Any],
        contract: Contract,
        *,
        method: bool = False,
        errno: bool = True,
        unprototyped: bool = False,
        member: str | None = None,
    ) -> None:
        self._declaration, self.contract = declaration, contract
        self.errno, self.unprototyped = errno, unprototyped
        self.declared_name = declaration.__qualname__.removesuffix(".call" if method else "")
        self.name = member or self.declared_name
        """What errors and contracts call it: for a member of a table, `Record.field`."""
        code = declaration.__code__
        self.names = code.co_varnames[1 if method else 0 : code.co_argcount]
        self.variadic = bool(code.co_flags & inspect.CO_VARARGS)

    @functools.cached_property
    def parameters(self) -> list[Kind]:
        return [
            as_parameter(kind_of(self._declaration.__annotations__[name])) for name in self.names
        ]

    @functools.cached_property
    def result(self) -> Kind:
        return kind_of(self._declaration.__annotations__[RESULT])

    @functools.cached_property
    def spelling(self) -> str:
        """The C type as text, which is equal for callback classes that can replace each other."""
        fixed = ", ".join(kind.name for kind in self.parameters)
        return f"{self.result.name}({fixed}{', ...' if self.variadic else ''})"

    def under(self, contract: Contract, name: str | None = None) -> Signature:
        """Return the same signature with another contract."""
        other = copy.copy(self)
        other.contract, other.name = contract, name or self.name
        return other

    def accepts(self, other: Signature) -> bool:
        """Whether a callback of another class can stand for one of this."""
        if self.unprototyped or (other.unprototyped and not (self.names or self.variadic)):
            return other.result.name == self.result.name
        return other.spelling == self.spelling

    def function_type(self, result: Any, *parameters: Any) -> Any:
        """Return ctypes' class for these types, saving errno if the package does."""
        wires = [kind.wire for kind in self.parameters]
        check_floats(self.name, self.result.wire, wires, self.variadic)
        return ctypes.CFUNCTYPE(
            result, *parameters, use_errno=self.errno, use_last_error=self.errno
        )


class Functions(Protocol):
    """The other functions of the library, which a contract may name."""

    def signature(self, name: str) -> Signature: ...
    @property
    def checked(self) -> Callable[[str], Callable[..., Any]]: ...
    def deleter(self, name: str) -> Callable[..., Any]:
        """Return a deleter that just calls C, with none of the bookkeeping."""
