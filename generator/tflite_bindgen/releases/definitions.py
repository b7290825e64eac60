"""Finds where a source tree defines some functions, reading as few of its files as it can."""

from __future__ import annotations

import contextlib
import posixpath
import re
from collections.abc import Container, Iterator, Mapping
from pathlib import PurePosixPath

from ..support.errors import BindgenError
from .sources import Folder, Git, Source

_SUFFIXES = (".c", ".cc", ".cpp", ".cxx")
_DEEPEST = 8
_MOST_FETCHED = 400
"""A round with more files than this is not worth fetching."""
_TEST = re.compile(r"(^|[/_])(tests?|examples?|mocks?|fakes?|stubs?)[/_.]")
_NO_CODE = re.compile(r"""//.*|/\*[\s\S]*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""")
_CALLED = re.compile(r"(?<![\w:.>])(\w+)\s*(?=\()")
_UP_TO_BODY = re.compile(r"\([^{};]*\)\s*(?:noexcept\s*)?\{")


def definitions(source: Source, headers: Mapping[str, str]) -> dict[str, str]:
    """Given the header of each function, return `path:line` for those that are found."""
    found: dict[str, str] = {}
    if not headers:
        return found
    # A place is a convenience, so a file that cannot be had ends the search quietly.
    with contextlib.suppress(BindgenError, OSError):
        source, unread = _code_in(source)
        for is_likely in (_is_namesake, _is_beside, lambda path, header: True):
            lacking = {header for name, header in headers.items() if name not in found}
            paths = [path for path in unread if any(is_likely(path, each) for each in lacking)]
            if not paths or (isinstance(source, Git) and len(paths) > _MOST_FETCHED):
                continue
            unread = sorted(set(unread) - set(paths))
            places: dict[str, dict[str, int]] = {}
            for path, content in source.read(paths).items():
                for name, line in _defined_in(content, headers.keys() - found.keys()):
                    places.setdefault(name, {}).setdefault(path, line)
            for name, lines in places.items():
                nearness = {
                    each: len(posixpath.commonpath([each, headers[name]])) for each in lines
                }
                path = max(nearness, key=nearness.__getitem__)
                found[name] = f"{path}:{lines[path]}"
    return found


def _code_in(source: Source) -> tuple[Source, list[str]]:
    """Return the tree that has the code, and its files. An include folder has it in `../src`."""
    top = ""
    if isinstance(source, Folder) and source.root.name == "include":
        source, top = Folder(source.root.parent), "src/"
    paths = (each for n in range(_DEEPEST) for each in source.glob(f"{top}{'*/' * n}*.[cC]*"))
    return source, sorted(e for e in paths if e.lower().endswith(_SUFFIXES) and not _TEST.search(e))


def _is_namesake(path: str, header: str) -> bool:
    return PurePosixPath(path).stem == PurePosixPath(header).stem


def _is_beside(path: str, header: str) -> bool:
    return posixpath.dirname(path) == posixpath.dirname(header)


def _defined_in(content: bytes, names: Container[str]) -> Iterator[tuple[str, int]]:
    text = _NO_CODE.sub(lambda each: "\n" * each[0].count("\n"), content.decode("latin-1"))
    for called in _CALLED.finditer(text):
        rest = _UP_TO_BODY.match(text, called.end()) if called[1] in names else None
        # In `if (f(x)) {`, one more bracket closes than opens.
        if rest and rest[0].count("(") == rest[0].count(")"):
            yield called[1], text.count("\n", 0, called.start()) + 1
