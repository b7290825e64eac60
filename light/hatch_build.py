"""Adds the packages, which lie above this folder in a checkout and inside it in an sdist."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Packages(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return
        here = Path(self.root)
        top = here if (here / "PKG-INFO").is_file() else here.parent
        for folder in ("generated", "runtime"):
            for package in sorted((top / folder).glob("*/__init__.py")):
                name = package.parent.name
                place = name if self.target_name == "wheel" else f"{folder}/{name}"
                build_data["force_include"][str(package.parent)] = place
