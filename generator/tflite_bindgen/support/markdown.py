"""Keeps text from a header as text in Markdown."""

from __future__ import annotations

import re


def _one_line(text: str) -> str:
    return text if text.isprintable() else "".join(e if e.isprintable() else " " for e in text)


def code(text: str) -> str:
    """Return a code span that is safe in a table cell."""
    fence, padding = "`" + max(re.findall("`+", text), default=""), " " if "`" in text else ""
    return fence + padding + _one_line(text).replace("|", "\\|") + padding + fence


def prose(text: str) -> str:
    text = _one_line(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"[\\`*\[\]|~$@#!]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)
