"""Finds and loads a shared library, and holds its version against the bindings'."""

from __future__ import annotations

import ctypes
import importlib.util
import os
import re
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from ..errors import LibraryNotFoundError, LibraryVersionWarning, MissingSymbolError

_F = TypeVar("_F", bound=Callable[..., Any])
_FILE_NAME = {"win32": "{}.dll", "darwin": "lib{}.dylib"}.get(sys.platform, "lib{}.so")


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(int(number) for number in re.findall(r"\d+", version)[:2])


class Library:
    """Where to look for a library, and which versions of it fit.

    `names` are library names or paths, `in_packages` files inside installed Python packages,
    and `releases` gives the oldest and newest library version that each release fits.
    """

    def __init__(
        self,
        variable: str,
        *,
        names: Sequence[str] = (),
        in_packages: Sequence[str] = (),
        hint: str = "",
        version_function: str | None = None,
        clashes_on: str | None = None,
        release: str | None = None,
        releases: Mapping[str, tuple[str, str]] | None = None,
    ) -> None:
        self.variable, self._names, self._in_packages = variable, names, in_packages
        self._clashes_on = clashes_on
        self._hint, self._version_function = hint, version_function
        self.release, self._releases = release, releases or {}

    def open(self, package: str, path: str | os.PathLike[str] | None = None) -> Loaded:
        """Load `path`, else what the environment variable names, else the first that loads."""
        chosen = os.fspath(path) if path is not None else os.environ.get(self.variable)
        failures: dict[str, str] = {}
        for candidate in _files(chosen) if chosen else self._candidates():
            try:
                loaded = Loaded(ctypes.CDLL(candidate, self._mode()), candidate)
            except OSError as error:
                failures[candidate] = str(error).removeprefix(f"{candidate}: ")
            else:
                if self._version_function and loaded.exports(self._version_function):
                    read = ctypes.CFUNCTYPE(ctypes.c_char_p)(loaded.address(self._version_function))
                    loaded.version = (read() or b"").decode(errors="replace")
                return loaded
        source = f" that {self.variable} names" if chosen and path is None else ""
        lines = [f"{package} cannot load the shared library{source}."]
        lines += [f"  tried {candidate}: {reason}" for candidate, reason in failures.items()]
        lines += [f"Set {self.variable} to the library's path, or call {package}.load(path)."]
        failure = LibraryNotFoundError("\n".join([*lines, self._hint]).strip())
        failure.failures = failures
        raise failure

    def _mode(self) -> int:
        """Keep the library from calling into another build of it whose symbols are global."""
        deep: int = getattr(os, "RTLD_DEEPBIND", 0)
        if deep and self._clashes_on and hasattr(ctypes.CDLL(None), self._clashes_on):
            return deep
        return ctypes.DEFAULT_MODE

    def _candidates(self) -> Iterator[str]:
        for relative in self._in_packages:
            package, _, rest = relative.partition("/")
            spec = importlib.util.find_spec(package)
            for folder in (spec and spec.submodule_search_locations) or ():
                if os.path.isfile(path := os.path.join(folder, rest)):
                    yield path
        for name in self._names:
            yield from _files(name)

    def warn_unless_fitting(self, package: str, loaded: Loaded, stacklevel: int) -> None:
        version = _numbers(loaded.version or "")
        if not version or self.release is None or self.release not in self._releases:
            return
        oldest, newest = self._releases[self.release]
        fitting = [
            name for name, (first, _) in self._releases.items() if _numbers(first) <= version
        ]
        better = fitting[-1] if fitting else next(iter(self._releases))
        if version < _numbers(oldest) or (version > _numbers(newest) and better != self.release):
            advice = f"Generate bindings for it: tflite-bindgen generate --release {better} -o DIR"
            warnings.warn(
                f"{loaded.path} is version {loaded.version}, but {package} was generated for "
                f"{self.release}, which fits {oldest} to {newest}. Signatures and layouts may "
                f"differ. {advice if better != self.release else 'No recorded release fits it.'}",
                LibraryVersionWarning,
                stacklevel=stacklevel,
            )


def _files(name: str) -> Iterator[str]:
    """Yield what to ask the system's loader for, given a path, a file name or a bare name."""
    if os.path.dirname(name) or re.search(r"\.(so|dylib|dll)\b", name):
        yield os.path.abspath(name) if os.path.isfile(name) else name
        return
    yield _FILE_NAME.format(name)
    from ctypes.util import find_library  # slow to import, and seldom reached

    if found := find_library(name.removeprefix("lib")) or find_library(name):
        yield found


class Loaded:
    """A library that is in memory."""

    def __init__(self, handle: ctypes.CDLL, path: str) -> None:
        self._handle, self.path = handle, path
        self.version: str | None = None

    def exports(self, symbol: str) -> bool:
        try:
            return bool(self.address(symbol))
        except MissingSymbolError:
            return False

    def address(self, symbol: str) -> int:
        try:
            return ctypes.c_void_p.from_buffer(self._handle[symbol]).value or 0
        except AttributeError:
            version = f" (version {self.version})" if self.version else ""
            raise MissingSymbolError(f"{self.path}{version} does not export {symbol}") from None

    def bind(self, function: _F) -> _F:
        """Return a function of a generated package as this library implements it: a plug-in's."""
        bound: _F = vars(function)["_in_library_"](self)
        return bound

    def __repr__(self) -> str:
        return f"<library {self.path!r}, version {self.version}>"
