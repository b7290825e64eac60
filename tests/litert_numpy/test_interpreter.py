"""One script, run with ai-edge-litert and with litert_numpy.Interpreter, sees the same things."""

import functools
import gc
import inspect
import queue
import signal
import sys
import threading
import weakref

import numpy as np
import pytest

import litert_c
import litert_numpy
from litert_numpy import ClosedError, Interpreter, UnsupportedError, custom_op
from litert_numpy.interpreter import OpResolverType, SignatureRunner, load_delegate
from toolkit import ROOT, google, model

NUMBERS = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64"
TRAINED = sorted(path.stem for path in (ROOT / "build" / "models").glob("*.tflite"))


@pytest.fixture
def models():
    import feature_models

    return feature_models


@pytest.fixture
def tiny():
    import tiny_models

    return tiny_models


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
        if tolerance and theirs.dtype.kind == "f" and theirs.size:
            np.testing.assert_allclose(ours, theirs, atol=tolerance * np.abs(theirs).max(initial=1))
        else:
            np.testing.assert_array_equal(ours, theirs)
    else:
        assert ours == theirs


def both(script, content, tolerance=0, **options):
    ours, theirs = (
        list(script(module.Interpreter(model_content=content, **options)))
        for module in (litert_numpy, google())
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


def is_older_library():
    return not litert_c.load().exports("LiteRtGetRuntimeAbiVersion")


def outcome(function, *arguments, **keywords):
    try:
        return function(*arguments, **keywords)
    except (ValueError, RuntimeError) as error:
        return "ValueError" if isinstance(error, ValueError) else "RuntimeError"


@pytest.mark.parametrize("name", TRAINED or ["face_detection_short_range"])
def test_trained_models(name):
    def script(interpreter):
        yield interpreter.get_tensor_details(), interpreter.get_signature_list()
        if outcome(interpreter.allocate_tensors):
            yield "it needs MediaPipe's operators"
            return
        for each in interpreter.get_input_details():
            values = np.random.default_rng(0).random(each["shape"], np.float32)
            interpreter.set_tensor(each["index"], values)
        interpreter.invoke()
        yield interpreter.get_output_details()
        yield [interpreter.get_tensor(each["index"]) for each in interpreter.get_output_details()]

    both(script, model(name).read_bytes(), 1e-3, num_threads=2)


@pytest.mark.parametrize("name", [*NUMBERS.split(), "complex64", "complex128"])
def test_each_type(models, name):
    values = np.arange(6).reshape(2, 3).astype(name)
    content = models.passthrough(name.upper(), (2, 3))
    if name == "complex128" and is_older_library():
        with pytest.raises(UnsupportedError, match="type that it lacks"):
            Interpreter(model_content=content)
    else:
        both(run_on(values, values.reshape(3, 2)), content)


def test_strings(models):
    texts = np.array([b"a", b"", b"x" * 5000], object), np.array(["é", "b", "c"])
    interpreter = Interpreter(model_content=models.passthrough("STRING", (3,)))
    if "2.1.6" in str(litert_c.load().path):
        with pytest.raises(UnsupportedError, match="string tensor"):
            interpreter(texts[0])
        return
    assert interpreter(texts[0]).tolist() == texts[0].tolist()
    assert interpreter(texts[1]).tolist() == ["é".encode(), b"b", b"c"]


def test_packed_integers(tiny):
    builder = tiny.ModelBuilder()
    x = builder.tensor("x", [3], "INT4", quantization={"scale": [0.5], "zeroPoint": [0]})
    builder.operator("DEQUANTIZE", [x], [y := builder.tensor("y", [3])])
    interpreter = Interpreter(model_content=builder.subgraph([x], [y]).build())
    assert interpreter([-8, 7, 1]).tolist() == [-4, 3.5, 0.5]
    with pytest.raises(ValueError, match="4 bits"):
        interpreter([8, 0, 0])


def test_quantization_and_constants(models):
    def script(interpreter):
        yield from run_on(np.float32([[1, 2, 3], [-4, 5, 6]]))(interpreter)
        yield interpreter.get_tensor(3)

    both(script, models.quantized())


@pytest.mark.parametrize("resolver", ["AUTO", "BUILTIN_WITHOUT_DEFAULT_DELEGATES", "BUILTIN_REF"])
def test_resizing(models, resolver):
    shapes = (1, 4), (300, 4), (2, 4), (2, 3, 5), (), (1, 4)
    values = [np.random.default_rng(0).normal(size=each).astype(np.float32) for each in shapes]
    kind = google().OpResolverType[resolver]
    both(run_on(*values), models.chain("NEG", "ABS"), experimental_op_resolver_type=kind)


def test_an_empty_input(models):
    interpreter = Interpreter(model_content=models.chain("NEG"))
    for rows in (2, 0, 3):
        x = np.ones((rows, 4), np.float32)
        if not rows and is_older_library():
            with pytest.raises(UnsupportedError, match="empty tensor"):
                interpreter(x)
        else:
            assert interpreter(x).tolist() == [[-1] * 4] * rows


def test_outputs_whose_shape_depends_on_the_data(models):
    masks = [0, 0, 1, 0], [1, 1, 0, 1], [1] * 900, [0, 1]
    both(run_on(*(np.array(each, bool) for each in masks)), models.positives())
    assert Interpreter(model_content=models.positives())([False] * 4).shape == (0, 1)


def test_outputs_that_are_inputs_constants_or_repeated(tiny):
    for outputs in ([0], [1, 1, 0], [2, 1]):
        builder = tiny.ModelBuilder()
        x, y = builder.tensor("", [2]), builder.tensor("", [2])
        builder.tensor("constant", [2], data=np.float32([5, 6]).tobytes())
        builder.operator("NEG", [x], [y])
        both(run_on(np.float32([1, 2])), builder.subgraph([x], outputs).build())


def test_signatures_survive_wrong_calls(models):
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

    both(script, models.two_signatures())
    interpreter = Interpreter(model_content=models.two_signatures())
    for key, sign in (("minus", -1), ("plus", 1)) * 2:
        runner, a = interpreter.get_signature_runner(key), np.float32([1, 2, 3])
        with pytest.raises(RuntimeError):
            runner(a_key=a, b_key=a[:2])
        assert runner(a_key=a, b_key=a * 2)["out_key"].tolist() == (a + sign * 2 * a).tolist()


def test_variable_tensors_are_refused(models):
    with pytest.raises(UnsupportedError, match="variable.*tflite_numpy"):
        Interpreter(model_content=models.recurrent())


def test_resource_variables_keep_their_values(tiny):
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

    both(script, builder.build())


def test_a_loop_whose_body_is_a_custom_operator(tiny):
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
    interpreter = Interpreter(model_content=content, custom_ops={"Twice": lambda x: 2 * x})
    assert [interpreter([each]).item() for each in (1, 3, 100)] == [128, 192, 100]


def test_a_failed_run_does_not_break_it(tiny):
    builder = tiny.ModelBuilder()
    table = builder.tensor("table", [2], data=np.float32([5, 6]).tobytes())
    x, y = builder.tensor("x", [1], "INT32"), builder.tensor("y", [1])
    builder.operator("GATHER", [table, x], [y], "GatherOptions")
    interpreter = Interpreter(model_content=builder.subgraph([x], [y]).build())
    for index in (0, 1):
        with pytest.raises(RuntimeError, match="out of bounds"):
            interpreter([7])
        assert interpreter([index]).tolist() == [5 + index]


def test_an_output_that_its_operator_sizes_while_it_runs(tiny):
    builder = tiny.ModelBuilder()
    mask = builder.tensor("mask", [4], "BOOL", shapeSignature=[-1])
    builder.operator("WHERE", [mask], [places := builder.tensor("places", [1, 1], "INT64")])
    content = builder.subgraph([mask], [places]).build()
    both(run_on(*(np.arange(size) % 3 == 0 for size in range(1, 40))), content)


def test_data_behind_the_tables_is_found(tiny):
    """That is where a model of more than 2 GB keeps its weights."""
    builder = tiny.ModelBuilder()
    x, y = builder.tensor("x", [2]), builder.tensor("y", [2])
    builder.operator("ADD", [x, builder.tensor("w", [2], data=bytes(8))], [y], "AddOptions")
    builder.model["buffers"][1].update(data=None, offset=1024, size=8)
    content = builder.subgraph([x], [y]).build().ljust(1024, b"\0") + np.float32([5, 6]).tobytes()
    assert both(run_on(np.float32([1, 2])), content)[-1][0].tolist() == [6, 8]


def test_mistakes_raise_as_in_googles(models):
    def script(interpreter):
        x = np.ones((1, 4), np.float32)
        yield outcome(interpreter.invoke), outcome(interpreter.set_tensor, 0, x)
        yield outcome(interpreter.get_tensor, 0), outcome(interpreter.get_tensor_details, 1)
        interpreter.allocate_tensors()
        for index, value in ((0, x[0]), (0, x.astype(float)), (9, x), (0, x.tolist())):
            yield outcome(interpreter.set_tensor, index, value)
        yield outcome(interpreter.get_tensor, 9)
        yield outcome(interpreter.resize_tensor_input, 0, [1, 5], strict=True)
        interpreter.resize_tensor_input(0, [3, 4], strict=True)
        yield outcome(interpreter.invoke), interpreter.get_input_details()

    both(script, models.chain("NEG"))


def test_bad_models(tiny, tmp_path):
    whole = tiny.add()
    for content in (b"", b"not a model", *(whole[:size] for size in range(8, len(whole) - 8, 7))):
        with pytest.raises(ValueError):
            Interpreter(model_content=content)
    with pytest.raises(ValueError, match="Could not open"):
        Interpreter(tmp_path / "absent.tflite")
    with pytest.raises(RuntimeError, match="Mystery"):
        Interpreter(model_content=tiny.one_operator("Mystery")).allocate_tensors()


def test_what_it_cannot_offer_points_to_tflite_numpy(models):
    content = models.chain("NEG", "ABS")
    interpreter = Interpreter(model_content=content)
    interpreter(np.ones((2, 4), np.float32))
    for attempt in (
        functools.partial(interpreter.get_tensor, 1),
        interpreter.tensor(1),
        interpreter.get_tensor_details,
        functools.partial(load_delegate, "libedgetpu.so.1"),
        lambda: Interpreter(model_content=content, experimental_preserve_all_tensors=True),
    ):
        with pytest.raises(UnsupportedError, match="tflite_numpy"):
            attempt()


def test_views_follow_their_tensors_and_outlive_the_interpreter(tiny):
    with Interpreter(model_content=tiny.add()) as interpreter:
        interpreter.allocate_tensors()
        left, right, total = (interpreter.tensor(index)() for index in range(3))
        left[:], right[:] = [1, 2, 3, 4], 10
        interpreter.invoke()
    interpreter.close()
    assert total.tolist() == [11, 12, 13, 14]
    with pytest.raises(ClosedError):
        interpreter.invoke()


def test_the_last_reference_frees_it(tiny):
    made = []

    @custom_op("Same")
    class Same:
        def __init__(self):
            made.append(weakref.ref(self))

        def __call__(self, x):
            return x

    gc.disable()
    try:
        interpreter = Interpreter(model_content=tiny.one_operator("Same"), custom_ops=[Same])
        assert interpreter([1, 2, 3, 4]).tolist() == [1, 2, 3, 4]
        del interpreter
        assert [each() for each in made] == [None]  # the compiled model held it
    finally:
        gc.enable()


def from_another_thread(function, argument):
    """A daemon, so that a lock left held fails the test and does not hang it."""
    results = queue.SimpleQueue()
    threading.Thread(target=lambda: results.put(function(argument)), daemon=True).start()
    return results.get(timeout=10)


@pytest.mark.parametrize("name", ["NEG", "Minus"])
def test_it_works_from_any_thread_after_an_interrupt(models, name, monkeypatch):
    # pytest's hook would keep alive each object whose finalizer was interrupted.
    monkeypatch.setattr(sys, "unraisablehook", id)
    interpreter = Interpreter(model_content=models.chain(name), custom_ops={"Minus": np.negative})
    values = [np.full((rows, 4), rows, np.float32) for rows in (1, 1, 2, 3)]
    before, interrupts = signal.signal(signal.SIGALRM, signal.default_int_handler), 0
    try:
        for turn in range(400):
            try:
                signal.setitimer(signal.ITIMER_REAL, 1e-5 + turn * 3e-6)
                for each in values * 3:
                    interpreter(each)
                signal.setitimer(signal.ITIMER_REAL, 0)
            except KeyboardInterrupt:
                interrupts += 1
            x = values[turn % 4]
            assert from_another_thread(interpreter, x).tolist() == (-x).tolist()
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
    assert interrupts


def test_it_has_googles_members_each_with_a_docstring():
    for ours in (Interpreter, SignatureRunner):
        for name, theirs in vars(getattr(google(), ours.__name__)).items():
            if inspect.isfunction(theirs) and not name.startswith("_"):
                parameters = inspect.signature(getattr(ours, name)).parameters
                assert list(parameters) == list(inspect.signature(theirs).parameters)
        public = [each for name, each in vars(ours).items() if not name.startswith("_")]
        assert all(each.__doc__ for each in public)
    assert list(OpResolverType.__members__) == list(google().OpResolverType.__members__)
