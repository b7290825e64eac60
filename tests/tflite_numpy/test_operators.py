import functools

import numpy as np
import pytest
from flatbuffers import flexbuffers

import tensorflowlite as tfl
from libraries import unreadable_without
from tflite_numpy import Delegate, Interpreter, aligned_zeros, custom_op

X = np.float32([1, 2, 3, 4])


def test_a_function_follows_its_inputs_shape(models):
    interpreter = Interpreter(
        model_content=models.chain("ABS", "Sin", "ABS"), custom_ops={"Sin": np.sin}
    )
    for rows in (1, 700, 0, 2):
        x = np.full((rows, 4), -4, np.float32)
        np.testing.assert_allclose(interpreter(x), np.abs(np.sin(np.abs(x))))


def test_options_fill_the_keywords_that_are_declared(tiny):
    @custom_op("Tile", shapes=lambda x, *, times: (x[0] * times,))
    def tile(x, *, times, offset=0):
        return np.tile(x, times) + offset

    options = flexbuffers.Dumps({"times": 2, "T": 1})
    interpreter = Interpreter(None, tiny.one_operator("Tile", options=options), custom_ops=[tile])
    interpreter.bind(1, result := aligned_zeros(8))
    assert interpreter.get_output_details()[0]["shape"].tolist() == [8]
    assert interpreter(X).tolist() == result.tolist() == tile(X, times=2).tolist()


def test_options_in_another_encoding(tiny):
    content = tiny.one_operator("Shift", options=b"\0\x07")

    def shift(x, *, by):
        return x + by

    decoded = custom_op("Shift", options=lambda raw: {"by": raw[1]})(shift)
    assert Interpreter(None, content, custom_ops=[decoded])(X)[0] == 8
    with pytest.raises(ValueError, match="FlexBuffers"):
        Interpreter(None, content, custom_ops={"Shift": shift})


def test_each_node_has_its_own_state_and_may_keep_its_input(models):
    @custom_op("Delay")
    class Delay:
        def __init__(self, first=-1):
            self.last = np.full((1, 4), first, np.float32)

        def __call__(self, x):
            self.last, before = x, self.last
            return before

    interpreter = Interpreter(None, models.chain("Delay", "Delay"), custom_ops=[Delay])
    assert [interpreter([[step] * 4])[0, 0] for step in range(4)] == [-1, -1, 0, 1]


@pytest.mark.parametrize("shapes", [None, lambda a, b: [a, ()]])
def test_several_inputs_and_outputs(tiny, shapes):
    both = custom_op("Both", shapes=shapes)(lambda a, b: (a - b, np.sum(a * b)))
    interpreter = Interpreter(
        None, tiny.one_operator("Both", inputs=2, outputs=2), custom_ops=[both]
    )
    difference, product = interpreter(X, X)
    assert (difference.tolist(), product) == ([0] * 4, 30)


def test_strings_and_an_absent_input(tiny):
    model = tiny.ModelBuilder()
    text, words = model.tensor("text", [], "STRING"), model.tensor("words", [1], "STRING")
    model.operator("Split", [text, -1], [words])
    split = {"Split": lambda text, separator: text.item().split(separator)}
    interpreter = Interpreter(None, model.subgraph([text], [words]).build(), custom_ops=split)
    assert interpreter("a bc d\0").tolist() == [b"a", b"bc", b"d\0"]


@pytest.mark.parametrize(
    ("function", "shapes", "error", "message"),
    [
        (lambda x: 1 / 0, None, ZeroDivisionError, "division"),
        (lambda x: None, None, ValueError, "returned 0 values"),
        (lambda x: (x, x), None, ValueError, "returned 2 values"),
        (lambda x: x * 1j, None, TypeError, "complex64"),
        (lambda x: x[:2], lambda x: x, ValueError, "announced"),
        (lambda x: x, lambda x: [x, x], ValueError, "2 shapes"),
        (lambda x: x, lambda x: (-1,), ValueError, "cannot have"),
        (lambda x: x, lambda x: {}[0], KeyError, "0"),
    ],
)
def test_a_faulty_operator_raises_every_time(tiny, function, shapes, error, message):
    operator = custom_op("Faulty", shapes=shapes)(function)
    interpreter = Interpreter(None, tiny.one_operator("Faulty"), custom_ops=[operator])
    for _ in range(2):
        with pytest.raises(error, match=message):
            interpreter(X)


def test_an_operator_cannot_use_its_own_interpreter(tiny):
    def meddle(x):
        for use in (interpreter.invoke, interpreter.close, lambda: interpreter.set_tensor(0, x)):
            with pytest.raises(RuntimeError, match="interpreter that runs it"):
                use()
        return Interpreter(None, tiny.add())(x, x)

    interpreter = Interpreter(None, tiny.one_operator("Meddle"), custom_ops={"Meddle": meddle})
    assert interpreter(X)[3] == 8


def test_options_reach_every_kind_of_callable(tiny):
    class Scale:
        def __call__(self, x, *, by=1):
            return x * by

    content = tiny.one_operator("Scale", options=flexbuffers.Dumps({"by": 3}))
    for each in (Scale, Scale(), functools.partial(lambda _, x, *, by=1: x * by, 0)):
        assert Interpreter(None, content, custom_ops={"Scale": each})(X)[0] == 3


class Takes(Delegate):
    """Runs a function in place of the custom operators."""

    def __init__(self, function):
        self.function = function

    def supports(self, node):
        return node.op == "Own"

    def run(self, node, *inputs):
        return self.function(*inputs)


@pytest.fixture(params=["operator", "delegate"])
def running(request):
    def load(content, function):
        if request.param == "operator":
            return Interpreter(None, content, custom_ops={"Own": function})
        return Interpreter(None, content, [Takes(function)], custom_ops={"Own": lambda *_: None})

    return load


def test_a_result_may_have_another_shape_in_each_run(models, running):
    interpreter = running(models.chain("Own", "NEG"), lambda x: result)
    for shape in [(2, 3), (2, 3), (3, 2), (6,), (0,), (0, 2), (), (), (1,), (300, 300), (2, 3)]:
        result = np.random.default_rng(len(shape)).random(shape, np.float32)
        np.testing.assert_array_equal(interpreter([X]), -result, strict=True)


def test_the_tensors_are_found_after_their_table_has_moved(models):
    contexts = []
    spy = tfl.TfLiteDelegate(
        Prepare=lambda context, _: contexts.append(context) or tfl.kTfLiteOk,
        flags=tfl.kTfLiteDelegateFlagsAllowDynamicTensors,
    )
    interpreter = Interpreter(None, models.chain("Own"), [spy], custom_ops={"Own": np.negative})
    context, tables = contexts[0], set()
    for rows in (1, 2, 3):
        assert interpreter([X * rows] * rows).tolist() == [(-X * rows).tolist()] * rows
        tables.add(int(context.tensors))
        context.AddTensors(context, 1000 * rows**2, tfl.IntPointer(1))
    assert len(tables) > 1


def test_strings_may_change_their_length_and_their_number(tiny, running):
    interpreter = running(tiny.one_operator("Own", (1,), kind="STRING"), lambda x: words)
    for words in ([b"a"], [b"b" * 5000], [b""], [b"c", b"d"], [], [b"e", b"ff"], [b"g", b"h"]):
        assert interpreter([b"x"]).tolist() == words


@pytest.mark.parametrize("kind", ["INT4", "BFLOAT16"])
def test_a_type_that_numpy_lacks_is_not_taken_for_its_stand_in(tiny, kind):
    seen = []
    content = tiny.one_operator("Own", shape=(1,), kind=kind)
    with unreadable_without(kind):
        interpreter = Interpreter(None, content, custom_ops={"Own": lambda x: seen.append(x) or x})
        x = np.array([-3]).astype(interpreter.get_input_details()[0]["dtype"])
        for _ in range(2):
            assert interpreter(x).tolist() == seen.pop().tolist() == x.tolist()


def test_a_delegate_cannot_give_a_value_to_an_absent_output(tiny):
    model = tiny.ModelBuilder()
    x, y = model.tensor("x", [4]), model.tensor("y", [4])
    model.operator("Own", [x], [y, -1])
    delegate, content = Takes(lambda x: (x, x)), model.subgraph([x], [y]).build()
    with pytest.raises(IndexError, match="tensor -1"):
        Interpreter(None, content, [delegate], custom_ops={"Own": abs})(X)
