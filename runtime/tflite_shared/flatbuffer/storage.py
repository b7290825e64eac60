"""Holds the bytes of a model, so that it does not change with its file."""

from __future__ import annotations

import mmap
import os
import weakref

from ..arrays import Array
from ..errors import ArgumentError

ModelPath = str | os.PathLike[str]
"""The path of a `.tflite` file."""
Content = bytes | bytearray | memoryview
"""The bytes of a `.tflite` file."""
LARGEST_READ = 128 << 20
"""A larger file is mapped, which is quicker and takes memory only for the parts in use."""


class Stored:
    """A model in memory that nothing else can write to."""

    is_mapped = False

    def __init__(self, data: memoryview, path: str | None = None) -> None:
        self.data, self.path = data, path

    def __str__(self) -> str:
        return f"{repr(self.path) if self.path else 'model_content'} ({len(self.data)} bytes)"

    def check_unchanged(self) -> None:
        """Raise if the bytes may no longer be those that were loaded."""

    def copy_to(self, target: Array) -> None:
        target.data[:] = self.data


class _Mapped(Stored):
    is_mapped = True

    def __init__(self, path: str) -> None:
        self._file = open(path, "rb")  # noqa: SIM115 - it follows the file through a rename
        weakref.finalize(self, self._file.close)
        self._stamp = self._read_stamp()
        mapping = mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ)
        super().__init__(memoryview(mapping), path)

    def _read_stamp(self) -> tuple[int, int]:
        status = os.fstat(self._file.fileno())
        return status.st_size, status.st_mtime_ns

    def check_unchanged(self) -> None:
        if self._read_stamp() != self._stamp:
            raise RuntimeError(
                f"{self.path!r} was written to after it was loaded: load it again. A file of more "
                f"than {LARGEST_READ >> 20} MiB is mapped, so replace one by renaming another to it"
            )

    def copy_to(self, target: Array) -> None:
        self._file.seek(0)
        self._file.readinto(target.data)  # through the mapping, the weights would be resident twice
        self.check_unchanged()


def from_content(content: Content) -> Stored:
    return Stored(memoryview(content if isinstance(content, bytes) else bytes(memoryview(content))))


def from_path(model_path: ModelPath) -> Stored:
    if isinstance(model_path, Content) and model_path[4:8] == b"TFL3":
        raise ArgumentError("model_path is a model's content: use model_content, or from_buffer")
    path = os.fsdecode(model_path)
    if not os.path.isfile(path):
        raise ArgumentError(f"Could not open {path!r}: there is no such file")
    try:
        if os.path.getsize(path) > LARGEST_READ:
            return _Mapped(path)
        with open(path, "rb") as file:
            return Stored(memoryview(file.read()), path)
    except OSError as error:
        raise ArgumentError(f"Could not open {path!r}: {error.strerror}") from None
