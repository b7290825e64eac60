"""Views, bound arrays and mistakes. What could crash runs in a process of its own."""

import numpy as np
import pytest

from libraries import uses
from tflite_numpy import Interpreter, aligned_zeros
from toolkit import model, python


def isolated(code):
    imports = (
        "import gc, numpy as np, pytest, feature_models, tiny_models; from tflite_numpy import *"
    )
    # Freed memory is overwritten, so that reading it shows.
    return python(f"\n        {imports}{code}", MALLOC_PERTURB_=165).splitlines()


def test_bound_arrays_are_the_tensors(tiny):
    left, right, total = (aligned_zeros(4) for _ in range(3))
    with Interpreter(model_content=tiny.add()) as interpreter:
        for index, array in enumerate([left, right, total]):
            interpreter.bind(index, array)
        left[:], right[:] = [1, 2, 3, 4], 10
        interpreter.invoke()
        assert np.shares_memory(interpreter.tensor(2)(), total)
        interpreter.bind(2, None)
        left += 1
        interpreter.invoke()
        assert (total[0], interpreter.get_tensor(2)[0]) == (11, 12)


def test_an_array_that_does_not_fit_is_not_bound(tiny, models):
    interpreter, frozen = Interpreter(model_content=tiny.add()), aligned_zeros(4)
    frozen.flags.writeable = False
    for array, cause in [
        (aligned_zeros(3), "shape"),
        (aligned_zeros(4, np.int32), "float32"),
        (aligned_zeros(5)[1:], "aligned"),
        (aligned_zeros(8)[::2], "contiguous"),
        (aligned_zeros(4, ">f4"), "byte order"),
        (frozen, "writeable"),
    ]:
        with pytest.raises(ValueError, match=cause):
            interpreter.bind(0, array)
    with pytest.raises(ValueError, match="only known during"):
        Interpreter(model_content=models.positives()).bind(2, aligned_zeros((1, 1), np.int64))


def test_a_resize_that_outgrows_a_bound_array_stops_the_run(models):
    interpreter, rows = Interpreter(model_content=models.chain("NEG")), np.ones((50, 4), "f")
    interpreter.bind(1, aligned_zeros((1, 4)))
    with pytest.raises(ValueError, match="no longer fits"):
        interpreter(rows)
    interpreter.bind(1, result := aligned_zeros((50, 4)))
    interpreter(rows)
    assert result.sum() == -200


@pytest.mark.parametrize("ending", ["resize", "close", "collect"])
def test_a_view_keeps_its_last_values(ending):
    assert isolated(f"""
        it = Interpreter(model_content=feature_models.chain("NEG", "ABS"), xnnpack=False)
        it.allocate_tensors()
        views = [it.tensor(index)()[0, 1:] for index in range(3)]
        views[0][:] = 7
        it.invoke()
        if {ending!r} == "resize":
            it(np.zeros((100000, 4), "f"))
        elif {ending!r} == "close":
            it.close()
        del it
        gc.collect()
        print([view.sum().item() for view in views])
    """) == ["[21.0, -21.0, 21.0]"]


def test_a_view_of_a_dynamic_tensor_follows_it_while_the_shape_holds():
    assert isolated("""
        it = Interpreter(model_content=feature_models.positives())
        it([True, True, False, False])
        view = it.tensor(2)()
        it.set_tensor(0, np.array([0, 0, 1, 1], bool))
        it.invoke()
        print(view.ravel(), view.flags.writeable)
        it(np.ones(100000, bool))
        it.resize_tensor_input(0, [900000]), it.allocate_tensors()
        pytest.raises(ValueError, it.get_tensor, 2)
        it.close()
        print(view.ravel())
    """) == ["[-2 -3] False", "[-2 -3]"]


def test_a_damaged_model_raises(tmp_path):
    path = model("face_detection_short_range")
    printed = isolated(f"""
        from pathlib import Path
        whole, file = Path({str(path)!r}).read_bytes(), Path({str(tmp_path)!r}) / "cut é.tflite"
        for size in (0, 3, 8, 100, len(whole) // 2, len(whole) * 9 // 10):
            file.write_bytes(whole[:size])
            pytest.raises(ValueError, Interpreter, model_content=whole[:size])
            print(pytest.raises(ValueError, Interpreter, file).value)
        print(pytest.raises(ValueError, Interpreter, file.parent).value)
    """)
    assert all("is not a whole TfLite model" in line for line in printed[:6])
    assert "no such file" in printed[6]


def test_the_runtimes_own_message_is_carried(tiny):
    with pytest.raises(RuntimeError, match="unresolved custom op: Mystery"):
        Interpreter(model_content=tiny.one_operator("Mystery")).allocate_tensors()
    interpreter = Interpreter(model_content=tiny.add(), xnnpack=False)
    interpreter.resize_tensor_input(0, [3])
    with pytest.raises(RuntimeError, match="not broadcastable"):
        interpreter.allocate_tensors()
    interpreter.resize_tensor_input(1, [3])
    assert interpreter([1, 2, 3], [1, 1, 1]).tolist() == [2, 3, 4]


def test_absurd_shapes_and_writes_raise():
    assert (
        isolated("""
        for xnnpack in (True, False):
            it = Interpreter(model_content=feature_models.chain("ABS"), xnnpack=xnnpack)
            for shape in ([-1, 4], [[1]], [2**31], [2**31 - 1] * 4, [2**30, 2**20]):
                with pytest.raises((ValueError, RuntimeError, MemoryError)):
                    it.resize_tensor_input(0, shape), it.allocate_tensors(), it.invoke()
                pytest.raises((ValueError, RuntimeError), it.get_tensor, 5)
            pytest.raises(ValueError, it.resize_tensor_input, 5, [1, 4])
            print(it([[-1, 2, -3, 4]]))
        it = Interpreter(model_content=feature_models.constant("FLOAT32", [1], bytes(4)))
        pytest.raises(ValueError, it.set_tensor, 2, np.ones(1, "f")).match("constant")
        pytest.raises(ValueError, it.tensor(2)().fill, 1)
    """)
        == ["[[1. 2. 3. 4.]]"] * 2
    )


def test_memory_stays_flat():
    (growth,) = isolated("""
        import resource, tensorflowlite as tfl
        class Negate(Delegate):
            supports = lambda self, node: node.op == "NEG"
            run = lambda self, node, x: -x
        content, peaks = feature_models.chain("NEG", "Sin"), []
        for cycle in range(600):
            with Interpreter(None, content, [Negate()], custom_ops={"Sin": np.sin}) as it:
                it(np.ones((20000, 4), "f"))
            if cycle in (199, 599):
                gc.collect()
                peaks.append((len(gc.get_objects()), tfl.Pointer.totalCount(),
                              resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 4096))
        print(max(after - before for before, after in zip(*peaks)))
    """)
    assert int(growth) < 10


def test_the_last_reference_frees_the_interpreter_and_its_delegates():
    assert isolated("""
        import weakref, tensorflowlite as tfl
        class Negate(Delegate):
            supports = lambda self, node: node.op == "NEG"
            run = lambda self, node, x: -x
        gc.disable()
        before, delegate, sine = tfl.Pointer.totalCount(), Negate(), lambda x: np.sin(x)
        it = Interpreter(None, feature_models.chain("NEG", "Sin", "ABS"), [delegate],
                         custom_ops={"Sin": sine})
        it([[1, 2, 3, 4]])
        view, watched = it.tensor(0)(), [weakref.ref(each) for each in (it, delegate, sine)]
        del it, delegate, sine
        print([each() for each in watched], tfl.Pointer.totalCount() - before, view.sum())
    """) == ["[None, None, None] 0 10.0"]


@uses("signatures")
def test_a_node_may_resize_a_subgraph_that_is_a_signature_too(tiny, models):
    model = tiny.ModelBuilder()
    x, y = (model.tensor(name, [1], shapeSignature=[-1]) for name in "xy")
    branches = {"thenSubgraphIndex": 1, "elseSubgraphIndex": 1}
    model.operator("IF", [models.fixed(model, [True], "BOOL"), x], [y], "IfOptions", **branches)
    model.subgraph([x], [y], "main")
    x, y = (model.tensor(name, [1], shapeSignature=[-1]) for name in "xy")
    model.operator("NEG", [x], [y])
    interpreter = Interpreter(None, model.subgraph([x], [y], "branch").build())
    for key, size in [("branch", 3), ("main", 500_000), ("branch", 3), ("main", 2), ("branch", 3)]:
        values = np.arange(size, dtype=np.float32)
        assert (interpreter.get_signature_runner(key)(x_key=values)["y_key"] == -values).all()
