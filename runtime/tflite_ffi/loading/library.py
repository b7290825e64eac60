"""Finds and loads a shared library."""

from __future__ import annotations

import ctypes
import importlib.util
import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from ..errors import LibraryNotFoundError, MissingSymbolError
from .fit import Fit

_F = TypeVar("_F", bound=Callable[..., Any])
_FILE_NAME = {"win32": "{}.dll", "darwin": "lib{}.dylib"}.get(sys.platform, "lib{}.so")


class Library:
    """Where to look for a library, and how to ask for its version.

    `names` are library names or paths, and `in_packages` files inside installed Python packages.
    With `errno`, each call saves it for `ctypes.get_errno`, and likewise Windows' last error.
    `retired` takes what a package of interface 1 passes, so that `Package` gets to refuse it.
    """

    def __init__(
        self,
        *variables: str,
        names: Sequence[str] = (),
        in_packages: Sequence[str] = (),
        hint: str = "",
        errno: bool = True,
        version_function: str | None = None,
        clashes_on: str | None = None,
        abi_version_function: str | None = None,
        **retired: object,
    ) -> None:
        self._variables, self._names, self._in_packages = variables, names, in_packages
        self._clashes_on, self.errno = clashes_on, errno
        self._hint, self._version_function = hint, version_function
        self._abi_version_function = abi_version_function

    @property
    def variable(self) -> str:
        """The environment variable that chooses the library."""
        return next(filter(os.environ.get, self._variables), self._variables[0])

    def open(self, package: str, path: str | os.PathLike[str] | None = None) -> Loaded:
        """Load `path`, else what the environment variable names, else the first that loads."""
        variable = self.variable
        chosen = os.fspath(path) if path is not None else os.environ.get(variable)
        failures: dict[str, str] = {}
        for candidate in _files(chosen) if chosen else self._candidates():
            try:
                loaded = Loaded(ctypes.CDLL(candidate, self._mode()), candidate)
            except OSError as error:
                failures[candidate] = str(error).removeprefix(f"{candidate}: ")
            else:
                loaded.version = self._version_of(loaded)
                return loaded
        source = f" that {variable} names" if chosen and path is None else ""
        lines = [f"{package} cannot load the shared library{source}."]
        lines += [f"  tried {candidate}: {reason}" for candidate, reason in failures.items()]
        lines += [f"Set {variable} to the library's path, or call {package}.load(path)."]
        failure = LibraryNotFoundError("\n".join([*lines, self._hint]).strip())
        failure.failures = failures
        raise failure

    def _mode(self) -> int:
        """Keep the library from calling into another build of it whose symbols are global."""
        deep: int = getattr(os, "RTLD_DEEPBIND", 0)
        if deep and self._clashes_on and hasattr(ctypes.CDLL(None), self._clashes_on):
            return deep
        return ctypes.DEFAULT_MODE

    def _version_of(self, loaded: Loaded) -> str | None:
        text = ctypes.c_char_p()
        returning, storing = self._version_function, self._abi_version_function
        if returning and loaded.exports(returning):
            text.value = ctypes.CFUNCTYPE(ctypes.c_char_p)(loaded.address(returning))() or b""
        elif storing and loaded.exports(storing):
            ctypes.CFUNCTYPE(ctypes.c_int)(loaded.address(storing))(ctypes.byref(text))
        return None if text.value is None else text.value.decode(errors="replace")

    def _candidates(self) -> Iterator[str]:
        for relative in self._in_packages:
            package, _, rest = relative.partition("/")
            spec = importlib.util.find_spec(package)
            for folder in (spec and spec.submodule_search_locations) or ():
                if os.path.isfile(path := os.path.join(folder, rest)):
                    yield path
        for name in self._names:
            yield from _files(name)


def _files(name: str) -> Iterator[str]:
    """Yield what to ask the system's loader for, given a path, a file name or a bare name."""
    if os.path.dirname(name) or re.search(r"\.(so|dylib|dll)\b", name):
        yield os.path.abspath(name) if os.path.isfile(name) else name
        return
    yield _FILE_NAME.format(name)
    # Few programs get this far, and importing it takes 10 ms: it loads subprocess and tempfile.
    from ctypes.util import find_library

    if found := find_library(name.removeprefix("lib")) or find_library(name):
        yield found


class Loaded:
    """A library that is in memory."""

    _unchecked_: Callable[[str], Any]

    def __init__(self, handle: ctypes.CDLL, path: str) -> None:
        self._handle, self.path = handle, path
        self.version: str | None = None
        self.fit: Fit | None = None
        """Which of the package's releases it is of, if the package has any."""
        self.supports: Callable[[str], bool] = self.exports
        """Whether a function, a `Record.field` or an enumerator can be used with this library."""

    def exports(self, symbol: str) -> bool:
        try:
            return bool(self.address(symbol))
        except MissingSymbolError:
            return False

    def address(self, symbol: str) -> int:
        try:
            return ctypes.c_void_p.from_buffer(self._handle[symbol]).value or 0
        except AttributeError:
            raise MissingSymbolError(f"{self.description} does not export {symbol}") from None

    @property
    def description(self) -> str:
        return f"{self.path} (version {self.version})" if self.version else self.path

    def bind(self, function: _F) -> _F:
        """Return a function of a generated package as this library implements it: a plug-in's."""
        bound: _F = vars(function)["_in_library_"](self)
        return bound

    def __repr__(self) -> str:
        return f"<library {self.path!r}, version {self.version}>"
