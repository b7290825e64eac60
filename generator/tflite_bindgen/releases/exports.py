"""Lists the symbols that an ELF, Mach-O or PE library exports, without loading it."""

from __future__ import annotations

import contextlib
import mmap
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..support.errors import BindgenError

_ELF = b"\x7fELF"
_DYNAMIC, _SYMBOLS, _VERSION_NAMES, _VERSIONS = 6, 11, 0x6FFFFFFD, 0x6FFFFFFF
_SONAME, _NOT_DEFAULT = 14, 0x8000


class _Section(NamedTuple):
    kind: int
    offset: int
    size: int
    link: int
    step: int


def exported_symbols(path: Path) -> set[str]:
    """A symbol with a version is there as `name@VERSION` and, if that is the default, as `name`."""
    with _mapped(path) as image:
        if image[:4] == _ELF:
            return set(_elf(image))
        for magic, reader in ((b"\xcf\xfa\xed\xfe", _mach_o), (b"MZ", _pe)):
            if image[: len(magic)] == magic:
                return {_text(image, start) for start in reader(image)}
    raise BindgenError(f"{path}: not a shared library (ELF, Mach-O or PE)")


def soname_of(path: Path) -> str | None:
    """Return the name by which a program that is linked with an ELF library asks for it."""
    with _mapped(path) as image:
        sections = _sections(image) if image[:4] == _ELF else []
        for each in (each for each in sections if each.kind == _DYNAMIC):
            entries = image[each.offset : each.offset + each.size]
            for tag, value in struct.iter_unpack("<QQ" if image[4] == 2 else "<II", entries):
                if tag == _SONAME:
                    return _text(image, sections[each.link].offset + value)
    return None


@contextlib.contextmanager
def _mapped(path: Path) -> Iterator[mmap.mmap]:
    try:
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as image:
            yield image
    except (struct.error, ValueError, IndexError, OverflowError):
        raise BindgenError(f"{path}: the library is empty, truncated or damaged") from None


def _text(image: mmap.mmap, start: int) -> str:
    return image[start : image.find(b"\0", start)].decode(errors="replace")


def _sections(image: mmap.mmap) -> list[_Section]:
    wide = image[4] == 2
    table, entry_size, count = struct.unpack_from("<40xQ10xHH" if wide else "<32xI10xHH", image)
    layout = "<4xI16xQQI12xQ" if wide else "<4xI8xIII8xI"
    places = (table + index * entry_size for index in range(count))
    return [_Section(*struct.unpack_from(layout, image, each)) for each in places]


def _elf(image: mmap.mmap) -> Iterator[str]:
    sections = _sections(image)
    symbols = sections[[each.kind for each in sections].index(_SYMBOLS)]
    versions = next((each for each in sections if each.kind == _VERSIONS), None)
    names = dict(_version_names(image, sections))
    for index, start in enumerate(range(0, symbols.size, symbols.step)):
        layout = "<I2xH" if image[4] == 2 else "<I10xH"
        at, section = struct.unpack_from(layout, image, symbols.offset + start)
        if section:
            name = _text(image, sections[symbols.link].offset + at)
            number = (
                struct.unpack_from("<H", image, versions.offset + 2 * index)[0] if versions else 0
            )
            if not number & _NOT_DEFAULT:
                yield name
            if (version := names.get(number & ~_NOT_DEFAULT, name)) != name:
                yield f"{name}@{version}"


def _version_names(image: mmap.mmap, sections: list[_Section]) -> Iterator[tuple[int, str]]:
    for each in (each for each in sections if each.kind == _VERSION_NAMES):
        at, step = each.offset, 1
        while step:
            number, first, step = struct.unpack_from("<4xH6xII", image, at)
            (name,) = struct.unpack_from("<I", image, at + first)
            if number > 1:  # the first stands for the library itself
                yield number, _text(image, sections[each.link].offset + name)
            at += step


def _mach_o(image: mmap.mmap) -> Iterator[int]:
    at = 32
    for _ in range(struct.unpack_from("<16xI", image)[0]):
        command, size = struct.unpack_from("<II", image, at)
        if command == 2:  # the symbol table
            symbols, count, strings = struct.unpack_from("<8xIII", image, at)
            for index in range(count):
                name, kind = struct.unpack_from("<IB", image, symbols + 16 * index)
                if kind == 0x0F:  # external, and defined in a section
                    yield strings + name + 1  # past the underscore
        at += size


def _pe(image: mmap.mmap) -> Iterator[int]:
    (header,) = struct.unpack_from("<60xI", image)
    count, optional_size, magic = struct.unpack_from("<6xH12xH2xH", image, header)
    table = header + 24 + optional_size
    sections = [struct.unpack_from("<12xIII", image, table + 40 * index) for index in range(count)]

    def located(address: int) -> int:
        (offset,) = [
            raw + address - start for start, size, raw in sections if 0 <= address - start < size
        ]
        return int(offset)

    (directory,) = struct.unpack_from("<I", image, header + 24 + (112 if magic == 0x20B else 96))
    names, listed_at = struct.unpack_from("<24xI4xI", image, located(directory))
    yield from map(located, struct.unpack_from(f"<{names}I", image, located(listed_at)))
