"""What generated modules declare themselves with, and where a package's names come from."""

from __future__ import annotations

import functools
import os
import sys
import types
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ..calling.callbacks import FunctionKind
from ..calling.contract import Contract, Use
from ..calling.signature import Signature
from ..errors import LayoutError, SkippedError
from ..memory.pointer import VoidPointer
from ..memory.view import Kind
from ..target import TARGET
from ..types.derived import PointerKind
from .declarations import Declarations, Function, Reference, Variable
from .in_use import InUse
from .library import Library, Loaded

_Declaration = Callable[..., Any]


class Package:
    """The state of one generated package.

    `modules` says which module defines each name, and `skipped` and `skipped_functions` why none
    does. `releases` is the module that says how the releases differ, `earlier` has the modules of
    the names that the newest one lacks, and `changing` lists the constants whose value differs.
    `checks_interface` says that it refuses a newer runtime itself, as none before interface 3 does.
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
        checks_interface: bool = False,
        releases: str | None = None,
        earlier: Mapping[str, str] = {},
        changing: Sequence[str] = (),
    ) -> None:
        if not checks_interface:
            raise ImportError(
                f"{name} was generated for an earlier interface of tflite_ffi; "
                "regenerate it with `tflite-bindgen generate`"
            )
        if TARGET not in targets:
            raise LayoutError(
                f"{name} has layouts for {', '.join(targets)}, but this Python runs on {TARGET}; "
                f"give --target {TARGET} to the command that read its headers "
                "(generate, parse or upgrade)"
            )
        self.name, self.api = name, Reference(self.resolve)
        self._shown, self._changing, self._errno = modules, changing, library.errno
        self._skipped, self._skipped_functions = skipped, skipped_functions
        self._declarations = Declarations(name, {**earlier, **modules})
        self._variables = self._declarations.variables
        self._constants: dict[str, Callable[[], Any]] = {}
        self._linked: dict[str, Callable[[Loaded], Any]] = {}
        self.in_use = InUse(self._declarations, library, releases)
        self.calls = self.in_use.calls

    def load(self, path: str | os.PathLike[str] | None = None, *, use: bool = True) -> Loaded:
        """Load the library at `path`, or the default one unless one is loaded; return it.

        Objects made by one library must not be passed to another. With `use=False` the package
        stays with the library that it has, and the result's `bind` reaches this one.
        """
        if use:
            return self.in_use.use(path, callers=1).library
        return self.in_use.open(path, plug_in=bool(path)).library

    def declare(
        self,
        *terms: Use,
        symbol: str | None = None,
        varies: bool = False,
        **contract: Any,
    ) -> Callable[[_Declaration], _Declaration]:
        """Decorate a C function, whose body goes through `calls`.

        One that `varies` has another number of parameters in some release.
        """

        def add(function: _Declaration) -> _Declaration:
            name, calls = function.__name__, self.calls
            signature = Signature(function, Contract(*terms, **contract), errno=self._errno)
            if varies:  # so it must take any number of arguments
                function = functools.wraps(function)(lambda *arguments: calls[name](*arguments))
            self._declarations.functions[function] = Function(symbol or name, signature, varies)
            self.in_use.unbind(name)
            vars(function)["_in_library_"] = functools.partial(self.in_use.bound_in, name)
            return function

        return add

    def callback(
        self,
        *terms: Use,
        error: Any = 0,
        unprototyped: bool = False,
        member: str | None = None,
        **contract: Any,
    ) -> Callable[[_Declaration], _Declaration]:
        """Decorate the `call` of a callback class. C gets `error` when the callback raises.

        One that is `unprototyped` has empty brackets in C, which leave its parameters unsaid.
        `member` is the `Record.field` that the class is made for.
        """

        def add(call: _Declaration) -> _Declaration:
            agreed = Contract(*terms, **contract)
            signature = Signature(
                call,
                agreed,
                method=True,
                errno=self._errno,
                unprototyped=unprototyped,
                member=member,
            )
            kind = FunctionKind(signature, self.in_use, error)
            self._declarations.callbacks.append(kind)
            return kind.method(call)

        return add

    def member(
        self, cls: Reference, name: str, *terms: Use, error: Any = 0, **contract: Any
    ) -> Kind:
        """Return the type of a `Record.field`: a callback class, with a contract of its own."""
        agreed = Contract(*terms, **contract)
        return PointerKind(Reference(lambda name: cls._kind_.as_member(name, agreed, error), name))  # type: ignore[attr-defined]

    def variable(
        self, name: str, spelling: Any, *, symbol: str | None = None, const: bool = False
    ) -> None:
        self._variables[name] = Variable(symbol or name, spelling, const)

    def constant(self, name: str, make: Callable[[], Any], *, linked: bool = False) -> None:
        """Declare a constant record or array, which is made when it is first used.

        One that is `linked` holds addresses in the library, so each library has its own.
        """
        if linked:
            self._linked[name] = functools.cache(lambda library: make())
        else:
            self._constants[name] = functools.cache(make)

    def address(self, symbol: str) -> VoidPointer:
        return VoidPointer(self.in_use.use(callers=1).library.address(symbol))

    def write_variables_through(self) -> None:
        """Make an assignment to `package.variable` change the C variable."""

        def assign(module: types.ModuleType, name: str, value: Any) -> None:
            self._declarations.beside(name)
            if name in self._variables:
                self._variables[name].write(self.in_use.library_of(name), value)
            else:
                types.ModuleType.__setattr__(module, name, value)

        module_class = type("module", (types.ModuleType,), {"__setattr__": assign})
        sys.modules[self.name].__class__ = module_class

    def resolve(self, name: str) -> Any:
        """Return what a name of the package stands for; this is every module's `__getattr__`."""
        if name == "__all__":
            return self._everything()
        defined = self._declarations.beside(name)
        if name in self._variables:
            return self._variables[name].read(self.in_use.library_of(name))
        if name in self._constants:
            return self._constants[name]()
        if name in self._linked:
            return self._linked[name](self.in_use.use(callers=1).library)
        if name in self._changing:
            return self.in_use.changing_value(name, defined)
        if name in defined:
            vars(sys.modules[self.name])[name] = defined[name]
            return defined[name]
        if name in self._skipped_functions:
            return _refusing(f"{name} is not bound: {self._skipped_functions[name]}")
        if name in self._skipped:
            raise SkippedError(f"{name} is not bound: {self._skipped[name]}")
        if name in self._declarations.modules.values():
            return self._declarations.module(name)
        where = f" on {TARGET}" if name in self._declarations.modules else ""
        raise AttributeError(f"module {self.name!r} has no attribute {name!r}{where}")

    def _everything(self) -> list[str]:
        """Import each module, and return `__all__`. Reading a variable would load the library."""
        modules = dict.fromkeys(self._shown.values())
        spaces = {each: vars(self._declarations.module(each)) for each in modules}
        shown = [
            name
            for name, module in self._shown.items()
            if name in spaces[module] or name in self._constants
        ]
        # Put the names in the package now, since `import *` goes on to ask for each.
        lasting = set(shown).difference(self._changing, self._constants)
        own = vars(sys.modules[self.name])
        for name in lasting.difference(own):
            own[name] = spaces[self._shown[name]][name]
        return shown


def _refusing(reason: str) -> Callable[..., Any]:
    def refuse(*arguments: Any) -> Any:
        raise SkippedError(reason)

    refuse.__doc__ = reason
    return refuse
