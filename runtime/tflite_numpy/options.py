"""The options of `ai_edge_litert`'s interpreter, and which of them the C API can offer."""

import enum
from typing import Any

from .errors import UnsupportedError


class OpResolverType(enum.Enum):
    AUTO = 0
    BUILTIN = 1
    BUILTIN_REF = 2
    BUILTIN_WITHOUT_DEFAULT_DELEGATES = 3


def refuse(**options: bool) -> None:
    """Raise for those of the options that are set."""
    if asked := [name for name, value in options.items() if value]:
        raise UnsupportedError(f"TfLite's C API does not offer {', '.join(asked)}")


def allows_xnnpack(resolver: Any) -> bool:
    # By name, so that the members of Google's own enum work too.
    name = getattr(resolver, "name", None)
    if name not in OpResolverType.__members__:
        raise ValueError(f"experimental_op_resolver_type is {resolver!r}, not an OpResolverType")
    refuse(**{f"experimental_op_resolver_type={name}": name == OpResolverType.BUILTIN_REF.name})
    return name != OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES.name


def thread_count(num_threads: int | None) -> int:
    if num_threads is not None and not (isinstance(num_threads, int) and num_threads >= 1):
        raise ValueError(f"num_threads must be an int, at least 1, not {num_threads!r}")
    return num_threads or 1
