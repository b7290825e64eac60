"""The state that the modules of one generated package share."""

from __future__ import annotations

import functools
import importlib
import os
import sys
import threading
import types
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ..calling.callbacks import prototype
from ..errors import LayoutError, SkippedError
from ..memory.kind import Kind, kind_of
from ..target import TARGET
from .functions import Function, Variable
from .library import Library, Loaded

_Declaration = Callable[..., Any]


class Reference:
    """`api.Name`: a class of the package, looked up when it is needed.

    So modules need not import each other, and C's order of declaration does not matter.
    """

    def __init__(self, package: Package, *path: str) -> None:
        self._package_, self._path_ = package, path

    def __call__(self, name: str) -> Reference:
        return Reference(self._package_, *self._path_, name)

    def __getattr__(self, name: str) -> Reference:
        if name.startswith("_"):
            raise AttributeError(name)
        return self(name)

    @property
    def _kind_(self) -> Kind:
        first, *nested = self._path_
        return kind_of(functools.reduce(getattr, nested, self._package_.resolve(first)))

    def __repr__(self) -> str:
        return ".".join(self._path_)


class Package:
    """`modules` says which module defines each name; the two tables of reasons, what none does."""

    def __init__(
        self,
        name: str,
        *,
        targets: Sequence[str],
        library: Library,
        modules: Mapping[str, str],
        skipped: Mapping[str, str],
        skipped_functions: Mapping[str, str],
    ) -> None:
        if TARGET not in targets:
            raise LayoutError(
                f"{name} has layouts for {', '.join(targets)}, but this Python runs on {TARGET}; "
                "generate the package for this target"
            )
        self.name, self.api = name, Reference(self)
        self._library, self._modules = library, modules
        self._skipped, self._skipped_functions = skipped, skipped_functions
        self._functions: dict[str, Function] = {}
        self._variables: dict[str, Variable] = {}
        self._loaded: Loaded | None = None
        self._lock = threading.RLock()

    def load(self, path: str | os.PathLike[str] | None = None, *, use: bool = True) -> Loaded:
        """Load the library at `path`, or the default one unless one is loaded; return it.

        Objects made by one library must not be passed to another. With `use=False` the package
        stays with the library that it has, and the result's `bind` reaches this one.
        """
        if not use:
            return self._library.open(self.name, path)
        with self._lock:
            if path is not None or self._loaded is None:
                before, self._loaded = self._loaded, self._library.open(self.name, path)
                for function in list(self._functions.values()):
                    function.unbind()
                if before is None or before.path != self._loaded.path:
                    self._library.warn_unless_fitting(self.name, self._loaded)
            return self._loaded

    def function(
        self, declaration: _Declaration | None = None, *, symbol: str | None = None, **rules: Any
    ) -> Any:
        """Decorate the declaration of a C function."""
        if declaration is None:
            return functools.partial(self.function, symbol=symbol, **rules)
        function = Function(declaration, symbol, rules, self._bind)
        self._functions[declaration.__name__] = function
        vars(function.callable)["_in_library_"] = functools.partial(self._in_library, function)
        return function.callable

    def prototype(
        self, declaration: _Declaration | None = None, *, error: Any = 0, **rules: Any
    ) -> Any:
        """Decorate the `call` of a callback class. C gets `error` when the callback raises."""
        if declaration is None:
            return functools.partial(self.prototype, error=error, **rules)
        return prototype(declaration, self, error, rules)

    def variable(
        self, name: str, spelling: Any, *, symbol: str | None = None, const: bool = False
    ) -> None:
        self._variables[name] = Variable(symbol or name, spelling, const)

    def write_variables_through(self) -> None:
        """Make an assignment to `package.variable` change the C variable."""

        def assign(module: types.ModuleType, name: str, value: Any) -> None:
            self._defined(name)
            if name in self._variables:
                self._variables[name].write(self.load(), value)
            else:
                types.ModuleType.__setattr__(module, name, value)

        module_class = type("module", (types.ModuleType,), {"__setattr__": assign})
        sys.modules[self.name].__class__ = module_class

    def _bind(self, function: Function) -> Any:
        function.bind(self.load(), self)
        return function.callable

    def _in_library(self, function: Function, library: Loaded) -> Callable[..., Any]:
        deleter = functools.partial(self.bare_deleter, library=library)
        others: Any = types.SimpleNamespace(resolve=self.resolve, bare_deleter=deleter)
        twin = function.unbound_copy()
        twin.bind(library, others)
        return twin.callable

    def bare_deleter(self, name: str, library: Loaded | None = None) -> Callable[[Any], Any]:
        """Return a deleter without its bookkeeping; by default, of the library loaded now."""
        self.resolve(name)
        function, library = self._functions[name], library or self.load()
        compiled = functools.cache(lambda: function.compile(library, self, {}))
        return lambda pointer: compiled()(pointer)

    def _defined(self, name: str) -> Mapping[str, Any]:
        module = self._modules.get(name)
        return vars(importlib.import_module(f"{self.name}.{module}")) if module else {}

    def resolve(self, name: str) -> Any:
        """Return what a name of the package stands for; this is every module's `__getattr__`."""
        if name == "__all__":
            # Variables are left out, since reading one loads the library.
            return [each for each in self._modules if each in self._defined(each)]
        defined = self._defined(name)
        if name in self._variables:
            return self._variables[name].read(self.load())
        if name in defined:
            vars(sys.modules[self.name])[name] = defined[name]
            return defined[name]
        if name in self._skipped_functions:
            return _refusing(f"{name} is not bound: {self._skipped_functions[name]}")
        if name in self._skipped:
            raise SkippedError(f"{name} is not bound: {self._skipped[name]}")
        if name in self._modules.values():
            return importlib.import_module(f"{self.name}.{name}")
        where = f" on {TARGET}" if name in self._modules else ""
        raise AttributeError(f"module {self.name!r} has no attribute {name!r}{where}")


def _refusing(reason: str) -> Callable[..., Any]:
    def refuse(*arguments: Any) -> Any:
        raise SkippedError(reason)

    refuse.__doc__ = reason
    return refuse
