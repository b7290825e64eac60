"""The choices of kernels, processors and threads that both layers take."""

import enum
from typing import Any


class OpResolverType(enum.Enum):
    """Which kernels run the model. All but the last two include XNNPACK."""

    AUTO = 0
    BUILTIN = 1
    BUILTIN_REF = 2
    BUILTIN_WITHOUT_DEFAULT_DELEGATES = 3


class HardwareAccelerator(enum.IntFlag):
    """Join them with `|`. Without `CPU`, compiling fails unless the others take every operator."""

    CPU = 1
    GPU = 2
    NPU = 4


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
