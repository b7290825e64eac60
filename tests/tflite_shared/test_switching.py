"""Moving a program from Google's interpreter to ours: aliases, names, versions and types."""

import importlib.metadata
import os
import re
import subprocess
import sys

import pytest

import litert_numpy
import tflite_numpy
from toolkit import ROOT, google, python

REPORT = """
import sys
print(sys.argv, sys.path[:2], __name__, __file__)
sys.exit(3)
"""
IMPORTS = """
import LAYER as layer
for package in ("tflite_runtime", "ai_edge_litert"):
    for form in (
        "import P.interpreter; found = P.interpreter.Interpreter",
        "import P.interpreter as module; found = module.Interpreter",
        "from P import interpreter; found = interpreter.Interpreter",
        "from P.interpreter import Interpreter as found",
        "from P.interpreter import *; found = Interpreter",
        "import importlib; found = importlib.import_module('P.interpreter').Interpreter",
    ):
        exec(form.replace("P", package), names := {})
        assert names["found"] is layer.Interpreter, (package, form)
"""
TENSORFLOW = """
import tensorflow as tf
import tensorflow.lite as lite
from tensorflow import lite as same
from tensorflow.lite import Interpreter
from tensorflow.lite.experimental import load_delegate
from tensorflow.lite.python.interpreter import Interpreter as Inner
assert tf.lite is lite is same and Interpreter is Inner is layer.Interpreter
assert tf.lite.experimental.load_delegate is load_delegate is layer.load_delegate
assert tf.lite.experimental.OpResolverType is layer.OpResolverType
print("same")
"""


def run(folder, *arguments):
    # On Python 3.10, importing Google's package warns of that version.
    command = [sys.executable, "-Wignore::FutureWarning", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("program", [["my app/main.py"], ["{}/my app"], ["-m", "tool"]])
def test_a_program_starts_and_ends_as_under_python(layer, tmp_path, program):
    (tmp_path / "my app").mkdir()
    for name in ("my app/main.py", "my app/__main__.py", "tool.py"):
        (tmp_path / name).write_text(REPORT)
    command = [*(each.format(tmp_path) for each in program), "--", "-m", "--help", "a b"]
    ours, plain = run(tmp_path, "-m", layer.__name__, *command), run(tmp_path, *command)
    assert (ours.returncode, ours.stdout, ours.stderr) == (3, plain.stdout, "")


@pytest.mark.parametrize(
    "program", ["gone.py", "-m gone", "-m json.gone", "-m .gone", "-m os.gone"]
)
def test_a_missing_program_is_named(tmp_path, program):
    done = run(tmp_path, "-m", "tflite_numpy", *program.split())
    assert done.returncode == 2
    assert "gone" in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize("package", ["app", "app.inner", "email"])
def test_a_package_without_a_main_module_is_named(tmp_path, package):
    (tmp_path / "app/inner").mkdir(parents=True)
    (tmp_path / "app/__init__.py").touch()
    done = run(tmp_path, "-m", "tflite_numpy", "-m", package)
    assert done.returncode == 2
    assert f"{package!r} is a package without a __main__" in done.stderr


@pytest.mark.parametrize("program", [["main.py"], ["-m", "main"]])
def test_a_program_gets_the_aliases(layer, tmp_path, program):
    (tmp_path / "main.py").write_text(IMPORTS.replace("LAYER", layer.__name__) + TENSORFLOW)
    done = run(tmp_path, "-m", layer.__name__, "--tensorflow", *program)
    assert done.stdout == "same\n", done.stderr


def test_aliases_can_be_installed_twice_and_run_a_model(layer):
    install = "import LAYER; LAYER.install_aliases(tensorflow=True)\n"
    use = "import tiny_models; print(Interpreter(None, tiny_models.add((1,)))([1], [2]))"
    code = install * 2 + IMPORTS + TENSORFLOW + use
    assert python(code.replace("LAYER", layer.__name__)) == "same\n[3.]\n"


def test_tensorflow_seems_absent_unless_it_is_asked_for(layer, tmp_path):
    (tmp_path / "main.py").write_text("import tflite_runtime.interpreter, tensorflow")
    done = run(tmp_path, "-m", layer.__name__, "main.py")
    assert "No module named 'tensorflow'" in done.stderr


def test_an_installed_tensorflow_is_left_alone(tmp_path):
    (tmp_path / "tensorflow.py").write_text("lite = 'theirs'")
    (tmp_path / "main.py").write_text("import tensorflow; print(tensorflow.lite)")
    assert run(tmp_path, "-m", "tflite_numpy", "--tensorflow", "main.py").stdout == "theirs\n"


def test_it_has_the_names_of_googles_module(layer):
    google()
    script = """
        import ai_edge_litert.interpreter as theirs
        for name, value in vars(theirs).items():
            if name[0] != "_" and getattr(value, "__module__", "") == theirs.__name__:
                print(name)
    """
    assert set(python(script).split()) == set(layer.interpreter.__all__)


def test_both_layers_have_the_projects_version():
    version = importlib.metadata.version("tflite-bindgen")
    assert tflite_numpy.__version__ == litert_numpy.__version__ == version


def test_the_manuals_examples_pass_mypy(tmp_path):
    pages = "".join((ROOT / f"docs/{name}.md").read_text() for name in ("interpreter", "operators"))
    pages = pages.replace("from litert_numpy", "from tflite_numpy")
    blocks = re.findall(r"```python\n(.*?)```", pages, re.DOTALL)
    assert blocks
    # An ignore that is not needed is an error, so the last line checks the kept signature.
    typed = """
import litert_numpy
from typing_extensions import assert_type

@custom_op("Twice")
def twice(x: int, *, factor: int = 2) -> int:
    return x * factor

class Typed(Delegate):
    def run(self, node: object, left: int, right: int) -> int:
        return left + right

async def typed_results(model: litert_numpy.CompiledModel) -> None:
    assert_type(model(1), litert_numpy.Outputs)
    assert_type(model.run_async(1).result(), litert_numpy.Outputs)
    assert_type(await model.run_async(1), litert_numpy.Outputs)
    assert_type(interpreter(1), litert_numpy.Outputs)

twice(1, factor="2")  # type: ignore[arg-type]
"""
    (tmp_path / "manual.py").write_text("\n".join([*blocks, typed]))
    folders = os.pathsep.join(str(ROOT / name) for name in ("generated", "runtime", "examples"))
    flags = ["--check-untyped-defs", "--warn-unused-ignores", "--follow-imports=silent"]
    command = [sys.executable, "-m", "mypy", *flags, "manual.py"]
    environment = {**os.environ, "MYPYPATH": folders, "PYTHONPATH": ""}
    done = subprocess.run(
        command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
