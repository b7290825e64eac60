"""Delegates that are written in C: XNNPACK, and plug-ins."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

import tensorflowlite as tfl
from tflite_shared.paths import for_library

from .errors import require, supports

_FLAG = "TFLITE_XNNPACK_DELEGATE_FLAG_"
_LATEST_FEATURES = ("ENABLE_LATEST_OPERATORS", "ENABLE_SUBGRAPH_RESHAPING", "VARIABLE_OPERATORS")


def xnnpack(threads: int, latest_features: bool) -> tfl.TfLiteDelegate | None:
    """Return None if the library was built without it."""
    if not tfl.load().exports("TfLiteXNNPackDelegateCreate"):
        return None
    require("TfLiteXNNPackDelegateCreate", "XNNPACK (pass xnnpack=False)")
    if threads <= 1 and not latest_features:
        return tfl.TfLiteXNNPackDelegateCreate(None)  # the defaults, whatever their layout
    options = _default_options()
    options.num_threads = threads if threads > 1 else 0
    if latest_features:
        flags = [_FLAG + name for name in _LATEST_FEATURES]
        for name in ("TfLiteXNNPackDelegateGetFlags", "TfLiteXNNPackDelegateOptions.flags", *flags):
            require(name, "experimental_default_delegate_latest_features")
        options.flags |= sum(getattr(tfl, name) for name in flags)
    return tfl.TfLiteXNNPackDelegateCreate(options)


def _default_options() -> tfl.TfLiteXNNPackDelegateOptions:
    if supports("TfLiteXNNPackDelegateOptions"):
        return tfl.TfLiteXNNPackDelegateOptionsDefault()
    # Between two releases their size is unknown, so they cannot be returned by value.
    plain = tfl.TfLiteXNNPackDelegateCreate(None)
    if supports("TfLiteXNNPackDelegateGetOptions"):
        # Its own are const, but it is never used, so they may be changed.
        own = tfl.TfLiteXNNPackDelegateOptions.cast(int(tfl.TfLiteXNNPackDelegateGetOptions(plain)))
        return own.deallocator(lambda _: plain.close())
    require("TfLiteXNNPackDelegateOptions.flags", "XNNPACK with threads (pass xnnpack=False)")
    options = tfl.TfLiteXNNPackDelegateOptions()
    if supports("TfLiteXNNPackDelegateGetFlags"):
        options.flags = tfl.TfLiteXNNPackDelegateGetFlags(plain)
    return options


def plugin(
    library: str | os.PathLike[str], options: Mapping[Any, Any] | None = None
) -> tfl.TfLiteDelegate:
    """Return the delegate that a shared library makes."""
    if not isinstance(options, Mapping | None):
        raise TypeError(f"a plug-in's options are a dictionary, not {options!r}")
    failure = f"Failed to load delegate from {os.fspath(library)}"
    try:
        loaded = tfl.load(library, use=False)
    except tfl.LibraryNotFoundError as error:
        raise OSError(f"{failure}: {'; '.join(error.failures.values())}") from None
    create = loaded.bind(tfl.tflite_plugin_create_delegate)
    options, complaints = options or {}, [failure]
    keys = [str(each) for each in options]
    values = [for_library(e) if isinstance(e, os.PathLike) else str(e) for e in options.values()]

    def report(message: bytes) -> None:
        complaints.append(message.decode(errors="replace"))

    delegate: tfl.TfLiteDelegate | None = create(keys, values, len(keys), report)
    if delegate is None:
        raise ValueError("\n".join(complaints))
    return delegate
