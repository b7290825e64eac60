"""The unchecked path: reads C's records by address, at the speed of plain ctypes.

A Python operator's kernel runs on every invoke, and C holds its tensors for as long as it does.
Owners and bounds add no safety there, so nothing here has any: a tensor's type, shape and bytes
are read about 15 times as quickly. The types and offsets are still the generated package's.
Records offer these functions as `_unchecked*_`. The caller must know that the memory is alive.
"""

import ctypes
import sys
from collections.abc import Callable
from typing import Any

from .derived import PointerKind
from .scalars import c_char

# One array type serves all sizes, since ctypes takes long to make a new one.
_bytes_at = (ctypes.c_char * sys.maxsize).from_address


def memory(address: int, size: int) -> memoryview:
    """View the bytes that a record points to."""
    return memoryview(_bytes_at(address))[:size]


def structure(record: Any, /, **paths: str) -> Any:
    """Return a ctypes structure of the record's size, with a member for each dotted path.

    A `char*` reads as bytes, and any other pointer as its address.
    """
    places = []
    for name, path in paths.items():
        kind, offset = record._kind_, 0
        for step in path.split("."):
            field = kind.fields[step]
            kind, offset = field.kind, offset + field.offset
        is_text = isinstance(kind, PointerKind) and kind.target is c_char
        places.append((offset, name, ctypes.c_char_p if is_text else kind.storage))
    fields, end = [], 0
    for offset, name, storage in [*sorted(places), (record.sizeof(), "end", ctypes.c_char * 0)]:
        fields += [(f"before_{name}", ctypes.c_char * (offset - end)), (name, storage)]
        end = offset + ctypes.sizeof(storage)
    return type(record.__name__, (ctypes.Structure,), {"_fields_": fields})


def elements(record: Any, name: str) -> Callable[[int | None], list[Any]]:
    """Return a function from a record's address, or NULL, to the elements of its array `name`."""
    array = record._kind_.fields[name]
    count = record._kind_.fields[array.length]
    count_at, element = count.kind.storage.from_address, array.kind.element.storage

    def read(address: int | None) -> list[Any]:
        if not address:
            return []
        length = max(count_at(address + count.offset).value, 0)
        found: list[Any] = (element * length).from_address(address + array.offset)[:]
        return found

    return read


def one_field(record: Any, name: str) -> Callable[[int], Any]:
    """Return a function from a record's address to a field, even if the record's size is unsure."""
    offset, at = record.offsetof(name), record._kind_.fields[name].kind.storage.from_address
    return lambda address: at(address + offset).value
