"""Decides which of the included headers are bound, and what each is called."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence

from ..model import ir
from ..model.targets import Target
from ..support import paths
from .request import Request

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


def _below(path: str, folders: Iterable[str]) -> list[str]:
    return [folder for folder in folders if path.startswith(os.path.join(folder, ""))]


class Scope:
    """`includes` gives what each file includes, in order; the main file is called ""."""

    def __init__(
        self, request: Request, target: Target, includes: Mapping[str, Sequence[str]]
    ) -> None:
        self._includes, self._system = includes, request.system_dirs(target)
        self._search = [os.path.abspath(folder) for folder in request.include_dirs]
        self._homes = [os.path.dirname(os.path.abspath(header)) for header in request.headers]
        self._stand_ins = [str(paths.SYSROOT), *request.stand_in_dirs()]
        self._forced = [os.path.dirname(each) for each in request.includes if os.path.isabs(each)]
        self.own: dict[str, str] = {}
        """The name of each bound header, by its path; included ones come first."""
        named = [os.path.abspath(header) for header in request.headers]
        entries = includes.get("", ())[len(request.includes) :]
        self._named, self._seen = {*named, *entries}, set[str]()
        for path in entries:
            self._visit(path)

    def _visit(self, path: str) -> None:
        if path not in self._seen and (path in self._named or self._belongs(path)):
            self._seen.add(path)
            for included in self._includes.get(path, ()):
                self._visit(included)
            self.own[path] = self.name(path)

    def _belongs(self, path: str) -> bool:
        roots = _below(path, self._search + self._homes)
        if _below(path, self._stand_ins):
            return False
        if system := _below(path, self._system):
            first = os.path.relpath(path, max(system, key=len)).split(os.sep)[0]
            inside = [root for root in roots if _below(os.path.join(root, ""), system)]
            return bool(inside) and first.removesuffix(".h") not in _LIBC.split()
        return bool(roots)

    def name(self, path: str) -> str:
        """Return a header's name, which says nothing about this machine's folders."""
        if roots := _below(path, self._system) or _below(path, self._search):
            root = max(roots, key=len) if roots[0] in self._system else min(roots, key=len)
        else:
            root = os.path.commonpath(self._homes)
            root = (_below(path, [root, *self._forced]) or [root])[0]
        return os.path.relpath(path, root).replace(os.sep, "/")

    def headers(self) -> tuple[ir.Header, ...]:
        def included(path: str) -> tuple[str, ...]:
            own = [self.own[each] for each in self._includes.get(path, ()) if each in self.own]
            return tuple(dict.fromkeys(own))

        return tuple(ir.Header(name, included(path)) for path, name in self.own.items())
