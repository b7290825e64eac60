"""The state that the modules of one generated package share."""

from __future__ import annotations

import functools
import importlib
import os
import sys
import threading
import types
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ..calling.callbacks import FunctionKind, prototype
from ..calling.contract import Bound, Contract, Use, from_first_interface
from ..calling.signature import Signature, parameter_names
from ..errors import IncompatibleLibraryError, LayoutError, LibraryVersionWarning, SkippedError
from ..memory.kind import Kind, kind_of
from ..target import TARGET
from .adapting import Variants
from .fit import Release, Releases
from .functions import Function, LibraryFunctions, Variable, records_of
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
    """`modules` says which module defines each name; the two tables of reasons, what none does.

    `releases` is the module that says how the releases differ, `earlier` has the modules of the
    names that the newest one lacks, and `changing` the constants whose value differs.
    """

    def __init__(
        self,
        name: str,
        *,
        targets: Sequence[str],
        library: Library,
        modules: Mapping[str, str],
        skipped: Mapping[str, str],
        skipped_functions: Mapping[str, str],
        releases: str | None = None,
        earlier: Mapping[str, str] = {},
        changing: Sequence[str] = (),
    ) -> None:
        if TARGET not in targets:
            raise LayoutError(
                f"{name} has layouts for {', '.join(targets)}, but this Python runs on {TARGET}; "
                "generate the package for this target"
            )
        self.name, self.api = name, Reference(self)
        self._library, self._shown, self._modules = library, modules, {**earlier, **modules}
        self._skipped, self._skipped_functions = skipped, skipped_functions
        self.calls: dict[str, Callable[..., Any]] = {}
        """What the body of each generated function calls. Its first call binds it."""
        self._releases_module, self._changing = releases, changing
        self._functions: dict[Callable[..., Any], Function] = {}
        self._callbacks: list[FunctionKind] = []
        self._variables: dict[str, Variable] = {}
        self._in_use: LibraryFunctions | None = None
        self._lock = threading.RLock()

    def load(self, path: str | os.PathLike[str] | None = None, *, use: bool = True) -> Loaded:
        """Load the library at `path`, or the default one unless one is loaded; return it.

        Objects made by one library must not be passed to another. With `use=False` the package
        stays with the library that it has, and the result's `bind` reaches this one.
        """
        if use:
            return self._use(path, callers=1).library
        return self._functions_in(self._library.open(self.name, path)).library

    def _use(self, path: str | os.PathLike[str] | None = None, *, callers: int) -> LibraryFunctions:
        """`callers` is how many of our functions stand between this one and the user's code."""
        with self._lock:
            if path is not None or self._in_use is None:
                before, now = self._in_use, self._functions_in(self._library.open(self.name, path))
                if now.variants:
                    now.variants.adapt(before.variants if before else None)
                self._in_use = now
                for name in list(self.calls):
                    self._unbind(name)
                for callback in self._callbacks:
                    callback.forget_compiled()
                is_new = before is None or before.library.path != now.library.path
                if is_new and (assumption := self._assumption(now.library)):
                    warnings.warn(assumption, LibraryVersionWarning, stacklevel=callers + 2)
            return self._in_use

    @functools.cached_property
    def releases(self) -> Releases | None:
        if self._releases_module:
            found: Releases = importlib.import_module(
                f"{self.name}.{self._releases_module}"
            ).RELEASES
            return found
        known = [Release(*each) for each in self._library.releases.items()]
        return Releases(known) if self._library.release else None

    def variants_for(
        self, version: str | None, exports: Callable[[str], bool], library: str
    ) -> Variants | None:
        """Return how a library declares each name. It need not be one that can be loaded here."""
        if self.releases is None:
            return None
        return Variants(
            self.releases, self.releases.fit(version, exports), library, self._definition
        )

    def _functions_in(self, library: Loaded) -> LibraryFunctions:
        variants = self.variants_for(library.version, library.exports, library.description)
        functions = LibraryFunctions(library, variants, self._declared)
        library.fit, library.supports = variants.fit if variants else None, functions.supports
        return functions

    def _assumption(self, library: Loaded) -> str | None:
        """Return what the bindings take on trust about a library, if anything."""
        fit, only = library.fit, self._library.release
        if fit and only and library.version and only not in fit.releases:
            return (
                f"{library.description} is {fit}, but {self.name} was generated for {only}. "
                "Signatures and layouts may differ. Generate it again, and it will fit."
            )
        if fit is None or only or fit.relation not in ("older", "newer"):
            return None
        same = f"{fit.releases[-1]} declares" if fit.relation == "newer" else "all releases share"
        return (
            f"{library.description} is {fit}, and so than every release that {self.name} knows. "
            f"The bindings assume that the signatures, layouts and values which {same} hold for "
            "it too. To be sure, record its headers with `tflite-bindgen upgrade`."
        )

    def _unbind(self, name: str) -> None:
        self.calls[name] = functools.partial(self._first_call, name)

    def _first_call(self, name: str, /, *arguments: Any) -> Any:
        with self._lock:
            function = self.calls[name] = self._use(callers=2).checked(name)
        return function(*arguments)

    def declare(
        self, *terms: Use | Bound, symbol: str | None = None, varies: bool = False, **contract: Any
    ) -> Callable[[_Declaration], _Declaration]:
        """Decorate a C function, whose body goes through `calls`.

        One that `varies` has another number of parameters in some release.
        """
        return lambda function: self._add(function, symbol, Contract(*terms, **contract), varies)

    def callback(
        self, *terms: Use | Bound, error: Any = 0, **contract: Any
    ) -> Callable[[_Declaration], _Declaration]:
        """Decorate the `call` of a callback class. C gets `error` when the callback raises."""
        return lambda call: self._add_callback(call, error, Contract(*terms, **contract))

    def function(
        self, declaration: _Declaration | None = None, *, symbol: str | None = None, **rules: Any
    ) -> Any:
        """`declare` for packages of interface 1, whose functions have no body."""
        if declaration is None:
            return functools.partial(self.function, symbol=symbol, **rules)
        contract = from_first_interface(rules, parameter_names(declaration))
        return self._add(declaration, symbol, contract, forward=True)

    def prototype(
        self, declaration: _Declaration | None = None, *, error: Any = 0, **rules: Any
    ) -> Any:
        """`callback` for packages of interface 1."""
        if declaration is None:
            return functools.partial(self.prototype, error=error, **rules)
        contract = from_first_interface(rules, parameter_names(declaration)[1:])
        return self._add_callback(declaration, error, contract)

    def _add(
        self, declaration: _Declaration, symbol: str | None, contract: Contract, forward: bool
    ) -> _Declaration:
        """With `forward`, the declaration's own body will not do."""
        calls, name, function = self.calls, declaration.__name__, declaration
        if forward:
            function = functools.wraps(declaration)(lambda *arguments: calls[name](*arguments))
        self._functions[function] = Function(
            symbol or name, Signature(declaration, contract), forward
        )
        self._unbind(name)
        vars(function)["_in_library_"] = functools.partial(self._in_library, name)
        return function

    def _add_callback(self, call: _Declaration, error: Any, contract: Contract) -> _Declaration:
        method = prototype(call, self, error, contract)
        self._callbacks.append(vars(method)["kind"])
        return method

    def variable(
        self, name: str, spelling: Any, *, symbol: str | None = None, const: bool = False
    ) -> None:
        self._variables[name] = Variable(symbol or name, spelling, const)

    def write_variables_through(self) -> None:
        """Make an assignment to `package.variable` change the C variable."""

        def assign(module: types.ModuleType, name: str, value: Any) -> None:
            self._defined(name)
            if name in self._variables:
                self._variables[name].write(self._library_of(name), value)
            else:
                types.ModuleType.__setattr__(module, name, value)

        module_class = type("module", (types.ModuleType,), {"__setattr__": assign})
        sys.modules[self.name].__class__ = module_class

    def _definition(self, module: str | None, name: str) -> Any:
        """Return a name's definition in a module of variants or, with None, as it is shown."""
        if module is None:
            return self._defined(name).get(name)
        return vars(importlib.import_module(f"{self.name}.{module}"))[name]

    def _declared(self, module: str | None, name: str) -> Function | None:
        definition = self._definition(module, name)
        return (
            self._functions.get(definition) if isinstance(definition, types.FunctionType) else None
        )

    def _in_library(self, name: str, library: Loaded) -> Callable[..., Any]:
        if library.version is None:  # a plug-in, which is built for the library that is in use
            return LibraryFunctions(library, None, self._declared).checked(name)
        functions, in_use = self._functions_in(library), self._use(callers=2)
        if functions.variants and in_use.variants:
            signature = functions.signature(name)
            for record in records_of(signature):
                if functions.variants.differs_from(in_use.variants, record):
                    cause = f"its {record} is not that of {in_use.library.description}"
                    raise IncompatibleLibraryError(
                        functions.variants.refusal(name, cause, "Use load(path)")
                    )
        return functions.checked(name)

    def _library_of(self, variable: str) -> Loaded:
        in_use = self._use(callers=3)
        if in_use.variants and in_use.library.exports(self._variables[variable].symbol):
            in_use.variants.module_of(variable)
        return in_use.library

    def _changing_value(self, name: str, defined: Mapping[str, Any]) -> Any:
        """Return the loaded library's value of a constant or, until one is loaded, the newest."""
        assert self.releases is not None
        values, variants = self.releases.constants[name], self._in_use and self._in_use.variants
        value = (
            variants.value(name, values)
            if variants
            else next(e for e in values[::-1] if e is not None)
        )
        return defined[name] if defined.get(name) == value else value

    # A callback's contract may name functions too: those of the library that is in use by then.

    def signature(self, name: str) -> Signature:
        return self._use(callers=1).signature(name)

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
            return [each for each in self._shown if each in self._defined(each)]
        defined = self._defined(name)
        if name in self._variables:
            return self._variables[name].read(self._library_of(name))
        if name in self._changing:
            return self._changing_value(name, defined)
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
