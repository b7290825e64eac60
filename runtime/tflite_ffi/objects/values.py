"""Turns what the raw layer gives into objects, text and memory, and callbacks the other way."""

from __future__ import annotations

import os
from collections.abc import Callable, Hashable, Mapping
from typing import Any

from ..calling.callbacks import is_python_function
from ..memory.pointer import Pointer
from ..memory.view import view_of
from ..types.scalars import c_char


def wrapped(cls: type, handle: Pointer | None) -> Any:
    if handle is None:
        return None
    made: Any = object.__new__(cls)
    made._handle_ = handle
    return made


def text(given: Any) -> str | None:
    """Copy C's text. Bytes that are not UTF-8 become surrogates, and so go back to C unchanged."""
    if given is None:
        return None
    content: bytes = given if isinstance(given, bytes) else given.getStringBytes()
    return content.decode("utf-8", "surrogateescape")


def whole_text(value: Any) -> Any:
    """Return text for C, or raise if a NUL would cut it short."""
    plain = os.fspath(value) if isinstance(value, os.PathLike) else value
    if isinstance(plain, str | bytes) and (b"\0" if isinstance(plain, bytes) else "\0") in plain:  # type: ignore[operator]
        raise ValueError(f"embedded null character in {plain!r}")
    return value


def memory(pointer: Pointer | None, count: int | None = None) -> memoryview:
    """View a pointer up to its limit, or to a count. NULL is empty."""
    if pointer is None:
        return memoryview(b"")
    view = view_of(pointer)
    if count is not None:
        view.limit = view.capacity = max(count, 0)
    # The sign of plain char depends on the target, and bytes have none.
    return pointer.asByteBuffer() if view.element is c_char else pointer.asBuffer()


def copied(pointer: Pointer | None, count: int) -> memoryview:
    """Copy constant memory that C lends to a callback, so that the callback may keep it."""
    lent = memory(pointer, count)
    return memoryview(bytes(lent)).cast(lent.format) if lent else memoryview(b"")  # type: ignore[call-overload]


def items(pointer: Any, count: int | None = None) -> list[Any]:
    """Return a pointer's records or pointers, up to its limit or to a count."""
    if pointer is None:
        return []
    return [pointer[index] for index in range(len(pointer) if count is None else count)]


class _Adapted:
    """A function behind an adapter. Equal ones share their machine code, where that is for good."""

    def __init__(self, adapter: Callable[..., Any], function: Callable[..., Any]) -> None:
        self._adapter, self._function = adapter, function
        self._key = adapter, function if isinstance(function, Hashable) else id(function)

    def __call__(self, *arguments: Any) -> Any:
        return self._adapter(self._function, *arguments)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Adapted) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)


def adapted(adapter: Callable[..., Any], callback: Any) -> Any:
    """Return a callback that gets objects. A raw one, or None, stays as it is."""
    return _Adapted(adapter, callback) if is_python_function(callback) else callback


def table(record: type, callbacks: Mapping[str, Any]) -> Any:
    """Make a record of callbacks. Only those that are given need be in the loaded library."""
    return record(**{name: each for name, each in callbacks.items() if each is not None})
