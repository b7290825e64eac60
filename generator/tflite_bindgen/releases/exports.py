"""Lists the symbols that an ELF, Mach-O or PE library exports, without loading it."""

from __future__ import annotations

import mmap
import struct
from collections.abc import Iterator
from pathlib import Path

from ..support.errors import BindgenError


def exported_symbols(path: Path) -> set[str]:
    try:
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as image:
            for magic, reader in ((b"\x7fELF", _elf), (b"\xcf\xfa\xed\xfe", _mach_o), (b"MZ", _pe)):
                if image[: len(magic)] == magic:
                    return {
                        image[start : image.find(b"\0", start)].decode(errors="replace")
                        for start in reader(image)
                    }
    except (struct.error, ValueError, IndexError, OverflowError):
        raise BindgenError(f"{path}: the library is empty, truncated or damaged") from None
    raise BindgenError(f"{path}: not a shared library (ELF, Mach-O or PE)")


def _elf(image: mmap.mmap) -> Iterator[int]:
    wide = image[4] == 2
    table, entry_size, count = struct.unpack_from("<40xQ10xHH" if wide else "<32xI10xHH", image)
    layout = "<4xI16xQQI12xQ" if wide else "<4xI8xIII8xI"
    sections = [
        struct.unpack_from(layout, image, table + index * entry_size) for index in range(count)
    ]
    dynamic_symbols = [section for section in sections if section[0] == 11]
    _, offset, size, link, step = dynamic_symbols[0]
    for start in range(offset, offset + size, step):
        name, section = struct.unpack_from("<I2xH" if wide else "<I10xH", image, start)
        if section:
            yield sections[link][1] + name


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
