"""A preset: what a library's headers cannot say about it. docs/presets.md is the reference."""

from __future__ import annotations

import fnmatch
import keyword
import os
import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..model import choice
from ..model.flags import anchored, sift
from ..model.request import Request
from ..model.targets import COMPILERS, TARGETS, compiler_on
from ..support import toml_schema
from ..support.errors import BindgenError
from ..support.toml_schema import ANY_KEY
from . import statements
from .keys import KEYS

VERSION = 2
OWN_FOLDER = "$ORIGIN/"
"""How the path of a library inside the generated package starts."""
_NAMES, _NAME_BY_NAME = [str], {ANY_KEY: str}
_ON_LINUX = [each for each in TARGETS if each.startswith(("linux-", "android-"))]
"""The targets whose kernel the runtime can ask for the processor's features."""
_SCHEMA = {
    "compiler": (str, dict.fromkeys(COMPILERS, str)),
    "defines": _NAMES,
    "includes": _NAMES,
    "flags": _NAMES,
    "bind": dict.fromkeys(choice.KEYS, _NAMES),
    "stand_ins": str,
    "library": {
        "names": _NAMES,
        "in_packages": _NAMES,
        "together": _NAMES,
        "sonames": _NAME_BY_NAME,
        "needs": {ANY_KEY: {"hint": str} | dict.fromkeys(_ON_LINUX, _NAMES)},
        "hint": str,
        "errno": bool,
        "clashes_on": str,
        "version_function": str,
        "abi_version_function": str,
    },
    "source": {
        "roots": _NAME_BY_NAME,
        "headers": _NAMES,
        "exclude": _NAMES,
        "optional": _NAMES,
        "version_header": str,
        "package": str,
        "layers": _NAMES,
        "prefix": (str, [str]),
        "hosted": bool,
        "formulas": bool,
        "standalone": bool,
    },
    "evidence": {
        ANY_KEY: {
            "base": str,
            "versions": _NAMES,
            "exports": _NAMES,
            "like": {ANY_KEY: _NAMES},
            "without": {ANY_KEY: _NAMES},
            "symbols": _NAME_BY_NAME,
        }
    },
    "builds": {ANY_KEY: {"file": str, "target": str, "release": str, "lacks": _NAMES}},
    "errors": {ANY_KEY: (int, str)},
    "rename": _NAME_BY_NAME,
    "modules": _NAME_BY_NAME,
    "objects": {
        "prefix": (str, [str]),
        "words": _NAMES,
        "names": _NAME_BY_NAME,
        "also_called": {ANY_KEY: _NAMES},
        "getters": _NAMES,
        "methods": _NAMES,
        "counts": _NAME_BY_NAME,
        "dispensable": {ANY_KEY: _NAMES},
    },
    "records": {ANY_KEY: statements.OF_RECORDS},
    "functions": {ANY_KEY: {name: key.shape for name, key in KEYS.items()}},
    "types": {ANY_KEY: statements.OF_TYPES},
}


@dataclass(frozen=True)
class Preset:
    format: int = 1
    compiler: dict[str, str] = field(default_factory=dict)
    """By system, the compiler that built the library, where that is not the usual one."""
    defines: list[str] = field(default_factory=list)
    includes: list[str] = field(default_factory=list)
    """Forced includes: absolute paths, or names to find on the include path."""
    flags: list[str] = field(default_factory=list)
    """A build's flags, sifted."""
    bind: dict[str, list[str]] = field(default_factory=dict)
    stand_ins: Path | None = None
    """The folder of our own headers, for those that upstream's build would make."""
    library: dict[str, Any] = field(default_factory=dict)
    source: dict[str, Any] = field(default_factory=dict)
    evidence: dict[str, dict[str, Any]] = field(default_factory=dict)
    builds: dict[str, dict[str, Any]] = field(default_factory=dict)
    errors: dict[str, int | str] = field(default_factory=dict)
    rename: dict[str, str] = field(default_factory=dict)
    modules: dict[str, str] = field(default_factory=dict)
    objects: dict[str, Any] | None = None
    """None where there is no preset file, and so no module `objects`."""
    records: dict[str, dict[str, Any]] = field(default_factory=dict)
    functions: dict[str, dict[str, Any]] = field(default_factory=dict)
    types: dict[str, dict[str, Any]] = field(default_factory=dict)

    @property
    def roots(self) -> dict[str, str]:
        """By family of releases, the folder of a source tree that has the headers."""
        roots = self.source.get("roots") or {"": "."}
        return {family: Path(root).as_posix() for family, root in roots.items()}

    @property
    def prefixes(self) -> tuple[str, ...]:
        return _one_or_more(self.source.get("prefix", ()))

    @property
    def object_prefixes(self) -> tuple[str, ...]:
        return _one_or_more((self.objects or {}).get("prefix", self.prefixes))

    def stem_of(self, header: str) -> str:
        """Return what a header's module is named after, unless two headers have the same."""
        chosen = (name for each, name in self.modules.items() if fnmatch.fnmatchcase(header, each))
        return next(chosen, None) or posixpath.splitext(posixpath.basename(header))[0]

    def request(self, headers: Iterable[Path], include_dirs: Iterable[Path]) -> Request:
        """Return what a front end needs to parse some headers as this preset says."""
        return Request(
            tuple(headers),
            tuple(include_dirs),
            tuple(self.defines),
            includes=tuple(self.includes),
            stand_ins=self.stand_ins,
            compilers=self.compiler,
            choice=self.bind,
        ).with_flags(self.flags)

    @classmethod
    def load(cls, path: Path) -> Preset:
        document = toml_schema.read(path, _SCHEMA, VERSION)
        document["includes"] = [
            locate_include(name, path.parent) for name in document.get("includes", ())
        ]
        document["flags"] = anchored(sift(document.get("flags", ()), path), path.parent)
        document["compiler"] = _compilers(document.get("compiler", {}), path)
        if "stand_ins" in document:
            folder = Path(os.path.abspath(path.parent / document["stand_ins"]))
            document["stand_ins"] = folder
            if not folder.is_dir():
                raise BindgenError(f"{path}: stand_ins: {folder} is not a folder")
        for declaration, name in document.setdefault("objects", {}).get("names", {}).items():
            if not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII) or keyword.iskeyword(name):
                raise BindgenError(
                    f"{path}: objects.names.{declaration}: {name!r} is no public name"
                )
        for name, build in document.get("builds", {}).items():
            if absent := [key for key in ("file", "target", "release") if key not in build]:
                raise BindgenError(f'{path}: builds."{name}" needs {" and ".join(absent)}')
        for file, needs in document.get("library", {}).get("needs", {}).items():
            for feature in (each for target in _ON_LINUX for each in needs.get(target, ())):
                if not re.fullmatch(r"[a-z0-9_]+", feature):
                    raise BindgenError(
                        f'{path}: library.needs."{file}": {feature!r} is not spelled as a feature '
                        "in /proc/cpuinfo"
                    )
        library = document.get("library", {})
        if library.get("together") and not (library.get("names") or library.get("in_packages")):
            raise BindgenError(f"{path}: library.together needs library.names or in_packages")
        return cls(**document)


def _one_or_more(names: str | Iterable[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def _compilers(chosen: str | dict[str, str], path: Path) -> dict[str, str]:
    """Return the compiler by system. A single name counts for each system that has it."""
    if isinstance(chosen, str):
        family = chosen.partition("-")[0]
        systems = [system for system, families in COMPILERS.items() if family in families]
        chosen = dict.fromkeys(systems or COMPILERS, chosen)
    for system, name in chosen.items():
        compiler_on(system, name, f"{path}: compiler")
    return chosen


def locate_include(name: str, folder: Path) -> str:
    """As a compiler does, look for a forced include in one folder before the include path."""
    return os.path.abspath(folder / name) if os.path.isfile(folder / name) else name
