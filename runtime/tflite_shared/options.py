"""Arguments of `ai_edge_litert`'s interpreter."""

import enum
from typing import Any


class OpResolverType(enum.Enum):
    """Which kernels run the model. All but the last two include XNNPACK."""

    AUTO = 0
    BUILTIN = 1
    BUILTIN_REF = 2
    BUILTIN_WITHOUT_DEFAULT_DELEGATES = 3


def resolver_type(resolver: Any) -> OpResolverType:
    # By name, so that the members of Google's own enum work too.
    name = getattr(resolver, "name", "")
    if name not in OpResolverType.__members__:
        raise ValueError(f"experimental_op_resolver_type is {resolver!r}, not an OpResolverType")
    return OpResolverType[name]


def thread_count(num_threads: int | None) -> int:
    if num_threads is not None and not (isinstance(num_threads, int) and num_threads >= 1):
        raise ValueError(f"num_threads must be an int, at least 1, not {num_threads!r}")
    return num_threads or 1
