"""The library that a package's calls go to."""

from __future__ import annotations

import functools
import os
import threading
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ..calling.signature import Signature
from ..errors import IncompatibleLibraryError, LibraryVersionWarning
from ..types.record_kind import FITTED
from .adapting import Variants, newest_of
from .declarations import Declarations
from .fit import Releases
from .functions import LibraryFunctions, records_of
from .library import Library, Loaded


class InUse:
    """Loads a package's library, and points the package's functions and classes at it."""

    def __init__(self, declarations: Declarations, library: Library, releases: str | None) -> None:
        self.declarations, self.library, self._releases_module = declarations, library, releases
        self._name = declarations.package
        self.calls: dict[str, Callable[..., Any]] = {}
        """By name, what each generated function calls: `_first_call`, and then the compiled one."""
        self._current: LibraryFunctions | None = None
        self.lock = threading.RLock()
        self.on_switch: list[Callable[[], object]] = []
        """What to call when another library comes into use."""

    def open(
        self, path: str | os.PathLike[str] | None, *, plug_in: bool = False
    ) -> LibraryFunctions:
        """Load a library. A `plug_in` need not have any of the package's functions."""

        def is_wanted(library: Loaded) -> bool:
            return self.declarations.are_in(library.exports)

        return self._functions_in(
            self.library.open(self._name, path, None if plug_in else is_wanted)
        )

    def use(self, path: str | os.PathLike[str] | None = None, *, callers: int) -> LibraryFunctions:
        """Switch to the library at `path`, or load the default one unless one is in use.

        `callers` counts our frames above this one, so that a warning names the user's line.
        """
        with self.lock:
            if path is not None or self._current is None:
                before, now = self._current, self.open(path)
                if now.variants:
                    now.variants.adapt(before.variants if before else None)
                    is_newer = now.variants.fit.relation == "newer"
                    (FITTED.discard if is_newer else FITTED.add)(self.declarations.package)
                self._current = now
                for name in list(self.calls):
                    self.unbind(name)
                for callback in self.declarations.callbacks:
                    callback.forget_compiled()
                for forget in self.on_switch:
                    forget()
                is_new = before is None or before.library.paths != now.library.paths
                if is_new and (assumption := self._assumption(now.library)):
                    warnings.warn(assumption, LibraryVersionWarning, stacklevel=callers + 2)
            return self._current

    @functools.cached_property
    def releases(self) -> Releases | None:
        module = self._releases_module
        return self.declarations.module(module).RELEASES if module else None

    def variants_for(
        self, version: str | None, exports: Callable[[str], bool], library: str
    ) -> Variants | None:
        """Return how a library declares each name. It need not be one that can be loaded here."""
        if self.releases is None:
            return None
        fit = self.releases.fit(version, exports)
        return Variants(self.releases, fit, library, self.declarations.definition)

    def _functions_in(self, library: Loaded) -> LibraryFunctions:
        variants = self.variants_for(library.version, library.exports, library.description)
        functions = LibraryFunctions(library, variants, self.declarations.function, self._advice)
        library.fit, library.supports = variants.fit if variants else None, functions.supports
        library._unchecked_ = functions.unchecked
        return functions

    def _advice(self, name: str, variants: Variants) -> Iterable[str]:
        from .missing import advice  # which a program that lacks nothing need not load

        return advice(name, variants.releases, variants.fit, self._name, self.library.variable)

    def _assumption(self, library: Loaded) -> str | None:
        """Return what the bindings take on trust about a library, if anything."""
        fit = library.fit
        if fit is None or fit.relation not in ("older", "newer"):
            return None
        end, same = (
            ("newest", "it declares") if fit.relation == "newer" else ("oldest", "all share")
        )
        return (
            f"{library.description} is {fit}, the {end} that {self._name} knows. "
            f"The bindings assume that the signatures, layouts and values which {same} hold for "
            "this library too. To be sure, record its headers with `tflite-bindgen upgrade`."
        )

    def unbind(self, name: str) -> None:
        self.calls[name] = functools.partial(self._first_call, name)

    def _first_call(self, name: str, /, *arguments: Any) -> Any:
        with self.lock:
            function = self.calls[name] = self.use(callers=2).checked(name)
        return function(*arguments)

    def bound_in(self, name: str, library: Loaded) -> Callable[..., Any]:
        if (current := self._current) and library is current.library:
            return current.checked(name)
        if library.version is None:  # a plug-in, which is built for the library that is in use
            return LibraryFunctions(library, None, self.declarations.function).checked(name)
        functions, in_use = self._functions_in(library), self.use(callers=2)
        if functions.variants and in_use.variants:
            signature = functions.signature(name)
            for record in records_of(signature):
                if functions.variants.differs_from(in_use.variants, record):
                    cause = f"its {record} is not that of {in_use.library.description}"
                    raise IncompatibleLibraryError(
                        functions.variants.refusal(name, cause, "Use load(path)")
                    )
        return functions.checked(name)

    def library_of(self, variable: str) -> Loaded:
        """Return the library in use; raise if it declares a variable in an unknown way."""
        in_use = self.use(callers=3)
        if in_use.variants and in_use.library.exports(self.declarations.variables[variable].symbol):
            in_use.variants.module_of(variable)
        return in_use.library

    def changing_value(self, name: str, defined: Mapping[str, Any]) -> Any:
        """Return the loaded library's value of a constant or, until one is loaded, the newest."""
        assert self.releases is not None
        values, variants = self.releases.constants[name], self._current and self._current.variants
        value = variants.value(name, values) if variants else newest_of(values)
        return defined[name] if defined.get(name) == value else value

    # A callback's contract may name functions too: those of the library that is in use by then.

    def signature(self, name: str) -> Signature:
        return self.use(callers=1).signature(name)

    def checked(self, name: str) -> Callable[..., Any]:
        return self.use(callers=1).checked(name)

    def deleter(self, name: str) -> Callable[..., Any]:
        return self.use(callers=1).deleter(name)
