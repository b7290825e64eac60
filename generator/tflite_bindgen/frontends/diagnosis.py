"""Words a parser's complaint for someone who has to fix the header or the command."""

from __future__ import annotations

import os
import re
from pathlib import Path

from ..support.errors import BindgenError

_CPP = re.compile(
    rb"^[ \t]*(?:(?:class|namespace|using|enum\s+class)\s+\w|template\s*<|extern\s*\"C"
    rb"|(?:public|private|protected)\s*:|#\s*include\s*<\w+>)|^[^/*\n]*\w::\w",
    re.MULTILINE,
)
NOT_C = "this looks like C++, and only C headers can be bound"
_MISSING = re.compile(r"file not found|No such file")


def header_error(path: str, line: int, message: str, more: int = 0) -> BindgenError:
    """Add advice to a parser's message. Neither parser numbers its errors, so words must tell."""
    if not os.path.isfile(path):
        return BindgenError(message)
    lines = Path(path).read_bytes().splitlines()
    is_named_cpp = path.lower().endswith((".hpp", ".hh"))
    if is_named_cpp or _CPP.search(b"\n".join(lines[max(line - 2, 0) : line])):
        message += f"; {NOT_C}"
    elif _MISSING.search(message):
        message += "; name its include folder with -I"
    elif "nested too deeply" in message or "#include nested depth" in message:
        message += "; the headers include each other in a loop, so one lacks an include guard"
    elif "nesting level" in message:
        message += ", which is the limit"
    if b"\0" in b"".join(lines[:2]):
        message += "; the file is not UTF-8 text"
    rest = f" (and {more} more error{'s' if more > 1 else ''})" if more else ""
    return BindgenError(f"{path}:{line}: {message}{rest}", path)
