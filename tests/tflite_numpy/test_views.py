"""Intermediate tensors and subgraphs, beside Google's interpreter."""

import contextlib

import numpy as np
import pytest

import tensorflowlite as tfl
from libraries import refused_without, uses
from tflite_numpy import CustomOp, Interpreter, aligned_zeros
from toolkit import google
from toolkit import model as trained

X = np.float32([[1, 2, 3, 4]])


def doublings(tiny, first):
    """Tensor 1 is `first` of tensor 0, and each of the next six is twice the one before."""
    model = tiny.ModelBuilder()
    steps = [model.tensor(f"x{n}", [1, 4], shapeSignature=[-1, 4]) for n in range(8)]
    model.operator(first, [0], [1])
    for step in steps[1:-1]:
        model.operator("ADD", [step, step], [step + 1], "AddOptions")
    return model.subgraph([0], [7]).build()


def load(tiny, first, **options):
    content = doublings(tiny, first)
    interpreter = Interpreter(model_content=content, custom_ops={"Minus": np.negative}, **options)
    interpreter.allocate_tensors()
    return interpreter


@pytest.mark.parametrize("first", ["NEG", "Minus"])
@pytest.mark.parametrize("runs_before", [0, 1])
@pytest.mark.parametrize("index", range(1, 7))
def test_a_view_holds_its_own_tensor(tiny, first, runs_before, index):
    interpreter = load(tiny, first, xnnpack=False)
    interpreter.set_tensor(0, X)
    for _ in range(runs_before):
        interpreter.invoke()
    take_view = interpreter.tensor(index)
    if runs_before:
        interpreter.invoke()
    view = take_view()
    interpreter.invoke()
    assert view.tolist() == (-X * 2 ** (index - 1)).tolist()
    for rows in (5000, 2):
        x = X.repeat(rows, 0)
        assert np.array_equal(interpreter(x), -64 * x)
        assert np.array_equal(interpreter.tensor(index)(), -x * 2 ** (index - 1))


@pytest.mark.parametrize("first", ["NEG", "Minus"])
def test_all_tensors_are_preserved(tiny, first):
    interpreter = load(tiny, first, experimental_preserve_all_tensors=True)
    for x in (X, X.repeat(300, 0), X + 1):
        interpreter(x)
        for index in range(1, 8):
            assert np.array_equal(interpreter.get_tensor(index), -x * 2 ** (index - 1))


@pytest.mark.parametrize("first", ["NEG", "Minus"])
def test_an_inner_tensor_is_right_or_says_how_to_keep_it(tiny, first):
    interpreter = load(tiny, first, xnnpack=False)
    with pytest.raises(ValueError, match="invoke"):
        interpreter.get_tensor(6)
    early = interpreter.tensor(3)
    interpreter(X)
    assert early().tolist() == (-4 * X).tolist()
    assert (
        interpreter.get_tensor(6).tolist() == interpreter.tensor(6)().tolist() == (-32 * X).tolist()
    )
    late = interpreter.tensor(2)
    for read in (late, lambda: interpreter.get_tensor(2)):
        with pytest.raises(ValueError, match="'x2'.*preserve_all_tensors"):
            read()
    interpreter(X)
    assert late().tolist() == (-2 * X).tolist()


@pytest.mark.parametrize("name", ["face_detection_short_range", "hand_landmark_lite"])
@pytest.mark.parametrize("xnnpack", [False, True])
def test_no_inner_tensor_of_a_trained_model_shows_another(name, xnnpack):
    ours = Interpreter(trained(name), xnnpack=xnnpack)
    without = google().OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    theirs = google().Interpreter(str(trained(name)), None, None, 1, without, True)
    (given,) = ours.get_input_details()
    image = np.random.default_rng(0).random(given["shape"], np.float32)
    theirs.allocate_tensors(), theirs.set_tensor(given["index"], image), theirs.invoke()
    ours(image)
    read = []
    for node in ours._get_ops_details():
        index = node["outputs"][0]
        with contextlib.suppress(ValueError):
            read.append((ours.get_tensor(index), theirs.get_tensor(index)))
    assert xnnpack or len(read) > len(ours.get_output_details()) + 1
    for found, expected in read:
        np.testing.assert_allclose(found, expected, atol=1e-3 * max(abs(expected).max(), 1))


def test_a_view_whose_shape_the_first_run_changes_is_reported(tiny):
    interpreter = load(tiny, "Minus", xnnpack=False)
    interpreter.resize_tensor_input(0, [2, 4])
    interpreter.allocate_tensors()
    view = interpreter.tensor(2)()
    with pytest.raises(RuntimeError, match="take the views again"):
        interpreter(X.repeat(2, 0))
    assert (view.shape, interpreter.tensor(2)().shape) == ((1, 4), (2, 4))


def test_a_view_does_not_reset_variables(tiny):
    model = tiny.ModelBuilder()
    x, summed, a, b, y = (model.tensor(name, [1, 2]) for name in "xsaby")
    one = model.tensor("one", [2, 2], data=np.eye(2, dtype=np.float32).tobytes())
    bias = model.tensor("bias", [2], data=bytes(8))
    state = model.tensor("state", [1, 2], isVariable=True)
    model.operator("RNN", [x, one, one, bias, state], [summed], "RNNOptions")
    for name, given, result in (("Minus", summed, a), ("NEG", a, b), ("NEG", b, y)):
        model.operator(name, [given], [result])
    content = model.subgraph([x], [y]).build()
    interpreter = Interpreter(model_content=content, custom_ops={"Minus": np.negative})
    interpreter([[1, 2]])
    view = interpreter.tensor(summed)
    assert interpreter([[1, 2]]).tolist() == [[-2, -4]]
    assert view().tolist() == [[2, 4]]


def test_validation_subgraphs_keep_their_numbers(tiny):
    model = tiny.ModelBuilder()
    for number in range(4):
        constant = model.tensor("constant", [1], data=np.float32(number).tobytes())
        x, y = model.tensor("x", [1]), model.tensor("y", [1])
        model.operator("ADD", [x, constant], [y], "AddOptions")
        model.subgraph([x], [y], f"plus{number}")
    for number in (1, 3):
        model.model["subgraphs"][number]["name"] = "VALIDATION:main"
    interpreter = Interpreter(model_content=model.build())
    assert interpreter.num_subgraphs() == 4
    assert interpreter.get_tensor(0, 2).tolist() == [2]
    with refused_without("signatures"):
        for number in range(4):
            run = interpreter.get_signature_runner(f"plus{number}")
            assert run(x_key=np.float32([10]))["y_key"].tolist() == [10 + number]
            assert interpreter.get_tensor(0, number).tolist() == [number]


def test_resizing_under_a_delegate_that_needs_static_shapes(tiny):
    static = tfl.TfLiteDelegate(Prepare=lambda context, delegate: tfl.kTfLiteOk, flags=0)
    interpreter = load(tiny, "NEG", experimental_delegates=[static])
    for rows in (1, 3, 700, 1):
        x = X.repeat(rows, 0)
        assert np.array_equal(interpreter(x), -64 * x)


@pytest.mark.parametrize("allocate_first", [False, True])
@pytest.mark.parametrize("resized", [[0, 7], [7, 0], [7], [3]])
def test_resizing_an_output(tiny, allocate_first, resized):
    def results(kind):
        interpreter = kind(model_content=doublings(tiny, "NEG"))
        if allocate_first:
            interpreter.allocate_tensors()
        for index in resized:
            interpreter.resize_tensor_input(index, [3, 4])
        announced = interpreter.get_output_details()[0]["shape"].tolist()
        interpreter.allocate_tensors()
        interpreter.set_tensor(0, X.repeat(3 if 0 in resized else 1, 0))
        interpreter.invoke()
        return announced, interpreter.get_tensor(7).tolist()

    assert results(Interpreter) == results(google().Interpreter)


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


def test_inner_tensors_are_not_read_after_an_operator_raised(models):
    picky = CustomOp("Picky", lambda x: x if x.all() else 1 // 0, shapes=lambda x: x)
    content = models.chain("NEG", "NEG", "Picky", "NEG", "NEG")
    interpreter = Interpreter(None, content, xnnpack=False, custom_ops=[picky])
    interpreter([[1] * 4])
    assert interpreter.get_tensor(4).tolist() == [[-1] * 4]
    interpreter.set_tensor(0, np.zeros((1, 4), np.float32))
    with pytest.raises(ZeroDivisionError):
        interpreter.invoke()
    with pytest.raises(ValueError, match="no values yet"):
        interpreter.get_tensor(4)


def test_binding_a_constant_before_allocation_says_why_not():
    interpreter = Interpreter(trained("face_detection_short_range"))
    with pytest.raises(ValueError, match="cannot bind .* it is constant"):
        interpreter.bind(1, aligned_zeros(4))
