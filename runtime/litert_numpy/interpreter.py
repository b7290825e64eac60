"""The names of `ai_edge_litert.interpreter`, on a compiled model."""

from __future__ import annotations

from typing import NoReturn

from tflite_shared.errors import UnsupportedError
from tflite_shared.flatbuffer.model_file import ModelFile
from tflite_shared.interpreter import front
from tflite_shared.interpreter.engine import Settings
from tflite_shared.interpreter.front import SignatureRunner, in_turn
from tflite_shared.options import OpResolverType
from tflite_shared.turns import Turns

from .compiling import Acceleration
from .engine import LiteRtEngine

__all__ = [
    "Delegate",
    "Interpreter",
    "InterpreterWithCustomOps",
    "OpResolverType",
    "SignatureRunner",
    "load_delegate",
]


class Interpreter(front.Interpreter):
    """Runs one model, which it compiles for `hardware_accel` when tensors are first allocated.

    Threads that share an interpreter take turns, call by call.
    """

    _engine: LiteRtEngine

    def _start_engine(self, file: ModelFile, settings: Settings, turns: Turns) -> LiteRtEngine:
        return LiteRtEngine(file, settings, turns)

    @property
    @in_turn
    def acceleration(self) -> Acceleration:
        """Which accelerators run the model, and why the others do not. It allocates tensors."""
        self._engine.main.allocate()
        return self._engine.session.compiled.acceleration


class InterpreterWithCustomOps(front.WithRegisterers, Interpreter):
    """An Interpreter whose custom operators come in `custom_op_registerers`."""


def load_delegate(library: object, options: object = None) -> NoReturn:
    """Raise `UnsupportedError`: a compiled model has accelerators in place of delegates."""
    raise UnsupportedError(
        "a compiled model takes no delegate; give hardware_accel, or use tflite_numpy"
    )


class Delegate:
    """Programs name this class in their annotations. Making one is `load_delegate`."""

    def __init__(self, library: object, options: object = None) -> None:
        load_delegate(library, options)
