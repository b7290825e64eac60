"""Loads several libraries as a C program that is linked with them all would, and finds symbols."""

from __future__ import annotations

import ctypes
import os
import struct
import sys
from collections.abc import Sequence

from ..target import TARGET

_PT_LOAD, _PT_DYNAMIC, _PT_GNU_STACK = 1, 2, 0x6474E551
_DT_NEEDED, _DT_HASH, _DT_STRTAB, _DT_SYMTAB, _DT_STRSZ, _DT_SYMENT = 1, 4, 5, 6, 10, 11
_ET_DYN, _READ_WRITE = 3, 6


def link(files: Sequence[str], mode: int) -> list[ctypes.CDLL]:
    """Return the handles to search for a symbol, in order. Raise the loader's `OSError`."""
    if len(files) == 1:
        return [ctypes.CDLL(files[0], mode)]
    if TARGET.startswith("linux-"):
        return [_as_one_group(files, mode)]
    return _one_by_one(files, mode)


def _as_one_group(files: Sequence[str], mode: int) -> ctypes.CDLL:
    """Load an empty library that needs the files: they see each other, and nothing else does."""
    if sys.platform == "linux" and hasattr(os, "memfd_create"):
        descriptor = os.memfd_create("libraries")
    else:
        import tempfile

        descriptor, path = tempfile.mkstemp()
        os.unlink(path)
    try:
        os.write(descriptor, _library_that_needs(files))
        # The loader knows it by this path from now on, so the descriptor stays open.
        return ctypes.CDLL(f"/proc/self/fd/{descriptor}", mode)
    except OSError:
        os.close(descriptor)
        raise


def _library_that_needs(files: Sequence[str]) -> bytes:
    """Return an ELF library for this machine that has no code and no symbols."""
    with open("/proc/self/exe", "rb") as program:
        own = program.read(64)
    is_wide = own[4] == 2
    word = "Q" if is_wide else "I"
    header, entry = struct.Struct(f"=16sHHI3{word}I6H"), struct.Struct(f"=2{word}")
    segment, symbol_size = struct.Struct("=2I6Q" if is_wide else "=8I"), 24 if is_wide else 16
    names, tags = b"\0", []
    for file in files:
        tags.append((_DT_NEEDED, len(names)))
        names += os.fsencode(file) + b"\0"
    hashes = struct.pack("=4I", 1, 1, 0, 0)  # one empty bucket, and the null symbol
    hashes_at = header.size + 3 * segment.size
    symbols_at = hashes_at + len(hashes)
    tags_at = symbols_at + symbol_size
    names_at = tags_at + (len(tags) + 6) * entry.size
    tags += [(_DT_HASH, hashes_at), (_DT_SYMTAB, symbols_at), (_DT_SYMENT, symbol_size)]
    tags += [(_DT_STRTAB, names_at), (_DT_STRSZ, len(names)), (0, 0)]

    def described(kind: int, start: int, size: int, alignment: int) -> bytes:
        place = (start, start, start, size, size)
        fields = (_READ_WRITE, *place) if is_wide else (*place, _READ_WRITE)
        return segment.pack(kind, *fields, alignment)

    identity, _, machine, version, _, _, _, flags, *_ = header.unpack_from(own)
    sizes = (header.size, segment.size, 3, 0, 0, 0)
    return b"".join(
        [
            header.pack(identity, _ET_DYN, machine, version, 0, header.size, 0, flags, *sizes),
            described(_PT_LOAD, 0, names_at + len(names), 1 << 16),
            described(_PT_DYNAMIC, tags_at, names_at - tags_at, 8),
            described(_PT_GNU_STACK, 0, 0, 16),
            hashes,
            bytes(symbol_size),
            *(entry.pack(*each) for each in tags),
            names,
        ]
    )


def _one_by_one(files: Sequence[str], mode: int) -> list[ctypes.CDLL]:
    """Load each file after those that it needs, which only trying tells."""
    # On macOS a symbol that is left to the link line is looked for among the global ones.
    mode = ctypes.RTLD_GLOBAL if sys.platform == "darwin" else mode
    loaded: dict[str, ctypes.CDLL] = {}
    while waiting := [each for each in files if each not in loaded]:
        errors = []
        for file in waiting:
            try:
                loaded[file] = ctypes.CDLL(file, mode)
            except OSError as error:
                errors.append(error)
        if len(errors) == len(waiting):
            raise errors[0]
    return [loaded[each] for each in files]


def find_symbol(handle: ctypes.CDLL, symbol: str) -> int | None:
    """Return the address of `name`, or of exactly `name@VERSION`."""
    try:
        return ctypes.c_void_p.from_buffer(handle[symbol]).value or 0
    except AttributeError:
        name, _, version = symbol.partition("@")
    if not version or sys.platform == "win32" or not hasattr(own := ctypes.CDLL(None), "dlvsym"):
        return None
    pointer, text = ctypes.c_void_p, ctypes.c_char_p
    dlvsym = ctypes.CFUNCTYPE(pointer, pointer, text, text)(("dlvsym", own))
    found: int | None = dlvsym(handle._handle, name.encode(), version.lstrip("@").encode())
    # A library that has no versions at all answers for any.
    return None if found == dlvsym(handle._handle, name.encode(), b"no version") else found
