"""source.toml: where a release's headers come from, and the hash of each."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..model.flags import sift
from ..support import toml_schema
from ..support.errors import BindgenError
from ..support.toml_schema import ANY_KEY

VERSION = 2
_SOURCES = {
    "git": {"url": str, "ref": str, "commit": str},
    "npm": {"package": str, "folder": str},
    "apt": {"package": str, "suite": str, "version": str, "folder": str},
    "local": {},
}
_SCHEMA = {
    "note": str,
    "entries": [str],
    "flags": [str],
    "library_versions": [str],
    **_SOURCES,
    "files": {ANY_KEY: str},
    "libraries": {ANY_KEY: {"path": str, "sha256": str}},
}


def stays_inside(path: str) -> bool:
    """Whether a relative path names something inside the folder that it is joined to."""
    return not re.search(r"[\\:\0\n]", path) and not {"", ".", ".."} & set(path.split("/"))


@dataclass(frozen=True)
class Pin:
    kind: str
    source: dict[str, str]
    entries: list[str]
    files: dict[str, str]
    library_versions: list[str]
    """The oldest and the newest library that these headers are known to fit."""
    note: str = ""
    libraries: dict[str, dict[str, str]] = field(default_factory=dict)
    """By target, the library that comes with the headers."""
    flags: list[str] = field(default_factory=list)
    """The build's flags, after the preset's. A relative path counts from the top of the tree."""

    @classmethod
    def load(cls, path: Path) -> Pin:
        document = toml_schema.read(path, _SCHEMA, VERSION)
        kinds = [kind for kind in _SOURCES if kind in document]
        if len(kinds) != 1:
            raise BindgenError(f"{path}: needs exactly one of the tables {', '.join(_SOURCES)}")
        source, libraries = document[kinds[0]], document.get("libraries", {})
        lacking = [key for key in ("entries", "files", "library_versions") if not document.get(key)]
        lacking += [f"{kinds[0]}.{key}" for key in _SOURCES[kinds[0]] if key not in source]
        lacking += [f"libraries.{name}" for name, each in libraries.items() if len(each) != 2]
        if lacking or len(document["library_versions"]) != 2:
            raise BindgenError(
                f"{path}: {(lacking or ['library_versions'])[0]} is missing or incomplete"
            )
        pinned = [each["path"] for each in libraries.values()]
        for name in [*document["files"], *document["entries"], *pinned]:
            if not stays_inside(name):
                raise BindgenError(f"{path}: the path {name!r} leads outside the release's folder")
        facts = {key: document[key] for key in ("entries", "files", "library_versions")}
        facts["flags"] = sift(document.get("flags", ()), path)
        return cls(kinds[0], source, **facts, note=document.get("note", ""), libraries=libraries)

    def dumps(self) -> str:
        def text(value: Any) -> str:
            return json.dumps(value, ensure_ascii=False)

        lines = [f"format = {VERSION if self.flags else 1}"]
        lines += [f"note = {text(self.note)}"] if self.note else []
        lines += [f"flags = {text(self.flags)}"] if self.flags else []
        lines += [f"library_versions = {text(self.library_versions)}"]
        lines += ["entries = [", *(f"    {text(entry)}," for entry in self.entries), "]"]
        files = {text(name): digest for name, digest in sorted(self.files.items())}
        libraries = {f"libraries.{target}": each for target, each in self.libraries.items()}
        for title, table in {self.kind: self.source, "files": files, **libraries}.items():
            lines += ["", f"[{title}]", *(f"{key} = {text(each)}" for key, each in table.items())]
        return "\n".join(lines) + "\n"

    def describe(self) -> str:
        wording = {
            "git": "git {url} {ref}",
            "npm": "npm {package}",
            "apt": "Debian {suite}, {package}",
            "local": "a local folder",
        }
        return wording[self.kind].format(**self.source)
