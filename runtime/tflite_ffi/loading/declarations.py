"""Finds what a name of a package is declared as, importing its module if need be."""

from __future__ import annotations

import functools
import importlib
import types
from collections.abc import Callable, Mapping
from typing import Any

from ..calling.callbacks import FunctionKind
from ..memory.kind import Kind, kind_of
from .functions import Function, Variable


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
        return self(name)

    @property
    def _kind_(self) -> Kind:
        first, *nested = self._path_
        return kind_of(functools.reduce(getattr, nested, self._resolve_(first)))

    def __repr__(self) -> str:
        return ".".join(self._path_)


class Declarations:
    """The tables are filled as the modules are imported."""

    def __init__(self, package: str, modules: Mapping[str, str]) -> None:
        self.package, self.modules = package, modules
        self.functions: dict[Callable[..., Any], Function] = {}
        self.callbacks: list[FunctionKind] = []
        self.variables: dict[str, Variable] = {}

    def module(self, name: str) -> types.ModuleType:
        return importlib.import_module(f"{self.package}.{name}")

    def beside(self, name: str) -> Mapping[str, Any]:
        """Return all that the module of a name defines. It may lack the name on this target."""
        return vars(self.module(self.modules[name])) if name in self.modules else {}

    def definition(self, module: str | None, name: str) -> Any:
        """Return a name's definition in a module of variants or, with None, as it is shown."""
        return vars(self.module(module))[name] if module else self.beside(name).get(name)

    def function(self, module: str | None, name: str) -> Function | None:
        found = self.definition(module, name)
        return self.functions.get(found) if isinstance(found, types.FunctionType) else None
