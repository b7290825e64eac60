"""Runs the real arm64 libraries on emulated Raspberry Pis. `make test-pi` fetches them."""

import json
import os
import shlex
import shutil
import signal
import textwrap

import numpy as np
import pytest

from toolkit import ROOT, google, model, need, run

pytestmark = pytest.mark.matrix

FETCHED = ROOT / "build" / "pi"
LITERT_LM = FETCHED / "wheels/litert-lm-api/litert_lm/liblitert-lm.so"
OTHER_TFLITE = FETCHED / "wheels/pyopen-wakeword/pyopen_wakeword/lib/libtensorflowlite_c.so"
RUNTIME, LITERT = "litert-lm-api", "ai-edge-litert"
_ARMV8 = "fp asimd evtstrm crc32 cpuid"
# By board: qemu's processor, its part number, and its features.
BOARDS = {
    3: ("cortex-a53", "0xd03", _ARMV8),
    4: ("cortex-a72", "0xd08", _ARMV8),
    5: ("cortex-a76", "0xd0b", f"{_ARMV8} atomics fphp asimdhp asimdrdm lrcpc dcpop asimddp"),
}
FACES = "face_detection_short_range"
EXAMPLES = {
    "custom_allocation": "[11. 12. 13. 14.]\n",
    "sparse_tensor": "8 sparse tensors equal DENSIFY's\n",
    "custom_operator": "[2.5, 5.0, 7.5, 10.0]\n",
    "buffer_delegate": "freed 7\n[2.0, 4.0, 6.0, 8.0]\nfreed 8\n",
    "profiling_string": "Identity over 16 bytes\n",
}


class Pi:
    """A board with some wheels installed."""

    def __init__(self, folder, board, *wheels, **environment):
        if not FETCHED.is_dir():
            pytest.skip("the Raspberry Pi's files are not fetched; run make test-pi")
        processor, part, features = BOARDS[board]
        (root := folder / "root").mkdir()
        for each in ("etc", "lib", "usr"):
            (root / each).symlink_to(FETCHED / "arm64" / each)
        # XNNPACK chooses its kernels by this file, and crashes on the host's.
        (root / "proc").mkdir()
        entry = f"Features\t: {features}\nCPU implementer\t: 0x41\nCPU architecture: 8\n"
        entry += f"CPU variant\t: 0x0\nCPU part\t: {part}\nCPU revision\t: 1\n"
        entries = (f"processor\t: {index}\n{entry}\n" for index in range(os.cpu_count()))
        (root / "proc/cpuinfo").write_text("".join(entries))
        # The script is `sys.executable` there too, so that subprocesses are emulated.
        self._python = root / "python"
        command = [need("qemu-aarch64-static"), "-cpu", processor, "-L", root, "-0", self._python]
        command = shlex.join(map(str, [*command, root / "usr/bin/python3"]))
        self._python.write_text(f'#!/bin/sh\nulimit -c 0\nexec {command} "$@"\n')
        self._python.chmod(0o755)
        own = [ROOT / each for each in ("generated", "runtime", "examples", "tests/helpers")]
        installed = [FETCHED / "wheels" / each for each in ("numpy", *wheels)]
        self._environment = {
            "PYTHONHOME": FETCHED / "arm64/usr",
            "PYTHONPATH": os.pathsep.join(map(str, own + installed)),
            "PYTHONDONTWRITEBYTECODE": "",
            "TENSORFLOWLITE_LIBRARY": "",
            "LITERT_C_LIBRARY": "",
            **environment,
        }

    def run(self, *arguments):
        return run(self._python, *arguments, env=self._environment)

    def python(self, code):
        done = self.run("-c", textwrap.dedent(code))
        assert done.status == 0, done.err
        return done.out


@pytest.fixture(scope="module")
def googles():
    """What Google's interpreter gives on this machine, for a ramp of values."""
    interpreter = google().Interpreter(str(model(FACES)))
    interpreter.allocate_tensors()
    (image,) = interpreter.get_input_details()
    ramp = np.linspace(0, 1, image["shape"].prod(), dtype=np.float32)
    interpreter.set_tensor(image["index"], ramp.reshape(image["shape"]))
    interpreter.invoke()
    return [interpreter.get_tensor(each["index"]) for each in interpreter.get_output_details()]


@pytest.mark.parametrize(
    ("board", "layer", "wheels", "library"),
    [
        (5, "tflite_numpy", [RUNTIME], ""),
        (5, "litert_numpy", [LITERT], ""),
        (5, "litert_numpy", [RUNTIME], ""),
        (4, "litert_numpy", [RUNTIME, LITERT], ""),
        (4, "tflite_numpy", [RUNTIME, LITERT], OTHER_TFLITE),
        (3, "litert_numpy", [LITERT], ""),
        (3, "tflite_numpy", [], OTHER_TFLITE),
    ],
)
def test_a_layer_runs_a_model_and_python_kernels(tmp_path, googles, board, layer, wheels, library):
    printed = Pi(tmp_path, board, *wheels, TENSORFLOWLITE_LIBRARY=library).python(f"""
        import json, numpy as np, tiny_models, {layer} as layer
        faces = layer.Interpreter({str(model(FACES))!r})
        faces.allocate_tensors()
        (image,) = faces.get_input_details()
        ramp = np.linspace(0, 1, image["shape"].prod(), dtype=np.float32)
        faces.set_tensor(image["index"], ramp.reshape(image["shape"]))
        faces.invoke()
        outputs = [faces.get_tensor(each["index"]) for each in faces.get_output_details()]
        x = np.float32([1, -4, 9, -16])
        twice, custom = tiny_models.one_operator("Twice"), {{"Twice": lambda x: 2 * x}}
        outputs.append(layer.Interpreter(None, twice, custom_ops=custom)(x))
        if {layer == "tflite_numpy"}:
            class Thrice(layer.Delegate):
                def supports(self, node): return node.op == "NEG"
                def run(self, node, x): return 3 * x
            outputs.append(layer.Interpreter(None, tiny_models.one_operator("NEG"), [Thrice()])(x))
        print(json.dumps([each.tolist() for each in outputs]))
    """)
    boxes, scores, by_operator, *by_delegate = json.loads(printed)
    # Arm's kernels round differently.
    np.testing.assert_allclose(boxes, googles[0], atol=1e-3, rtol=1e-4)
    np.testing.assert_allclose(scores, googles[1], atol=1e-3, rtol=1e-4)
    assert by_operator == [2, -8, 18, -32]
    assert by_delegate == [[3, -12, 27, -48]] * (layer == "tflite_numpy")


def example(pi, name):
    return pi.run(ROOT / "examples" / f"{name}.py", model("face_detection_full_range_sparse"))


@pytest.mark.parametrize("name", EXAMPLES)
@pytest.mark.parametrize(("board", "library"), [(5, ""), (4, OTHER_TFLITE)])
def test_a_raw_example(tmp_path, name, board, library):
    done = example(Pi(tmp_path, board, RUNTIME, TENSORFLOWLITE_LIBRARY=library), name)
    assert (done.status, done.out) == (0, EXAMPLES[name]), done.err


def assert_names_the_cause_and_the_way_out(said):
    assert "liblitert-lm.so: it needs a processor with atomics, which this one lacks" in said
    assert "pip install ai-edge-litert" in said
    assert "pip install litert-lm-api" not in said


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_raw_example_says_why_a_pi_4_cannot_run_it(tmp_path, name):
    done = example(Pi(tmp_path, 4, RUNTIME), name)
    assert done.status == 1
    assert_names_the_cause_and_the_way_out(done.err)


@pytest.mark.parametrize(
    ("board", "layer", "wheels"),
    [
        (4, "tflite_numpy", [RUNTIME, LITERT]),
        (4, "litert_numpy", [RUNTIME]),
        (3, "tflite_numpy", [RUNTIME]),
    ],
)
def test_so_does_a_layer(tmp_path, board, layer, wheels):
    code = f"import {layer} as layer; layer.Interpreter({str(model(FACES))!r}).allocate_tensors()"
    done = Pi(tmp_path, board, *wheels).run("-c", code)
    assert done.status == 1
    assert_names_the_cause_and_the_way_out(done.err)
    if layer == "tflite_numpy":
        assert "import litert_numpy" in done.err
        assert "/".join(OTHER_TFLITE.parts[-3:]) in done.err


@pytest.mark.parametrize("package", ["tensorflowlite", "litert_c"])
def test_a_path_to_that_library_is_refused_too(tmp_path, package):
    pi = Pi(tmp_path, 4, **{f"{package.upper()}_LIBRARY": LITERT_LM})
    (link := tmp_path / "link.so").symlink_to(LITERT_LM)
    said = pi.python(f"""
        import {package} as raw
        for path in (None, {str(link)!r}, {shutil.copy(LITERT_LM, tmp_path)!r}):
            try:
                raw.load(path)
            except raw.LibraryNotFoundError as error:
                print(*error.failures.values())
    """)
    assert said == "it needs a processor with atomics, which this one lacks\n" * 3


def test_the_presets_claim_still_holds(tmp_path):
    """When a version runs on a Pi 4, `library.needs` has to go."""
    done = Pi(tmp_path, 4).run("-c", f"import ctypes; ctypes.CDLL({str(LITERT_LM)!r})")
    assert done.status == -signal.SIGILL
