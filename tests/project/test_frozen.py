"""Programs frozen by PyInstaller with no flag, and run once their environment is gone."""

import json
import shutil
import subprocess
import sys
import sysconfig
import textwrap
from pathlib import Path

import numpy as np
import pytest

from libraries import library
from toolkit import ROOT, bindgen, gcc, google, litert_library, model, run

pytestmark = pytest.mark.matrix
FACES = "face_detection_short_range"
START = """
import json, sys
import numpy as np
opened, said = set(), {}
sys.addaudithook(lambda event, what: event == "open" and opened.add(str(what[0])))
ramp = np.linspace(0, 1, 128 * 128 * 3, dtype=np.float32).reshape(1, 128, 128, 3)
"""
END = """
with open("/proc/self/maps") as maps:
    opened |= {line.split(None, 5)[-1].strip() for line in maps}
said["files"] = [*opened, *sys.path]
print(json.dumps(said, default=np.ndarray.tolist))
"""


@pytest.fixture(scope="module")
def scores():
    interpreter = google().Interpreter(str(model(FACES)))
    interpreter.allocate_tensors()
    (image,) = interpreter.get_input_details()
    ramp = np.linspace(0, 1, image["shape"].prod(), dtype=np.float32)
    interpreter.set_tensor(image["index"], ramp.reshape(image["shape"]))
    interpreter.invoke()
    found = interpreter.get_tensor(interpreter.get_output_details()[1]["index"]).ravel()
    return pytest.approx(found.tolist(), abs=1e-3)  # releases of XNNPACK round differently


@pytest.fixture(scope="module")
def light(tmp_path_factory):
    """Return a folder with the light distribution installed."""
    folder = tmp_path_factory.mktemp("light")
    done = run(sys.executable, "-m", "pip", "install", "--target", folder, ROOT / "light")
    assert done.status == 0, done.err
    (entries,) = folder.glob("*.dist-info/entry_points.txt")
    assert "[pyinstaller40]" in entries.read_text()
    return folder


class Frozen:
    """A program, in a folder whose name has a space. What is in `source` can be imported."""

    def __init__(self, light, folder):
        self.light, self.source, self.home = light, folder / "source", folder / "a home"
        self.source.mkdir()

    def build(self, code, *flags, **variables):
        (self.source / "app.py").write_text(START + textwrap.dedent(code) + END)
        installed = shutil.copytree(self.light, self.source / "installed")
        variables = {"TENSORFLOWLITE_LIBRARY": "", "LITERT_C_LIBRARY": ""} | variables
        variables |= {"PYTHONPATH": installed, "PYINSTALLER_CONFIG_DIR": self.source}
        command = (sys.executable, "-m", "PyInstaller", "app.py", "--distpath", self.home, *flags)
        done = run(*command, cwd=self.source, env=variables)
        assert done.status == 0, done.err
        shutil.rmtree(self.source)
        shutil.copy(model(FACES), self.home / "model.tflite")
        self.program = next(each for each in self.home.rglob("app") if each.is_file())
        return done.err

    def run(self, **variables):
        variables = {"TMPDIR": self.home} | variables
        done = subprocess.run(
            [self.program], cwd=self.home, env=variables, capture_output=True, check=False
        )
        assert done.returncode == 0, done.stderr.decode()
        said = json.loads(done.stdout)
        away = tuple(map(str, (ROOT, self.light, sysconfig.get_path("purelib"))))
        assert [each for each in said["files"] if each.startswith(away)] == []
        return said

    def contents(self):
        """Return the names of its files and modules."""
        viewer = "PyInstaller.utils.cliutils.archive_viewer"
        listed = run(sys.executable, "-m", viewer, "--recursive", "--brief", self.program).out
        inner = self.program.with_name("_internal")
        files = (each.relative_to(inner) for each in inner.rglob("*") if each.is_file())
        names = {*listed.split(), *map(str, files)}
        assert "tflite_ffi.loading.package" in names
        unwanted = ("tflite_bindgen", "tflite_freeze", "clang", "ai_edge_litert.", "litert_lm.")
        assert [each for each in names if each.startswith(unwanted) or "pywrap" in each] == []
        return names


@pytest.fixture
def frozen(light, tmp_path):
    return Frozen(light, tmp_path)


def test_tflite_numpy_in_one_folder(frozen, scores):
    frozen.build("""
        import importlib.util, tflite_numpy
        interpreter = tflite_numpy.Interpreter("model.tflite")
        interpreter.allocate_tensors()
        interpreter.set_tensor(interpreter.get_input_details()[0]["index"], ramp)
        interpreter.invoke()
        output = interpreter.get_output_details()[1]["index"]
        said["scores"] = interpreter.get_tensor(output).ravel()
        said["has bfloat16"] = bool(importlib.util.find_spec("ml_dtypes"))
    """)
    said = frozen.run()
    assert said["scores"] == scores
    assert said["has bfloat16"]
    theirs = {each for each in frozen.contents() if "litert_lm" in each or "ai_edge" in each}
    assert theirs == {"litert_lm/liblitert-lm.so"}


def test_litert_numpy_in_one_file(frozen, scores):
    code = """
        from litert_numpy import CompiledModel, Environment, HardwareAccelerator as On
        model = CompiledModel.from_file("model.tflite", On.GPU | On.CPU)
        said["scores"], said["used"] = model(ramp)[1].ravel(), model.acceleration.used.name
        said["npu"] = Environment.create().options.compiler_plugin_path
    """
    frozen.build(code, "--onefile")
    said = frozen.run(VK_ICD_FILENAMES="none")
    assert (said["scores"], said["used"]) == (scores, "CPU")
    assert any(each.endswith("/libLiteRtWebGpuAccelerator.so") for each in said["files"])
    assert Path(said["npu"]).match("ai_edge_litert/vendors/*/compiler")
    assert not [each for each in frozen.contents() if "litert_lm" in each]


def test_raw_packages_and_objects_keep_the_library_of_the_building_machine(frozen, scores):
    """Each gets its library in another way: by a variable, from a package, from the system."""
    source = frozen.source
    for example in ("run_model.py", "run_compiled_model.py"):
        shutil.copy(ROOT / "examples" / example, source)
    (source / "a.h").write_text("int seven(void);")
    (source / "a.c").write_text("int seven(void) { return 7; }")
    gcc("-shared", "-fPIC", source / "a.c", "-o", source / "libseven.so")
    (source / "m.h").write_text("double cbrt(double);")
    for package, header, name in [
        ("own", "a", "seven"),
        ("bare", "a", "none"),
        ("maths", "m", "m"),
    ]:
        done = bindgen(
            "generate", source / f"{header}.h", "--library", name, "-o", source / package
        )
        assert done.status == 0, done.err
    code = """
        import bare, litert_c, maths, own, run_compiled_model, run_model, tensorflowlite
        from tensorflowlite.objects import Interpreter, Model
        said["raw"] = list(run_model.run("model.tflite"))[1][1].ravel()
        said["litert"] = list(run_compiled_model.run("model.tflite"))[1][1].ravel()
        interpreter = Interpreter.create(Model.create_from_file("model.tflite"))
        interpreter.allocate_tensors()
        interpreter.input_tensors[0].copy_from_buffer(ramp)
        interpreter.invoke()
        said["objects"] = np.frombuffer(interpreter.output_tensors[1].data, np.float32).copy()
        said["libraries"] = [each.load().path for each in (tensorflowlite, litert_c)]
        said["own"] = own.seven(), maths.cbrt(8)
        try:
            bare.seven()
        except bare.LibraryNotFoundError as error:
            said["bare"] = str(error)
    """
    named = shutil.copy(litert_library("ai-edge-litert-2.1.6"), source.parent / "libvendors.so")
    log = frozen.build(code, LITERT_C_LIBRARY=named, LD_LIBRARY_PATH=source)
    named.unlink()
    assert "WARNING: bare is frozen without a library" in log
    said = frozen.run()
    assert said["raw"] == said["objects"] == scores
    assert said["litert"] == scores
    # `litert_c` would take the other's library, were it left to search.
    assert [Path(each).name for each in said["libraries"]] == ["liblitert-lm.so", "libvendors.so"]
    assert said["own"] == [7, 2]
    assert "cannot open shared object file" in said["bare"]
    assert not [each for each in frozen.contents() if "libm.so" in each]

    other = shutil.copy(library("2.17.1"), frozen.home)
    assert frozen.run(TENSORFLOWLITE_LIBRARY=other)["libraries"][0] == other
