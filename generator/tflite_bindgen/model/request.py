"""What to parse, and where its includes are looked for."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..support import paths
from ..support.errors import BindgenError
from .choice import Choice
from .flags import FOLDERS, anchored, check_define, implied_macros, standard, values
from .targets import TARGETS, Target, host_name
from .validation import MAX_FILE_BYTES

_MACOS_SDK = "/Library/Developer/CommandLineTools/SDKs/MacOSX.sdk"


@dataclass(frozen=True)
class Request:
    headers: tuple[Path, ...]
    include_dirs: tuple[Path, ...] = ()
    defines: tuple[str, ...] = ()
    hosted: bool = True
    """Whether the host's target sees the host's C library, rather than only our stand-ins."""
    includes: tuple[str, ...] = ()
    """Read first, and not bound: absolute paths, or names to find on the include path."""
    stand_ins: Path | None = None
    """A folder of headers that serve where the real ones are missing, and are not bound."""
    exported: frozenset[str] = frozenset()
    """Symbols that the library is known to have, even if the headers only declare them inline."""
    compilers: Mapping[str, str] = field(default_factory=dict)
    """The compiler to parse as, for each system that is not to have its usual one."""
    with_comments: bool = True
    flags: tuple[str, ...] = ()
    """A build's further flags, which count after `defines`. `with_flags` adds them."""
    choice: Choice = field(default_factory=dict)

    def with_flags(self, flags: Iterable[str]) -> Request:
        """Add sifted flags, whose relative paths count from the current folder."""
        flags = anchored(flags, Path())
        return replace(
            self,
            include_dirs=(*self.include_dirs, *map(Path, values(flags, "-I"))),
            includes=(*self.includes, *values(flags, "-include")),
            flags=(*self.flags, *(e for e in flags if not e.startswith(("-I", "-include")))),
        )

    def check(self) -> None:
        for header in self.headers:
            if not header.is_file():
                cause = "is not a file" if header.exists() else "no such file"
                raise BindgenError(f"{header}: {cause}")
            if header.stat().st_size > MAX_FILE_BYTES:
                cause = f"larger than the limit of {MAX_FILE_BYTES >> 20} MiB"
                raise BindgenError(f"{header}: {cause}", str(header))
        for folder in self.include_dirs:
            if not folder.is_dir():
                raise BindgenError(f"{folder}: no such include folder")
        for define in self.defines:
            check_define(define)
        for path in (*self.headers, *self.include_dirs) if self.stand_ins else ():
            if Path(os.path.abspath(path)).is_relative_to(str(self.stand_ins)):
                raise BindgenError(
                    f"{path}: lies among the preset's stand-ins, which are not bound; "
                    "give those a folder of their own"
                )
        for name in self.includes:
            folders = [folder for each in TARGETS.values() for folder in self.system_dirs(each)]
            folders += [*map(str, self.include_dirs), *values(self.flags, *FOLDERS)]
            if not any(os.path.isfile(os.path.join(folder, name)) for folder in folders):
                raise BindgenError(
                    f"{name}: the forced include is no file, and is not on the include path"
                )

    def main_file(self) -> str:
        """Return C source that includes the forced includes, then each named header once."""
        names = dict.fromkeys(os.path.abspath(header) for header in self.headers)
        return "".join(
            f'#include "{each}"\n'
            if os.path.isabs(each) and '"' not in each
            else f"#include <{each}>\n"
            for each in (*self.includes, *names)
        )

    def stand_in_dirs(self) -> list[str]:
        return [str(self.stand_ins)] if self.stand_ins else []

    def system_dirs(self, target: Target) -> list[str]:
        first, last = values(self.flags, "-isystem"), values(self.flags, "-idirafter")
        return [*first, *self.standard_dirs(target), *last]

    def standard_dirs(self, target: Target) -> list[str]:
        """Return the folders that are searched without any flag."""
        host = _host_dirs(target) if self.hosted and target.name == host_name() else []
        compiler = paths.SYSROOT / "compiler"
        # A header exists only for its own targets, since `__has_include` can ask.
        parts = ("", *target.processor.headers, target.system)
        ours = dict.fromkeys(str(compiler / part) for part in parts if (compiler / part).is_dir())
        return [*ours, *host, *self.stand_in_dirs(), str(paths.SYSROOT / "libc")]

    def options(self, target: Target) -> list[str]:
        """Return the preprocessor's options, which clang and gcc spell alike."""
        flags = ["-x", "c", f"-std={standard(self.flags) or 'gnu17'}", "-nostdinc"]
        flags += [flag for flag in self.flags if flag.startswith("-iquote")]
        flags += [f"-I{os.path.abspath(folder)}" for folder in self.include_dirs]
        flags += [f"-isystem{folder}" for folder in self.system_dirs(target)]
        flags += implied_macros(self.flags, target)
        flags += [f"-D{define}" for define in self.defines]
        return flags + [flag for flag in self.flags if flag.startswith(("-D", "-U"))]


def _host_dirs(target: Target) -> list[str]:
    # The folder of one processor's headers is named after a shorter triple.
    own = re.sub(r"v7|-unknown|\d+$", "", target.triple)
    folders = {
        "linux": ["/usr/local/include", f"/usr/include/{own}", "/usr/include"],
        "android": [f"{sys.base_prefix}/include/{own}", f"{sys.base_prefix}/include"],
        "macos": ["/usr/local/include", os.environ.get("SDKROOT", _MACOS_SDK) + "/usr/include"],
        "windows": os.environ.get("INCLUDE", "").split(os.pathsep),
    }[target.system]
    return [folder for folder in folders if os.path.isdir(folder)]
