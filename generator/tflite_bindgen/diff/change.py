"""One finding of the diff."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..model import ir
from ..model.c_text import declare
from .rules import RULES, VERDICTS


@dataclass
class Change:
    kind: str
    symbol: str
    """The name in the old API, or in the new one if it is new."""
    detail: str = ""
    members: tuple[str, ...] = ()
    """The fields or parameters concerned."""
    renamed_to: str | None = None
    moved: list[str] = field(default_factory=list)
    """The offsets and sizes that changed as a result."""
    reaches: list[str] = field(default_factory=list)
    objects: list[str] = field(default_factory=list)
    """The dotted names that it hits in the old module `objects`."""
    targets: list[str] = field(default_factory=list)
    accepted: str | None = None
    """The reason, if someone accepted the finding."""
    header: str | None = None
    line: int | None = None
    """Where the new side declares it, or the old one if it is gone."""
    file: str | None = None
    """The header's path, as the user would open it."""

    @property
    def abi(self) -> str:
        return RULES[self.kind].abi

    @property
    def python(self) -> str:
        return RULES[self.kind].python

    @property
    def verdict(self) -> str:
        return max(self.abi, self.python, key=VERDICTS.index)


def retyped(old: ir.Type, new: ir.Type, name: str = "") -> str:
    return f"{declare(old, name)} -> {declare(new, name)}"
