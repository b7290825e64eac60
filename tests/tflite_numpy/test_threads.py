import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from libraries import uses
from tflite_numpy import CancelledError, ClosedError, Interpreter


def endless(tiny):
    """A WHILE whose condition is its input."""
    model = tiny.ModelBuilder()
    x, y = (model.tensor(name, [1], "BOOL") for name in "xy")
    model.operator("WHILE", [x], [y], "WhileOptions", condSubgraphIndex=1, bodySubgraphIndex=2)
    model.subgraph([x], [y])
    for _ in range(2):
        x, y = (model.tensor(name, [1], "BOOL") for name in "xy")
        model.operator("LOGICAL_OR", [x, x], [y])
        model.subgraph([x], [y])
    return model.build()


@uses("cancellation")
def test_invoke_releases_the_gil_and_can_be_cancelled(tiny):
    interpreter = Interpreter(model_content=endless(tiny))
    interpreter.cancel()  # a library that cannot must say so before the endless run starts
    with ThreadPoolExecutor() as pool:
        run = pool.submit(interpreter, [True])
        while not run.done():
            interpreter.cancel()
    with pytest.raises(CancelledError):
        run.result()
    interpreter.cancel()
    assert interpreter([False]).tolist() == [False]


def test_separate_interpreters_run_at_the_same_time(tiny):
    barrier = threading.Barrier(3, timeout=60)

    def run(value):
        meet = {"Meet": lambda x: x + 0 * barrier.wait()}
        return Interpreter(None, tiny.one_operator("Meet"), custom_ops=meet)([value] * 4)[0]

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(run, range(3))) == [0, 1, 2]


def test_threads_that_share_an_interpreter_take_turns(models):
    interpreter = Interpreter(model_content=models.chain("ABS"))

    def work(rows):
        x = np.full((rows, 4), -rows, np.float32)
        return all(np.array_equal(interpreter(x), -x) for _ in range(100))

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, [1, 3000, 7, 50000]))


def test_close_waits_for_the_run(tiny):
    started, finish = threading.Event(), threading.Event()

    def slow(x):
        started.set()
        finish.wait(60)
        return x

    interpreter = Interpreter(None, tiny.one_operator("Slow"), custom_ops={"Slow": slow})
    with ThreadPoolExecutor() as pool:
        run = pool.submit(interpreter, [5] * 4)
        started.wait(60)
        pool.submit(interpreter.close)
        finish.set()
    assert run.result()[0] == 5
    with pytest.raises(ClosedError):
        interpreter.invoke()
