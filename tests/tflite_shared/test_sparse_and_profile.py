import itertools
import json

import numpy as np
import pytest

from libraries import uses
from tflite_numpy import to_dense
from toolkit import google, model


def formats():
    for order in itertools.permutations(range(3)):
        for count in range(4):
            yield from ((order, each, {}) for each in itertools.combinations(range(3), count))
    for compressed in ((), (1,), (0, 2), (0, 1, 2)):
        yield (0, 1, 2, 3), compressed, {2: 2}
        yield (0, 1, 2, 3, 4), compressed, {0: 2, 2: 4}
        yield (2, 0, 1, 4, 3), compressed, {1: 3, 2: 2}


def test_every_sparse_format(layer, models):
    random = np.random.default_rng(0)
    dense = (random.random((4, 6, 8)) * (random.random((4, 6, 8)) < 0.1)).astype(np.float32)
    dense[1] = 0
    for order, compressed, blocks in formats():
        content = models.densify(dense, order, compressed, blocks)
        interpreter = layer.Interpreter(None, content, xnnpack=False)
        np.testing.assert_array_equal(interpreter.get_dense_tensor(0), dense)
        if order == tuple(sorted(order)):
            np.testing.assert_array_equal(interpreter(), dense)


def test_the_sparse_weights_of_a_trained_model_equal_densifys(layer):
    path, module = model("face_detection_full_range_sparse"), google()
    without = module.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    ours, theirs = layer.Interpreter(path), module.Interpreter(str(path), None, None, 1, without)
    theirs.allocate_tensors()
    theirs.invoke()
    nodes = [each for each in theirs._get_ops_details() if each["op_name"] == "DENSIFY"]
    assert nodes
    for node in nodes:
        stored, whole = node["inputs"][0], node["outputs"][0]
        np.testing.assert_array_equal(ours.get_tensor(stored), theirs.get_tensor(stored))
        np.testing.assert_array_equal(ours.get_dense_tensor(stored), theirs.get_tensor(whole))


@pytest.mark.parametrize(
    ("segments", "indices"), [([0, 2], [0]), ([0, 1], [9]), ([0, 3], [0, 1, 2])]
)
def test_metadata_that_does_not_add_up_is_refused(segments, indices):
    level = {"format": 1, "array_segments": segments, "array_indices": indices}
    with pytest.raises(ValueError):
        to_dense(np.ones(2), [4], {"traversal_order": [0], "dim_metadata": [level]})


@uses("profiles")
def test_the_profile_has_each_operator(layer, models, tmp_path):
    content = models.chain("ABS", "Sin", "SQRT")
    interpreter = layer.Interpreter(
        None, content, custom_ops={"Sin": np.sin}, xnnpack=False, profile=True
    )
    for _ in range(2):
        interpreter([[1] * 4])
    profile = interpreter.profile
    assert [event.name for event in profile.events] == ["ABS", "Sin", "SQRT"] * 2
    rows = sorted(line.split()[:3] for line in profile.table().splitlines()[1:])
    assert rows == [["ABS", "0:0", "2"], ["SQRT", "0:2", "2"], ["Sin", "0:1", "2"]]
    profile.save_chrome_trace(tmp_path / "trace.json")
    trace = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert len(trace) == 6
    assert all(a["ts"] + a["dur"] <= b["ts"] for a, b in itertools.pairwise(trace))
    profile.clear()
    assert len(profile.table().splitlines()) == 1


@uses("profiles")
def test_the_profile_looks_inside_xnnpack(layer):
    interpreter = layer.Interpreter(model("face_detection_short_range"), profile=True)
    interpreter(np.zeros((1, 128, 128, 3), "f"))
    assert sum("Convolution" in event.name for event in interpreter.profile.events) > 10
