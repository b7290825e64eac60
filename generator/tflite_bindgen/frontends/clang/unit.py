"""One run of clang over the requested headers."""

from __future__ import annotations

import re

from ...model.targets import Target
from ..diagnosis import header_error
from ..request import Request
from . import native
from .native import Cursor

MAIN = "tflite-bindgen.c"
# gcc lets these pass, and none of them changes what a declaration means.
_LENIENT = (
    "int-conversion",
    "incompatible-function-pointer-types",
    "implicit-function-declaration",
)
_GCC_ONLY_LAYOUT = re.compile(r"unknown attribute '_*(scalar_storage_order|gcc_struct|copy)_*'")


class Unit(native.TranslationUnit):
    def __init__(self, request: Request, target: Target, probes: str = "") -> None:
        flags = [*request.flags(target), f"--target={target.triple}", "-ferror-limit=0"]
        flags += ["-fno-spell-checking", "-Wunknown-pragmas"]
        flags += [f"-Wno-error={warning}" for warning in _LENIENT]
        super().__init__(MAIN, request.main_file() + probes, flags, with_macros=not probes)

    def raise_first_error(self) -> None:
        if errors := [complaint for complaint in self.complaints() if complaint.is_error]:
            raise header_error(errors[0].path, errors[0].line, errors[0].message, len(errors) - 1)

    def ignored_attributes(self) -> list[tuple[str, int, str]]:
        """Return where clang ignored something that makes gcc lay out a record differently."""
        found = []
        for complaint in self.complaints():
            if match := _GCC_ONLY_LAYOUT.match(complaint.message):
                found.append((complaint.path, complaint.line, match[1]))
            elif complaint.option == "-Wunknown-pragmas":
                with open(complaint.path, "rb") as header:
                    text = header.read().splitlines()[complaint.line - 1]
                if b"scalar_storage_order" in text:
                    cause = "#pragma scalar_storage_order is not supported"
                    raise header_error(complaint.path, complaint.line, cause)
        return found

    def contents(self) -> tuple[dict[str, list[str]], list[Cursor], list[Cursor]]:
        """Return what each file includes, the macro definitions, and the declarations."""
        includes: dict[str, list[str]] = {}
        definitions, declarations = [], []
        for cursor in self.cursors():
            kind = native.kind(cursor)
            if kind == native.INCLUSION:
                path = self.place(cursor)[0]
                included = includes.setdefault("" if path == MAIN else path, [])
                included.append(self.included_file(cursor))
            elif kind == native.MACRO_DEFINITION:
                definitions.append(cursor)
            elif kind <= native.TYPEDEF:
                declarations.append(cursor)
        return includes, definitions, declarations
