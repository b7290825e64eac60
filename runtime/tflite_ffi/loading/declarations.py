"""Finds what a name of a package is declared as, importing its module if need be."""

from __future__ import annotations

import functools
import importlib
import itertools
import sys
import types
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ..calling.callbacks import FunctionKind
from ..calling.signature import Signature
from ..memory.view import Kind, kind_of, resolved_once
from ..types.derived import ArrayKind, String
from ..types.scalars import c_char
from .library import Loaded


class Reference:
    """`api.Name`: a class of the package, looked up when it is needed.

    So modules need not import each other, and C's order of declaration does not matter.
    """

    def __init__(self, resolve: Callable[[str], Any], *path: str) -> None:
        self._resolve_, self._path_ = resolve, path

    def __call__(self, name: str) -> Reference:
        return Reference(self._resolve_, *self._path_, name)

    def __getattr__(self, name: str) -> Reference:
        if name.startswith("_"):
            raise AttributeError(name)
        inner = vars(self)[name] = self(name)  # most names are asked for many times
        return inner

    @resolved_once
    def _kind_(self) -> Kind:
        first, *nested = self._path_
        return kind_of(functools.reduce(getattr, nested, self._resolve_(first)))

    def __repr__(self) -> str:
        return ".".join(self._path_)


class Function(NamedTuple):
    symbol: str
    signature: Signature
    varies: bool
    """Whether some release has another number of parameters."""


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


class Declarations:
    """A package's functions, callback classes and variables. Each module adds its own at import."""

    def __init__(self, package: str, modules: Mapping[str, str]) -> None:
        self.package, self.modules = package, modules
        self.functions: dict[Callable[..., Any], Function] = {}
        self.callbacks: list[FunctionKind] = []
        self.variables: dict[str, Variable] = {}

    def module(self, name: str) -> types.ModuleType:
        # Python 3.10 locks even a module that it has, and a Ctrl-C there leaves the lock held.
        known = sys.modules.get(path := f"{self.package}.{name}")
        if known is None or getattr(known.__spec__, "_initializing", False):
            return importlib.import_module(path)
        return known

    def beside(self, name: str) -> Mapping[str, Any]:
        """Return all that the module of a name defines. It may lack the name on this target."""
        return vars(self.module(self.modules[name])) if name in self.modules else {}

    def are_in(self, exports: Callable[[str], bool]) -> bool:
        """Whether a library has any of the functions and variables, or there are none to have."""
        exports = functools.cache(exports)
        if any(map(exports, self._symbols())):
            return True
        # Most symbols are spelled as their names, so the first module that is imported settles it.
        likely = (module for name, module in self.modules.items() if exports(name))
        for module in itertools.chain(likely, dict.fromkeys(self.modules.values())):
            self.module(module)
            if any(map(exports, self._symbols())):
                return True
        return not self._symbols()

    def _symbols(self) -> list[str]:
        functions, variables = list(self.functions.values()), list(self.variables.values())
        return [each.symbol for each in functions] + [each.symbol for each in variables]

    def definition(self, module: str | None, name: str) -> Any:
        """Return a name's definition in an earlier release's module; for None, the newest."""
        return vars(self.module(module))[name] if module else self.beside(name).get(name)

    def function(self, module: str | None, name: str) -> Function | None:
        found = self.definition(module, name)
        return self.functions.get(found) if isinstance(found, types.FunctionType) else None
