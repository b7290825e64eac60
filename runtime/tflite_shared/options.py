"""The choices of kernels, processors and threads that both layers take."""

import enum
from typing import Any


class OpResolverType(enum.Enum):
    """Which kernels an `Interpreter` uses."""

    AUTO = 0
    """The same as `BUILTIN`. This is the default."""
    BUILTIN = 1
    """XNNPACK for the operators that it has, and TfLite's tuned kernels for the rest."""
    BUILTIN_REF = 2
    """The plainest kernels, which are slow; `litert_numpy` only."""
    BUILTIN_WITHOUT_DEFAULT_DELEGATES = 3
    """TfLite's tuned kernels, without XNNPACK."""


class HardwareAccelerator(enum.IntFlag):
    """The kinds of processor that may run a model. Join them with `|`.

    Without `CPU`, compiling fails unless the others take every operator.
    """

    CPU = 1
    """The main processor."""
    GPU = 2
    """The graphics processor. On Linux it needs a Vulkan driver."""
    NPU = 4
    """A neural processor. It needs its vendor's driver and libraries."""


def resolver_type(resolver: Any) -> OpResolverType:
    # By name, so that the members of Google's own enum work too.
    name = getattr(resolver, "name", "")
    if name not in OpResolverType.__members__:
        raise ValueError(
            f"Unrecognized passed in op resolver type: {resolver}. "
            "experimental_op_resolver_type takes an OpResolverType"
        )
    return OpResolverType[name]


def thread_count(num_threads: int | None) -> int:
    if not isinstance(num_threads, int | None):
        raise ValueError(f"type of num_threads should be int, not {type(num_threads).__name__}")  # noqa: TRY004
    if num_threads is not None and num_threads < 1:
        raise ValueError(f"num_threads should >= 1, not {num_threads}")
    return num_threads or 1
