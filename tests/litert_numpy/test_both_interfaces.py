"""What a ported program relies on, in both the Interpreter and the CompiledModel."""

import gc
import weakref

import numpy as np
import pytest

import feature_models
import litert_numpy
from litert_numpy import CompiledModel, Interpreter
from tiny_models import ModelBuilder

X = np.float32([[1, 2, 3, 4]])


@pytest.fixture(params=["Interpreter", "from_buffer", "from_file"])
def load(request, tmp_path):
    def from_file(content, **options):
        (tmp_path / "model.tflite").write_bytes(content)
        return CompiledModel.from_file(tmp_path / "model.tflite", **options)

    return {
        "Interpreter": lambda content, **options: Interpreter(None, content, **options),
        "from_buffer": CompiledModel.from_buffer,
        "from_file": from_file,
    }[request.param]


@pytest.mark.parametrize(("given", "missing"), [({}, "Bar, Baz, Foo"), ({"Bar": abs}, "Baz, Foo")])
def test_the_error_names_every_unknown_operator(load, given, missing):
    model = load(feature_models.chain("Foo", "NEG", "Bar", "Baz", "Foo"), custom_ops=given)
    with pytest.raises(RuntimeError, match=f"not in custom_ops: {missing}$"):
        model(X)


def test_the_last_reference_frees_a_model_that_has_failed(load):
    def picky(x):
        return x if x.any() else {}["zeros"]

    gc.disable()
    try:
        model = load(feature_models.chain("Picky", "NEG"), custom_ops={"Picky": picky})
        assert model(X).tolist() == (-X).tolist()
        with pytest.raises(KeyError):
            model(0 * X)
        operator = weakref.ref(picky)
        del model, picky
        assert operator() is None
    finally:
        gc.enable()


@pytest.mark.parametrize("error", [KeyboardInterrupt, RuntimeError])
@pytest.mark.parametrize("rows", [1, 3])
def test_it_works_after_an_exception_while_shapes_are_worked_out(load, error, rows):
    pending = []

    def shapes(x):
        if pending:
            raise pending.pop()
        return x

    twice = litert_numpy.CustomOp("Twice", lambda x: 2 * x, shapes)
    model = load(feature_models.chain("Twice", "NEG"), custom_ops=[twice])
    model(X)
    pending.append(error)
    with pytest.raises(error):
        model(X.repeat(3, 0))
    x = X.repeat(rows, 0)
    assert model(x).tolist() == (-2 * x).tolist()


def test_a_validation_subgraph_keeps_its_number():
    model = ModelBuilder()
    for number in range(3):
        x, y = model.tensor("x", [2]), model.tensor("y", [2])
        constant = model.tensor("constant", [1], data=np.float32([number]).tobytes())
        model.operator("ADD", [x, constant], [y], "AddOptions")
        model.subgraph([x], [y], None if number == 1 else f"add {number}")
    model.model["subgraphs"][1]["name"] = "VALIDATION:main"
    interpreter, zeros = Interpreter(None, model.build()), np.zeros(2, np.float32)
    assert [interpreter.get_tensor(constant, number)[0] for number in range(3)] == [0, 1, 2]
    assert interpreter.get_signature_runner("add 2")(x_key=zeros)["y_key"].tolist() == [2, 2]
    assert CompiledModel.from_buffer(model.build())(zeros, signature="add 2").tolist() == [2, 2]


@pytest.mark.parametrize("key", ["plus", "minus"])
def test_a_compiled_signature_works_after_shapes_that_do_not_fit(key):
    model = CompiledModel.from_buffer(feature_models.two_signatures())
    for size in (2, 5):
        ones = np.ones(size, np.float32)
        with pytest.raises(RuntimeError):
            model(ones, np.ones(3, np.float32), signature=key)
        assert model(ones, ones, signature=key).tolist() == [2 if key == "plus" else 0] * size


def test_an_operator_that_the_library_cannot_serve_is_told_the_way_out(load, tiny):
    with pytest.raises(litert_numpy.UnsupportedError, match="give shapes="):
        load(tiny.one_operator("Half"), custom_ops={"Half": lambda x: x[:2]})(X[0])
    with pytest.raises(litert_numpy.UnsupportedError, match="tflite_numpy"):
        load(tiny.one_operator("Echo", kind="STRING"), custom_ops={"Echo": lambda x: x})
