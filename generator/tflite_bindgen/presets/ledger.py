"""Keeps account of a preset's statements, so that none is dropped without a word."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from .statements import MisfitError, Statement


class Ledger:
    def __init__(self, statements: Iterable[Statement]) -> None:
        self.statements = list(dict.fromkeys(statements))
        self.applied: set[Statement] = set()
        self.misfits: dict[Statement, dict[str, str]] = {}
        """For each statement, why it cannot hold for a declaration that it names."""

    def trying(self, statement: Statement, declaration: str) -> _Trial:
        """Return a context that notes the statement as applied, or else its MisfitError."""
        return _Trial(self, statement, declaration)


@dataclass(slots=True)
class _Trial:
    ledger: Ledger
    statement: Statement
    declaration: str

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if error is None:
            self.ledger.applied.add(self.statement)
        elif isinstance(error, MisfitError):
            self.ledger.misfits.setdefault(self.statement, {})[self.declaration] = str(error)
        return isinstance(error, MisfitError)


class Unapplied(NamedTuple):
    """A statement that had no effect on some declarations that it names, or on any."""

    statement: Statement
    misfits: dict[str, str]
    applies_elsewhere: bool

    def __str__(self) -> str:
        reasons = "; ".join(f"{name}: {reason}" for name, reason in self.misfits.items())
        verdict = "does not apply to all" if self.applies_elsewhere else "matches nothing"
        return f"{verdict}: {self.statement}{f' ({reasons})' if reasons else ''}"


def unapplied(ledgers: Sequence[Ledger]) -> list[Unapplied]:
    """Sum up the ledgers of one preset: one for each target, or for each release."""
    found = []
    for statement in ledgers[0].statements:
        applied = any(statement in ledger.applied for ledger in ledgers)
        misfits = {k: v for each in ledgers for k, v in each.misfits.get(statement, {}).items()}
        if misfits or not applied:
            found.append(Unapplied(statement, misfits, applied))
    return found
