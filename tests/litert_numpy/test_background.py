"""Asynchronous runs beside failures, interrupts, forks and the end of the process."""

import threading
import time

import numpy as np
import pytest

from feature_models import fixed
from litert_numpy import CancelledError, CompiledModel
from tiny_models import ModelBuilder, one_operator
from toolkit import python

START = """
        import os, random, signal, subprocess, sys, threading, time
        import numpy as np, pytest, feature_models, tiny_models, tflite_numpy
        from litert_numpy import *
        signal.alarm(100)
        content, x = tiny_models.one_operator("NEG"), np.ones(4, "f")
"""


class Chain:
    """Looks a number up in one model, and negates it in another."""

    def __init__(self):
        built, self.may_run = ModelBuilder(), threading.Event()
        index, held, found = built.tensor("i", [1], "INT32"), *(built.tensor(n, [1]) for n in "hf")
        built.operator(
            "GATHER", [fixed(built, [10, 20], "FLOAT32"), index], [held], "GatherOptions"
        )
        built.operator("Wait", [held], [found])
        operators = {"Wait": lambda x: self.may_run.wait(60) * x}
        self.first = CompiledModel.from_buffer(
            built.subgraph([index], [found]).build(), custom_ops=operators
        )
        self.second = CompiledModel.from_buffer(one_operator("NEG", (1,)))
        self.given, self.middle = (
            self.first.create_input_buffers(),
            self.first.create_output_buffers(),
        )
        self.made = self.second.create_output_buffers()

    def start(self, place):
        self.given[0].write(np.int32([place]))
        return self.first.run_by_index_async(0, self.given, self.middle)

    def finish(self):
        return self.second.run_by_index_async(0, self.middle, self.made)


@pytest.mark.parametrize("is_seen", [False, True])
def test_a_run_that_needs_a_failed_ones_output_raises_that_failure(is_seen):
    chain = Chain()
    chain.may_run.set()
    for place, expected in [(1, -20), (99, None), (0, -10)]:
        first = chain.start(place)
        if expected:
            chain.finish().result()
            assert chain.made[0].numpy().item() == expected
            continue
        if is_seen:
            pytest.raises(RuntimeError, first.result)
        with pytest.raises(RuntimeError, match="out of bounds"):
            chain.finish().result()
        with pytest.raises(RuntimeError, match="out of bounds"):
            chain.second.run_by_index(0, chain.middle, chain.made)


def test_a_run_that_needs_a_cancelled_ones_output_is_cancelled():
    chain = Chain()
    first, second = chain.start(1), chain.finish()
    assert first.cancel()
    chain.may_run.set()
    pytest.raises(CancelledError, second.result)


def test_ctrl_c_at_any_moment_leaves_the_runs_going():
    code = """
        model, right = CompiledModel.from_buffer(content), 0
        inputs, outputs = model.create_input_buffers(), model.create_output_buffers()
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        for turn in range(1500):
            try:
                signal.setitimer(signal.ITIMER_REAL, random.uniform(1e-6, 4e-4))
                while signal.getitimer(signal.ITIMER_REAL)[0]:
                    model.run_async(x).result()
                    model.run_by_index_async(0, inputs, outputs).wait(5)
                time.sleep(0.001)
            except KeyboardInterrupt:
                pass
            right += (model.run_async(x).result(20) == -1).all() and (model(x) == -1).all()
        print(right)
    """
    assert python(START + code) == "1500\n"


def test_what_works_after_a_fork():
    code = """
        started, finish = threading.Event(), threading.Event()
        def wait(x):
            return started.set() or finish.wait(60) * x
        idle = CompiledModel.from_buffer(content)
        waiting = tiny_models.one_operator("Wait")
        busy = CompiledModel.from_buffer(waiting, custom_ops={"Wait": wait})
        kinds = Interpreter, tflite_numpy.Interpreter
        threaded = [each(None, content, num_threads=2) for each in kinds]
        idle.run_async(x).result(), [each(x) for each in threaded]
        run = busy.run_async(x)
        started.wait(60)
        if not (child := os.fork()):
            signal.alarm(20)
            print(idle.run_async(x).result(), idle(x))
            pytest.raises(RuntimeError, run.result).match("before os.fork")
            for each in (busy, *threaded):
                pytest.raises(ClosedError, each, x).match("load it again in the child")
            del each, threaded
            sys.exit(0)
        print(os.waitpid(child, 0)[1])
        finish.set()
        print(run.result())
    """
    assert python(START + code) == "[-1. -1. -1. -1.] [-1. -1. -1. -1.]\n0\n[1. 1. 1. 1.]\n"


def test_the_process_waits_for_its_runs():
    code = """
        slow = {"Slow": lambda x: time.sleep(0.2) or print("ran") or x}
        model = CompiledModel.from_buffer(tiny_models.one_operator("Slow"), custom_ops=slow)
        model.run_async(x), model.run_async(x)
        del model
    """
    assert python(START + code) == "ran\nran\n"


def test_compiling_never_takes_stderr_from_other_threads():
    code = """
        built = tiny_models.ModelBuilder()
        built.operator("NEG", [built.tensor("x", [4])], [built.tensor("y", [4])], version=99)
        own, seen, done = os.fstat(2).st_ino, set(), threading.Event()
        def watch():
            while not done.wait(0.0001):
                seen.add(os.fstat(2).st_ino)
        threading.Thread(target=watch, daemon=True).start()
        with pytest.raises(RuntimeError) as failure:
            CompiledModel.from_buffer(built.subgraph([0], [1]).build())
        with pytest.warns(FallbackWarning):
            CompiledModel.from_buffer(content, HardwareAccelerator.NPU | HardwareAccelerator.CPU)
        done.set()
        print("'NEG' version '99'" in str(failure.value), seen == {own})
    """
    assert python(START + code) == "True True\n"


def test_a_timeout_may_be_infinite(tiny):
    def slow(x):
        time.sleep(0.05)
        return x

    model = CompiledModel.from_buffer(tiny.one_operator("Slow"), custom_ops={"Slow": slow})
    assert model.run_async([1, 2, 3, 4]).result(float("inf")).tolist() == [1, 2, 3, 4]
