"""Every signature behaves as in Google's interpreter, whatever the calls before."""

import numpy as np
import pytest

from libraries import uses
from tflite_numpy import Interpreter, OpResolverType
from toolkit import google

SHAPES = [(2, 2), (2, 3), (2, 2), ((2, 3), (2, 3)), ((2, 3), 2), (4, 4), ((), ()), (4, 1), (2, 2)]


def outcomes(interpreter, key, shapes):
    run = interpreter.get_signature_runner(key)
    for a, b in shapes:
        try:
            result = run(a_key=np.full(a, 5, np.float32), b_key=np.ones(b, np.float32))["out_key"]
            yield result.tolist(), run.get_input_details()["a_key"]["shape_signature"].tolist()
        except (RuntimeError, ValueError) as error:
            yield type(error)


@pytest.mark.parametrize("key", ["plus", "minus"])
@pytest.mark.parametrize("start", [0, 1, 3])
@pytest.mark.parametrize("resolver", ["AUTO", "BUILTIN_WITHOUT_DEFAULT_DELEGATES"])
@uses("signatures")
def test_new_and_wrong_shapes(models, key, start, resolver):
    ours, theirs = (
        kind(model_content=models.two_signatures(), experimental_op_resolver_type=types[resolver])
        for kind, types in (
            (Interpreter, OpResolverType),
            (google().Interpreter, google().OpResolverType),
        )
    )
    assert list(outcomes(ours, key, SHAPES[start:])) == list(outcomes(theirs, key, SHAPES[start:]))


@uses("signatures")
def test_a_later_signature_preserves_its_tensors(tiny):
    model = tiny.ModelBuilder()
    for key in ("first", "second"):
        steps = [model.tensor(f"x{n}", [4]) for n in range(6)]
        for step in steps[:-1]:
            model.operator("ADD", [step, step], [step + 1], "AddOptions")
        model.subgraph([0], [5], key)
    interpreter = Interpreter(model_content=model.build(), experimental_preserve_all_tensors=True)
    for size in (4, 9):
        interpreter.get_signature_runner("second")(x0_key=np.ones(size, np.float32))
        for step in steps:
            assert interpreter.get_tensor(step, 1).tolist() == [2**step] * size
