"""The names of `ai_edge_litert.interpreter`, on TfLite's C API."""

from __future__ import annotations

import weakref

from tflite_shared.flatbuffer.model_file import ModelFile
from tflite_shared.interpreter import front
from tflite_shared.interpreter.engine import Engine, Settings
from tflite_shared.interpreter.signature_runner import SignatureRunner
from tflite_shared.options import OpResolverType
from tflite_shared.turns import Turns

from .delegates import Delegate, load_delegate
from .engine import TfLiteEngine

__all__ = [
    "Delegate",
    "Interpreter",
    "InterpreterWithCustomOps",
    "OpResolverType",
    "SignatureRunner",
    "load_delegate",
]


class Interpreter(front.Interpreter):
    """Runs one model through TfLite's C API.

    It has the interface of `ai_edge_litert.interpreter.Interpreter`, and can also be called.

    `close`, the end of a `with` block or the last reference frees it; after that, every member
    but `close` and `profile` raises `ClosedError`. Threads may share it, and take turns call by
    call. Pickling or copying one raises `TypeError`, and so does an index that is no integer.

    Example:
        >>> import numpy as np
        >>> from tflite_numpy import Interpreter
        >>> with Interpreter("build/models/face_detection_short_range.tflite") as interpreter:
        ...     boxes, scores = interpreter(np.zeros((1, 128, 128, 3), np.float32))
        >>> boxes.shape
        (1, 896, 16)
    """

    def _start_engine(self, file: ModelFile, settings: Settings, turns: Turns) -> Engine:
        engine = TfLiteEngine(file, settings)
        if settings.threads > 1:
            turns.threaded = weakref.ref(engine)
        return engine


class InterpreterWithCustomOps(front.WithRegisterers, Interpreter):
    """An `Interpreter` whose custom operators come in `custom_op_registerers`."""
