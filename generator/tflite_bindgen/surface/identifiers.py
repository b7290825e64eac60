"""Makes C names safe to use in Python."""

from __future__ import annotations

import functools
import keyword
import re
import unicodedata
from collections.abc import Iterable

_SPECIAL_AT_TOP = re.compile(r"__\w+__")
# ctypes, enum and the runtime keep their own state under names of the form _x_.
_SPECIAL_IN_CLASS = re.compile(r"_\w+_")


@functools.lru_cache(maxsize=4096)
def identifier(name: str) -> str:
    """Add `_` to a keyword; put `c` before what Python would read as one of its own names."""
    if not name.isascii() or not name.isidentifier():
        name = unicodedata.normalize("NFKC", name)
        name = "".join(each if f"_{each}".isidentifier() else "_" for each in name)
    if not name.isidentifier() or _SPECIAL_AT_TOP.fullmatch(name):
        return "c" + name
    return name + "_" if keyword.iskeyword(name) else name


def field_identifier(name: str) -> str:
    name = identifier(name)
    return "c" + name if _SPECIAL_IN_CLASS.fullmatch(name) else name


def class_body_identifier(name: str) -> str:
    """For a name that is assigned in a class body, where Python mangles `__x`."""
    name = field_identifier(name)
    return "c" + name if name.startswith("__") else "mro_" if name == "mro" else name


class Namespace:
    """Hands out each name once."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self.taken = set(taken)

    def claim(self, wanted: str) -> str:
        while wanted in self.taken:
            wanted += "_"
        self.taken.add(wanted)
        return wanted

    def claim_all(self, wanted: dict[str, str]) -> dict[str, str]:
        """Claim the spelling of each C name. One that needed no change has the first right."""
        order = sorted(wanted, key=lambda name: wanted[name] != name)
        claimed = {name: self.claim(wanted[name]) for name in order}
        return {name: claimed[name] for name in wanted}
