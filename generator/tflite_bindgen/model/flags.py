"""A build's compiler flags: which are taken, and what they mean. docs/options.md lists them.

A list of flags is what `sift` returns: one word for each flag that can change what a header says.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ..support.errors import BindgenError
from .targets import Target

FOLDERS = ("-I", "-iquote", "-isystem", "-idirafter")
_PATHS = (*FOLDERS, "-include")
_KEPT_WITH_VALUE = (*_PATHS, "-D", "-U")
_DROPPED_WITH_VALUE = ("-MF", "-MT", "-MQ", "-L", "-l", "-framework", "--param")
_TAKE_A_WORD = (*_KEPT_WITH_VALUE, *_DROPPED_WITH_VALUE, "-x", "-Xlinker")
_STANDARDS = ("89", "99", "11", "17", "2x")
_SYNONYMS = {"90": "89", "9x": "99", "1x": "11", "18": "17", "23": "2x"}
# Each of these only says what some targets have anyway, and is refused for the others.
_AS_THE_TARGET = {
    "-m64": "pointer 8",
    **dict.fromkeys(("-fsigned-char", "-fno-unsigned-char"), "char signed"),
    **dict.fromkeys(("-funsigned-char", "-fno-signed-char"), "char unsigned"),
}
_KEPT = re.compile(
    r"""-pthread | -O[0-9sgz]? | -f(no-)?(pic|PIC|pie|PIE|inline|exceptions|openmp|gnu89-inline)
    | -fstack-protector(-all|-strong)? | -fno-stack-protector
    | -fcf-protection(=(full|branch|return|none))?""",
    re.VERBOSE,
)
_DROPPED = re.compile(
    r"""-W(?!l,.*-(wrap|defsym)).* | -w | -pedantic(-errors)? | -c | -xc | -pipe | -v | -pg | -s
    | -g([0-3]|gdb[0-3]?|dwarf(-\d)?|z(=.*)?|split-dwarf|(no-)?record-gcc-switches)?
    | -MM?D | -MP | -shared | -static(-libgcc)? | -rdynamic | -(no-)?pie | --coverage
    | -m(arch=(x86-64|armv8-a) | tune=generic | sse2? | fpmath=sse | (no-)?omit-leaf-frame-pointer)
    | -f(no-)?( strict-(aliasing|overflow) | wrapv | trapv | common | plt | lto(=.*)?
        | fat-lto-objects | omit-frame-pointer | (function|data)-sections | builtin(-.*)?
        | (asynchronous-)?unwind-tables | stack-clash-protection | semantic-interposition
        | delete-null-pointer-checks | unroll-loops | tree-vectorize | optimize-sibling-calls
        | diagnostics-.* | color-diagnostics | ident | profile-arcs | test-coverage )
    | -f( visibility | (file|debug|macro)-prefix-map | message-length | max-errors
        | trivial-auto-var-init | tls-model )=.*
    | -fno-(short-enums|short-wchar|pack-struct|fast-math) | -fsigned-bitfields""",
    re.VERBOSE,
)
_CHANGES_THE_ABI = re.compile(
    r"""-f( short-(enums|wchar) | pack-struct.* | unsigned-bitfields | no-signed-bitfields
        | (ms|plan9)-extensions | (pcc|reg)-struct-return | sso-struct=.* | leading-underscore
        | single-precision-constant | (wide-)?exec-charset=.* | call-(used|saved)-.* )
    | -m( 16 | x?32 | (no-)?ms-bitfields | long-double-.* | (float-)?abi=.* | regparm=.* | rtd
        | align-double | (soft|hard)-float | big-endian | structure-size-boundary=.* )
    | -Wl,.*""",
    re.VERBOSE,
)


def take(word: str, rest: Iterator[str]) -> list[str]:
    """Return the flags that a word amounts to. Its value may be the next of `rest`."""
    if word.startswith("-Wp,"):
        return sift(re.sub(r"-MM?D,", "-MF,", word).split(",")[1:])
    if word in _TAKE_A_WORD:
        if not (value := next(rest, "")):
            raise BindgenError(f"{word} needs a value")
        word = f"-Wl,{value}" if word == "-Xlinker" else word + value
    if option := next(filter(word.startswith, _KEPT_WITH_VALUE), None):
        value = word.removeprefix(option).removeprefix("=")
        if option == "-D":
            check_define(value)
        elif option == "-U" and not re.fullmatch(r"[A-Za-z_$][\w$]*", value):
            raise BindgenError(f"-U {value!r}: expected NAME")
        elif option in _PATHS and (not value or value.startswith("-")):
            raise BindgenError(f"{word}: expected a path after {option}")
        return [option + value]
    if match := re.fullmatch(r"--?std=(c|gnu)(\w\w)", "-std=c89" if word == "-ansi" else word):
        year = _SYNONYMS.get(match[2], match[2])
        if year in _STANDARDS:
            return [f"-std={match[1]}{year}"]
    if word in _AS_THE_TARGET or _KEPT.fullmatch(word):
        return [word]
    if word.startswith(_DROPPED_WITH_VALUE) or _DROPPED.fullmatch(word):
        return []
    if _CHANGES_THE_ABI.fullmatch(word):
        raise BindgenError(f"{word}: changes layouts, values or calls, and is not supported")
    if "++" in word:
        raise BindgenError(f"{word}: only C headers can be bound")
    raise BindgenError(
        f"{word}: unknown option or compiler flag; if it changes no layout and no call, "
        "leave it out, and give any macro that it defines with -D"
    )


def sift(words: Iterable[str], origin: object = None) -> list[str]:
    """Return the flags among a compiler's words that matter to a header, or refuse one by name."""
    rest = iter(words)
    try:
        return [flag for word in rest for flag in take(word, rest)]
    except BindgenError as error:
        raise BindgenError(f"{origin}: flags: {error}" if origin else str(error)) from None


def check_define(define: str) -> None:
    if not re.fullmatch(r"[A-Za-z_$][\w$]*(\([^)]*\))?(=.*)?", define):
        raise BindgenError(f"-D {define!r}: expected NAME or NAME=VALUE")


def values(flags: Iterable[str], *options: str) -> list[str]:
    """Return the values of some options, such as the folders of -isystem."""
    return [flag[len(option) :] for flag in flags for option in options if flag.startswith(option)]


def _split(flag: str) -> tuple[str, str]:
    """Return a flag's option and path; the path is empty if it has none."""
    option = next(filter(flag.startswith, _PATHS), flag)
    return option, flag.removeprefix(option)


def anchored(flags: Iterable[str], folder: Path) -> list[str]:
    """Make paths absolute. A forced include that is not in `folder` stays a name to search for."""
    return [
        option + os.path.abspath(folder / path)
        if path and (option in FOLDERS or os.path.isfile(folder / path))
        else option + path
        for option, path in map(_split, flags)
    ]


def portable(flags: Iterable[str], top: Path | None) -> list[str]:
    """Return a command's flags for a pin, where a relative path counts from the top of the tree.

    `top` is that of a tree on this machine. For any other, the paths are meant that way already.
    """
    if top is None:
        return list(flags)
    found = []
    for option, path in map(_split, anchored(flags, Path())):
        if os.path.isabs(path) and Path(path).resolve().is_relative_to(top.resolve()):
            found.append(option + Path(path).resolve().relative_to(top.resolve()).as_posix())
        else:
            found.append(option + path)
    return found


def from_environment() -> list[str]:
    """Return the folders that gcc takes from the environment, where an empty one means `.`."""
    return [
        option + os.path.abspath(folder)
        for name, option in {"CPATH": "-I", "C_INCLUDE_PATH": "-isystem"}.items()
        if os.environ.get(name)
        for folder in os.environ[name].split(os.pathsep)
        if os.path.isdir(folder or ".")
    ]


def _last(flags: Sequence[str], pattern: str) -> str:
    return next((flag for flag in reversed(flags) if re.fullmatch(pattern, flag)), "")


def standard(flags: Sequence[str]) -> str:
    """Return the chosen C standard, such as `gnu11` or `c2x`, or else nothing."""
    return _last(flags, "-std=.*").removeprefix("-std=")


def has_gnu_inline(flags: Sequence[str]) -> bool:
    """Whether `inline` means everywhere what the attribute gnu_inline makes it mean."""
    return standard(flags).endswith("89") or _is_on(flags, "gnu89-inline")


def _is_on(flags: Sequence[str], feature: str) -> bool:
    return _last(flags, f"-f(no-)?{feature}") == f"-f{feature}"


def implied_macros(flags: Sequence[str], target: Target) -> list[str]:
    """Return, as -U and -D, what the flags do to gcc's predefined macros."""
    facts = (f"pointer {target.pointer}", f"char {target.char}")
    for flag in (_last(flags, "-m64"), _last(flags, "-f.*signed-char")):
        if flag and _AS_THE_TARGET[flag] not in facts:
            raise BindgenError(
                f"{flag}: changes layouts, values or calls on {target.name}, and is not supported"
            )
    macros = _of_the_language(flags)
    if target.system != "windows":
        macros |= _of_the_code(flags, target)
    defined = (f"-D{name}={value}" for name, value in macros.items() if value)
    return [*(f"-U{name}" for name in macros), *defined]


def _of_the_language(flags: Sequence[str]) -> dict[str, int]:
    """Return values by name; 0 stands for a macro that is not defined."""
    macros: dict[str, int] = {}
    if chosen := standard(flags):
        if chosen.startswith("c"):
            macros |= {"__STRICT_ANSI__": 1, "linux": 0, "unix": 0}
        if chosen in ("c89", "gnu89", "c99"):
            macros |= {"__STDC_UTF_16__": 0, "__STDC_UTF_32__": 0}
    if has_gnu_inline(flags):
        macros |= {"__GNUC_GNU_INLINE__": 1, "__GNUC_STDC_INLINE__": 0}
    if _is_on(flags, "openmp"):
        macros["_OPENMP"] = 201511
    return macros


def _of_the_code(flags: Sequence[str], target: Target) -> dict[str, int]:
    macros: dict[str, int] = {}
    if "-pthread" in flags or _is_on(flags, "openmp"):
        macros["_REENTRANT"] = 1
    if _is_on(flags, "exceptions"):
        macros["__EXCEPTIONS"] = 1
    if (level := _last(flags, "-O.?")) not in ("", "-O0"):
        macros |= {"__OPTIMIZE__": 1, "__OPTIMIZE_SIZE__": int(level in ("-Os", "-Oz"))}
        macros["__NO_INLINE__"] = int(_last(flags, "-f(no-)?inline") == "-fno-inline")
    if (model := _last(flags, "-f(no-)?(pic|PIC|pie|PIE)")) and target.system != "macos":
        size = 0 if "no-" in model else 1 if model.islower() else 2
        macros |= dict.fromkeys(("__PIC__", "__pic__"), size)
        macros |= dict.fromkeys(("__PIE__", "__pie__"), size if model[-1] in "eE" else 0)
    if guard := _last(flags, "-f(no-)?stack-protector.*"):
        for value, kind in enumerate(("", "-all", "-strong"), 1):
            name = f"__SSP{kind.upper().replace('-', '_')}__"
            macros[name] = value if guard == f"-fstack-protector{kind}" else 0
    if (flow := _last(flags, "-fcf-protection.*")) and target.processor.name == "x86_64":
        macros["__CET__"] = {"none": 0, "branch": 1, "return": 2}.get(flow.partition("=")[2], 3)
    return macros
