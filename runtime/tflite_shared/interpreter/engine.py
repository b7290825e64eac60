"""What a layer supplies to run a model behind the public `Interpreter`.

Each call but `cancel` comes during a turn, and its indices, types and shapes have been checked.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from ..arrays import Array, Shape
from ..details import TensorState
from ..errors import UnsupportedError
from ..operators import CustomOp
from ..options import HardwareAccelerator, OpResolverType
from ..profile import Profile

QuickArrays = dict[int, tuple[Array, np.dtype[Any], Shape]]
"""By a tensor's index: its memory, and that array's dtype and shape."""


class Settings(NamedTuple):
    """An interpreter's arguments."""

    threads: int
    resolver: OpResolverType
    accelerators: HardwareAccelerator
    delegates: list[Any]
    custom_ops: dict[str, CustomOp]
    profile: Profile | None
    experimental: list[str]
    """The `experimental_*` arguments that were given, apart from the resolver type."""

    def refuse_all_but(self, offered: set[str], explanation: str) -> None:
        if asked := [each for each in self.experimental if each not in offered]:
            raise UnsupportedError(explanation.format(", ".join(asked)))


class Graph(Protocol):
    """One subgraph of a loaded model."""

    @property
    def is_allocated(self) -> bool:
        """Whether it was allocated, and nothing has been resized since."""

    def tensor_count(self) -> int: ...
    def state(self, index: int) -> TensorState: ...
    def resize(self, index: int, shape: Shape) -> None: ...
    def allocate(self) -> None: ...
    def write(self, index: int, value: Array) -> None: ...
    def run(self) -> None: ...
    def read(self, index: int) -> Array:
        """Return a copy. Of a sparse tensor, that is its stored values."""


class MainGraph(Graph, Protocol):
    """The first subgraph, which `invoke` runs."""

    quick_arrays: QuickArrays
    """The tensors whose memory NumPy owns, but for scalars. It is always the same dictionary."""
    quick_run: Callable[[], int] | None
    """The library's call, while that is all there is to a run. It returns a status."""

    def forget_run(self) -> None:
        """Note that `quick_run` failed, or that a Python operator raised in it."""

    def keep(self, index: int) -> None:
        """Keep a tensor's values from the next run on, since a view of it is wanted."""

    def view(self, index: int) -> Array: ...
    def bind(self, index: int, array: Array | None) -> None: ...
    def reset_variables(self) -> None: ...


class Engine(Protocol):
    """A loaded model."""

    @property
    def main(self) -> MainGraph: ...
    @property
    def others(self) -> Sequence[Graph]: ...

    def failure(self, status: int) -> Exception:
        """Return what a status of `quick_run` means."""

    def cancel(self) -> None: ...
    def close(self) -> None: ...
