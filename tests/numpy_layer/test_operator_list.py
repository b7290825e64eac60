"""The nodes of a model: `list_operators`, `_get_ops_details`, and unknown custom operators."""

import numpy as np
import pytest
from flatbuffers import flexbuffers

import litert_numpy.interpreter
import tflite_numpy
from tflite_numpy import list_operators
from tflite_shared.flatbuffer.builtin_names import BUILTIN_NAMES
from toolkit import google, model


@pytest.fixture(params=[tflite_numpy, litert_numpy.interpreter], ids=["tflite", "litert"])
def load(request):
    google()  # its wheel also holds the library that litert_numpy loads
    return request.param.Interpreter


def assert_as_googles(ours, content):
    without = google().OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    theirs = google().Interpreter(None, content, None, 1, without)._get_ops_details()
    assert theirs
    assert repr(ours._get_ops_details()) == repr(theirs)  # so that the types count too
    assert repr(ours._get_op_details(len(theirs) - 1)) == repr(theirs[-1])


def test_details_are_googles(load, models, tiny):
    builder = tiny.ModelBuilder()
    x, y = builder.tensor("x", [1], "INT8"), builder.tensor("y", [1])
    builder.operator("Twice", [x, -1], [y])
    for content in (
        builder.subgraph([x], [y]).build(),
        models.chain("NEG", "Twice", "ABS"),
        models.positives(),
        models.two_signatures(),
        models.passthrough("STRING", [2]),
    ):
        assert_as_googles(load(None, content, custom_ops={"Twice": lambda x: 2 * x}), content)


def test_a_trained_models_details_are_googles(load):
    path = model("face_detection_full_range_sparse")
    assert_as_googles(load(path), path.read_bytes())


def test_details_outlast_the_file_but_not_the_interpreter(load, models, tmp_path):
    (path := tmp_path / "a.tflite").write_bytes(models.chain("NEG", "ABS"))
    with load(path) as interpreter:
        path.unlink()
        interpreter.allocate_tensors()
        assert [each["op_name"] for each in interpreter._get_ops_details()] == ["NEG", "ABS"]
        for index in (-1, 2):
            with pytest.raises(ValueError, match="Invalid node index"):
                interpreter._get_op_details(index)
    with pytest.raises(tflite_numpy.ClosedError):
        interpreter._get_ops_details()


def test_every_unknown_operator_is_named(load, models):
    content = models.chain("Zeta", "Known", "NEG", "Alpha", "Zeta")
    with pytest.raises(RuntimeError, match=r"not in custom_ops: Alpha, Zeta$"):
        load(None, content, custom_ops={"Known": np.negative}).allocate_tensors()


def test_builtin_names_are_the_schemas():
    google()
    from ai_edge_litert.schema_py_generated import BuiltinOperator

    assert {getattr(BuiltinOperator, name): name for name in BUILTIN_NAMES.values()} == (
        BUILTIN_NAMES
    )


def test_the_list_has_custom_options(tiny):
    stored = bytes(flexbuffers.Dumps({"factor": 3, "mode": "up"}))
    (node,) = list_operators(model_content=tiny.one_operator("Scale", options=stored))
    assert (node.op, node.is_custom, node.inputs, node.outputs) == ("Scale", True, (0,), (1,))
    assert (node.custom_options, node.options) == (stored, {"factor": 3, "mode": "up"})
    (node,) = list_operators(model_content=tiny.one_operator("Scale", options=b"\xff\xff\xff"))
    with pytest.raises(ValueError, match="read custom_options"):
        _ = node.options


def test_the_list_has_every_subgraph(models):
    found = list_operators(model_content=models.two_signatures())
    assert [(each.subgraph, each.op, each.is_custom) for each in found] == [
        (0, "ADD", False),
        (1, "SUB", False),
    ]
