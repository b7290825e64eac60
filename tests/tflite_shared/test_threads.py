import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from libraries import uses
from tflite_numpy import CancelledError, ClosedError
from toolkit import python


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
def test_invoke_releases_the_gil_and_can_be_cancelled(layer, tiny):
    interpreter = layer.Interpreter(model_content=endless(tiny))
    interpreter.cancel()  # a library that cannot must say so before the endless run starts
    with ThreadPoolExecutor() as pool:
        run = pool.submit(interpreter, [True])
        while not run.done():
            interpreter.cancel()
    with pytest.raises(CancelledError):
        run.result()
    interpreter.cancel()
    assert interpreter([False]).tolist() == [False]


def test_separate_interpreters_run_at_the_same_time(layer, tiny):
    barrier = threading.Barrier(3, timeout=60)

    def run(value):
        meet = {"Meet": lambda x: x + 0 * barrier.wait()}
        return layer.Interpreter(None, tiny.one_operator("Meet"), custom_ops=meet)([value] * 4)[0]

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(run, range(3))) == [0, 1, 2]


def test_threads_that_share_an_interpreter_take_turns(layer, models):
    interpreter = layer.Interpreter(model_content=models.chain("ABS"))

    def work(rows):
        x = np.full((rows, 4), -rows, np.float32)
        return all(np.array_equal(interpreter(x), -x) for _ in range(100))

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, [1, 3000, 7, 50000]))


def test_close_waits_for_the_run(layer, tiny):
    started, finish = threading.Event(), threading.Event()

    def slow(x):
        started.set()
        finish.wait(60)
        return x

    interpreter = layer.Interpreter(None, tiny.one_operator("Slow"), custom_ops={"Slow": slow})
    with ThreadPoolExecutor() as pool:
        run = pool.submit(interpreter, [5] * 4)
        started.wait(60)
        pool.submit(interpreter.close)
        finish.set()
    assert run.result()[0] == 5
    with pytest.raises(ClosedError):
        interpreter.invoke()


def test_nothing_works_after_close(layer, models):
    x = np.ones(2, "f")
    with layer.Interpreter(model_content=models.two_signatures()) as it:
        runner, view = it.get_signature_runner("minus"), it.tensor(0)
        it(x, x)
    it.close()
    for use in (
        it.invoke,
        it.allocate_tensors,
        it.get_input_details,
        it.cancel,
        it.reset_all_variables,
        it.num_subgraphs,
        it.get_signature_list,
        it.get_signature_runner,
        runner.get_input_details,
        view,
        lambda: it(x, x),
        lambda: it.set_tensor(0, x),
        lambda: it.get_tensor(0),
        lambda: runner(a_key=x, b_key=x),
    ):
        with pytest.raises(ClosedError):
            use()


def isolated(layer, code):
    imports = f"import numpy as np, feature_models, tiny_models; from {layer.__name__} import *"
    return python(f"\n        {imports}{code}", MALLOC_PERTURB_=165).splitlines()


def test_ctrl_c_in_invoke_or_while_it_waits_leaves_the_interpreter_to_other_threads(layer):
    assert isolated(
        layer,
        """
        import random, signal
        from concurrent.futures import ThreadPoolExecutor
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        it = Interpreter(None, feature_models.chain("NEG", "ABS"))
        x, other, right = np.full((1, 4), -2, "f"), ThreadPoolExecutor(1), 0
        it(x)
        for waits in [False] * 300 + [True] * 3:
            if waits:
                other.submit(it._turns.lock.acquire).result(60)
            try:
                signal.setitimer(signal.ITIMER_REAL, 0.05 if waits else random.uniform(1e-5, 2e-4))
                while True:
                    it.invoke()
            except KeyboardInterrupt:
                if waits:
                    other.submit(it._turns.lock.release).result(60)
                right += np.array_equal(other.submit(it, x).result(60), -x)
        print(right)
    """,
    ) == ["303"]


@pytest.mark.parametrize("last", ["ABS", "Python"])
def test_ctrl_c_at_any_moment_is_raised_and_does_no_harm(layer, last):
    assert isolated(
        layer,
        f"""
        import itertools, random, signal
        from concurrent.futures import ThreadPoolExecutor
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        content = feature_models.chain("NEG", {last!r})
        it = Interpreter(None, content, custom_ops={{"Python": np.abs}})
        values = itertools.cycle([np.full((rows, 4), -rows, "f") for rows in (1, 1, 1, 30)])
        other, right = ThreadPoolExecutor(1), 0
        for _ in range(5):  # a first use imports, and Python's import is not safe from Ctrl-C
            it(next(values))
        for _ in range(300):
            try:
                signal.setitimer(signal.ITIMER_REAL, random.uniform(1e-5, 2e-3))
                while True:
                    it(next(values))
                    if not signal.getitimer(signal.ITIMER_REAL)[0]:
                        it(next(values))
                        break
            except KeyboardInterrupt:
                x = next(values)
                right += np.array_equal(other.submit(it, x).result(60), -x)
        print(right)
    """,
    ) == ["300"]


def test_a_forked_child_can_drop_a_model_that_has_threads(layer):
    code = f"""if True:
        import os, feature_models, {layer.__name__} as layer
        model = layer.Interpreter(None, feature_models.times(2, 256), num_threads=4)
        model([[1] * 256])
        if not (child := os.fork()):
            model = layer.Interpreter(None, feature_models.times(3))
            os._exit(int(model([[1] * 16])[0, 0]))
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    """
    assert python(code).strip() == "3"
