"""Finds the versions of symbols that headers pin."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from ...model.targets import Target
from ..tokens import literal_bytes, tokenize
from ..versions import pinned_by
from . import native
from .native import Cursor
from .unit import Unit

_ATTRIBUTE = re.compile(rb"symver(__)?\s*\(")
_MARK = "_bindgen_symver "
# clang drops gcc's attribute, silently in a system header, and keeps an annotation.
_AS_ANNOTATION = tuple(
    f'{e}(...)=annotate("{_MARK}" __VA_ARGS__)' for e in ("symver", "__symver__")
)


def _strings(cursor: Cursor) -> list[str]:
    literals = (each for each in tokenize(native.printed(cursor)) if each.startswith('"'))
    return [literal_bytes(each).decode(errors="replace") for each in literals]


def pins(
    unit: Unit, target: Target, declarations: Iterable[Cursor], files: Iterable[str]
) -> Iterator[tuple[str, str]]:
    """Yield each plain symbol with a versioned one."""
    for cursor in declarations:
        if cursor.kind == native.UNEXPOSED:  # which a file's `asm` is
            yield from pinned_by("".join(_strings(cursor)))
    texts = (Path(file).read_bytes() for file in files)
    if unit.compiler.family != "gcc" or not any(map(_ATTRIBUTE.search, texts)):
        return
    request = replace(unit.request, defines=(*unit.request.defines, *_AS_ANNOTATION))
    for cursor in Unit(request, target, c23=unit.c23).cursors:
        if cursor.kind in (native.FUNCTION, native.VARIABLE) and native.has_attributes(cursor):
            for text in map(native.spelling, native.children(cursor)):
                if text.startswith(_MARK):
                    yield native.symbol_of(cursor).removeprefix("\x01"), text.removeprefix(_MARK)
