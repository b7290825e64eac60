"""The names of `ai_edge_litert.interpreter`, on TfLite's C API."""

from __future__ import annotations

import weakref

from tflite_shared.flatbuffer.model_file import ModelFile
from tflite_shared.interpreter import front
from tflite_shared.interpreter.engine import Engine, Settings
from tflite_shared.interpreter.front import SignatureRunner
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
    """Runs one model through TfLite's C API. Threads that share it take turns, call by call."""

    def _start_engine(self, file: ModelFile, settings: Settings, turns: Turns) -> Engine:
        engine = TfLiteEngine(file, settings)
        if settings.threads > 1:
            turns.threaded = weakref.ref(engine)
        return engine


class InterpreterWithCustomOps(front.WithRegisterers, Interpreter):
    """An Interpreter whose custom operators come in `custom_op_registerers`."""
