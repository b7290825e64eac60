import ast
import sys

import pytest

from toolkit import ROOT, python

GENERATOR = ROOT / "generator" / "tflite_bindgen"


def imports(path):
    """Return the top-level packages that a file imports."""
    found = set()
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            found |= {each.name for each in node.names}
        elif isinstance(node, ast.ImportFrom) and not node.level:
            found.add(node.module)
    return {name.partition(".")[0] for name in found}


def importers(folder, name):
    return {
        path.relative_to(folder).as_posix()
        for path in folder.rglob("*.py")
        if name in imports(path)
    }


@pytest.mark.parametrize(
    ("package", "allowed"),
    [
        ("generator/tflite_bindgen", {"clang", "jinja2", "pycparser", "tomli"}),
        ("generated/tensorflowlite", {"tflite_ffi"}),
        ("runtime/tflite_ffi", {"numpy"}),
        ("runtime/tflite_numpy", {"tensorflowlite", "numpy", "flatbuffers"}),
    ],
)
def test_imports_go_one_way(package, allowed):
    found = {name for path in (ROOT / package).rglob("*.py") for name in imports(path)}
    assert found - sys.stdlib_module_names - {"tomllib", "typing_extensions"} == allowed


def test_each_parser_and_jinja_have_one_home():
    for parser in ("clang", "pycparser"):
        assert {each.rpartition("/")[0] for each in importers(GENERATOR, parser)} == {
            f"frontends/{parser}"
        }
    assert importers(GENERATOR, "jinja2") == {"emit/render.py"}


def test_the_numpy_layer_declares_nothing_in_ctypes():
    assert importers(ROOT / "runtime" / "tflite_numpy", "ctypes") == set()


def test_a_diff_of_releases_loads_no_parser():
    code = """
        import sys
        from tflite_bindgen.cli import main
        main(["diff", "litert-2.1.6", "litert-2.2.0"])
        print(sorted({"clang", "pycparser", "jinja2", "tflite_ffi"} & sys.modules.keys()))
    """
    assert python(code).endswith("\n[]\n")
