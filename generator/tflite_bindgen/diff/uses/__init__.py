"""Finds the lines of a user's Python code that a set of changes breaks."""

from __future__ import annotations

import ast
import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ...support.errors import BindgenError
from ..change import Change
from ..compare import Diff
from .meaning import Use
from .package import Package
from .reader import read


class Scan(NamedTuple):
    """What a program does with one package."""

    uses: dict[Use, Change | None]
    """The broken uses, in order, each with its finding. A header's module that is gone has none."""
    is_imported: bool


def _python_files(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
    for folder, folders, files in os.walk(path):
        visible = sorted(each for each in folders if not each.startswith("."))
        folders[:] = [] if "pyvenv.cfg" in files else visible
        yield from (Path(folder, name) for name in sorted(files) if name.endswith(".py"))


def scan(paths: Sequence[Path], diffs: Mapping[str, Diff]) -> dict[str, Scan]:
    """`diffs` and the result go by the name that the program imports."""
    packages = [Package(name, diff) for name, diff in diffs.items()]
    uses: dict[tuple[str, Use], Change | None] = {}
    imported = set()
    for file in (each for path in paths for each in _python_files(path)):
        source = file.read_bytes()
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                tree = ast.parse(source)
                for package in packages:
                    reader = read(str(file), tree, package)
                    uses |= reader.uses
                    imported |= {package.name} if reader.imports_package else set()
        except (SyntaxError, ValueError, RecursionError) as error:
            line = f":{error.lineno}" if getattr(error, "lineno", None) else ""  # type: ignore[union-attr]
            raise BindgenError(
                f"{file}{line}: cannot be read as Python: {getattr(error, 'msg', error)}"
            ) from None
    return {
        name: Scan({key[1]: uses[key] for key in sorted(uses) if key[0] == name}, name in imported)
        for name in diffs
    }
