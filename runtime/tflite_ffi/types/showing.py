"""A record's fields as `repr` shows them."""

from __future__ import annotations

import contextlib
import ctypes
from typing import Any

from ..memory.arrays import ArrayPointer
from ..memory.owner import FOREVER
from ..memory.view import Viewed, view_of
from .derived import ArrayKind, PointerKind
from .fields import Field
from .scalars import Scalar, c_char

_ELEMENTS = 8
_DEPTH = 3


def fields_as_text(record: Any, depth: int = _DEPTH) -> str:
    """Return the numbers of a record, and those of its arrays and of the records that it holds."""
    shown = []
    for name, field in record._kind_.fields.items():
        if field.spelling is not None:
            with contextlib.suppress(ValueError):  # what it points to is closed
                text = _field_as_text(record, field, depth)
                shown += [f"{name}={text}"] if text else []
    return ", ".join(shown)


def _field_as_text(record: Any, field: Field, depth: int) -> str:
    is_pointer = isinstance(field.kind, PointerKind)
    # Only a contract shows that a pointer leads to something, and in a union nothing does.
    is_vouched = field.length or (field.frees and not field.only_if)
    if is_pointer and (not is_vouched or isinstance(record, ctypes.Union)):
        return ""
    value = getattr(record, str(field.name))
    if isinstance(field.kind, Scalar):
        return _number(value)
    if is_pointer and not _is_kept_alive(value):
        return ""
    count = view_of(value).remaining
    if isinstance(field.kind, ArrayKind) and field.length:
        count = max(min(count or 0, getattr(record, field.length)), 0)
    if isinstance(field.kind, ArrayKind) or field.length:
        return "" if count is None else _array(value, count, depth)
    return _value(value, depth)


def _is_kept_alive(pointer: Any) -> bool:
    """Whether a pointer leads into an open C object, or into memory that Python has."""
    if not (isinstance(pointer, Viewed) and pointer):
        return False
    view = view_of(pointer)
    if (owner := (view.owner or FOREVER).lasting) is FOREVER:
        return False
    return owner.storage is None or 0 <= view.address - owner.address < (owner.size or 0)


def _array(values: Any, count: int, depth: int) -> str:
    element = view_of(values).element
    if element is c_char:
        return repr(values[: min(count, 8 * _ELEMENTS)].partition(b"\0")[0])
    if isinstance(element, PointerKind) or element.item is None:
        return ""
    shown = [_value(values[index], depth) for index in range(min(count, _ELEMENTS))]
    more = ", ..." if count > _ELEMENTS else ""
    return f"[{', '.join(shown)}{more}]" if all(shown) else ""


def _value(value: Any, depth: int) -> str:
    if isinstance(value, int | float):
        return _number(value)
    if isinstance(value, ArrayPointer):
        count = view_of(value).remaining
        return _array(value, count, depth - 1) if depth and count is not None else ""
    is_record = depth and isinstance(value, ctypes.Structure | ctypes.Union)
    return f"({inner})" if is_record and (inner := fields_as_text(value, depth - 1)) else ""


def _number(value: Any) -> str:
    return str(getattr(value, "name", value))
