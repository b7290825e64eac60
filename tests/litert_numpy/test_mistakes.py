"""Mistakes with a compiled model raise, and leave it usable."""

import textwrap

import pytest

from toolkit import ROOT, model, python

START = """
import gc, os, signal, sys, threading
import numpy as np, pytest
import feature_models, tiny_models
from litert_numpy import *

content, x = tiny_models.add(), np.float32([1, 2, 3, 4])
host = TensorBuffer.create_from_host_memory
it = CompiledModel.from_buffer(content)
inputs, outputs = it.create_input_buffers(0), it.create_output_buffers(0)
it.run_by_index(0, inputs, outputs)
"""
FOLDERS = ROOT / "generated", ROOT / "runtime", ROOT / "tests" / "helpers"


def child(code):
    return python(START + textwrap.dedent(code), *FOLDERS)


@pytest.mark.parametrize(
    ("mistake", "error", "words"),
    [
        ("CompiledModel.from_file('absent.tflite')", "ArgumentError", "'absent.tflite'.* no such"),
        ("CompiledModel.from_file('.')", "ArgumentError", "no such file"),
        ("CompiledModel.from_buffer(content[:-40])", "ArgumentError", "not a whole"),
        ("CompiledModel.from_buffer(b'')", "ArgumentError", "0 bytes"),
        ("CompiledModel.from_file(content)", "ArgumentError", "^model_path is a model's content"),
        ("CompiledModel.from_buffer(content, options=Options(1, 4))", "TypeError", "CpuOptions"),
        ("Environment.create({'verbose': True})", "TypeError", "EnvironmentOptions"),
        ("Environment.create(runtime_path=3)", "TypeError", "runtime_path takes a folder"),
        ("it.run_by_name('', inputs, outputs)", "TypeError", "by name, not a list"),
        ("it.resize_input_tensor(0, [None, 4])", "ArgumentError", "a list of sizes"),
        ("it.run_by_index(0, [x, x], outputs)", "TypeError", "needs a TensorBuffer"),
        ("it.run_by_index(0, inputs[:1], outputs)", "ArgumentError", "2 inputs, not 1"),
        ("it.run_by_index(0, [host(x[:3])] * 2, outputs)", "ArgumentError", "has shape"),
        ("it.run_by_index(0, inputs, [host(x[:3])])", "ArgumentError", "too large"),
        ("it.run_by_index(0, inputs, [host(np.int32(x))])", "ArgumentError", "is int32"),
        ("it.run_by_index(0, inputs, [host(np.frombuffer(bytes(16), 'f'))])", "ValueError", "only"),
        ("it.run_by_name('', {'x0': inputs[0]}, {'y0': outputs[0]})", "ArgumentError", "'x1'"),
        ("inputs[0].write(np.int32(x))", "ArgumentError", "int32"),
        ("inputs[0].read(4, np.int32)", "ArgumentError", "int32"),
        ("inputs[0].write(x[:2])", "ArgumentError", "flat one of 4"),
        ("it(x)", "ArgumentError", "2 inputs"),
        ("it.get_signature_by_index(1)", "ArgumentError", "out of range"),
        ("it(x, np.float64(x))", "ArgumentError", "float64"),
        ("it(x, x.reshape(2, 2))", "ArgumentError", "has shape"),
        ("it.resize_input_tensor(0, [1] * 9, strict=False)", "ArgumentError", "8 dimensions"),
        ("outputs[0].destroy(); it.run_by_index(0, inputs, outputs)", "ClosedError", "destroyed"),
    ],
)
def test_a_mistake_raises_and_does_no_harm(mistake, error, words):
    exec(START, names := {})  # noqa: S102
    with pytest.raises(eval(error, names), match=words):
        exec(mistake, names)  # noqa: S102
    assert eval("it(x, x)", names).tolist() == [2, 4, 6, 8]


@pytest.mark.parametrize(
    ("closing", "words"), [("it", "close"), ("it.environment", "its environment was closed")]
)
def test_use_after_close(closing, words):
    code = f"""
        {closing}.close()
        {closing}.close()
        for use in (
            lambda: it.run_by_index(0, inputs, outputs), lambda: it(x, x), it.get_signature_list,
            it.create_input_buffers, it.cancel, lambda: it.resize_input_tensor(0, [4]),
        ):
            with pytest.raises(ClosedError, match={words!r}):
                use()
        it.environment.close()
        with pytest.raises(ClosedError):
            CompiledModel.from_buffer(content, environment=it.environment)
        print(outputs[0].numpy())
    """
    assert child(code) == "[0. 0. 0. 0.]\n"


def test_an_interrupt_at_any_moment_leaves_the_model_usable():
    code = """
        import random
        it = CompiledModel.from_buffer(feature_models.chain("NEG"))
        one, two = np.ones((1, 4), "f"), np.ones((2, 4), "f")
        inputs, outputs = [host(aligned_zeros((2, 4)))], [host(aligned_zeros((2, 4)))]
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        right = []

        def use():
            it.run_by_index(0, inputs, outputs)
            it.run_by_index(0, inputs, outputs)
            return (it(two) == -1).all() and (it(one) == -1).all() and it(one).shape == (1, 4)

        use()
        for _ in range(600):
            try:
                signal.setitimer(signal.ITIMER_REAL, random.uniform(1e-5, 3e-3))
                while signal.getitimer(signal.ITIMER_REAL)[0]:
                    use()
            except KeyboardInterrupt:
                pass
            other = threading.Thread(target=lambda: right.append(use()), daemon=True)
            other.start()
            other.join(20)
            assert not other.is_alive()
        print(sum(right))
    """
    assert child(code) == "600\n"


def test_1000_cycles_leave_memory_flat():
    code = """
        import resource

        def cycles(count):
            for index in range(count):
                it = CompiledModel.from_buffer(content)
                it.run_by_index(0, it.create_input_buffers(0), it.create_output_buffers(0))
                if index % 2:
                    it.close()
            unit = 1 if sys.platform == "darwin" else 1024
            return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit

        gc.disable()
        before = cycles(100)
        print(cycles(1000) - before)
    """
    assert int(child(code)) < 2**19


def test_importing_loads_no_library_and_a_run_is_quiet():
    code = f"""
        import os, sys
        os.dup2(1, 2)
        import numpy as np, litert_numpy
        assert not os.path.exists(maps := "/proc/self/maps") or "LiteRt" not in open(maps).read()
        it = litert_numpy.CompiledModel.from_file({str(model("face_detection_short_range"))!r})
        it(np.zeros((1, 128, 128, 3), np.float32))
        assert not {{"ai_edge_litert", "tensorflowlite"}} & sys.modules.keys()
    """
    assert [line for line in python(code, *FOLDERS).splitlines() if "XNNPACK" not in line] == []
