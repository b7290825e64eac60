"""Runs a model through TfLite's C API."""

from __future__ import annotations

from typing import Any

import tensorflowlite as tfl
from tflite_shared.errors import UnsupportedError
from tflite_shared.flatbuffer.model_file import ModelFile
from tflite_shared.interpreter.engine import Settings
from tflite_shared.options import HardwareAccelerator, OpResolverType

from . import native_delegates, operators
from .delegate_kernel import native_delegate
from .delegates import Delegate
from .graph import Graph
from .main_graph import MainGraph
from .session import Session
from .signature_graph import SignatureGraph
from .subgraphs import Subgraphs

_KEEP_ALL = "experimental_preserve_all_tensors"
_LATEST = "experimental_default_delegate_latest_features"


def _refuse_what_is_not_offered(settings: Settings) -> None:
    lacks = "TfLite's C API does not offer {}"
    settings.refuse_all_but({"experimental_delegates", _KEEP_ALL, _LATEST}, lacks)
    if settings.resolver is OpResolverType.BUILTIN_REF:
        asked = "experimental_op_resolver_type=BUILTIN_REF"
    elif settings.accelerators != HardwareAccelerator.CPU:
        asked = "hardware_accel"
    else:
        return
    raise UnsupportedError(f"{lacks.format(asked)}; use litert_numpy")


class TfLiteEngine:
    def __init__(self, file: ModelFile, settings: Settings) -> None:
        _refuse_what_is_not_offered(settings)
        keep_all = _KEEP_ALL in settings.experimental
        default = None
        # XNNPACK would hide most of the tensors that are to be kept.
        if (
            settings.resolver is not OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
            and not keep_all
        ):
            default = native_delegates.xnnpack(settings.threads, _LATEST in settings.experimental)
        options = tfl.TfLiteInterpreterOptionsCreate()
        operators.register(options, settings.custom_ops)
        self._session = session = Session(file, options, default, settings)
        subgraphs = Subgraphs(session)
        self.main = MainGraph(session, subgraphs, keep_all)
        # Of the signatures that share a subgraph, the one with most inputs runs it for all.
        by_inputs = sorted(file.signatures.items(), key=lambda item: len(item[1].inputs))
        keys = {each.subgraph: key for key, each in by_inputs}
        self.others = [
            SignatureGraph(session, subgraphs, keep_all, keys[number])
            if number in keys
            else Graph(session, number)
            for number in range(1, len(file.subgraphs))
        ]
        for each in settings.delegates:
            native: Any = native_delegate(each, session) if isinstance(each, Delegate) else each
            if not native:
                raise ValueError(f"{each!r} is not a delegate")
            if native is each:  # one in C can make the library prepare every node
                subgraphs.refuse_hazards()
            session.check(session.apply(native), "applying a delegate")

    def failure(self, status: int) -> Exception:
        return self._session.failure(status, "invoke")

    def cancel(self) -> None:
        self._session.cancel()

    def close(self) -> None:
        self._session.close()
        self.main.placement.forget()
