"""The types that the signatures of `objects` are written in."""

import os
from typing import Protocol, TypeAlias

from ..memory.pointer import Pointer
from ..memory.view import Wrapper


class _HasBuffer(Protocol):
    def __buffer__(self, flags: int, /) -> memoryview: ...


class _NumpyArray(Protocol):
    """NumPy's stubs declare no `__buffer__` before Python 3.12."""

    @property
    def __array_interface__(self) -> object: ...


Buffer: TypeAlias = _HasBuffer | _NumpyArray | Pointer
"""Memory that knows its size: bytes, an array, a memoryview, or a raw pointer with a limit."""

Address: TypeAlias = Buffer | Wrapper[Pointer] | int
"""What a `void*` takes."""

Text: TypeAlias = str | bytes | os.PathLike[str]
