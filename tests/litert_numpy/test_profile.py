import json

import numpy as np
import pytest

import litert_numpy
import tflite_numpy
from litert_numpy import CompiledModel, Interpreter
from toolkit import model

IMAGE = np.zeros((1, 128, 128, 3), np.float32)
PLAIN = litert_numpy.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES


def test_it_sees_the_operators_that_the_classic_api_sees():
    path, seen = model("face_detection_short_range"), []
    for module in (litert_numpy, tflite_numpy):
        interpreter = module.Interpreter(path, experimental_op_resolver_type=PLAIN, profile=True)
        interpreter(IMAGE)
        assert type(interpreter.profile) is tflite_numpy.Profile
        seen.append([(each.name, each.node, each.subgraph) for each in interpreter.profile.events])
    assert seen[0] == seen[1]
    assert len(seen[0]) > 100


@pytest.mark.parametrize("load", [CompiledModel.from_file, Interpreter])
def test_a_table_and_a_trace_of_every_run(load, tmp_path):
    runner = load(str(model("face_detection_short_range")), profile=True)
    runner(IMAGE)
    count = len(runner.profile.events)
    runner(IMAGE)
    assert len(runner.profile.events) == 2 * count
    assert any(each.delegated and each.duration for each in runner.profile.events)
    assert "Convolution" in runner.profile.table()
    runner.profile.save_chrome_trace(tmp_path / "trace.json")
    starts = [
        each["ts"] for each in json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    ]
    assert 0 <= min(starts) and max(starts[:count]) <= max(starts[count:]) < 60e6
    runner.profile.clear()
    runner(IMAGE)
    assert len(runner.profile.events) == count


def test_a_custom_operator_has_its_own_name():
    import tiny_models

    content = tiny_models.one_operator("Sin")
    compiled = CompiledModel.from_buffer(content, custom_ops={"Sin": np.sin}, profile=True)
    compiled(np.ones(4, np.float32))
    assert [(each.name, each.node) for each in compiled.profile.events] == [("Sin", 0)]


def test_there_is_no_profile_unless_asked_for():
    with pytest.raises(RuntimeError, match="profile=True"):
        Interpreter(model("face_detection_short_range")).profile.table()
