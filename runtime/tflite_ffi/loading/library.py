"""Finds and loads a shared library."""

from __future__ import annotations

import contextlib
import ctypes
import importlib.util
import itertools
import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from ..errors import LibraryNotFoundError, MissingSymbolError
from ..target import TARGET
from .fit import Fit
from .linking import find_symbol, link
from .machine import is_for_another, lacks

_F = TypeVar("_F", bound=Callable[..., Any])
_FILE_NAME = {"win32": "{}.dll", "darwin": "lib{}.dylib"}.get(sys.platform, "lib{}.so")
_OWN_FOLDER = "$ORIGIN/"


class Library:
    """Where to look for a library, and how to ask for its version.

    `names` are library names or paths, and `in_packages` files inside installed Python packages.
    The first of them that serves is loaded, with all of `together`. A path that starts with
    `$ORIGIN/` is in the package's own folder. `sonames` has what the system's loader is asked for
    in place of a name, or of a path that is gone.
    `needs` has, by the end of a file's path, the processor's features for each target, and a hint.
    With `errno`, each call saves it for `ctypes.get_errno`, and likewise Windows' last error.
    `retired` takes what a package of interface 1 passes, so that `Package` gets to refuse it.
    """

    def __init__(
        self,
        *variables: str,
        names: Sequence[str] = (),
        in_packages: Sequence[str] = (),
        together: Sequence[str] = (),
        sonames: Mapping[str, str] = {},
        needs: Mapping[str, Mapping[str, Any]] = {},
        hint: str = "",
        errno: bool = True,
        version_function: str | None = None,
        clashes_on: str | None = None,
        abi_version_function: str | None = None,
        **retired: object,
    ) -> None:
        self._variables, self._names, self._in_packages = variables, names, in_packages
        self._together, self._sonames = together, sonames
        self._needs, self._clashes_on, self.errno = needs, clashes_on, errno
        self._hint, self._version_function = hint, version_function
        self._abi_version_function = abi_version_function

    @property
    def variable(self) -> str:
        """The environment variable that chooses the library."""
        return next(filter(os.environ.get, self._variables), self._variables[0])

    def open(
        self,
        package: str,
        path: str | os.PathLike[str] | None,
        is_wanted: Callable[[Loaded], bool] | None,
    ) -> Loaded:
        """Load `path`, else what the environment variable names, else the first that serves.

        Without `is_wanted` it is a plug-in, which need export nothing.
        """
        variable = self.variable
        chosen = os.fspath(path) if path is not None else os.environ.get(variable)
        failures = {} if chosen or path is not None else {variable: "it is not set"}
        hint, broken = self._hint, None
        places, others = self._choices(package, chosen, is_plug_in=is_wanted is None)
        accompanying = [each for files in others for each in files]
        for file, carrier, absence in places:
            if broken and carrier != broken:
                break
            if absence:
                failures[file] = absence
            elif unmet := next(filter(None, map(self.unmet_need, [file, *accompanying])), None):
                failures[file], hint = unmet[0], unmet[1] or hint
            else:
                try:
                    loaded = self._linked(file, others)
                except OSError as error:
                    # PyInstaller wraps the loader's error in one of its own.
                    failures[file] = str(error.__cause__ or error).removeprefix(f"{file}: ")
                    if carrier and not is_for_another(file, error):
                        broken = carrier
                    continue
                loaded.version = self._version_of(loaded)
                if loaded.version is not None or is_wanted is None or is_wanted(loaded):
                    return loaded
                failures[file] = f"it exports none of the functions of {package}"
                if carrier:
                    self._free_its_name(loaded)
        source = f" that {variable} names" if chosen and path is None else ""
        lines = [f"{package} cannot load the shared library{source}."]
        lines += [f"  tried {place}: {reason}" for place, reason in failures.items()]
        if broken:
            hint = ""
            lines += [f"The library of {broken} does not load, and no other is taken in its place."]
        lines += [f"Set {variable} to the library's path, or call {package}.load(path)."]
        failure = LibraryNotFoundError("\n".join([*lines, hint]).strip())
        failure.failures = failures
        raise failure

    def _choices(
        self, package: str, chosen: str | None, *, is_plug_in: bool
    ) -> tuple[Iterator[_Place], list[list[str]]]:
        """Return the places to try for the first library, and the files to try for each other."""
        places, rest = self._places(package), _frozen_with(package)[1:] or self._together
        is_one = not chosen or not rest or os.path.isfile(chosen)
        given = filter(None, [chosen] if is_one else str(chosen).split(os.pathsep))
        stems, replaced, added = list(map(_stem, self._together)), {}, []
        for each in given:
            if _stem(each) in stems:
                replaced[stems.index(_stem(each))] = each
            else:
                added.append(each)
        if added:
            places = map(_Place, _files(added[0]))
            is_known = _stem(added[0]) in map(_stem, [*self._in_packages, *self._names])
            rest = () if is_plug_in and is_one and not is_known else rest
        others = [
            _files(replaced[place]) if place in replaced else self._files(package, name)
            for place, name in enumerate(rest)
        ]
        return places, list(map(list, [*others, *map(_files, added[1:])]))

    def _linked(self, first: str, others: list[list[str]]) -> Loaded:
        """Load a file with one of each of `others`. The error is that of the last attempt."""
        *earlier, last = ((first, *each) for each in itertools.product(*others))
        for files in earlier:
            with contextlib.suppress(OSError):
                return Loaded(link(files, self._mode()), files)
        return Loaded(link(last, self._mode()), last)

    def unmet_need(self, file: str) -> tuple[str, str] | None:
        """Return why this processor cannot run a file, and the preset's way out."""
        if os.path.dirname(file) and not os.path.isfile(file):
            return None
        for ending, needs in self._needs.items():
            paths = (os.path.abspath(file), os.path.realpath(file)) if TARGET in needs else ()
            if any(each.endswith(f"/{ending}") for each in paths):
                lacking = " and ".join(filter(lacks, needs[TARGET]))
                if lacking and not is_for_another(file):
                    cause = f"it needs a processor with {lacking}, which this one lacks"
                    return cause, needs.get("hint", "")
        return None

    def _free_its_name(self, loaded: Loaded) -> None:
        """Unload a file if the system's loader would answer with it for one of `names`."""
        if os.path.basename(loaded.path) in (
            self._sonames.get(each) or next(_files(each)) for each in self._names
        ):
            unload = "FreeLibrary" if sys.platform == "win32" else "dlclose"
            for each in loaded._handles:
                getattr(sys.modules["_ctypes"], unload)(each._handle)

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

    def _places(self, package: str) -> Iterator[_Place]:
        yield from (_Place(each, "this program") for each in _frozen_with(package)[:1])
        for carrier, group in itertools.groupby(self._in_packages, lambda e: e.partition("/")[0]):
            files = [each.partition("/")[2] for each in group]
            spec = importlib.util.find_spec(carrier)
            folders = (spec and spec.submodule_search_locations) or ()
            paths = [os.path.join(folder, file) for file in files for folder in folders]
            if found := list(filter(os.path.isfile, paths)):
                yield from (_Place(each, carrier) for each in found)
            else:
                absence = f"it has no {' or '.join(files)}" if spec else "it is not installed"
                yield _Place(f"the package {carrier}", carrier, absence)
        for name in self._names:
            for file in self._files(package, name):
                is_own = name.startswith(_OWN_FOLDER) and os.path.isfile(file)
                yield _Place(file, package if is_own else None)

    def _files(self, package: str, name: str) -> Iterator[str]:
        """Yield what to ask the system's loader for, given one of the package's own names."""
        soname = self._sonames.get(name)
        if name.startswith(_OWN_FOLDER):
            file = name.removeprefix(_OWN_FOLDER)
            paths = [os.path.join(each, file) for each in sys.modules[package].__path__]
            yield os.path.abspath(next(filter(os.path.isfile, paths), paths[0]))
        elif soname and os.path.dirname(name):
            yield from _files(name) if os.path.isfile(name) else (name, soname)
        elif soname and TARGET.startswith("linux-"):
            yield soname
        else:
            yield from _files(name)


class _Place(NamedTuple):
    file: str
    carrier: str | None = None
    """The Python package, or the frozen program, that it is in."""
    absence: str = ""
    """Why there is nothing to load."""


def _frozen_with(package: str) -> list[str]:
    """Return the libraries that `tflite_freeze` put into this PyInstaller program, if it is one."""
    top = getattr(sys, "_MEIPASS", None)
    if not (top and os.path.isfile(note := os.path.join(top, f"{package}.library"))):
        return []
    with open(note, "rb") as file:
        files = os.fsdecode(file.read()).split("\0")
    # One without a folder is left to the system, as the C library is.
    return [os.path.join(top, each) if os.path.dirname(each) else each for each in files]


def _stem(name: str) -> str:
    """Return a library's name as `-l` takes it."""
    return re.sub(r"^lib|(\.\d+)*\.(so|dylib|dll)\b.*", "", os.path.basename(name))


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
    """A library that is in memory, as a package's `load` gives it."""

    _unchecked_: Callable[[str], Any]

    def __init__(self, handles: Sequence[ctypes.CDLL], paths: Sequence[str]) -> None:
        """Internal."""
        self._handles, self.path = handles, paths[0]
        self.paths = tuple(paths)
        """`path`, and the libraries that serve together with it."""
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
        for handle in self._handles:
            if (found := find_symbol(handle, symbol)) is not None:
                return found
        raise MissingSymbolError(f"{self.description} does not export {symbol}")

    @property
    def description(self) -> str:
        files = " with ".join(self.paths)
        return f"{files} (version {self.version})" if self.version else files

    def bind(self, function: _F) -> _F:
        """Return a function of a generated package as this library implements it: a plug-in's."""
        bound: _F = vars(function)["_in_library_"](self)
        return bound

    def __repr__(self) -> str:
        return f"<library {self.path!r}, version {self.version}>"
