"""Finds the comment that belongs to a declaration, from the text of its header."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Sequence
from pathlib import Path

_COMMENT_OR_STRING = re.compile(
    r"""//[^\n]*(?:(?<=\\)\n[^\n]*)*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""", re.DOTALL
)
_LICENCE = re.compile(r"Copyright\b(?<!\wCopyright)|SPDX-License-Identifier")
_CONDITION = re.compile(r"#\s*if")
_LONGEST_DECLARATION = 40


class Comments:
    def __init__(self, path: str) -> None:
        text = Path(path).read_text(encoding="utf-8-sig", errors="replace")
        self._starting: dict[int, tuple[int, str]] = {}
        """The column and text of the last comment that starts on each line."""
        self._start_of: dict[int, int] = {}
        """For each line on which a comment ends, the line on which it starts."""
        line, done, code = 1, 0, list[str]()
        for match in _COMMENT_OR_STRING.finditer(text):
            if (comment := match[0])[0] == "/":
                start = match.start()
                before, breaks = text[done:start], comment.count("\n")
                code += before, "\n" * breaks
                line += before.count("\n")
                column = start - text.rfind("\n", start - 200 if start > 200 else 0, start)
                self._starting[line] = column, comment
                self._start_of[line + breaks] = line
                line, done = line + breaks, match.end()
        self._code = ["", *map(str.strip, "".join([*code, text[done:]]).split("\n"))]

    def at(self, line: int, *, member: bool = False) -> str:
        """Return the comments above and beside the declaration whose name is on a line."""
        if not 0 < line < len(self._code):
            return ""
        first = last = line
        ends = ";{}," if member else ";{}"
        while first > 1 and self._continues(first - 1, ends):
            first -= 1
        # A comment above the line with a record's `{` is the record's, not its first member's.
        above = "" if member and "{" in self._code[first] else self._above(first)
        while last + 1 < len(self._code) and last - line < _LONGEST_DECLARATION:
            if self._code[last].endswith((";", "{", "}")) or self._balanced(first, last, member):
                break
            last += 1
        beside = self._beside(last) if last in self._starting else ""
        return f"{above}\n\n{beside}" if above and beside else above or beside

    def _continues(self, line: int, ends: str) -> bool:
        code = self._code[line]
        if not code or code[-1] in ends or code[-1] == ")":
            return False
        return not (code.startswith("#") or self._code[line - 1].endswith("\\"))  # a directive

    def _balanced(self, first: int, last: int, member: bool) -> bool:
        text = "".join(self._code[first : last + 1])
        return member and text.count("(") == text.count(")") and not text.endswith(")")

    def _above(self, line: int) -> str:
        parts: list[str] = []
        line -= 1
        while (
            line > 0 and _CONDITION.match(self._code[line]) and "define" not in self._code[line + 1]
        ):
            line -= 1
        while line in self._start_of and not self._code[start := self._start_of[line]]:
            if self._continues_trailing(start):
                break
            parts.append(self._starting[start][1])
            line = start - 1
        text = _clean(parts[::-1])
        return "" if _LICENCE.search(text) else text

    def _continues_trailing(self, line: int) -> bool:
        """Whether a comment that stands alone is lined up under one that follows code."""
        column, text = self._starting[line]
        if text.startswith(("///<", "//!<")):
            return True
        while self._starting.get(line - 1, (0, ""))[0] == column > 1:
            line -= 1
            if self._code[line]:
                return True
        return False

    def _beside(self, line: int) -> str:
        parts = [self._starting[line][1]]
        while (line := line + 1) in self._starting:
            if self._code[line] or not self._continues_trailing(line):
                break
            parts.append(self._starting[line][1])
        return _clean(parts)


def _clean(comments: Sequence[str]) -> str:
    if not comments:
        return ""
    lines = []
    for comment in comments:
        if comment.startswith("//"):
            lines += comment[2:].lstrip("/!").removeprefix("<").split("\n")
        else:
            first, *rest = re.sub(r"^[*!]*<?|\*+$", "", comment[2:-2]).split("\n")
            if all(re.match(r"\s*(\*|$)", each) for each in rest):
                rest = [re.sub(r"^\s*\*+", "", each) for each in rest]
            block = [first.strip(), *textwrap.dedent("\n".join(rest)).split("\n")]
            lines += [" " + each for each in (block if rest else block[:1])]
    return textwrap.dedent("\n".join(each.expandtabs(4).rstrip() for each in lines)).strip("\n")
