"""Decides which of the included headers are bound, and what each is called."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from ..model import ir
from ..model.flags import values
from ..model.request import Request
from ..model.targets import Target
from ..support import paths

# The first part of the path of each C, POSIX, glibc and kernel header.
_LIBC = """
    aio alloca ar argp arpa asm asm-generic assert bits byteswap complex cpio crypt ctype dirent
    dlfcn elf endian err errno error execinfo fcntl features features-time64 fenv float fmtmsg
    fnmatch fts ftw getopt glob gnu grp iconv ifaddrs inttypes iso646 langinfo libgen libintl
    limits link linux locale mach machine malloc math memory mntent monetary mqueue net netdb
    netinet netpacket nl_types obstack paths poll printf pthread pty pwd regex resolv rpc sched
    search semaphore setjmp shadow signal spawn stdalign stdarg stdatomic stdbool stdc-predef
    stddef stdint stdio stdio_ext stdlib stdnoreturn string strings sys syscall sysexits syslog
    tar termios tgmath threads time uchar ucontext ulimit unistd utime utmp utmpx values wait
    wchar wctype wordexp
"""
# The C library's inner headers that hold a public one's constants, and are bound along with it.
_LIBC_PART = re.compile(r"bits/(?!types|stdint-|pthreadtypes|floatn)|asm/|asm-generic/")
_COMMENT_OR_SPLICE = re.compile(rb"/\*(?s:.*?)\*/|//.*|\\\r?\n|\A\xef\xbb\xbf")


def _directives_alone(path: str) -> list[bytes] | None:
    """Return the names of a header's directives, unless it holds anything else."""
    text = _COMMENT_OR_SPLICE.sub(b" ", Path(path).read_bytes())
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    if not all(line.startswith(b"#") for line in lines):
        return None
    return re.findall(rb"(?m)^#[ \t]*(\w+)", b"\n".join(lines))


def is_libc_name(name: str) -> bool:
    return name.partition("/")[0].removesuffix(".h") in _LIBC.split()


def _below(path: str, folders: Iterable[str]) -> list[str]:
    return [folder for folder in folders if path.startswith(folder.rstrip(os.sep) + os.sep)]


class Scope:
    """`includes` gives what each file includes, in order; the main file is called ""."""

    def __init__(
        self, request: Request, target: Target, includes: Mapping[str, Sequence[str]]
    ) -> None:
        self._includes, self._system = includes, request.system_dirs(target)
        self.with_comments = request.with_comments
        self._search = [os.path.abspath(folder) for folder in request.include_dirs]
        self._search += values(request.flags, "-iquote")
        self._standard = request.standard_dirs(target)
        named = [os.path.abspath(header) for header in request.headers]
        self._homes = list(dict.fromkeys(map(os.path.dirname, named)))
        self._stand_ins = [str(paths.SYSROOT), *request.stand_in_dirs()]
        self._forced = [os.path.dirname(each) for each in request.includes if os.path.isabs(each)]
        self.own: dict[str, str] = {}
        """The name of each bound header, by its path; included ones come first."""
        entries = includes.get("", ())[len(request.includes) :]
        self._named, self._seen = {*named, *entries}, set[str]()
        self._forced_files = includes.get("", ())[: len(request.includes)]
        wrapped = [each for path in entries for each in self._wrapped_by(path)]
        self._named.update(wrapped)
        self._roots = [*self._search, *self._homes, *map(os.path.dirname, wrapped)]
        for path in entries:
            self._visit(path, "")

    def _wrapped_by(self, path: str) -> list[str]:
        """Return the system's headers that a header stands for, if it declares nothing itself."""
        included = [
            each for each in self._includes.get(path, ()) if not _below(each, self._stand_ins)
        ]
        installed = [each for each in included if _below(each, self._system)]
        if not installed or self._is_libc(path) or not (directives := _directives_alone(path)):
            return []
        if libraries := [each for each in installed if not self._is_libc(each)]:
            return libraries
        # A header stands for those of the C library only if it does nothing but include them.
        after_includes = b" ".join(directives).partition(b"include")[2]
        return installed if installed == included and b"define" not in after_includes else []

    def _is_libc(self, path: str) -> bool:
        return bool(_below(path, self._standard)) and is_libc_name(self.name(path))

    def _visit(self, path: str, includer: str) -> None:
        if path not in self._seen and (path in self._named or self._belongs(path, includer)):
            self._seen.add(path)
            for included in self._includes.get(path, ()):
                self._visit(included, path)
            self.own[path] = self.name(path)

    def _belongs(self, path: str, includer: str) -> bool:
        roots = _below(path, self._roots)
        if _below(path, self._stand_ins):
            return False
        if self._is_libc(path):
            name, parent = self.name(path), self.name(includer)
            from_kernel = name.startswith("linux/") and parent.startswith("bits/")
            return self._is_libc(includer) and (from_kernel or bool(_LIBC_PART.match(name)))
        if system := _below(path, self._system):
            return any(_below(os.path.join(root, ""), system) for root in roots)
        # Outside of every root, it was included by a path such as "../common/base.h".
        return bool(roots) or path not in self._forced_files

    def name(self, path: str) -> str:
        """Return a header's name, which says nothing about this machine's folders."""
        if roots := _below(path, self._system) or _below(path, self._search):
            root = max(roots, key=len) if roots[0] in self._system else min(roots, key=len)
        else:
            root = os.path.commonpath(self._homes)
            root = (_below(path, [root, *self._forced]) or [self._root_above(path, root)])[0]
        return os.path.relpath(path, root).replace(os.sep, "/")

    def _root_above(self, path: str, home: str) -> str:
        """Return the nearest folder that gives an outlying header a name of its own."""
        if not os.path.isfile(path):
            return home
        root = Path(os.path.commonpath([home, path]))
        for folder in (root, *root.parents):
            name = os.path.relpath(path, folder)
            if not any(Path(each, name).exists() for each in (home, *self._search)):
                return str(folder)
        return str(root)

    def files(self) -> list[str]:
        """Return each file that was read, bound or not, but for stand-ins and forced includes."""
        read = dict.fromkeys(path for included in self._includes.values() for path in included)
        others = (path for path in read if path and path not in self._forced_files)
        return [*self.own, *(path for path in others if not _below(path, self._stand_ins))]

    def headers(self) -> tuple[ir.Header, ...]:
        def included(path: str) -> tuple[str, ...]:
            own = [self.own[each] for each in self._includes.get(path, ()) if each in self.own]
            return tuple(dict.fromkeys(own))

        return tuple(ir.Header(name, included(path)) for path, name in self.own.items())
