"""Runs one script on our Interpreter and on Google's, and compares all that it yields."""

import numpy as np
import pytest

from toolkit import google


def assert_same(ours, theirs, tolerance=0):
    assert type(ours) is type(theirs)
    if isinstance(theirs, dict):
        assert list(ours) == list(theirs)
        ours, theirs = list(ours.values()), list(theirs.values())
    if isinstance(theirs, list | tuple):
        for left, right in zip(ours, theirs, strict=True):
            assert_same(left, right, tolerance)
    elif isinstance(theirs, np.ndarray):
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
        if tolerance and theirs.dtype.kind == "f" and theirs.size:
            np.testing.assert_allclose(ours, theirs, atol=tolerance * np.abs(theirs).max(initial=1))
        else:
            np.testing.assert_array_equal(ours, theirs)
    else:
        assert ours == theirs


def both(layer, script, content, tolerance=0, **options):
    ours, theirs = (
        list(script(module.Interpreter(model_content=content, **options)))
        for module in (layer, google())
    )
    assert_same(ours, theirs, tolerance)
    return ours


def run_on(*values):
    def script(interpreter):
        yield interpreter.get_tensor_details()
        for value in values:
            interpreter.resize_tensor_input(0, np.shape(value))
            interpreter.allocate_tensors()
            interpreter.set_tensor(0, value)
            interpreter.invoke()
            yield interpreter.get_input_details(), interpreter.get_output_details()
            yield [interpreter.get_tensor(d["index"]) for d in interpreter.get_output_details()]

    return script


def raised(action, *arguments, **options):
    with pytest.raises((ValueError, RuntimeError)) as caught:
        action(*arguments, **options)
    return ValueError if caught.errisinstance(ValueError) else RuntimeError
