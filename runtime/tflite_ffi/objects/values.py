"""Turns what the raw layer gives into objects, text and memory, and callbacks the other way."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Hashable, Mapping
from typing import Any

from ..calling.callbacks import is_python_function
from ..memory.pointer import Pointer
from ..memory.view import Kind, view_of
from ..types.scalars import Scalar, c_char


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
    """View a pointer up to its limit. NULL is empty.

    The raw layer gives a callback's pointer its limit only for a `count` above 0.
    """
    if pointer is None:
        return memoryview(b"")
    view = view_of(pointer)
    if count is not None and count <= 0:
        view.limit = view.capacity = 0
    # The sign of plain char depends on the target, and bytes have none.
    viewed = pointer.asByteBuffer() if view.element is c_char else pointer.asBuffer()
    return viewed or empty(view.element, viewed.readonly)


def empty(element: Kind, readonly: bool) -> memoryview:
    """Return a view of no elements, in the format that a longer one would have."""
    code: Any = getattr(element.storage, "_type_", None)
    is_typed = isinstance(element, Scalar) and code != "g" and element is not c_char
    room = bytes(element.size) if readonly else bytearray(element.size)
    return (memoryview(room).cast(code) if is_typed else memoryview(room))[:0]


def copied(pointer: Pointer | None, count: int) -> memoryview:
    """Copy constant memory that C lends to a callback, so that the callback may keep it."""
    lent = memory(pointer, count)
    return memoryview(bytes(lent)).cast(lent.format) if lent else lent.toreadonly()  # type: ignore[call-overload]


def lend(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a callback, and release its views of C's writable memory, which may go after that."""
    try:
        return function(*arguments)
    finally:
        for each in arguments:
            if isinstance(each, memoryview):
                with contextlib.suppress(BufferError, ValueError):  # in an array, or released
                    if not each.readonly:
                        each.release()


def items(pointer: Any, count: int | None = None) -> list[Any]:
    """Return a pointer's records or pointers, up to its limit. `count` is as for `memory`."""
    if pointer is None or (count is not None and count <= 0):
        return []
    return [pointer[index] for index in range(len(pointer))]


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
