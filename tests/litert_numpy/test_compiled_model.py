"""What we add to Google's interface. test_libraries.py runs this file on the other libraries."""

import asyncio
import concurrent.futures
import gc
import os
import sys
import threading
import time
import weakref

import numpy as np
import pytest

import feature_models
import litert_c
import litert_numpy
import tiny_models
from litert_numpy import (
    ArgumentError,
    CancelledError,
    ClosedError,
    CompiledModel,
    CpuKernelMode,
    CpuOptions,
    FallbackWarning,
    HardwareAccelerator,
    Options,
    TensorBuffer,
    UnsupportedError,
    aligned_zeros,
)
from toolkit import model

CPU, NPU = HardwareAccelerator.CPU, HardwareAccelerator.NPU
X = np.float32([1, -2, 3, -4])
host = TensorBuffer.create_from_host_memory


def compiled(content, **cpu):
    return CompiledModel.from_buffer(content, options=Options(cpu_options=CpuOptions(**cpu)))


def face(**cpu):
    it = compiled(model("face_detection_short_range").read_bytes(), **cpu)
    return it, it(np.random.default_rng(0).random((1, 128, 128, 3), np.float32))[0]


def slow():
    """Return a model of many operators that takes a good part of a second, and its input."""
    content = feature_models.chain(*["SIN"] * 400, shape=(1, 2**17), signature=(-1, -1))
    return compiled(content, kernel_mode=CpuKernelMode.BUILTIN), np.ones((1, 2**17), np.float32)


def test_a_call_follows_its_inputs_and_returns_new_arrays():
    it = compiled(feature_models.chain("NEG"))
    given = [np.full((rows, 4), rows, np.float32) for rows in (1, 5, 5, 2)]
    given[2] += 1
    np.testing.assert_equal([it(each) for each in given], [-each for each in given])
    assert it([[1, 2, 3, 4]]).tolist() == [[-1, -2, -3, -4]]


def test_a_signature_works_after_wrong_shapes():
    it = compiled(feature_models.two_signatures())
    with pytest.raises(RuntimeError, match="failed to prepare"):
        it([1, 2, 3], [5, 5], signature="minus")
    assert it.get_input_tensor_details("minus")["b_key"]["shape"] == [2]
    assert it([1, 2, 3], [5, 5, 5], signature="minus").tolist() == [4, 3, 2]
    assert it([1], [5]).tolist() == [6]


@pytest.mark.parametrize("kind", ["INT16", "UINT32", "FLOAT64", "COMPLEX64"])
def test_dtypes_that_google_lacks(kind):
    given = np.arange(6).reshape(2, 3).astype(kind.lower())
    result = compiled(feature_models.passthrough(kind, [2, 3]))(given)
    assert result.dtype == given.dtype and (result == given).all()


def test_scalars_and_no_inputs():
    assert compiled(tiny_models.one_operator("NEG", shape=()))(2.0) == np.float32(-2)
    dense = np.float32([[1, 0], [0, 2]])
    content = feature_models.densify(dense, [0, 1], {1}, {})
    np.testing.assert_equal(compiled(content, kernel_mode=CpuKernelMode.BUILTIN)(), dense)


def test_an_output_whose_shape_depends_on_the_data():
    it = compiled(feature_models.positives())
    for mask in ([1, 0, 1, 1], [0, 0, 0, 0], [1, 1, 1, 1], [1] * 9, [0, 1]):
        np.testing.assert_equal(it(np.bool_(mask)), -np.argwhere(mask))
    roomy = host(np.zeros(8, np.int64))
    it.run_by_index(0, [host(np.bool_([0, 1, 1]))], [roomy])
    assert roomy.numpy().tolist() == [[-1], [-2]]


def test_strings_point_to_the_other_package():
    with pytest.raises(UnsupportedError, match="tflite_numpy"):
        compiled(feature_models.passthrough("STRING", [2])).create_input_buffers(0)


@pytest.mark.parametrize("offset", [0, 1])
def test_a_users_array_is_the_buffer_however_it_is_aligned(offset):
    it = compiled(tiny_models.one_operator("NEG", shape=(2, 2)))
    x, y = (aligned_zeros(5)[offset : offset + 4].reshape(2, 2) for _ in range(2))
    inputs, outputs = [host(x)], [host(y)]
    for value in (1, 2):
        x[:] = value
        it.run_by_index(0, inputs, outputs)
        assert (y == -value).all()
    assert np.shares_memory(outputs[0].numpy(), y) and np.asarray(outputs[0]).shape == (2, 2)


def test_one_buffer_as_input_and_output():
    x = aligned_zeros(4)
    x[:] = X
    it, buffer = compiled(tiny_models.add()), host(x)
    for _ in range(2):
        it.run_by_index(0, [buffer, buffer], [buffer])
    np.testing.assert_equal(x, 4 * X)


def test_buffers_of_two_sizes_take_turns():
    it = compiled(feature_models.chain("NEG"))
    sets = [[[host(aligned_zeros((rows, 4)))] for _ in range(2)] for rows in (2, 300)]
    for value, (inputs, outputs) in enumerate(sets * 3):
        inputs[0].numpy()[:] = value
        it.run_by_index(0, inputs, outputs)
        assert (outputs[0].numpy() == -value).all()


def test_a_view_outlives_everything():
    it = compiled(feature_models.chain("NEG", shape=(2**18, 4)))
    inputs, outputs = it.create_input_buffers(), it.create_output_buffers()
    inputs[0].numpy()[:] = 7
    view = outputs[0].numpy()
    it.run_by_index(0, inputs, outputs)
    it.resize_input_tensor(0, [1, 4])
    outputs[0].destroy()
    it.environment.close()
    del it, inputs, outputs
    gc.collect()
    assert (view == -7).all()


def test_the_last_reference_frees_a_model_without_the_collector():
    def use():
        it = compiled(tiny_models.add())
        inputs, outputs = it.create_input_buffers(), it.create_output_buffers()
        it.run_by_index(0, inputs, outputs)
        it.run_by_index_async(0, inputs, outputs).result()
        it(X, X)
        return weakref.ref(it)

    def settles_at(count):
        deadline = time.monotonic() + 5  # the worker lets go just after its result
        while litert_c.Pointer.totalCount() > count and time.monotonic() < deadline:
            time.sleep(0.01)
        return litert_c.Pointer.totalCount() <= count

    use()
    time.sleep(0.1)
    gc.collect()
    before = litert_c.Pointer.totalCount()
    gc.disable()
    try:
        assert use()() is None and settles_at(before)
    finally:
        gc.enable()


def test_threads_share_a_model():
    it = compiled(feature_models.chain("NEG"))

    def work(rows):
        x = np.full((rows, 4), rows, np.float32)
        inputs, outputs = [host(x)], [host(np.zeros_like(x))]
        for _ in range(40):
            it.run_by_index(0, inputs, outputs)
            assert (it(x) == -rows).all() and (outputs[0].numpy() == -rows).all()

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(1, 5)))


def test_an_asynchronous_run_leaves_the_caller_free():
    it, x = slow()
    run = it.run_async(x)
    x[:] = 0
    assert not run.done() and not run.wait(0.001)
    with pytest.raises(TimeoutError):
        run.result(0.001)
    np.testing.assert_equal(run.result(), it(np.ones_like(x)))
    assert run.done() and not run.cancel()


def test_buffers_wait_for_their_runs_across_models():
    first, x = slow()
    second = compiled(tiny_models.one_operator("NEG", shape=x.shape))
    inputs, middle, outputs = [host(x)], first.create_output_buffers(), [host(np.zeros_like(x))]
    first.run_by_index_async(0, inputs, middle)
    second.run_by_name_async("", {"x0": middle[0]}, {"y0": outputs[0]})
    result = outputs[0].numpy().copy()
    np.testing.assert_equal(result, -first(x))


def test_an_error_in_the_background_is_not_lost():
    it = compiled(tiny_models.add())
    wrong, outputs = [host(np.ones(5, np.float32))] * 2, it.create_output_buffers()
    with pytest.raises(ArgumentError, match="shape"):
        it.run_by_index_async(0, wrong, outputs).result()
    it.run_by_index_async(0, wrong, outputs)
    with pytest.raises(ArgumentError, match="shape"):
        outputs[0].numpy()


def test_awaiting_and_a_timeout_that_cancels():
    it, x = slow()

    async def main():
        run = it.run_async(x)
        with pytest.raises(asyncio.TimeoutError):
            await asyncio.wait_for(run, 0.02)
        assert run.cancelled()
        return await asyncio.gather(it.run_async([[0]]), it.run_async([[0, 0]]))

    assert [each.tolist() for each in asyncio.run(main())] == [[[0]], [[0, 0]]]


def test_cancelling_stops_the_operators():
    it, x = slow()
    inputs, outputs = [host(x)], [host(aligned_zeros(x.shape))]
    view = outputs[0].numpy()
    it.cancel()  # nothing is running
    it.run_by_index(0, inputs, outputs)
    assert view.all()
    view[:] = 0
    runs = [it.run_by_index_async(0, inputs, outputs) for _ in range(2)]
    time.sleep(0.01)
    assert runs[1].cancel() and runs[0].cancel()
    for run in runs:
        with pytest.raises(CancelledError):
            run.result()
    threading.Timer(0.01, it.cancel).start()
    with pytest.raises(CancelledError):
        it.run_by_index(0, inputs, outputs)
    assert not view.any()
    it.run_by_index(0, inputs, outputs)
    assert view.all()


def test_closing_waits_for_the_runs():
    it, x = slow()
    with it:
        run = it.run_async(x)
    assert run.done() and run.result().all()
    with pytest.raises(ClosedError):
        it.run_async(x)


def test_a_missing_export_is_named(monkeypatch):
    it = compiled(tiny_models.add())
    monkeypatch.setattr(litert_c.load(), "supports", lambda name: False)
    with pytest.raises(UnsupportedError, match="CancellationFunction"):
        it.cancel()


def test_a_fall_back_is_never_silent():
    with pytest.warns(FallbackWarning, match="NPU") as caught:
        it = CompiledModel.from_buffer(tiny_models.add(), NPU | CPU)
    assert caught[0].filename == __file__
    assert it.acceleration.used == CPU and list(it.acceleration.reasons) == [NPU]
    np.testing.assert_equal(it(X, X), 2 * X)
    with pytest.raises(RuntimeError, match="The NPU cannot run the model"):
        CompiledModel.from_buffer(tiny_models.add(), NPU)


def test_the_librarys_message_is_in_the_exception_and_not_on_stderr(capfd):
    compiled(tiny_models.add())
    capfd.readouterr()
    with pytest.raises(RuntimeError, match="Mystery"):
        compiled(tiny_models.one_operator("Mystery"))(X)
    assert capfd.readouterr().err == ""
    built = tiny_models.ModelBuilder()
    x, y = built.tensor("x", [4]), built.tensor("y", [4])
    built.operator("NEG", [x], [y], version=99)
    with pytest.raises(RuntimeError, match="'NEG' version '99'"):
        compiled(built.subgraph([x], [y]).build())


def test_kernel_mode():
    models, outputs = zip(*(face(kernel_mode=mode) for mode in CpuKernelMode), strict=True)
    assert [each.is_fully_accelerated() for each in models] == [True, False, False]
    assert all((each != outputs[0]).any() for each in outputs[1:])
    np.testing.assert_allclose(outputs[1], outputs[0], atol=0.01)


@pytest.mark.skipif(not os.path.isdir("/proc/self/task"), reason="only Linux lists its threads")
def test_num_threads():
    before = set(os.listdir("/proc/self/task"))
    with face(num_threads=4)[0]:
        assert len(set(os.listdir("/proc/self/task")) - before) >= 3


def test_xnnpack_flags():
    force_fp16 = 4
    exact = face()[1]
    try:
        assert (face(xnnpack_flags=force_fp16)[1] != exact).any()
    except RuntimeError as refusal:  # this processor has no float16
        assert "XNNPACK" in str(refusal).upper()


def test_ynnpack_works_or_is_refused_by_name():
    try:
        np.testing.assert_allclose(face(enable_ynnpack=True)[1], face()[1], atol=0.01)
    except RuntimeError as refusal:
        assert "YNNPACK" in str(refusal)


@pytest.mark.parametrize("kind", ["delegated", "builtin", "interpreter"])
def test_a_change_of_shape_runs_no_finalizer_which_would_swallow_an_interrupt(kind):
    content = feature_models.chain("NEG")
    if kind == "interpreter":
        it = litert_numpy.Interpreter(model_content=content)
    else:
        it = compiled(content, kernel_mode=CpuKernelMode.BUILTIN if kind == "builtin" else None)
    values, called = [np.full((rows, 4), rows, np.float32) for rows in (1, 2, 3)], set()
    it(values[-1])
    gc.collect()
    sys.setprofile(lambda frame, event, _: called.add(frame.f_code.co_name))
    try:
        results = [it(each) for each in values]
    finally:
        sys.setprofile(None)
    assert [each.tolist() for each in results] == [(-each).tolist() for each in values]
    assert "close" in called
    assert "__del__" not in called


@pytest.mark.parametrize("shape", [(1, 2, 2, 1), (1, 3, 2, 2), (4, 3), (6,), (13,)])
def test_a_buffer_takes_only_its_own_shape_or_a_flat_array(shape):
    (buffer,) = compiled(tiny_models.one_operator("NEG", (1, 2, 2, 3))).create_input_buffers()
    for right in [(12,), (2, 2, 3), (1, 1, 2, 2, 3, 1), (1, 2, 2, 3)]:
        buffer.write(np.full(right, len(right), np.float32))
        with pytest.raises(ArgumentError, match="has the shape"):
            buffer.write(np.zeros(shape, np.float32))
        assert (buffer.numpy() == len(right)).all()


def test_a_buffer_that_is_too_small_raises_after_one_run_and_the_model_goes_on():
    it = compiled(feature_models.counter_beside_places())
    (mask,), (count, _) = it.create_input_buffers(), it.create_output_buffers()
    places = host(np.zeros(3, np.int32))
    for runs, hits in enumerate([2, 5, 3, 0], 1):
        mask.write(np.arange(8) < hits)
        if hits > 3:
            with pytest.raises(ArgumentError, match="too large"):
                it.run_by_index(0, [mask], [count, places])
            assert it.create_output_buffers()[1].numpy().shape == (5, 1)
        else:
            it.run_by_index(0, [mask], [count, places])
            assert (count.numpy().item(), places.numpy().ravel().tolist()) == (runs, [*range(hits)])
    with pytest.raises(ArgumentError, match="has 0 elements"):
        places.read(3, np.int32)


def test_a_partly_filled_output_is_an_input_of_the_shape_that_was_filled():
    first, built = compiled(feature_models.positives()), tiny_models.ModelBuilder()
    x, y = (built.tensor(name, [1, 1], "INT64", shapeSignature=[-1, 1]) for name in "xy")
    built.operator("NEG", [x], [y])
    second = compiled(built.subgraph([x], [y]).build())
    middle, result = ([host(np.zeros((8, 1), np.int64))] for _ in range(2))
    for mask in ([1, 1, 0, 1], [0, 1, 0, 0], [0, 1, 1, 0]):
        first.run_by_index(0, [host(np.bool_(mask))], middle)
        second.run_by_index(0, middle, result)
        np.testing.assert_equal(result[0].numpy(), np.argwhere(mask))
