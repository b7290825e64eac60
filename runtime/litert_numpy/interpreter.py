"""The names of `ai_edge_litert.interpreter`, on a compiled model."""

from __future__ import annotations

from typing import NoReturn

from tflite_shared.errors import UnsupportedError
from tflite_shared.flatbuffer.model_file import ModelFile
from tflite_shared.interpreter import front
from tflite_shared.interpreter.engine import Settings
from tflite_shared.interpreter.signature_runner import SignatureRunner
from tflite_shared.interpreter.stepwise import in_turn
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
    """Runs one model through LiteRT's C API.

    It has the interface of `ai_edge_litert.interpreter.Interpreter`, and can also be called. It
    compiles the model for `hardware_accel` when tensors are first allocated.

    `close`, the end of a `with` block or the last reference frees it; after that, every member
    but `close` and `profile` raises `ClosedError`. Threads may share it, and take turns call by
    call. Pickling or copying one raises `TypeError`, and so does an index that is no integer.

    Example:
        >>> import numpy as np
        >>> from litert_numpy import Interpreter
        >>> with Interpreter("build/models/face_detection_short_range.tflite") as interpreter:
        ...     boxes, scores = interpreter(np.zeros((1, 128, 128, 3), np.float32))
        >>> boxes.shape
        (1, 896, 16)
    """

    _engine: LiteRtEngine

    def _start_engine(self, file: ModelFile, settings: Settings, turns: Turns) -> LiteRtEngine:
        return LiteRtEngine(file, settings, turns)

    @property
    @in_turn
    def acceleration(self) -> Acceleration:
        """Which accelerators run the model, and why the others do not. It allocates tensors.

        Raises:
            RuntimeError: The library cannot compile or prepare the model.
        """
        self._engine.main.allocate()
        return self._engine.session.compiled.acceleration


class InterpreterWithCustomOps(front.WithRegisterers, Interpreter):
    """An `Interpreter` whose custom operators come in `custom_op_registerers`."""


def load_delegate(library: object, options: object = None) -> NoReturn:
    """Refuse a delegate: a compiled model has accelerators in their place.

    Args:
        library: The plug-in that `tflite_numpy.load_delegate` would load.
        options: The plug-in's options.

    Raises:
        UnsupportedError: Always. Give `hardware_accel`, or use `tflite_numpy`.
    """
    raise UnsupportedError(
        "a compiled model takes no delegate; give hardware_accel, or use tflite_numpy"
    )


class Delegate:
    """Programs name this class in their annotations. Making one is `load_delegate`."""

    def __init__(self, library: object, options: object = None) -> None:
        """Refuse a delegate, as `load_delegate` does.

        Args:
            library: The plug-in that `tflite_numpy.load_delegate` would load.
            options: The plug-in's options.

        Raises:
            UnsupportedError: Always.
        """
        load_delegate(library, options)
