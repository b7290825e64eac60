"""A change's detail in Markdown, with the parameters that changed in bold."""

from __future__ import annotations

import difflib
import re

from ..support.markdown import code, prose
from .change import Change

_SIGNATURES = ("parameters-changed", "callback-signature-changed")
_SEPARATOR = re.compile(r"(, |[()]+)")


def marked(change: Change) -> str:
    label, colon, rest = change.detail.partition(": ")
    if colon and (label in change.members or (label, change.members) == ("result", ("return",))):
        return f"**{code(label)}**: {_difference(change.kind, rest)}"
    return _difference(change.kind, change.detail)


def _difference(kind: str, detail: str) -> str:
    sides = [_SEPARATOR.split(each) for each in detail.split(" -> ")]
    if kind not in _SIGNATURES or len(sides) != 2:
        return code(detail)
    # Each list alternates between words and separators.
    old, new = (parts[::2] for parts in sides)
    blocks = difflib.SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
    lines = []
    for side, parts in enumerate(sides):
        kept = {2 * (block[side] + n) for block in blocks for n in range(block.size)}
        shown = (
            prose(part) if place % 2 or place in kept or not part else f"**{prose(part)}**"
            for place, part in enumerate(parts)
        )
        lines.append(f"<code>{''.join(shown)}</code>")
    return "<br>→ ".join(lines)
