"""Runs gcc's or clang's preprocessor, and reads its output."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import subprocess
from typing import NamedTuple

from ...model.flags import values
from ...model.request import Request
from ...model.targets import Target, host_name
from ...model.validation import MAX_PARSE_SECONDS
from ...support.errors import BindgenError
from ..diagnosis import header_error
from ..gcc_facts import USUAL_GCC, gcc_facts, predefined
from ..macros import Macro
from ..tokens import literal_bytes, tokenize

_MARKER = re.compile(r'# (\d+) ("(?:\\.|[^"\\])*")')
_INCLUDE = re.compile(r'#include\s*(["<])(.*)[">]')
_ERROR = re.compile(r"^(.*?):(\d+):(?:\d+:)? (?:fatal )?error: (.*)", re.MULTILINE)


class Token(NamedTuple):
    """A whole `#pragma` line is one token."""

    text: str
    path: str
    line: int


class Preprocessed(NamedTuple):
    tokens: list[Token]
    includes: dict[str, list[str]]
    macros: dict[str, Macro]
    places: dict[str, tuple[str, int]]


def _foreign_flags(target: Target) -> list[str]:
    """Replace the host's built-in macros with the target's."""
    if target.system == "linux":
        macros = predefined(gcc_facts(target, USUAL_GCC[0]), USUAL_GCC)
    else:
        macros = _basic_macros(target)
    return ["-undef", f"-f{target.char}-char", *(f"-D{macro}" for macro in macros)]


def _basic_macros(target: Target) -> list[str]:
    """Return the predefined macros that our stand-in headers need, and those of byte order."""
    word = "long" if target.long == 8 else "long long"
    types = {"INT8": "char", "INT16": "short", "INT32": "int", "INT64": "long long", "INTPTR": word}
    types |= {
        "SCHAR": "char",
        "SHRT": "short",
        "INT": "int",
        "LONG": "long",
        "LONG_LONG": "long long",
    }
    macros = f"{target.os.macros} {target.processor.macros} {target.macros}".split()
    macros += [f"__SIZEOF_POINTER__={target.pointer}"]
    macros += ["__CHAR_UNSIGNED__"] if target.char == "unsigned" else []
    for name, kind in types.items():
        size, suffix = target.numbers[f"unsigned {kind}"].size, "L" * kind.count("long")
        macros += [f"__{name}_TYPE__=signed {kind}", f"__U{name}_TYPE__=unsigned {kind}"]
        macros += [f"__{name}_MAX__={2 ** (8 * size - 1) - 1}{suffix}"]
        macros += [f"__U{name}_MAX__={2 ** (8 * size) - 1}{'U' if size >= 4 else ''}{suffix}"]
    macros += ["__SIZE_TYPE__=__UINTPTR_TYPE__", "__PTRDIFF_TYPE__=__INTPTR_TYPE__"]
    macros += ["__SIZE_MAX__=__UINTPTR_MAX__", "__WCHAR_TYPE__=int"]
    macros += ["__CHAR16_TYPE__=unsigned short", "__CHAR32_TYPE__=unsigned int"]
    macros += ["__BYTE_ORDER__=1234", "__ORDER_LITTLE_ENDIAN__=1234", "__ORDER_BIG_ENDIAN__=4321"]
    return [*macros, "__LP64__"] if target.long == 8 else macros


class Preprocessor:
    def __init__(self, request: Request, target: Target) -> None:
        if target.system in request.compilers:
            raise BindgenError(
                "--compiler, or a preset's compiler, goes with the clang front end; "
                "for pycparser, set CC"
            )
        found = next(filter(shutil.which, ("cc", "gcc", "clang", "cpp")), "")
        compiler = shlex.split(os.environ.get("CC", "")) or [found]
        if not compiler[0] or not shutil.which(compiler[0]):
            raise BindgenError(
                "the pycparser front end needs gcc or clang to preprocess; install one, or set CC"
            )
        foreign = [] if target.name == host_name() else _foreign_flags(target)
        shared = ["-fPIC"] if target.system == "linux" and not foreign else []
        self._command = [
            *map(str, compiler),
            "-E",
            "-w",
            *shared,
            *foreign,
            *request.options(target),
        ]
        self._request = request
        self._search = [*map(os.path.abspath, request.include_dirs), *request.system_dirs(target)]

    def _output(self, source: str, *flags: str) -> tuple[str, str | None]:
        """Return the output, and the messages if it failed."""
        try:
            done = subprocess.run(
                [*self._command, *flags, "-"],
                input=os.fsencode(self._request.main_file() + source),
                capture_output=True,
                check=False,
                env=os.environ | {"LC_ALL": "C"},
                timeout=MAX_PARSE_SECONDS - 2,
            )
        except subprocess.TimeoutExpired:
            raise MemoryError from None
        failure = done.stderr.decode(errors="replace") if done.returncode else None
        return done.stdout.decode("utf-8", "surrogateescape"), failure

    def run(self) -> Preprocessed:
        output, failure = self._output("", "-dD", "-dI")
        if failure is not None:
            if error := _ERROR.search(failure):
                raise header_error(error[1], int(error[2]), error[3])
            raise BindgenError(
                f"{self._request.headers[0]}: the preprocessor failed: {failure.strip()}"
            )
        result, path, line = Preprocessed([], {}, {}, {}), "", 0
        for text in output.split("\n"):
            if marker := _MARKER.match(text):
                name = os.fsdecode(literal_bytes(marker[2]))
                path, line = "" if name.startswith("<") else os.path.normpath(name), int(marker[1])
                continue
            if text.startswith("#define "):
                name = tokenize(text[8:])[0]
                result.macros[name], result.places[name] = Macro.parse(text[8:]), (path, line)
            elif include := _INCLUDE.match(text):
                near = [os.path.dirname(path), *values(self._request.flags, "-iquote")]
                folders = (near if include[1] == '"' else []) + self._search
                found = filter(os.path.isfile, (os.path.join(each, include[2]) for each in folders))
                result.includes.setdefault(path, []).append(
                    os.path.normpath(next(found, include[2]))
                )
            elif text.startswith("#pragma"):
                result.tokens.append(Token(text, path, line))
            elif not text.startswith("#"):
                result.tokens.extend(Token(each, path, line) for each in tokenize(text))
            line += 1
        return result

    def expand(self, names: list[str]) -> dict[str, list[str]]:
        """Return the tokens of each macro that is still defined."""
        probes = "".join(
            f"#ifdef {name}\n@{index}@ {name}\n#endif\n" for index, name in enumerate(names)
        )
        output = self._output(probes, "-P")[0] if names else ""
        found = re.findall(r"^\s*@(\d+)@(.*)", output, re.MULTILINE)
        return {names[int(index)]: tokenize(text) for index, text in found}
