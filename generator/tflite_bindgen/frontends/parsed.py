"""An API that still knows the files that it was read from, which no stored one does."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..model import ir


@dataclass(frozen=True, eq=False)
class Parsed(ir.Api):
    files: dict[str, str] = field(default_factory=dict, repr=False)
    """The name of each file, by its path."""

    def __eq__(self, other: object) -> bool:
        facts = ("target", "headers", "declarations")
        return all(getattr(self, each) == getattr(other, each, None) for each in facts)

    __hash__ = ir.Api.__hash__


def files_of(api: ir.Api) -> dict[str, str]:
    return api.files if isinstance(api, Parsed) else {}
