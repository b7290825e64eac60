"""A preset: what a library's headers cannot say about it. docs/presets.md is the reference."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..support import toml_schema
from ..support.toml_schema import ANY_KEY
from . import statements

VERSION = 2
_NAMES, _NAME_BY_NAME = [str], {ANY_KEY: str}
_SCHEMA = {
    "defines": _NAMES,
    "library": {"names": _NAMES, "in_packages": _NAMES, "hint": str, "version_function": str},
    "source": {
        "roots": _NAME_BY_NAME,
        "headers": _NAMES,
        "optional": _NAMES,
        "version_header": str,
        "package": str,
        "prefix": str,
    },
    "errors": {ANY_KEY: (int, str)},
    "rename": _NAME_BY_NAME,
    "records": {ANY_KEY: statements.OF_RECORDS},
    "functions": {ANY_KEY: statements.OF_FUNCTIONS},
    "types": {ANY_KEY: statements.OF_TYPES},
}


@dataclass(frozen=True)
class Preset:
    format: int = 1
    defines: list[str] = field(default_factory=list)
    library: dict[str, Any] = field(default_factory=dict)
    source: dict[str, Any] = field(default_factory=dict)
    errors: dict[str, int | str] = field(default_factory=dict)
    rename: dict[str, str] = field(default_factory=dict)
    records: dict[str, dict[str, Any]] = field(default_factory=dict)
    functions: dict[str, dict[str, Any]] = field(default_factory=dict)
    types: dict[str, dict[str, Any]] = field(default_factory=dict)

    @classmethod
    def load(cls, path: Path) -> Preset:
        document = toml_schema.read(path, _SCHEMA, VERSION)
        return cls(**document)
