"""Every signature behaves as in Google's interpreter, whatever the calls before."""

import numpy as np
import pytest

from feature_models import add_places, fixed
from libraries import refused_without
from tflite_numpy import UnsupportedError
from tiny_models import ModelBuilder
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


def test_signatures_that_share_a_subgraph_give_the_outputs_that_they_name(load):
    model = ModelBuilder()
    x, negated, size = (model.tensor(name, [2], shapeSignature=[-1]) for name in "xns")
    model.operator("NEG", [x], [negated])
    model.operator("ABS", [x], [size])
    signatures = model.subgraph([x], [negated, size], "both").model["signatureDefs"]
    signatures.append({**signatures[0], "signatureKey": "one"})
    signatures[1]["outputs"] = signatures[0]["outputs"][1:]
    ours = load(model.build())
    if load.name.endswith("CompiledModel"):
        assert ours([1, -2, 3], signature="one").tolist() == [1, 2, 3]
    else:
        found = ours.get_signature_runner("one")(x_key=[1, -2, 3])
        assert {name: each.tolist() for name, each in found.items()} == {"s_key": [1, 2, 3]}
    assert [each.tolist() for each in ours([4])] == [[-4], [4]]


def test_a_signature_that_a_node_calls_too_runs_or_is_refused(load):
    model = ModelBuilder()
    mask, places = model.tensor("mask", [8], "BOOL"), model.tensor("places", [1, 1], "INT32")
    branches = {"thenSubgraphIndex": 1, "elseSubgraphIndex": 1}
    model.operator("IF", [fixed(model, [True], "BOOL"), mask], [places], "IfOptions", **branches)
    model.subgraph([mask], [places], "main")
    mask, places = add_places(model)
    content = model.subgraph([mask], [places], "branch").build()
    if load.name == "tflite_numpy":
        assert load(content)(np.arange(8) > 5).tolist() == [[6], [7]]
    else:
        with pytest.raises(UnsupportedError, match="called by a node"):
            load(content)(np.arange(8) > 5)
