"""The supported targets: one row each, with all that the generator knows of it."""

import functools
import os
import re
import sys
from typing import Literal, NamedTuple

from ..support.errors import BindgenError


class Number(NamedTuple):
    """`family` is signed, unsigned, float or bool. Each is aligned to its size."""

    family: str
    size: int

    def wrapped(self, value: int) -> int:
        """Return what an integer becomes in this integer type."""
        lowest = -(1 << self.size * 8 - 1) if self.family == "signed" else 0
        return (value - lowest) % (1 << self.size * 8) + lowest

    def holds(self, value: int) -> bool:
        return self.wrapped(value) == value


class Compiler(NamedTuple):
    """`family` is gcc, clang or msvc. Without a `version`, the front end takes its usual one."""

    family: str
    version: tuple[int, ...] = ()


class System(NamedTuple):
    """What the targets of one operating system share."""

    name: str
    compilers: tuple[str, ...]
    """The usual one is first."""
    enum: str
    """The type of an enum whose values are small and not negative."""
    symbol_prefix: str
    macros: str
    """Those that name the system, for a preprocessor that cannot pass for its compiler."""


class Processor(NamedTuple):
    """What the targets of one processor share."""

    name: str
    pointer: int
    headers: tuple[str, ...]
    """Its folders in the sysroot's `compiler`."""
    macros: str


class Target(NamedTuple):
    os: System
    processor: Processor
    triple: str
    long: int
    long_double: int
    char: str
    wchar: Number
    convention: Literal[
        "system-v", "system-v-quad", "apple-x64", "windows-x64", "arm", "apple-arm", "windows-arm"
    ]
    """How arguments travel. With `system-v-quad`, a long double has 128 bits and is not x87's."""
    macros: str
    """Those that neither its system nor its processor has alone."""

    @property
    def name(self) -> str:
        return f"{self.os.name}-{self.processor.name}"

    @property
    def system(self) -> str:
        return self.os.name

    @property
    def pointer(self) -> int:
        return self.processor.pointer

    @property
    def enum(self) -> str:
        return self.os.enum

    @property
    def numbers(self) -> dict[str, Number]:
        return _numbers(self)


def compiler_on(system: str, chosen: str | None, origin: str = "--compiler") -> Compiler:
    """Return the compiler called `chosen`, or else the one that builds libraries there."""
    families = COMPILERS[system]
    if chosen is None:
        return Compiler(families[0])
    match = re.fullmatch(r"([a-z]+)(?:-([1-9][0-9]?(?:\.[0-9]{1,2}){0,2}))?", chosen)
    if not match or match[1] not in families:
        raise BindgenError(
            f"{origin} {chosen}: for {system}, expected {' or '.join(families)}, "
            "alone or with a version, as in clang-17"
        )
    return Compiler(match[1], tuple(map(int, match[2].split("."))) if match[2] else ())


@functools.cache
def _numbers(target: Target) -> dict[str, Number]:
    numbers = {
        "bool": Number("bool", 1),
        "char": Number(target.char, 1),
        "signed char": Number("signed", 1),
        "unsigned char": Number("unsigned", 1),
        "wchar_t": target.wchar,
        "float": Number("float", 4),
        "double": Number("float", 8),
        "long double": Number("float", target.long_double),
    }
    for name, size in {"short": 2, "int": 4, "long": target.long, "long long": 8}.items():
        numbers |= {name: Number("signed", size), f"unsigned {name}": Number("unsigned", size)}
    for size in (1, 2, 4, 8):
        name = f"int{size * 8}_t"
        numbers |= {name: Number("signed", size), f"u{name}": Number("unsigned", size)}
    for name in ("size_t", "uintptr_t"):
        numbers[name] = Number("unsigned", target.pointer)
    for name in ("ssize_t", "ptrdiff_t", "intptr_t"):
        numbers[name] = Number("signed", target.pointer)
    return numbers


_LINUX = System("linux", ("gcc", "clang"), "unsigned int", "", "__linux__")
_ANDROID = System(
    "android",
    ("clang",),
    "unsigned int",
    "",
    "__ANDROID__ __linux__ __unix__ __GNUC__=4 __GNUC_MINOR__=2",
)
_MACOS = System(
    "macos",
    ("clang", "gcc"),
    "unsigned int",
    "_",
    "__APPLE__ __MACH__ __GNUC__=12 __GNUC_MINOR__=0",
)
# MinGW's gcc has other sizes, so it is not listed.
_WINDOWS = System("windows", ("msvc", "clang"), "int", "", "_WIN32 _WIN64 _MSC_VER=1933")
_X86_64 = Processor("x86_64", 8, ("x86_64",), "__x86_64__")
_ARM64 = Processor("arm64", 8, ("arm64", "arm"), "__aarch64__")
_ARMV7 = Processor("armv7", 4, ("armv7", "arm"), "__arm__")
_S4, _U4, _U2 = Number("signed", 4), Number("unsigned", 4), Number("unsigned", 2)
# fmt: off
_ROWS = (
    # The system, the processor and clang's triple;
    # then long, long double, char, wchar_t, the convention and further macros.
    Target(_LINUX, _X86_64, "x86_64-unknown-linux-gnu",
           8, 16, "signed", _S4, "system-v", ""),
    Target(_LINUX, _ARM64, "aarch64-unknown-linux-gnu",
           8, 16, "unsigned", _U4, "arm", ""),
    Target(_LINUX, _ARMV7, "armv7-unknown-linux-gnueabihf",
           4, 8, "unsigned", _U4, "arm", ""),
    Target(_MACOS, _ARM64, "arm64-apple-macosx11",
           8, 8, "signed", _S4, "apple-arm", "__arm64__"),
    Target(_WINDOWS, _X86_64, "x86_64-pc-windows-msvc",
           4, 8, "signed", _U2, "windows-x64", "_M_X64=100 _M_AMD64=100"),
    Target(_MACOS, _X86_64, "x86_64-apple-macosx11",
           8, 16, "signed", _S4, "apple-x64", ""),
    Target(_WINDOWS, _ARM64, "aarch64-pc-windows-msvc",
           4, 8, "signed", _U2, "windows-arm", "_M_ARM64"),
    Target(_ANDROID, _ARM64, "aarch64-unknown-linux-android24",
           8, 16, "unsigned", _U4, "arm", "__ANDROID_API__=24"),
    Target(_ANDROID, _X86_64, "x86_64-unknown-linux-android24",
           8, 16, "signed", _S4, "system-v-quad", "__ANDROID_API__=24"),
)
# fmt: on
TARGETS = {each.name: each for each in _ROWS}
COMPILERS = {each.system: each.os.compilers for each in _ROWS}
_PROCESSORS = {
    **dict.fromkeys([("x86_64", 64), ("amd64", 64)], "x86_64"),
    **dict.fromkeys([("aarch64", 64), ("arm64", 64)], "arm64"),
    **dict.fromkeys([("armhf", 32), ("armv7l", 32), ("armv8l", 32), ("aarch64", 32)], "armv7"),
}


def host_name() -> str:
    """Name this process's ABI, as the runtime does. It may have no row."""
    system = {"darwin": "macos", "win32": "windows"}.get(sys.platform, sys.platform)
    if hasattr(sys, "getandroidapilevel"):  # before 3.13, Android's platform is "linux"
        system = "android"
    # The kernel names its own processor, so what Python was built for comes first.
    built_for = getattr(sys.implementation, "_multiarch", "")
    if sys.platform == "win32":
        machine = next((e for e in ("amd64", "arm64") if f"({e})" in sys.version.lower()), "other")
    elif "-linux-" in built_for:
        machine = built_for.partition("-")[0] + ("hf" if built_for.endswith("hf") else "")
    else:
        machine = os.uname().machine
    bits = 64 if sys.maxsize > 2**32 else 32
    return f"{system}-{_PROCESSORS.get((machine, bits), f'{machine}-{bits}bit')}"


def host() -> Target:
    if host_name() not in TARGETS:
        raise BindgenError(
            f"{host_name()} is not supported; give --target one of {', '.join(TARGETS)}"
        )
    return TARGETS[host_name()]
