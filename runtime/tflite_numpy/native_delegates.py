"""Delegates that are written in C: XNNPACK, and plug-ins."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from typing import Any

import tensorflowlite as tfl

from .errors import require

_LATEST_FEATURES = (
    tfl.TFLITE_XNNPACK_DELEGATE_FLAG_ENABLE_LATEST_OPERATORS
    | tfl.TFLITE_XNNPACK_DELEGATE_FLAG_ENABLE_SUBGRAPH_RESHAPING
    | tfl.TFLITE_XNNPACK_DELEGATE_FLAG_VARIABLE_OPERATORS
)


def _version() -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", tfl.load().version or "")[:2]))


def xnnpack(threads: int, latest_features: bool) -> tfl.TfLiteDelegate | None:
    """Return None if the library was built without it."""
    if not tfl.load().exports("TfLiteXNNPackDelegateCreate"):
        return None
    # Early libraries return their few options in registers, where these bindings do not look.
    is_early = _version() < (2, 14)
    options = (
        tfl.TfLiteXNNPackDelegateOptions()
        if is_early
        else tfl.TfLiteXNNPackDelegateOptionsDefault()
    )
    options.num_threads = threads if threads > 1 else 0
    if latest_features:
        require("TfLiteXNNPackDelegateGetFlags", "experimental_default_delegate_latest_features")
        options.flags |= _LATEST_FEATURES
    return tfl.TfLiteXNNPackDelegateCreate(options)


def load_delegate(
    library: str | os.PathLike[str], options: Mapping[Any, Any] | None = None
) -> tfl.TfLiteDelegate:
    """Load a delegate plug-in, such as libedgetpu.so.1, for `experimental_delegates`."""
    failure = f"Failed to load delegate from {os.fspath(library)}"
    try:
        plugin = tfl.load(library, use=False)
    except tfl.LibraryNotFoundError as error:
        raise OSError(f"{failure}: {'; '.join(error.failures.values())}") from None
    create = plugin.bind(tfl.tflite_plugin_create_delegate)
    options, complaints = options or {}, [failure]
    keys, values = ([str(each) for each in side] for side in (options.keys(), options.values()))

    def report(message: bytes) -> None:
        complaints.append(message.decode(errors="replace"))

    delegate: tfl.TfLiteDelegate | None = create(keys, values, len(keys), report)
    if delegate is None:
        raise ValueError("\n".join(complaints))
    return delegate
