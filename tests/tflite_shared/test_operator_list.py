"""The nodes of a model: `list_operators`, `_get_ops_details`, and unknown custom operators."""

import itertools

import flatbuffers
import numpy as np
import pytest
from flatbuffers import flexbuffers

import tflite_numpy
from tflite_numpy import list_operators
from tflite_shared.flatbuffer.builtin_names import BUILTIN_NAMES
from tflite_shared.flatbuffer.option_fields import FIRST, SECOND
from toolkit import google, model


def assert_as_googles(ours, content):
    without = google().OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    theirs = google().Interpreter(None, content, None, 1, without)._get_ops_details()
    assert theirs
    assert repr(ours._get_ops_details()) == repr(theirs)  # so that the types count too
    assert repr(ours._get_op_details(len(theirs) - 1)) == repr(theirs[-1])


def test_details_are_googles(layer, models, tiny):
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
        assert_as_googles(
            layer.Interpreter(None, content, custom_ops={"Twice": lambda x: 2 * x}), content
        )


def test_a_trained_models_details_are_googles(layer):
    path = model("face_detection_full_range_sparse")
    assert_as_googles(layer.Interpreter(path), path.read_bytes())


def test_details_outlast_the_file_but_not_the_interpreter(layer, models, tmp_path):
    (path := tmp_path / "a.tflite").write_bytes(models.chain("NEG", "ABS"))
    with layer.Interpreter(path) as interpreter:
        path.unlink()
        interpreter.allocate_tensors()
        assert [each["op_name"] for each in interpreter._get_ops_details()] == ["NEG", "ABS"]
        for index in (-1, 2):
            with pytest.raises(ValueError, match="Invalid node index"):
                interpreter._get_op_details(index)
    with pytest.raises(tflite_numpy.ClosedError):
        interpreter._get_ops_details()


def test_every_unknown_operator_is_named(layer, models):
    content = models.chain("Zeta", "Known", "NEG", "Alpha", "Zeta")
    with pytest.raises(RuntimeError, match=r"not in custom_ops: Alpha, Zeta$"):
        layer.Interpreter(None, content, custom_ops={"Known": np.negative}).allocate_tensors()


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


def assert_options(ours, theirs):
    theirs = {name.lower(): value for name, value in vars(theirs).items()} if theirs else {}
    for name, value in ours.items():
        expected = theirs[name.replace("_", "")]
        if isinstance(value, str):
            assert value == (expected or b"").decode()
        else:
            np.testing.assert_equal(value, [] if expected is None else expected, name)


@pytest.mark.parametrize("name", ["face_detection_short_range", "pose_landmark_full"])
def test_a_trained_models_options_are_the_schemas(name):
    google()
    from ai_edge_litert.schema_py_generated import ModelT

    nodes = ModelT.InitFromPackedBuf(model(name).read_bytes()).subgraphs[0].operators
    for ours, theirs in zip(list_operators(model(name)), nodes, strict=True):
        assert_options(ours.options, theirs.builtinOptions)
        assert ours.op != "CONV_2D" or ours.options["stride_w"] > 0


@pytest.mark.parametrize(("union", "known"), [("", FIRST), ("2", SECOND)], ids=["first", "second"])
def test_every_builtins_options_are_the_schemas(union, known, tiny):
    google()
    from ai_edge_litert import schema_py_generated as schema

    names = {n: name for name, n in vars(getattr(schema, f"BuiltinOptions{union}")).items()}
    for number, is_filled in itertools.product(known, (False, True)):
        options = getattr(schema, f"{names[number]}T")()
        for slot, (name, value) in enumerate(vars(options).items()):
            if is_filled and value is not None:
                setattr(options, name, not value if isinstance(value, bool) else slot + 2)
        tree = schema.ModelT.InitFromPackedBuf(tiny.one_operator("NEG"))
        vars(tree.subgraphs[0].operators[0]).update(
            {f"builtinOptions{union}": options, f"builtinOptions{union}Type": number}
        )
        builder = flatbuffers.Builder()
        builder.Finish(tree.Pack(builder), file_identifier=b"TFL3")
        (node,) = list_operators(model_content=builder.Output())
        assert node.options or set(known[number].split()) == {"-"}
        assert_options(node.options, options)
