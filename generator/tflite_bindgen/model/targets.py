"""The supported targets, and the sizes and signs of their primitive types."""

import functools
import os
import re
import struct
import sys
from typing import NamedTuple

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


class Target(NamedTuple):
    name: str
    triple: str
    pointer: int = 8
    long: int = 8
    long_double: int = 16
    char: str = "signed"
    wchar: Number = Number("signed", 4)
    enum: str = "unsigned int"
    """The type of an enum whose values are small and not negative."""

    @property
    def numbers(self) -> dict[str, Number]:
        return _numbers(self)

    @property
    def system(self) -> str:
        return self.name.partition("-")[0]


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


# Each system's compilers, the usual one first. MinGW's gcc has other sizes, so it is not listed.
COMPILERS = {"linux": ("gcc", "clang"), "macos": ("clang", "gcc"), "windows": ("msvc", "clang")}
_ARM_WCHAR = Number("unsigned", 4)
TARGETS = {
    target.name: target
    for target in (
        Target("linux-x86_64", "x86_64-unknown-linux-gnu"),
        Target("linux-arm64", "aarch64-unknown-linux-gnu", char="unsigned", wchar=_ARM_WCHAR),
        Target("linux-armv7", "armv7-unknown-linux-gnueabihf", 4, 4, 8, "unsigned", _ARM_WCHAR),
        Target("macos-arm64", "arm64-apple-macosx11", long_double=8),
        Target(
            "windows-x86_64",
            "x86_64-pc-windows-msvc",
            long=4,
            long_double=8,
            wchar=Number("unsigned", 2),
            enum="int",
        ),
    )
}


def host_name() -> str:
    system = {"darwin": "macos", "win32": "windows"}.get(sys.platform, sys.platform)
    if sys.platform == "win32":
        machine = "x86_64" if "amd64" in sys.version.lower() else "other"
    else:
        machine = os.uname().machine
    wide = struct.calcsize("P") == 8
    if machine in ("aarch64", "arm64", "armv7l", "armv8l"):
        return f"{system}-{'arm64' if wide else 'armv7'}"
    return f"{system}-{machine}{'' if wide else '-32bit'}"


def host() -> Target:
    if host_name() not in TARGETS:
        raise BindgenError(f"{host_name()} is not supported; choose one of {', '.join(TARGETS)}")
    return TARGETS[host_name()]
