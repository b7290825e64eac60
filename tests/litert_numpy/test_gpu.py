"""Runs on the software driver in build/lavapipe or, with TEST_GPU=1, on the machine's own.

It needs only NumPy, pytest and Google's wheel, if run with `--noconftest`.
"""

import ctypes.util
import importlib.util
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

pytestmark = pytest.mark.matrix
ROOT = Path(__file__).resolve().parents[2]
START = """
import asyncio, concurrent.futures
import numpy as np, pytest
import feature_models, tiny_models
from litert_numpy import *

CPU, GPU = HardwareAccelerator.CPU, HardwareAccelerator.GPU
FACE = "build/models/face_detection_short_range.tflite"
host, x = TensorBuffer.create_from_host_memory, np.float32([1, -2, 3, -4])
random = np.random.default_rng(0)

def distance(got, wanted):
    return float(np.abs(got - wanted).mean() / np.abs(wanted).mean())
"""


def child(code, **variables):
    if not importlib.util.find_spec("ai_edge_litert"):
        if sys.version_info >= (3, 15):
            pytest.skip("ai-edge-litert has no wheel for Python {}.{}".format(*sys.version_info))
        pytest.skip("ai-edge-litert is not installed; run make test")
    if not (ROOT / "build/models/pose_landmark_full.tflite").is_file():
        pytest.skip("the trained models are not fetched; run make test")
    search = [str(ROOT / each) for each in ("generated", "runtime", "examples", "tests/helpers")]
    variables["PYTHONPATH"] = os.pathsep.join([*search, os.environ.get("PYTHONPATH", "")])
    done = subprocess.run(
        [sys.executable, "-Xfaulthandler", "-c", START + textwrap.dedent(code)],
        env={**os.environ, **variables},
        cwd=ROOT,
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    print(done.stdout)
    return done


def driver(path):
    return {"VK_ICD_FILENAMES": str(path), "VK_DRIVER_FILES": str(path)}


def on_gpu(code):
    if os.environ.get("TEST_GPU") == "1":
        return child(code)
    found = next((ROOT / "build/lavapipe/share/vulkan/icd.d").glob("lvp_icd*.json"), None)
    if not found:
        pytest.skip("build/lavapipe has no Vulkan driver, and TEST_GPU is not 1")
    if not ctypes.util.find_library("vulkan"):
        pytest.skip("the Vulkan loader (libvulkan1) is not installed")
    return child(code, XDG_RUNTIME_DIR=str(ROOT / "build"), **driver(found))


@pytest.mark.parametrize("name", ["face_detection_short_range", "pose_landmark_full"])
def test_a_trained_model_is_fully_accelerated_and_close_to_the_cpu(name):
    code = f"""
        path = "build/models/{name}.tflite"
        cpu, gpu = CompiledModel.from_file(path), CompiledModel.from_file(path, GPU)
        assert gpu.is_fully_accelerated() and gpu.acceleration.used == GPU
        assert not gpu.create_input_buffers()[0].is_host_memory
        image = random.random(cpu.create_input_buffers()[0].numpy().shape, np.float32)
        print(distance(gpu(image)[0], cpu(image)[0]))
    """
    assert float(on_gpu(code).stdout) < 0.001


@pytest.mark.parametrize("name", ["face_detection_full_range_sparse", "pose_detection"])
def test_sparse_weights_give_the_results_of_the_cpu(name):
    code = f"""
        path = "build/models/{name}.tflite"
        options = Options(GPU | CPU)
        cpu, gpu = CompiledModel.from_file(path), CompiledModel.from_file(path, options=options)
        assert gpu.acceleration.used == GPU, gpu.acceleration
        image = random.random(cpu.create_input_buffers()[0].numpy().shape, np.float32)
        print(max(map(distance, gpu(image), cpu(image))))
    """
    assert float(on_gpu(code).stdout) < 0.001


def test_the_results_and_requirements_are_googles():
    code = """
        from ai_edge_litert import compiled_model as theirs
        from litert_numpy import compiled_model as ours

        image, found = random.random((1, 128, 128, 3), np.float32), []
        for api in (theirs, ours):
            exact = api.GpuOptions(enforce_f32=True)
            options = api.Options(api.HardwareAccelerator.GPU, gpu_options=exact)
            it = api.CompiledModel.from_file(FACE, options=options)
            inputs, outputs = it.create_input_buffers(0), it.create_output_buffers(0)
            inputs[0].write(image)
            it.run_by_index(0, inputs, outputs)
            found.append((it.get_output_buffer_requirements(0), outputs[0].read(896, np.float32)))
        np.testing.assert_equal(*found)
    """
    on_gpu(code)


def test_the_options():
    code = """
        image = random.random((1, 128, 128, 3), np.float32)
        wanted = CompiledModel.from_file(FACE)(image)[0]

        def error(**fields):
            options = Options(GPU, gpu_options=GpuOptions(**fields))
            return distance(CompiledModel.from_file(FACE, options=options)(image)[0], wanted)

        usual, exact = error(enforce_f32=False), error()
        print(usual, exact)
        assert exact < 1e-4 and (usual > 10 * exact or usual == exact)  # equal without float16
        others = vars(GpuOptions()).keys() - {"constant_tensor_sharing"}
        assert error(**dict.fromkeys(others, True)) < 1e-4
        with pytest.raises(UnsupportedError, match="crash"):
            error(constant_tensor_sharing=True)

        built = tiny_models.ModelBuilder()
        a, b = built.tensor("a", [1, 4]), built.tensor("b", [1, 4])
        built.operator("SOFTMAX", [a], [b], "SoftmaxOptions", beta=1.0)
        content = built.subgraph([a], [b]).build()
        options = Options(GPU, gpu_options=GpuOptions(infinite_float_capping=True))
        capped = CompiledModel.from_buffer(content, options=options)
        assert capped([[np.inf, 0, 0, -np.inf]]).tolist() == [[1, 0, 0, 0]]  # otherwise NaN
    """
    on_gpu(code)


def test_buffers_serve_again_after_asynchronous_runs():
    code = """
        it = CompiledModel.from_buffer(tiny_models.add(), GPU)
        inputs, outputs = it.create_input_buffers(), it.create_output_buffers()

        async def main():
            for step in range(4):
                for buffer in inputs:
                    buffer.write(x * step)
                await it.run_by_index_async(0, inputs, outputs)
                np.testing.assert_equal(outputs[0].numpy(), 2 * step * x)

        asyncio.run(main())
        inputs[0].write(np.float32([0, 0, 9, -12]))
        it.run_by_index(0, inputs, outputs)
        it.environment.close()
        print(outputs[0].read(4, np.float32))
    """
    assert on_gpu(code).stdout == "[  3.  -6.  18. -24.]\n"


def test_any_buffer_serves_any_model():
    code = """
        models = [CompiledModel.from_buffer(tiny_models.add(), each) for each in (GPU, GPU, CPU)]
        for it in models:
            for maker in [*models, *models]:
                inputs, outputs = maker.create_input_buffers(), maker.create_output_buffers()
                inputs[0].write(x)
                it.run_by_index(0, [inputs[0], host(x)], outputs)
                np.testing.assert_equal(outputs[0].numpy(), 2 * x)
    """
    on_gpu(code)


def test_resizing_and_threads():
    code = """
        def work(it):
            for rows in (1, 300, 7):
                given = random.integers(-99, 99, (rows, 4)).astype(np.float32)
                np.testing.assert_equal(it(given), np.abs(given))

        models = [CompiledModel.from_buffer(feature_models.chain("ABS"), GPU) for _ in range(2)]
        with concurrent.futures.ThreadPoolExecutor(4) as pool:
            list(pool.map(work, models * 2))
    """
    on_gpu(code)


def test_an_operator_that_the_gpu_lacks_is_named():
    code = """
        content = feature_models.chain("ABS", "NEG", "ZEROS_LIKE", "COS", signature=(1, 4))
        with pytest.raises(RuntimeError, match="ZEROS_LIKE"):
            CompiledModel.from_buffer(content, GPU)
        with pytest.warns(FallbackWarning, match="ZEROS_LIKE"):
            it = CompiledModel.from_buffer(content, GPU | CPU)
        assert it.acceleration.used == GPU | CPU
        assert it(x[None]).tolist() == [[1, 1, 1, 1]]
        assert CompiledModel.from_file(FACE, GPU | CPU).acceleration.used == GPU
    """
    on_gpu(code)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux's driver can be hidden")
def test_with_no_driver_the_error_says_so(tmp_path):
    code = """
        with pytest.raises(RuntimeError, match="no usable driver"):
            CompiledModel.from_file(FACE, GPU)
        with pytest.warns(FallbackWarning, match="no usable driver"):
            assert CompiledModel.from_file(FACE, GPU | CPU).acceleration.used == CPU
    """
    child(code, **driver(tmp_path / "none.json"))


def test_with_no_accelerator_library_the_error_says_where_it_looked(tmp_path):
    code = f"""
        elsewhere = Environment.create({str(tmp_path)!r})
        with pytest.raises(RuntimeError, match="runtime_path"):
            CompiledModel.from_file(FACE, GPU, elsewhere)
    """
    on_gpu(code)


def test_the_classic_interface():
    on_gpu("""
        cpu, gpu = Interpreter(FACE), Interpreter(FACE, hardware_accel=GPU, profile=True)
        assert gpu.acceleration.used == GPU
        for _ in range(2):
            image = random.random((1, 128, 128, 3), np.float32)
            gpu.set_tensor(0, image)
            gpu.invoke()
            boxes = gpu.get_tensor(gpu.get_output_details()[0]["index"])
            assert distance(boxes, cpu(image)[0]) < 0.05
        assert gpu.profile.events

        resized = Interpreter(model_content=feature_models.chain("ABS"), hardware_accel=GPU)
        for rows in (1, 3, 2):
            assert resized(np.tile(x, (rows, 1))).tolist() == [[1, 2, 3, 4]] * rows
            assert resized.acceleration.used == GPU

        several = Interpreter(model_content=feature_models.two_signatures(), hardware_accel=GPU)
        for key, wanted in (("plus", 4 * x), ("minus", -2 * x)):
            got = several.get_signature_runner(key)(a_key=x, b_key=3 * x)
            assert got["out_key"].tolist() == wanted.tolist()
    """)


def test_a_custom_operator_beside_the_gpu():
    on_gpu("""
        content = feature_models.chain("ABS", "Twice", "NEG")
        given = {"hardware_accel": GPU | CPU, "custom_ops": {"Twice": lambda x: 2 * x}}
        with pytest.warns(FallbackWarning):
            runners = [
                Interpreter(model_content=content, **given),
                CompiledModel.from_buffer(content, **given),
            ]
        for runner in runners:
            for scale in (1, 2):
                assert (runner(scale * x[None]) == -2 * scale * abs(x)).all()
    """)


def test_float32_is_computed_in_float32_unless_less_is_asked_for():
    on_gpu("""
        content, x = tiny_models.add(), np.float32([2049, 40000, 1e5, 1e-9])
        classic = Interpreter(None, content, hardware_accel=GPU)
        for it in (CompiledModel.from_buffer(content, GPU), classic):
            np.testing.assert_allclose(it(x, x), x + x, 1e-6)
            assert it.acceleration.gpu_precision == "float32"
        rough = Options(GPU, gpu_options=GpuOptions(enforce_f32=False))
        it = CompiledModel.from_buffer(content, options=rough)
        assert "float16" in str(it.acceleration)
        assert np.isinf(it(x, x)[1]) or "TEST_GPU" in __import__("os").environ
    """)


def test_shared_outputs_and_those_that_depend_on_the_data():
    on_gpu("""
        built = tiny_models.ModelBuilder()
        a, b = built.tensor("a", [4]), built.tensor("b", [4])
        built.operator("ABS", [a], [b])
        it = CompiledModel.from_buffer(built.subgraph([a], [b, a, b]).build(), GPU)
        inputs, outputs = it.create_input_buffers(), it.create_output_buffers()
        inputs[0].write(x)
        it.run_by_index(0, inputs, outputs)
        for found in (it(x), [each.numpy() for each in outputs]):
            np.testing.assert_equal(list(found), [abs(x), x, abs(x)])
        with pytest.warns(FallbackWarning):
            it = CompiledModel.from_buffer(feature_models.positives(), GPU | CPU)
        for mask in ([1, 0, 1, 1], [0, 1]):
            np.testing.assert_equal(it(mask), -np.argwhere(mask))
    """)
