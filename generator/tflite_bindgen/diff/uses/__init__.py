"""Finds the lines of a user's Python code that a set of changes breaks."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ..change import Change
from ..compare import Diff
from .meaning import Use
from .package import Package
from .program import Program, as_python
from .reader import Reader


class Scan(NamedTuple):
    """What a program does with one package."""

    uses: dict[Use, Change | None]
    """The broken uses, in order, each with its finding. A header's module that is gone has none."""
    is_imported: bool


def scan(paths: Sequence[Path], diffs: Mapping[str, Diff]) -> dict[str, Scan]:
    """`diffs` and the result go by the name that the program imports."""
    program = Program(paths, [Package(name, diff) for name, diff in diffs.items()])
    facts, readers = program.facts, {}
    facts.waiting = dict.fromkeys(program.trees)
    while facts.waiting:
        file = facts.reading = next(iter(facts.waiting))
        del facts.waiting[file]
        readers[file] = Reader(file, program)
        with as_python(file):
            readers[file].visit(program.trees[file])
    uses = {key: change for each in readers.values() for key, change in each.uses.items()}
    for name, use in [key for key in uses if key[1].certain]:
        uses.pop((name, use._replace(certain=False)), None)
    imported = {name for each in readers.values() for name in each.imports.packages}
    return {
        name: Scan({key[1]: uses[key] for key in sorted(uses) if key[0] == name}, name in imported)
        for name in diffs
    }
