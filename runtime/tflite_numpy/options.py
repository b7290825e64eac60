"""The options of `ai_edge_litert`'s interpreter, and which of them the C API can offer."""

from typing import Any

from tflite_shared.options import OpResolverType, resolver_type

from .errors import UnsupportedError


def refuse(**options: bool) -> None:
    """Raise for those of the options that are set."""
    if asked := [name for name, value in options.items() if value]:
        raise UnsupportedError(f"TfLite's C API does not offer {', '.join(asked)}")


def allows_xnnpack(resolver: Any) -> bool:
    name = resolver_type(resolver).name
    refuse(**{f"experimental_op_resolver_type={name}": name == OpResolverType.BUILTIN_REF.name})
    return name != OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES.name
