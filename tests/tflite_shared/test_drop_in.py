"""One script, run with Google's Interpreter and with each of ours, must see the same things."""

import gc
import inspect
import weakref

import numpy as np
import pytest

import tflite_numpy
from beside_google import both, raised, run_on
from libraries import has, litert_refuses, unreadable_without, uses
from tflite_numpy import ClosedError, custom_op
from toolkit import ROOT, google, model

NUMBERS = [
    "bool",
    "int8",
    "int16",
    "int32",
    "int64",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "float16",
    "float32",
    "float64",
    "complex64",
    "complex128",
]
TRAINED = sorted(path.stem for path in (ROOT / "build" / "models").glob("*.tflite"))


@pytest.mark.parametrize("name", TRAINED or ["none"])
def test_trained_models(layer, name):
    has_scratch = layer is tflite_numpy and has("today's scratch")

    def script(interpreter):
        yield (own := interpreter.get_tensor_details())
        yield interpreter.get_signature_list(), interpreter.num_subgraphs()
        try:
            interpreter.allocate_tensors()
        except RuntimeError as error:
            yield "unresolved custom op" in str(error)
            return
        for each in interpreter.get_input_details():
            values = np.random.default_rng(0).random(each["shape"]).astype(each["dtype"])
            interpreter.set_tensor(each["index"], values)
        interpreter.invoke()
        yield interpreter.get_tensor_details()[: None if has_scratch else len(own)]
        yield [interpreter.get_tensor(each["index"]) for each in interpreter.get_output_details()]

    if name.startswith("selfie") and not has("XNNPACK's custom operators"):
        with pytest.raises(RuntimeError, match="unresolved custom op: Convolution2DTransposeBias"):
            layer.Interpreter(model(name)).allocate_tensors()
    else:
        both(layer, script, model(name).read_bytes(), tolerance=1e-3)


@pytest.mark.parametrize("name", NUMBERS)
@pytest.mark.parametrize("shape", [(2, 3), (), (0, 3)])
def test_each_dtype_and_shape(layer, models, name, shape):
    value = (np.arange(np.prod(shape)) - 2.5).clip(0).astype(name).reshape(shape)
    lacked = "complex128" if name == "complex128" else "empty" if 0 in shape else ""
    with litert_refuses(layer, lacked):
        both(layer, run_on(value), models.passthrough(name.upper(), shape))


@pytest.mark.parametrize(
    "value",
    [
        np.array([["a", "héllo"], ["", "z"]]),
        np.array([[b"a\0b", b""], [b"\xff\0", "x"]], object),
        np.array([b"one", b"two"]),
        np.array(b"scalar\0"),
    ],
)
def test_strings(layer, models, value):
    with litert_refuses(layer, "string"):
        both(layer, run_on(value, value), models.passthrough("STRING", value.shape))


@pytest.mark.parametrize(
    ("kind", "size"), [("INT4", 3), ("UINT4", 3), ("INT2", 2), ("BFLOAT16", 10), ("FLOAT64", 40)]
)
def test_constants_and_types_that_numpy_lacks(layer, models, kind, size):
    google()  # it brings ml_dtypes
    content = models.constant(kind, [5], bytes([0x9E, 0x3F] * size)[:size])
    with unreadable_without(kind):
        both(layer, lambda it: [it.get_tensor_details(), it.get_tensor(2).tobytes()], content)


def test_packed_inputs_round_trip(layer, models):
    with unreadable_without("INT4"):
        interpreter = layer.Interpreter(model_content=models.passthrough("INT4", (5,)))
        assert interpreter(np.int8([-8, 7, 0, -1, 3])).tolist() == [-8, 7, 0, -1, 3]
        with pytest.raises(ValueError, match="4 bits"):
            interpreter(np.int8([8, 0, 0, 0, 0]))


def test_quantization(layer, models):
    both(layer, run_on(np.float32([[0.5, -1, 3], [20, 0, 0.26]])), models.quantized(has("INT4")))


def test_resizing_and_dynamic_tensors(layer, models):
    rows = [np.full((count, 4), -count, np.float32) for count in (1, 300, 2, 2)]
    both(
        layer, run_on(*rows), models.chain("ABS", "SQRT"), tolerance=1e-6
    )  # XNNPACK's root has changed
    masks = [np.array(each, bool) for each in ([1, 0, 1, 1], [0] * 4, [1] * 900)]
    both(layer, run_on(*masks), models.positives())


def test_values_in_any_memory_layout(layer, models):
    whole = np.arange(24, dtype=np.float32).reshape(4, 6)
    both(layer, run_on(whole[:, :4], whole.T, np.asfortranarray(whole.T)), models.chain("NEG"))


def test_views(layer, models):
    def script(interpreter):
        given, result = interpreter.tensor(0), interpreter.tensor(1)
        interpreter.allocate_tensors()
        for step in range(3):
            given().fill(step)
            interpreter.invoke()
            yield result().copy()

    both(layer, script, models.chain("NEG"))


@pytest.mark.parametrize("order", [("plus", "minus"), ("minus", "plus")])
@uses("signatures")
def test_signatures(layer, models, order):
    def script(interpreter):
        yield interpreter.get_signature_list(), interpreter.num_subgraphs()
        for size in (2, 500, 3):
            for key in order:
                runner = interpreter.get_signature_runner(key)
                yield runner(a_key=np.arange(size, dtype="f"), b_key=np.ones(size, "f"))
                yield runner.get_input_details(), runner.get_output_details()
                yield (
                    runner._subgraph_index,
                    interpreter._get_tensor_details(0, runner._subgraph_index),
                )
        yield interpreter._get_full_signature_list()
        yield interpreter.get_tensor(2, 1), interpreter.get_tensor_details(1)
        yield (
            raised(interpreter.get_signature_runner),
            raised(interpreter.get_signature_runner, "x"),
        )
        yield raised(runner, a_key=np.ones(1, "f"))
        yield raised(runner, a_key=np.ones(1), b_key=np.ones(1))

    both(layer, script, models.two_signatures())


def test_mistakes_raise_the_same_types(layer, models, tmp_path):
    def script(interpreter):
        good = np.zeros((1, 4), np.float32)
        yield raised(interpreter.invoke), raised(interpreter.get_tensor, 1)
        yield raised(interpreter.set_tensor, 0, good), raised(interpreter.tensor(0))
        interpreter.allocate_tensors()
        for value in (good.astype(float), good[0], good.T, good.tolist(), "text"):
            yield raised(interpreter.set_tensor, 0, value)
        for index in (-1, 2):
            yield raised(interpreter.set_tensor, index, good), raised(interpreter.get_tensor, index)
        yield raised(interpreter.get_tensor, 0, 1), raised(interpreter.get_tensor_details, -1)
        yield raised(interpreter.resize_tensor_input, 0, [1, 5], strict=True)
        interpreter.resize_tensor_input(0, [3, 4], strict=True)
        yield raised(interpreter.invoke)
        make = type(interpreter)
        yield raised(make), raised(make, "a", b"b"), raised(make, str(tmp_path / "none"))
        yield raised(make, model_content=b"12345678"), raised(make, "a", num_threads=0)

    both(layer, script, models.chain("NEG"))


def test_the_methods_take_googles_parameters(layer):
    for name, theirs in inspect.getmembers(google().Interpreter, inspect.isfunction):
        if name == "__init__" or not name.startswith("_"):
            wanted = list(inspect.signature(theirs).parameters)
            ours = inspect.signature(getattr(layer.Interpreter, name)).parameters
            assert list(ours)[: len(wanted)] == wanted


@uses("profiles")
def test_xnnpack_is_on_unless_turned_off(layer, tiny):
    def is_delegated(**options):
        interpreter = layer.Interpreter(model_content=tiny.add(), profile=True, **options)
        assert interpreter([1] * 4, [2] * 4).tolist() == [3] * 4
        return any(event.delegated for event in interpreter.profile.events)

    without = google().OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    assert is_delegated()
    assert not is_delegated(xnnpack=False)
    assert not is_delegated(experimental_op_resolver_type=without)


def test_a_string_tensor_that_is_set_forgets_its_open_dimensions(layer, tiny):
    builder = tiny.ModelBuilder()
    text = builder.tensor("text", [2], "STRING", shapeSignature=[-1])
    size = builder.tensor("size", [], "INT32")
    builder.operator("RANK", [text], [size])
    with litert_refuses(layer, "string"):
        both(layer, run_on(np.array([b"a", b"bc"])), builder.subgraph([text], [size]).build())


def test_float8_takes_unsigned_bytes(layer, tiny):
    builder = tiny.ModelBuilder()
    bits, size = builder.tensor("bits", [2], "FLOAT8_E5M2"), builder.tensor("size", [], "INT32")
    builder.operator("RANK", [bits], [size])

    def script(interpreter):
        interpreter.allocate_tensors()
        interpreter.set_tensor(0, np.uint8([200, 3]))
        yield interpreter.get_tensor(0)

    with unreadable_without("UINT4"):  # float8 is as new
        both(layer, script, builder.subgraph([bits], [size]).build())


def test_blockwise_zero_points_of_one_byte(layer, tiny):
    builder = tiny.ModelBuilder()
    x, y = builder.tensor("x", [1]), builder.tensor("y", [1])
    scales = builder.tensor("scales", [2, 1], "FLOAT16", np.float16([0.5, 2]).tobytes())
    zeros = builder.tensor("zeros", [2, 1], "INT8", np.int8([-3, 5]).tobytes())
    blocks = ("BlockwiseQuantization", {"scales": scales, "zeroPoints": zeros, "blockSize": 32})
    builder.tensor("blocks", [2, 32], "INT4", bytes(32), {"details": blocks})
    builder.operator("NEG", [x], [y])
    with unreadable_without("INT4"):
        found = layer.Interpreter(None, builder.subgraph([x], [y]).build())
        zero_points = found.get_tensor_details()[-1]["quantization_parameters"]["zero_points"]
        assert zero_points.tolist() == [-3, 5]


def test_errors_have_googles_words(layer, models):
    for module in (layer, google()):
        make, content = module.Interpreter, models.chain("NEG")
        for options, words in [
            ({"num_threads": -1}, "num_threads should >= 1"),
            ({"num_threads": 4.2}, "type of num_threads should be int"),
            ({"experimental_op_resolver_type": "x"}, "Unrecognized passed in op resolver type: x"),
        ]:
            pytest.raises(ValueError, make, model_content=content, **options).match(words)
        pytest.raises(ValueError, make).match("`model_path` or `model_content` must be specified")
        loaded = make(model_content=content)
        pytest.raises(RuntimeError, loaded.invoke).match("Invoke called on model that is not ready")
        pytest.raises(ValueError, loaded.get_tensor_details, 1).match("subgraph_index is out of")
        pytest.raises(ValueError, loaded._get_tensor_details, 4, 0).match("Invalid tensor index 4")
        pytest.raises(ValueError, loaded.get_tensor, 4).match("4 exceeds max tensor index 2")


def test_interpreter_with_custom_ops(layer, models):
    make, content = layer.InterpreterWithCustomOps, models.chain("Twice", "Next")
    twice = layer.custom_op("Twice")(lambda x: 2 * x)
    interpreter = make([twice, {"Next": lambda x: x + 1}], model_content=content)
    assert interpreter([[1, 2, 3, 4]]).tolist() == [[3, 5, 7, 9]]
    with pytest.raises(ValueError, match="Looking up symbol 'Register' failed"):
        make(["Register"], model_content=content)


def outcome(function, *arguments, **keywords):
    try:
        return function(*arguments, **keywords)
    except (ValueError, RuntimeError) as error:
        return "ValueError" if isinstance(error, ValueError) else "RuntimeError"


def test_packed_integers(layer, tiny):
    builder = tiny.ModelBuilder()
    x = builder.tensor("x", [3], "INT4", quantization={"scale": [0.5], "zeroPoint": [0]})
    builder.operator("DEQUANTIZE", [x], [y := builder.tensor("y", [3])])
    interpreter = layer.Interpreter(model_content=builder.subgraph([x], [y]).build())
    assert interpreter([-8, 7, 1]).tolist() == [-4, 3.5, 0.5]
    with pytest.raises(ValueError, match="4 bits"):
        interpreter([8, 0, 0])


@pytest.mark.parametrize("resolver", ["AUTO", "BUILTIN_WITHOUT_DEFAULT_DELEGATES", "BUILTIN_REF"])
def test_resizing(layer, models, resolver):
    shapes = (1, 4), (300, 4), (2, 4), (2, 3, 5), (), (1, 4)
    values = [np.random.default_rng(0).normal(size=each).astype(np.float32) for each in shapes]
    is_offered = layer is not tflite_numpy or resolver != "BUILTIN_REF"
    kind = google().OpResolverType[resolver if is_offered else "BUILTIN"]
    both(layer, run_on(*values), models.chain("NEG", "ABS"), experimental_op_resolver_type=kind)


def test_an_empty_input(layer, models):
    interpreter = layer.Interpreter(model_content=models.chain("NEG"))
    for rows in (2, 0, 3):
        x = np.ones((rows, 4), np.float32)
        with litert_refuses(layer, "" if rows else "empty"):
            assert interpreter(x).tolist() == [[-1] * 4] * rows


def test_outputs_whose_shape_depends_on_the_data(layer, models):
    masks = [0, 0, 1, 0], [1, 1, 0, 1], [1] * 900, [0, 1]
    both(layer, run_on(*(np.array(each, bool) for each in masks)), models.positives())
    assert layer.Interpreter(model_content=models.positives())([False] * 4).shape == (0, 1)


def test_outputs_that_are_inputs_constants_or_repeated(layer, tiny):
    for outputs in ([0], [1, 1, 0], [2, 1]):
        builder = tiny.ModelBuilder()
        x, y = builder.tensor("", [2]), builder.tensor("", [2])
        builder.tensor("constant", [2], data=np.float32([5, 6]).tobytes())
        builder.operator("NEG", [x], [y])
        both(layer, run_on(np.float32([1, 2])), builder.subgraph([x], outputs).build())


@uses("signatures")
def test_signatures_survive_wrong_calls(layer, models):
    def script(interpreter):
        yield interpreter.get_signature_list(), interpreter.num_subgraphs()
        yield outcome(interpreter.get_signature_runner)
        yield outcome(interpreter.get_signature_runner, "times")
        for key in ("minus", "plus", "minus"):
            runner = interpreter.get_signature_runner(key)
            for size in (2, 5):
                a = np.arange(size, dtype=np.float32)
                yield runner(a_key=a, b_key=a * 3)
                yield runner.get_input_details(), runner.get_output_details()
            yield outcome(runner, a_key=a)
            yield outcome(runner, a_key=a, b_key=a.astype(int))

    both(layer, script, models.two_signatures())
    interpreter = layer.Interpreter(model_content=models.two_signatures())
    for key, sign in (("minus", -1), ("plus", 1)) * 2:
        runner, a = interpreter.get_signature_runner(key), np.float32([1, 2, 3])
        with pytest.raises(RuntimeError):
            runner(a_key=a, b_key=a[:2])
        assert runner(a_key=a, b_key=a * 2)["out_key"].tolist() == (a + sign * 2 * a).tolist()


@uses("signatures")
def test_resource_variables_keep_their_values(layer, tiny):
    builder = tiny.ModelBuilder()
    for key in ("store", "load"):
        x, y = builder.tensor("x", [2], shapeSignature=[-1]), builder.tensor("y", [2])
        handle = builder.tensor("handle", [], "RESOURCE")
        builder.operator("VAR_HANDLE", [], [handle], "VarHandleOptions", sharedName="state")
        if key == "store":
            builder.operator("ASSIGN_VARIABLE", [handle, x], [])
            builder.operator("NEG", [x], [y])
        else:
            builder.operator("READ_VARIABLE", [handle], [state := builder.tensor("state", [2])])
            builder.operator("ADD", [state, x], [y], "AddOptions")
        builder.subgraph([x], [y], key)

    def script(interpreter):
        yield interpreter.get_signature_runner("store")(x_key=np.float32([3, 4]))
        for x in ([10, 20], [1], [5, 5]):
            yield interpreter.get_signature_runner("load")(x_key=np.float32(x))

    both(layer, script, builder.build())


def test_a_loop_whose_body_is_a_custom_operator(layer, tiny):
    builder = tiny.ModelBuilder()
    x, y = builder.tensor("x", [1]), builder.tensor("y", [1])
    builder.operator("WHILE", [x], [y], "WhileOptions", condSubgraphIndex=1, bodySubgraphIndex=2)
    builder.subgraph([x], [y])
    x, goes_on = builder.tensor("x", [1]), builder.tensor("goes_on", [1], "BOOL")
    builder.operator("LESS", [x, builder.tensor("end", [1], data=np.float32(99).tobytes())], [1])
    builder.subgraph([x], [goes_on])
    x, y = builder.tensor("x", [1]), builder.tensor("y", [1])
    builder.operator("Twice", [x], [y])
    content = builder.subgraph([x], [y]).build()
    interpreter = layer.Interpreter(model_content=content, custom_ops={"Twice": lambda x: 2 * x})
    assert [interpreter([each]).item() for each in (1, 3, 100)] == [128, 192, 100]


def test_a_failed_run_does_not_break_it(layer, tiny):
    builder = tiny.ModelBuilder()
    table = builder.tensor("table", [2], data=np.float32([5, 6]).tobytes())
    x, y = builder.tensor("x", [1], "INT32"), builder.tensor("y", [1])
    builder.operator("GATHER", [table, x], [y], "GatherOptions")
    interpreter = layer.Interpreter(model_content=builder.subgraph([x], [y]).build())
    for index in (0, 1):
        with pytest.raises(RuntimeError, match="out of bounds"):
            interpreter([7])
        assert interpreter([index]).tolist() == [5 + index]


def test_an_output_that_its_operator_sizes_while_it_runs(layer, tiny):
    builder = tiny.ModelBuilder()
    mask = builder.tensor("mask", [4], "BOOL", shapeSignature=[-1])
    builder.operator("WHERE", [mask], [places := builder.tensor("places", [1, 1], "INT64")])
    content = builder.subgraph([mask], [places]).build()
    both(layer, run_on(*(np.arange(size) % 3 == 0 for size in range(1, 40))), content)


def test_data_behind_the_tables_is_found(layer, tiny):
    """That is where a model of more than 2 GB keeps its weights."""
    builder = tiny.ModelBuilder()
    x, y = builder.tensor("x", [2]), builder.tensor("y", [2])
    builder.operator("ADD", [x, builder.tensor("w", [2], data=bytes(8))], [y], "AddOptions")
    builder.model["buffers"][1].update(data=None, offset=1024, size=8)
    content = builder.subgraph([x], [y]).build().ljust(1024, b"\0") + np.float32([5, 6]).tobytes()
    assert both(layer, run_on(np.float32([1, 2])), content)[-1][0].tolist() == [6, 8]


def test_bad_models(layer, tiny, tmp_path):
    whole = tiny.add()
    for content in (b"", b"not a model", *(whole[:size] for size in range(8, len(whole) - 8, 7))):
        with pytest.raises(ValueError):
            layer.Interpreter(model_content=content)
    with pytest.raises(ValueError, match="Could not open"):
        layer.Interpreter(tmp_path / "absent.tflite")
    with pytest.raises(RuntimeError, match="Mystery"):
        layer.Interpreter(model_content=tiny.one_operator("Mystery")).allocate_tensors()


def test_views_follow_their_tensors_and_outlive_the_interpreter(layer, tiny):
    with layer.Interpreter(model_content=tiny.add()) as interpreter:
        interpreter.allocate_tensors()
        left, right, total = (interpreter.tensor(index)() for index in range(3))
        left[:], right[:] = [1, 2, 3, 4], 10
        interpreter.invoke()
    interpreter.close()
    assert total.tolist() == [11, 12, 13, 14]
    with pytest.raises(ClosedError):
        interpreter.invoke()


def test_the_last_reference_frees_it(layer, tiny):
    made = []

    @custom_op("Same")
    class Same:
        def __init__(self):
            made.append(weakref.ref(self))

        def __call__(self, x):
            return x

    gc.disable()
    try:
        interpreter = layer.Interpreter(model_content=tiny.one_operator("Same"), custom_ops=[Same])
        assert interpreter([1, 2, 3, 4]).tolist() == [1, 2, 3, 4]
        del interpreter
        assert [each() for each in made] == [None]  # the compiled model held it
    finally:
        gc.enable()
