"""Keeps text from a header as text in Markdown."""

from __future__ import annotations

import re


def _one_line(text: str) -> str:
    return "".join(each if each.isprintable() else " " for each in text)


def code(text: str) -> str:
    """Return a code span that is safe in a table cell."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " * ("`" in text)
    return fence + padding + _one_line(text).replace("|", "\\|") + padding + fence


def prose(text: str) -> str:
    text = _one_line(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"[\\`*\[\]|~$@#!]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)
