"""The types that generated stubs are written in. Only type checkers import this module."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeAlias, TypeVar, overload

from .memory.view import Wrapper

if TYPE_CHECKING:
    from typing_extensions import Buffer

    from .memory.arrays import BytePointer
    from .memory.pointer import Pointer, VoidPointer
    from .types.fields import Field

    class NumpyArray(Protocol):
        """A NumPy array, or anything else with `__array_interface__`."""

        @property
        def __array_interface__(self) -> Any: ...

    Address: TypeAlias = VoidPointer | ctypes.c_void_p | ctypes._CArgObject | ctypes._Pointer[Any]
    """Stands for a pointer to anything."""

    Memory: TypeAlias = Address | Buffer | NumpyArray
    """Stands for a pointer to numbers; the element type is checked when the call is made."""

    AnyPointer: TypeAlias = Pointer | Wrapper[Pointer] | Memory | int
    Text: TypeAlias = str | bytes | os.PathLike[str] | BytePointer | Memory
    Elements: TypeAlias = Sequence[Any] | Pointer | Memory
    CtypesClass: TypeAlias = type[Any]

_Read = TypeVar("_Read")
_Written = TypeVar("_Written")

# For a stub in which a C name hides the builtin.
Bool: TypeAlias = bool
Bytes: TypeAlias = bytes

MaybeNone: TypeAlias = Any
"""Marks a result that may be None, without making callers check for that, as in typeshed."""

__all__ = [
    "Address",
    "Any",
    "AnyPointer",
    "Bool",
    "Bytes",
    "Callable",
    "CtypesClass",
    "Elements",
    "MaybeNone",
    "Member",
    "Memory",
    "Sequence",
    "Text",
    "Wrapper",
]


class Member(Generic[_Read, _Written]):
    """A field that takes more types than it gives: `Member[what it gives, what it takes]`."""

    @overload
    def __get__(self, record: None, cls: type) -> Field: ...
    @overload
    def __get__(self, record: object, cls: type) -> _Read: ...
    def __get__(self, record: object, cls: type) -> Any: ...
    def __set__(self, record: object, value: _Written) -> None: ...


Anything = Any
"""An argument or result of a macro, which has no type in C."""
