"""`ai_edge_litert`'s second interpreter class, for operators written in Python."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from tflite_shared.operators import CustomOp, by_name

from .errors import UnsupportedError
from .interpreter import Interpreter


class InterpreterWithCustomOps(Interpreter):
    """An Interpreter whose custom operators come in `custom_op_registerers`."""

    def __init__(self, custom_op_registerers: Iterable[Any] | None = None, **kwargs: Any) -> None:
        """A registerer is a `@custom_op`, or a dictionary from operators' names to functions."""
        given = custom_op_registerers or ()
        operators = by_name(kwargs.pop("custom_ops", ()))
        for each in [given] if isinstance(given, Mapping | CustomOp | str) else given:
            if not isinstance(each, Mapping | CustomOp):
                raise _refusal(each)
            operators.update(by_name(each if isinstance(each, Mapping) else [each]))
        super().__init__(custom_ops=list(operators.values()), **kwargs)


def _refusal(registerer: object) -> UnsupportedError:
    advice = (
        "a registerer in C++ needs an OpResolver, which TfLite's C API does not offer. "
        "Pass a @custom_op, or a dictionary from operators' names to functions"
    )
    if isinstance(registerer, str):
        return UnsupportedError(f"Looking up symbol {registerer!r} failed: {advice}")
    return UnsupportedError(f"cannot register {registerer!r}: {advice}")
