"""One script, run with ai-edge-litert and with tflite_numpy, must see the same things."""

import inspect

import numpy as np
import pytest

import tensorflowlite as tfl
import tflite_numpy
from libraries import has, unreadable_without, uses
from toolkit import ROOT, gcc, google, model, python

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


def assert_same(ours, theirs, tolerance=0):
    assert type(ours) is type(theirs)
    if isinstance(theirs, dict):
        assert list(ours) == list(theirs)
        ours, theirs = list(ours.values()), list(theirs.values())
    if isinstance(theirs, list | tuple):
        for left, right in zip(ours, theirs, strict=True):
            assert_same(left, right, tolerance)
    elif isinstance(theirs, np.ndarray):
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
        if tolerance and theirs.dtype.kind == "f":
            np.testing.assert_allclose(ours, theirs, atol=tolerance * np.abs(theirs).max(initial=1))
        else:
            np.testing.assert_array_equal(ours, theirs)
    else:
        assert ours == theirs


def both(script, content, tolerance=0, **options):
    ours, theirs = (
        list(script(module.Interpreter(model_content=content, **options)))
        for module in (tflite_numpy, google())
    )
    assert_same(ours, theirs, tolerance)
    return ours


def run_on(*values):
    def script(interpreter):
        yield interpreter.get_tensor_details()
        for value in values:
            interpreter.resize_tensor_input(0, np.shape(value))
            interpreter.allocate_tensors()
            interpreter.set_tensor(0, value)
            interpreter.invoke()
            yield interpreter.get_input_details(), interpreter.get_output_details()
            yield [interpreter.get_tensor(d["index"]) for d in interpreter.get_output_details()]

    return script


def raised(action, *arguments, **options):
    with pytest.raises((ValueError, RuntimeError)) as caught:
        action(*arguments, **options)
    return ValueError if caught.errisinstance(ValueError) else RuntimeError


@pytest.mark.parametrize("name", TRAINED or ["none"])
def test_trained_models(name):
    def script(interpreter):
        yield (own := interpreter.get_tensor_details())
        yield has("signatures") and interpreter.get_signature_list(), interpreter.num_subgraphs()
        try:
            interpreter.allocate_tensors()
        except RuntimeError as error:
            yield "unresolved custom op" in str(error)
            return
        for each in interpreter.get_input_details():
            values = np.random.default_rng(0).random(each["shape"]).astype(each["dtype"])
            interpreter.set_tensor(each["index"], values)
        interpreter.invoke()
        yield interpreter.get_tensor_details()[: None if has("today's scratch") else len(own)]
        yield [interpreter.get_tensor(each["index"]) for each in interpreter.get_output_details()]

    if name.startswith("selfie") and not has("XNNPACK's custom operators"):
        with pytest.raises(RuntimeError, match="unresolved custom op: Convolution2DTransposeBias"):
            tflite_numpy.Interpreter(model(name)).allocate_tensors()
    else:
        both(script, model(name).read_bytes(), tolerance=1e-3)


@pytest.mark.parametrize("name", NUMBERS)
@pytest.mark.parametrize("shape", [(2, 3), (), (0, 3)])
def test_each_dtype_and_shape(models, name, shape):
    value = (np.arange(np.prod(shape)) - 2.5).clip(0).astype(name).reshape(shape)
    both(run_on(value), models.passthrough(name.upper(), shape))


@pytest.mark.parametrize(
    "value",
    [
        np.array([["a", "héllo"], ["", "z"]]),
        np.array([[b"a\0b", b""], [b"\xff\0", "x"]], object),
        np.array([b"one", b"two"]),
        np.array(b"scalar\0"),
    ],
)
def test_strings(models, value):
    both(run_on(value, value), models.passthrough("STRING", value.shape))


@pytest.mark.parametrize(
    ("kind", "size"), [("INT4", 3), ("UINT4", 3), ("INT2", 2), ("BFLOAT16", 10), ("FLOAT64", 40)]
)
def test_constants_and_types_that_numpy_lacks(models, kind, size):
    google()  # it brings ml_dtypes
    content = models.constant(kind, [5], bytes([0x9E, 0x3F] * size)[:size])
    with unreadable_without(kind):
        both(lambda it: [it.get_tensor_details(), it.get_tensor(2).tobytes()], content)


def test_packed_inputs_round_trip(models):
    with unreadable_without("INT4"):
        interpreter = tflite_numpy.Interpreter(model_content=models.passthrough("INT4", (5,)))
        assert interpreter(np.int8([-8, 7, 0, -1, 3])).tolist() == [-8, 7, 0, -1, 3]
        with pytest.raises(ValueError, match="4 bits"):
            interpreter(np.int8([8, 0, 0, 0, 0]))


def test_quantization(models):
    both(run_on(np.float32([[0.5, -1, 3], [20, 0, 0.26]])), models.quantized(has("blockwise")))


def test_resizing_and_dynamic_tensors(models):
    rows = [np.full((count, 4), -count, np.float32) for count in (1, 300, 2, 2)]
    both(run_on(*rows), models.chain("ABS", "SQRT"), tolerance=1e-6)  # XNNPACK's root has changed
    masks = [np.array(each, bool) for each in ([1, 0, 1, 1], [0] * 4, [1] * 900)]
    both(run_on(*masks), models.positives())


def test_values_in_any_memory_layout(models):
    whole = np.arange(24, dtype=np.float32).reshape(4, 6)
    both(run_on(whole[:, :4], whole.T, np.asfortranarray(whole.T)), models.chain("NEG"))


def test_views(models):
    def script(interpreter):
        given, result = interpreter.tensor(0), interpreter.tensor(1)
        interpreter.allocate_tensors()
        for step in range(3):
            given().fill(step)
            interpreter.invoke()
            yield result().copy()

    both(script, models.chain("NEG"))


@pytest.mark.parametrize("viewed", [False, True])
def test_variables(models, viewed):
    def script(interpreter):
        interpreter.allocate_tensors()
        for step in range(5):
            interpreter.set_tensor(0, np.float32([[1, 2]]))
            interpreter.invoke()
            yield interpreter.tensor(5)().copy() if viewed else interpreter.get_tensor(1)
            if step == 2:
                interpreter.reset_all_variables()

    assert [each[0, 0] for each in both(script, models.recurrent())] == [1, 2, 3, 1, 2]


@pytest.mark.parametrize("order", [("plus", "minus"), ("minus", "plus")])
@uses("signatures")
def test_signatures(models, order):
    def script(interpreter):
        yield interpreter.get_signature_list(), interpreter.num_subgraphs()
        for size in (2, 500, 3):
            for key in order:
                runner = interpreter.get_signature_runner(key)
                yield runner(a_key=np.arange(size, dtype="f"), b_key=np.ones(size, "f"))
                yield runner.get_input_details(), runner.get_output_details()
        yield interpreter.get_tensor(2, 1), interpreter.get_tensor_details(1)
        yield (
            raised(interpreter.get_signature_runner),
            raised(interpreter.get_signature_runner, "x"),
        )
        yield raised(runner, a_key=np.ones(1, "f"))
        yield raised(runner, a_key=np.ones(1), b_key=np.ones(1))

    both(script, models.two_signatures())


def test_mistakes_raise_the_same_types(models, tmp_path):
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

    both(script, models.chain("NEG"))


def test_the_methods_take_googles_parameters():
    for name, theirs in inspect.getmembers(google().Interpreter, inspect.isfunction):
        if name == "__init__" or not name.startswith("_"):
            wanted = list(inspect.signature(theirs).parameters)
            ours = inspect.signature(getattr(tflite_numpy.Interpreter, name)).parameters
            assert list(ours)[: len(wanted)] == wanted


@pytest.mark.parametrize(
    "option",
    [
        "disable_delegate_clustering",
        "compress_quantization_zero_points",
        "disable_delegate_node_fusion",
        "force_delegate_node_profiling",
        "op_resolver_type",
    ],
)
def test_an_option_that_c_lacks_is_refused_by_name(tiny, option):
    name = f"experimental_{option}"
    value = google().OpResolverType.BUILTIN_REF if "resolver" in option else True
    with pytest.raises(tflite_numpy.UnsupportedError, match=name):
        tflite_numpy.Interpreter(model_content=tiny.add(), **{name: value})
    assert name in (ROOT / "docs" / "numpy.md").read_text()


@uses("profiles")
def test_xnnpack_is_on_unless_turned_off(tiny):
    def is_delegated(**options):
        interpreter = tflite_numpy.Interpreter(model_content=tiny.add(), profile=True, **options)
        assert interpreter([1] * 4, [2] * 4).tolist() == [3] * 4
        return any(event.delegated for event in interpreter.profile.events)

    without = google().OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    assert is_delegated()
    assert is_delegated(experimental_default_delegate_latest_features=True, num_threads=2)
    assert not is_delegated(xnnpack=False)
    assert not is_delegated(experimental_op_resolver_type=without)


PLUGIN = """
    #include <stdio.h>
    #include <stdlib.h>
    #include <string.h>
    typedef struct { void *data; int (*prepare)(void *, void *); void *rest[5]; } delegate;
    static int prepare(void *context, void *self) { puts("prepared"); fflush(stdout); return 0; }
    void *tflite_plugin_create_delegate(char **keys, char **values, size_t n, void (*say)(char *)) {
        for (size_t i = 0; i < n; i++) printf("%s=%s\\n", keys[i], values[i]);
        fflush(stdout);
        if (n && !strcmp(keys[0], "fail")) { say("no device"); return 0; }
        delegate *made = calloc(1, sizeof *made);
        made->prepare = prepare;
        return made;
    }
    void tflite_plugin_destroy_delegate(void *made) {
        puts("destroyed"); fflush(stdout); free(made);
    }
"""


def test_load_delegate(tiny, tmp_path):
    google()
    (tmp_path / "plugin.c").write_text(PLUGIN)
    gcc("-shared", "-fPIC", tmp_path / "plugin.c", "-o", tmp_path / "plug in.so")
    script = f"""
        import numpy as np, pytest, tiny_models
        from MODULE import Interpreter, load_delegate
        path = {str(tmp_path / "plug in.so")!r}
        interpreter = Interpreter(model_content=tiny_models.add(),
                                  experimental_delegates=[load_delegate(path, {{"level": 3}})])
        interpreter.allocate_tensors()
        for index in (0, 1):
            interpreter.set_tensor(index, np.ones(4, "f"))
        interpreter.invoke()
        print(interpreter.get_tensor(2), flush=True)
        del interpreter
        pytest.raises(OSError, load_delegate, path + ".missing")
        print(pytest.raises(ValueError, load_delegate, path, {{"fail": ""}}).value, flush=True)
    """
    ours, theirs = (
        python(script.replace("MODULE", module)).splitlines()
        for module in ("tflite_numpy", "ai_edge_litert.interpreter")
    )
    assert ours == theirs[:7]
    assert ours[:4] == ["level=3", "prepared", "[2. 2. 2. 2.]", "destroyed"]


def test_denormals_are_kept_without_xnnpack(tiny):
    def script(interpreter):
        interpreter.allocate_tensors()
        for index in (0, 1):
            interpreter.set_tensor(index, np.full(4, 1e-40, np.float32))
        interpreter.invoke()
        yield interpreter.get_tensor(2)

    without = google().OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    if tfl.load().supports("TfLiteKernelInitFailed"):
        assert both(script, tiny.add(), experimental_op_resolver_type=without)[0].all()
    else:  # these have only the call that flushes them
        assert not next(script(tflite_numpy.Interpreter(None, tiny.add(), xnnpack=False))).any()


def test_a_string_tensor_that_is_set_forgets_its_open_dimensions(tiny):
    builder = tiny.ModelBuilder()
    text = builder.tensor("text", [2], "STRING", shapeSignature=[-1])
    size = builder.tensor("size", [], "INT32")
    builder.operator("RANK", [text], [size])
    both(run_on(np.array([b"a", b"bc"])), builder.subgraph([text], [size]).build())


def test_float8_takes_unsigned_bytes(tiny):
    builder = tiny.ModelBuilder()
    bits, size = builder.tensor("bits", [2], "FLOAT8_E5M2"), builder.tensor("size", [], "INT32")
    builder.operator("RANK", [bits], [size])

    def script(interpreter):
        interpreter.allocate_tensors()
        interpreter.set_tensor(0, np.uint8([200, 3]))
        yield interpreter.get_tensor(0)

    with unreadable_without("UINT4"):  # float8 is as new
        both(script, builder.subgraph([bits], [size]).build())


def test_blockwise_zero_points_of_one_byte(tiny):
    builder = tiny.ModelBuilder()
    x, y = builder.tensor("x", [1]), builder.tensor("y", [1])
    scales = builder.tensor("scales", [2, 1], "FLOAT16", np.float16([0.5, 2]).tobytes())
    zeros = builder.tensor("zeros", [2, 1], "INT8", np.int8([-3, 5]).tobytes())
    blocks = ("BlockwiseQuantization", {"scales": scales, "zeroPoints": zeros, "blockSize": 32})
    builder.tensor("blocks", [2, 32], "INT4", bytes(32), {"details": blocks})
    builder.operator("NEG", [x], [y])
    with unreadable_without("INT4"):
        found = tflite_numpy.Interpreter(None, builder.subgraph([x], [y]).build())
        zero_points = found.get_tensor_details()[-1]["quantization_parameters"]["zero_points"]
        assert zero_points.tolist() == ([-3, 5] if has("blockwise") else [])


def test_errors_have_googles_words(models):
    for module in (tflite_numpy, google()):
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


def test_interpreter_with_custom_ops(models):
    make, content = tflite_numpy.InterpreterWithCustomOps, models.chain("Twice", "Next")
    twice = tflite_numpy.custom_op("Twice")(lambda x: 2 * x)
    interpreter = make([twice, {"Next": lambda x: x + 1}], model_content=content)
    assert interpreter([[1, 2, 3, 4]]).tolist() == [[3, 5, 7, 9]]
    with pytest.raises(ValueError, match="Looking up symbol 'Register' failed"):
        make(["Register"], model_content=content)


def test_every_public_member_has_a_docstring():
    members = inspect.getmembers(tflite_numpy.Interpreter)
    assert not [name for name, each in members if name[0] != "_" and not each.__doc__]
