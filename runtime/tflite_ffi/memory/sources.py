"""Finds the memory behind anything that a caller may use as a pointer."""

import ctypes
import sys
from typing import Any, NamedTuple

from .owner import HANDLES, Owner
from .view import FUNCTION, Item, Viewed, view_of

_POINTER_SIZE = ctypes.sizeof(ctypes.c_void_p)
_BYREF: Any = type(ctypes.byref(ctypes.c_int()))
_CTYPES_POINTERS = (
    ctypes.c_void_p,
    ctypes.c_char_p,
    ctypes.c_wchar_p,
    ctypes._Pointer,
    ctypes._CFuncPtr,  # type: ignore[attr-defined]
)
_NATIVE_ORDER = "@=" + ("<" if sys.byteorder == "little" else ">!")
_FAMILIES = {
    **dict.fromkeys("bhilqn", "signed"),
    **dict.fromkeys("BHILQN", "unsigned"),
    **dict.fromkeys("efdg", "float"),
    **dict.fromkeys("cu", "integer"),
    **dict.fromkeys("PzZ", "pointer"),
    "?": "bool",
}


class Source(NamedTuple):
    """The memory behind a value that is used as a pointer."""

    address: int
    size: int | None = None
    """The bytes from the address to the end, where known."""
    owner: Owner | None = None
    item: Item | None = None
    readonly: bool = False


class _Buffer(ctypes.Structure):
    """Py_buffer: only its first member is read."""

    _fields_ = (("address", ctypes.c_void_p), ("rest", ctypes.c_uint64 * 10))


_get_buffer = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.c_void_p, ctypes.c_int)(
    ("PyObject_GetBuffer", ctypes.pythonapi)
)
_release_buffer = ctypes.PYFUNCTYPE(None, ctypes.c_void_p)(("PyBuffer_Release", ctypes.pythonapi))


def locate(value: Any) -> Source:
    """Describe a pointer object, ctypes object, buffer, address or None."""
    if isinstance(value, Viewed):
        return _from_pointer(value)
    if value is None:
        return Source(0)
    if isinstance(value, int):
        if not -(1 << _POINTER_SIZE * 8 - 1) <= value < 1 << _POINTER_SIZE * 8:
            raise OverflowError(f"{value} is not an address")
        address = ctypes.c_void_p(value).value or 0
        return Source(address, owner=HANDLES.find(address))
    if isinstance(value, _BYREF):
        return _from_reference(value)
    if isinstance(value, _CTYPES_POINTERS):
        return _from_ctypes_pointer(value)
    if isinstance(value, ctypes.Array | ctypes.Structure | ctypes.Union | ctypes._SimpleCData):
        return _from_ctypes_value(value)
    if hasattr(value, "_as_parameter_"):
        return locate(value._as_parameter_)
    return _from_buffer(value)


def _from_pointer(pointer: Viewed) -> Source:
    view = view_of(pointer)
    address, count, item = view.here(), view.remaining, view.element.item
    if isinstance(item, tuple) and item[0] in ("signed", "unsigned"):
        # As in JavaCPP, one pointer class serves both signs.
        item = ("integer", item[1])
    size = None if count is None else count * view.element.size
    return Source(address, size, view.owner or HANDLES.find(address), item, view.readonly)


def _from_reference(reference: Any) -> Source:
    whole = reference._obj
    source = _from_pointer(whole) if isinstance(whole, Viewed) else _from_ctypes_value(whole)
    offset = (ctypes.cast(reference, ctypes.c_void_p).value or 0) - ctypes.addressof(whole)
    size = None if source.size is None else source.size - offset
    return source._replace(address=source.address + offset, size=size)


def _from_ctypes_value(value: Any) -> Source:
    address, size = ctypes.addressof(value), ctypes.sizeof(value)
    return Source(address, size, Owner(value, address, size), _ctypes_item(type(value)))


def _from_ctypes_pointer(pointer: Any) -> Source:
    address = ctypes.c_void_p.from_buffer(pointer).value or 0
    item: Item | None = None
    if isinstance(pointer, ctypes.c_char_p | ctypes.c_wchar_p):
        item = _ctypes_item(
            ctypes.c_char if isinstance(pointer, ctypes.c_char_p) else ctypes.c_wchar
        )
    elif isinstance(pointer, ctypes._Pointer):
        item = _ctypes_item(pointer._type_)
    elif not isinstance(pointer, ctypes.c_void_p):
        item = FUNCTION
    # Only a pointer that ctypes made from a Python object has something to keep alive.
    owner = HANDLES.find(address) or (Owner(pointer, address) if pointer._objects else None)
    return Source(address, None, owner, item)


def _ctypes_item(ctype: Any) -> Item:
    while issubclass(ctype, ctypes.Array):
        ctype = ctype._type_
    if issubclass(ctype, ctypes.Structure | ctypes.Union):
        record: type = ctype
        return record
    code = ctype._type_ if issubclass(ctype, ctypes._SimpleCData) else "P"
    return _FAMILIES.get(code, code), ctypes.sizeof(ctype)


def _from_buffer(value: Any) -> Source:
    try:
        memory = memoryview(value)
    except (TypeError, ValueError):
        raise TypeError(f"a {type(value).__name__} is neither a pointer nor a buffer") from None
    if not memory.c_contiguous:
        raise TypeError("the buffer is not C-contiguous")
    code = memory.format.lstrip(_NATIVE_ORDER)
    if code == "O":
        raise TypeError("the buffer holds Python objects")
    item = _FAMILIES.get(code, f"format {code!r}"), memory.itemsize
    if code == "B" and not hasattr(value, "dtype"):
        item = ("integer", 1)
    info = _Buffer()
    _get_buffer(memory, ctypes.byref(info), 0)
    address = info.address or 0
    _release_buffer(ctypes.byref(info))
    # The memoryview stops a bytearray or an array from moving while C can see it.
    owner = Owner(memory, address, memory.nbytes)
    return Source(address, memory.nbytes, owner, item, memory.readonly)


def describe(item: Item) -> str:
    if isinstance(item, type):
        return item.__name__
    family, size = item
    return f"{size * 8}-bit {family} values" if size else f"a {family}"
