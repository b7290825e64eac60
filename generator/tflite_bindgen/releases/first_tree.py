"""What `init` works out from headers alone: the tree that they lie in, and their prefix."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from .sources import system_folders

_QUOTED = re.compile(rb'#\s*include\s*"([\w./+-]+)"')
_WORD_END = re.compile(r"(?<=[a-z0-9])(?=[A-Z])")


def top_of(headers: Sequence[Path], include_dirs: Iterable[Path]) -> Path:
    """Return the folder to record: an include folder that has the headers, else their own."""
    files = {Path(os.path.abspath(each)) for each in headers}
    unread = list(files)
    while unread:  # a path such as "../common/base.h" widens the tree
        file = unread.pop()
        for name in _QUOTED.findall(file.read_bytes()):
            included = Path(os.path.normpath(file.parent / name.decode()))
            if included not in files and included.is_file():
                files.add(included)
                unread.append(included)
    common = Path(os.path.commonpath([each.parent for each in files]))
    given = sorted(Path(os.path.abspath(each)) for each in include_dirs)
    searched = [*given, *sorted(system_folders(), reverse=True)]
    return next(filter(common.is_relative_to, searched), common)


def prefix_of(functions: Sequence[str]) -> str | None:
    """Return what nearly all names start with: a word and `_`, or words in camel case."""
    starts: Counter[str] = Counter()
    for name in functions:
        if word := re.match(r"_*[^_]+_(?=.)", name):
            starts[word[0]] += 1
        else:
            starts.update(name[: end.start()] for end in _WORD_END.finditer(name))
    shared = [each for each, count in starts.items() if count >= max(2, 0.8 * len(functions))]
    return max(shared, key=len, default=None)
