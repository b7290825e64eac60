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
from ..calling.contract import Bound, Contract, Use, from_first_interface
from ..calling.signature import Signature, parameter_names
from ..errors import LayoutError, SkippedError
from ..memory.kind import Kind, kind_of
from ..target import TARGET
from .functions import Function, LibraryFunctions, Variable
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
        self.calls: dict[str, Callable[..., Any]] = {}
        """What the body of each generated function calls. Its first call binds it."""
        self._functions: dict[str, Function] = {}
        self._variables: dict[str, Variable] = {}
        self._in_use: LibraryFunctions | None = None
        self._lock = threading.RLock()

    def load(self, path: str | os.PathLike[str] | None = None, *, use: bool = True) -> Loaded:
        """Load the library at `path`, or the default one unless one is loaded; return it.

        Objects made by one library must not be passed to another. With `use=False` the package
        stays with the library that it has, and the result's `bind` reaches this one.
        """
        return self._use(path, callers=1).library if use else self._library.open(self.name, path)

    def _use(self, path: str | os.PathLike[str] | None = None, *, callers: int) -> LibraryFunctions:
        """`callers` is how many of our functions stand between this one and the user's code."""
        with self._lock:
            if path is not None or self._in_use is None:
                before, loaded = self._in_use, self._library.open(self.name, path)
                self._in_use = LibraryFunctions(loaded, self._declared)
                for name in list(self._functions):
                    self._unbind(name)
                if before is None or before.library.path != loaded.path:
                    self._library.warn_unless_fitting(self.name, loaded, callers + 3)
            return self._in_use

    def _unbind(self, name: str) -> None:
        self.calls[name] = functools.partial(self._first_call, name)

    def _first_call(self, name: str, /, *arguments: Any) -> Any:
        with self._lock:
            function = self.calls[name] = self._use(callers=2).checked(name)
        return function(*arguments)

    def declare(
        self, *terms: Use | Bound, symbol: str | None = None, **contract: Any
    ) -> Callable[[_Declaration], _Declaration]:
        """Decorate a C function, whose body goes through `calls`."""
        return lambda function: self._add(function, function, symbol, Contract(*terms, **contract))

    def callback(
        self, *terms: Use | Bound, error: Any = 0, **contract: Any
    ) -> Callable[[_Declaration], _Declaration]:
        """Decorate the `call` of a callback class. C gets `error` when the callback raises."""
        return lambda call: prototype(call, self, error, Contract(*terms, **contract))

    def function(
        self, declaration: _Declaration | None = None, *, symbol: str | None = None, **rules: Any
    ) -> Any:
        """`declare` for packages of interface 1, whose functions have no body."""
        if declaration is None:
            return functools.partial(self.function, symbol=symbol, **rules)
        calls, name = self.calls, declaration.__name__
        function = functools.wraps(declaration)(lambda *arguments: calls[name](*arguments))
        contract = from_first_interface(rules, parameter_names(declaration))
        return self._add(function, declaration, symbol, contract)

    def prototype(
        self, declaration: _Declaration | None = None, *, error: Any = 0, **rules: Any
    ) -> Any:
        """`callback` for packages of interface 1."""
        if declaration is None:
            return functools.partial(self.prototype, error=error, **rules)
        contract = from_first_interface(rules, parameter_names(declaration)[1:])
        return prototype(declaration, self, error, contract)

    def _add(
        self,
        function: _Declaration,
        declaration: _Declaration,
        symbol: str | None,
        contract: Contract,
    ) -> _Declaration:
        name = declaration.__name__
        self._functions[name] = Function(symbol or name, Signature(declaration, contract))
        self._unbind(name)
        vars(function)["_in_library_"] = functools.partial(self._in_library, name)
        return function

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

    def _declared(self, name: str) -> Function:
        self._defined(name)
        return self._functions[name]

    def _in_library(self, name: str, library: Loaded) -> Callable[..., Any]:
        return LibraryFunctions(library, self._declared).checked(name)

    # A callback's contract may name functions too: those of the library that is in use by then.

    def signature(self, name: str) -> Signature:
        return self._declared(name).signature

    def checked(self, name: str) -> Callable[..., Any]:
        return self._use(callers=1).checked(name)

    def deleter(self, name: str) -> Callable[[int], Any]:
        return self._use(callers=1).deleter(name)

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
