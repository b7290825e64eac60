"""Finds the lines of a user's Python code that a set of changes breaks."""

from __future__ import annotations

import ast
import os
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

from ...support.errors import BindgenError
from ..compare import Diff
from .meaning import Use
from .package import Package
from .reader import read


def _python_files(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
    for folder, folders, files in os.walk(path):
        visible = sorted(each for each in folders if not each.startswith("."))
        folders[:] = [] if "pyvenv.cfg" in files else visible
        yield from (Path(folder, name) for name in sorted(files) if name.endswith(".py"))


def find_uses(paths: Sequence[Path], package: str, diff: Diff) -> list[Use]:
    names = Package(package, diff)
    uses: set[Use] = set()
    for file in (each for path in paths for each in _python_files(path)):
        source = file.read_bytes()
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                uses |= read(str(file), ast.parse(source), names)
        except (SyntaxError, ValueError, RecursionError) as error:
            line = f":{error.lineno}" if getattr(error, "lineno", None) else ""  # type: ignore[union-attr]
            raise BindgenError(
                f"{file}{line}: cannot be read as Python: {getattr(error, 'msg', error)}"
            ) from None
    return sorted(uses)
