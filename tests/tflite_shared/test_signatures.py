"""Every signature behaves as in Google's interpreter, whatever the calls before."""

import numpy as np
import pytest

from libraries import refused_without
from tflite_numpy import UnsupportedError
from toolkit import google

SHAPES = [(2, 2), (2, 3), (2, 2), ((2, 3), (2, 3)), ((2, 3), 2), (4, 4), ((), ()), (4, 1), (2, 2)]


def outcomes(interpreter, key, shapes):
    run = interpreter.get_signature_runner(key)
    for a, b in shapes:
        try:
            result = run(a_key=np.full(a, 5, np.float32), b_key=np.ones(b, np.float32))["out_key"]
            yield result.tolist(), run.get_input_details()["a_key"]["shape_signature"].tolist()
        except UnsupportedError:
            raise
        except (RuntimeError, ValueError) as error:
            yield type(error)


@pytest.mark.parametrize("key", ["plus", "minus"])
@pytest.mark.parametrize("start", [0, 1, 3])
@pytest.mark.parametrize("resolver", ["AUTO", "BUILTIN_WITHOUT_DEFAULT_DELEGATES"])
def test_new_and_wrong_shapes(layer, models, key, start, resolver):
    ours, theirs = (
        kind(model_content=models.two_signatures(), experimental_op_resolver_type=types[resolver])
        for kind, types in (
            (layer.Interpreter, layer.OpResolverType),
            (google().Interpreter, google().OpResolverType),
        )
    )
    with refused_without("signatures" if key == "minus" else ""):
        found = list(outcomes(ours, key, SHAPES[start:]))
        assert found == list(outcomes(theirs, key, SHAPES[start:]))
