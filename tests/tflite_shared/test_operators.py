"""One custom operator gives the same results in all three classes that take `custom_ops`."""

import functools

import numpy as np
import pytest
from flatbuffers import flexbuffers

import litert_numpy
import tflite_numpy
from litert_numpy import custom_op

X = np.float32([1, 2, 3, 4])


def scaled_by(tiny, *factors):
    builder = tiny.ModelBuilder()
    tensors = [builder.tensor(f"x{n}", [4], shapeSignature=[-1]) for n in range(len(factors) + 1)]
    for place, factor in enumerate(factors):
        options = flexbuffers.Dumps({"factor": factor})
        builder.operator("Scale", [tensors[place]], [tensors[place + 1]], options, version=3)
    return builder.subgraph(tensors[:1], tensors[-1:]).build()


def scale(x, *, factor=1, offset=0):
    return x * factor + offset


class OnCall:
    def __call__(self, x, *, factor=1):
        return x * factor


class OnInit:
    def __init__(self, factor=1):
        self.factor = factor

    def __call__(self, x):
        return x * self.factor


def test_both_layers_share_the_decorator():
    assert litert_numpy.custom_op is tflite_numpy.custom_op


@pytest.mark.parametrize(
    "function",
    [
        scale,
        functools.partial(scale, offset=0),
        OnCall(),
        OnCall,
        OnInit,
        functools.partial(OnInit),
    ],
)
def test_each_node_gets_its_own_options(load, tiny, function):
    runner = load(scaled_by(tiny, 2, 5), custom_ops={"Scale": function})
    assert runner(X).tolist() == [10, 20, 30, 40]


def test_each_node_keeps_its_own_state_through_a_resize(load, tiny):
    @custom_op("Scale", shapes=lambda x: x)
    class Counter:
        calls = 0

        def __call__(self, x, *, factor):
            self.calls += 1
            return x + self.calls * factor

    runner = load(scaled_by(tiny, 1, 10), custom_ops=[Counter])
    assert [runner(np.zeros(n, np.float32)).tolist() for n in (1, 3)] == [[11], [22] * 3]


def test_constant_and_absent_inputs_and_several_outputs(load, tiny):
    builder = tiny.ModelBuilder()
    x, low = builder.tensor("x", [4]), builder.tensor("low", [1])
    high = builder.tensor("high", [1], "INT64")
    cut = builder.tensor("cut", [], "INT32", np.int32(3).tobytes())
    builder.operator("Split", [cut, -1, x], [low, high])

    @custom_op("Split", shapes=lambda cut, absent, x: [(3,), (x[0] - 3,)])
    def split(cut, absent, x):
        assert absent is None
        return x[:cut], x[cut:].astype(int)

    runner = load(builder.subgraph([x], [low, high]).build(), custom_ops=[split])
    assert [each.tolist() for each in runner(X)] == [[1, 2, 3], [4]]


@pytest.mark.parametrize("kind", ["FLOAT32", "FLOAT16", "INT8", "INT64", "BOOL", "COMPLEX64"])
def test_a_result_arrives_however_it_lies_in_memory(load, tiny, kind):
    x = np.arange(6).reshape(2, 3).astype(kind.lower())
    forms = [
        lambda x: x[::-1, ::-1],
        lambda x: np.asfortranarray(x),
        lambda x: x.astype(x.dtype.newbyteorder()),
        lambda x: np.broadcast_to(x[1], x.shape),
        lambda x: np.ma.array(x[::-1]),
        lambda x: x.tolist(),
    ]
    content = tiny.one_operator("Form", (2, 3), kind=kind)
    model = load(content, custom_ops={"Form": lambda x: form(x)})
    for form in forms:
        assert model(x).tolist() == np.asarray(form(x)).tolist()


def test_inputs_are_the_operators_own_to_change_and_to_keep(load, tiny):
    def spoil(x, constant):
        kept.append(x)
        x += constant
        constant[...] = 0
        return x

    builder, kept = tiny.ModelBuilder(), []
    x, y, z = (builder.tensor(name, [4], shapeSignature=[-1]) for name in "xyz")
    builder.operator("Spoil", [x, builder.tensor("c", [1], data=np.float32([10]))], [y])
    builder.operator("SUB", [y, x], [z], "SubOptions")
    sizes = (4, 4, 100_000, 2)
    with load(builder.subgraph([x], [z]).build(), custom_ops={"Spoil": spoil}) as model:
        for size in sizes:
            assert model(np.full(size, size, np.float32)).tolist() == [10] * size
    assert [each.tolist() for each in kept] == [[size + 10] * size for size in sizes]


def test_an_operator_without_inputs(load, tiny):
    model = load(tiny.one_operator("Source", inputs=0), custom_ops={"Source": lambda: X})
    assert model().tolist() == X.tolist()


def test_an_exception_comes_out_as_it_was_raised(load, tiny):
    errors = [KeyError("once")]

    def fails_once(x):
        if errors:
            raise errors.pop()
        return x

    runner, error = load(scaled_by(tiny, 1, 1), custom_ops={"Scale": fails_once}), errors[0]
    with pytest.raises(KeyError) as caught:
        runner(X)
    assert caught.value is error
    assert runner(X).tolist() == X.tolist()


@pytest.mark.parametrize(
    ("function", "shapes", "error"),
    [
        (lambda x: x[:2], lambda x: x, ValueError),
        (lambda x: (x, x), None, ValueError),
        (lambda x: x * 1j, None, TypeError),
        (lambda x: x, lambda x: (-1,), ValueError),
        (lambda x: x, lambda x: 1 / 0, ZeroDivisionError),
    ],
)
def test_a_wrong_operator_raises(load, tiny, function, shapes, error):
    with pytest.raises(error):
        load(scaled_by(tiny, 1), custom_ops=[custom_op("Scale", shapes=shapes)(function)])(X)


def test_an_operator_cannot_use_what_runs_it(load, tiny):
    runner = load(scaled_by(tiny, 1), custom_ops={"Scale": lambda x: runner(x)})
    with pytest.raises(RuntimeError, match="that runs it"):
        runner(X)


@pytest.mark.parametrize(("kind", "result"), [("INT8", 200), ("UINT8", -1), ("FLOAT32", 2**24 + 1)])
def test_an_integer_that_an_operator_returns_is_not_changed(load, tiny, kind, result):
    results = [np.full(4, 7), np.full(4, result)]
    runner = load(tiny.one_operator("Own", kind=kind), custom_ops={"Own": lambda x: results.pop()})
    with pytest.raises(ValueError, match=f"cannot hold {result}"):
        runner([0] * 4)
    assert runner([0] * 4).tolist() == [7] * 4
