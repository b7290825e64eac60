"""What the engine on a compiled model refuses."""

import functools

import numpy as np
import pytest

from litert_numpy import CompiledModel, Interpreter, UnsupportedError, aligned_zeros
from litert_numpy.interpreter import Delegate, load_delegate


def test_variable_tensors_are_refused(models):
    with pytest.raises(UnsupportedError, match="variable.*tflite_numpy"):
        Interpreter(model_content=models.recurrent())
    with pytest.raises(UnsupportedError, match="LSTM.*tflite_numpy"):
        CompiledModel.from_buffer(models.recurrent())


def test_what_it_cannot_offer_points_to_tflite_numpy(models):
    content = models.chain("NEG", "ABS")
    interpreter = Interpreter(model_content=content)
    interpreter(np.ones((2, 4), np.float32))
    for attempt in (
        functools.partial(interpreter.get_tensor, 1),
        interpreter.tensor(1),
        interpreter.get_tensor_details,
        functools.partial(load_delegate, "libedgetpu.so.1"),
        functools.partial(Delegate, "libedgetpu.so.1"),
        functools.partial(interpreter.bind, 0, aligned_zeros((2, 4))),
        lambda: Interpreter(model_content=content, experimental_preserve_all_tensors=True),
    ):
        with pytest.raises(UnsupportedError, match="tflite_numpy"):
            attempt()
