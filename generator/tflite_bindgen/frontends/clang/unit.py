"""One run of clang over the requested headers."""

from __future__ import annotations

import os
import re
from itertools import islice

from ...model.flags import standard
from ...model.request import Request
from ...model.targets import Target, compiler_on
from ..diagnosis import header_error
from . import native
from .compilers import disguise_as
from .native import Complaint, Cursor

MAIN = "tflite-bindgen.c"
_ANSWERS = os.path.abspath("/tflite-bindgen-answers.h")
# gcc lets these pass, and none of them changes what a declaration means.
_LENIENT = (
    "int-conversion",
    "incompatible-function-pointer-types",
    "implicit-function-declaration",
)
# clang 18 has all of C23's syntax but constexpr, and folds a constant wherever one is needed.
_CONSTEXPR = "-Dconstexpr=static const"
# libclang does not number its diagnostics, so the patterns below go by their words.
# gcc's form of this attribute names a deallocator. clang drops it, and keeps the declaration.
_HARMLESS = re.compile(r"'_*malloc_*' attribute takes no arguments")
_UNEQUAL_MEMBERS = re.compile(r"match.*transparent_union attribute ignored")
_GCC_ONLY_LAYOUT = re.compile(r"unknown attribute '_*(scalar_storage_order|gcc_struct|copy)_*'")


class Unit(native.TranslationUnit):
    def __init__(
        self,
        request: Request,
        target: Target,
        probes: str = "",
        c23: bool = False,
        *,
        with_bodies: bool = False,
    ) -> None:
        self.request, self.c23 = request, c23
        self.compiler = compiler_on(target.system, request.compilers.get(target.system))
        disguise = disguise_as(self.compiler, target)
        self._answer_count = disguise.answers.count("\n")
        flags = [*disguise.flags, "-include", _ANSWERS, *request.options(target)]
        flags += [f"--target={target.triple}", "-ferror-limit=0"]
        chosen = standard(request.flags)
        if c23:
            flags += [_CONSTEXPR] if chosen.endswith("2x") else ["-std=gnu2x", _CONSTEXPR]
        if (
            chosen.endswith("2x")
            and self.compiler.family == "gcc"
            and self.compiler.version < (15,)
        ):
            flags += ["-U__STDC_VERSION__", "-D__STDC_VERSION__=202000L"]
        flags += ["-fno-spell-checking", "-Wunknown-pragmas"]
        flags += [f"-Wno-error={warning}" for warning in _LENIENT]
        sources = {MAIN: request.main_file() + probes, _ANSWERS: disguise.answers}
        super().__init__(MAIN, sources, flags, with_macros=not probes, with_bodies=with_bodies)

    @classmethod
    def in_fitting_standard(cls, request: Request, target: Target) -> Unit:
        """Parse as C17 if that works: C23 forbids a header's own `bool`, and redefines `f()`."""
        if chosen := standard(request.flags):
            return cls(request, target, c23=chosen.endswith("2x"))
        older = cls(request, target)
        if not older.errors():
            return older
        return min(older, cls(request, target, c23=True), key=lambda unit: len(unit.errors()))

    def errors(self) -> list[Complaint]:
        errors = (complaint for complaint in self.complaints if complaint.is_error)
        return [error for error in errors if not _HARMLESS.match(error.message)]

    def raise_first_error(self) -> None:
        if errors := self.errors():
            raise header_error(errors[0].path, errors[0].line, errors[0].message, len(errors) - 1)

    def ignored_attributes(self) -> list[tuple[str, int, str]]:
        """Return where clang ignored something that makes gcc lay out a record differently."""
        found = []
        for complaint in self.complaints if self.compiler.family != "clang" else ():
            if match := _GCC_ONLY_LAYOUT.match(complaint.message):
                found.append((complaint.path, complaint.line, match[1]))
            elif complaint.option == "-Wunknown-pragmas":
                with open(complaint.path, "rb") as header:
                    text = header.read().splitlines()[complaint.line - 1]
                if b"scalar_storage_order" in text:
                    cause = "#pragma scalar_storage_order is not supported"
                    raise header_error(complaint.path, complaint.line, cause)
        return found

    def dropped_transparency(self) -> list[tuple[str, int]]:
        """Return where a transparent union has members of unequal size, which only gcc allows."""
        return [(e.path, e.line) for e in self.complaints if _UNEQUAL_MEMBERS.search(e.message)]

    def spans(self, cursor: Cursor, path: str, line: int) -> bool:
        start, end = self.extent(cursor)
        return path == start.path and start.line <= line <= end.line

    def contents(self) -> tuple[dict[str, list[str]], list[Cursor], list[Cursor]]:
        """Return what each file includes, the macro definitions, and the declarations."""
        includes: dict[str, list[str]] = {}
        definitions, declarations = [], []
        cursors = iter(self.cursors)
        for cursor in cursors:
            kind = cursor.kind
            if kind == native.INCLUSION and self.included_file(cursor) == _ANSWERS:
                list(islice(cursors, self._answer_count))  # skip the macros of our own header
            elif kind == native.INCLUSION:
                path = self.place(cursor)[0]
                included = includes.setdefault("" if path == MAIN else path, [])
                included.append(self.included_file(cursor))
            elif kind == native.MACRO_DEFINITION:
                definitions.append(cursor)
            elif kind in native.C_DECLARATIONS:
                declarations.append(cursor)
        return includes, definitions, declarations
