"""What the two layers import before a first result, and the names that they import later."""

import pytest

import tiny_models
from toolkit import python

SLOW = {"json", "pathlib", "tempfile", "numpy.typing"}


@pytest.mark.parametrize(
    ("package", "unneeded"),
    [
        ("tflite_numpy", {"tflite_numpy.delegate_kernel", "tflite_numpy.operators"}),
        ("litert_numpy", {"litert_numpy.compiled_model"}),
    ],
)
def test_a_plain_run_imports_nothing_slow_that_it_does_not_need(package, unneeded, tmp_path):
    (path := tmp_path / "abs.tflite").write_bytes(tiny_models.one_operator("ABS"))
    code = f"""
        import sys, numpy
        before = set(sys.modules)
        from {package} import Interpreter
        print(Interpreter({str(path)!r})([-1, 2, -3, 4]).tolist())
        print(sorted({SLOW | unneeded} & (sys.modules.keys() - before)))
    """
    assert python(code) == "[1.0, 2.0, 3.0, 4.0]\n[]\n"


@pytest.mark.parametrize(
    ("module", "inner"),
    [
        ("tflite_numpy", "delegates.Delegate"),
        ("tflite_numpy.interpreter", "Delegate"),
        ("litert_numpy", "compiled_model.CompiledModel"),
    ],
)
def test_every_public_name_is_listed_and_found(module, inner):
    code = f"""
        import {module} as m
        print(set(m.__all__) - set(dir(m)), hasattr(m, "absent"), m.{inner}.__name__)
        from {module} import *
    """
    assert python(code) == f"set() False {inner.rpartition('.')[2]}\n"


def test_what_is_imported_later_still_serves_annotations_and_attributes():
    code = """
        import typing, tflite_numpy
        methods = "__init__ get_input_details get_tensor_details get_signature_runner".split()
        for name in methods:
            assert typing.get_type_hints(getattr(tflite_numpy.Interpreter, name))
        print(tflite_numpy.profile.Profile is tflite_numpy.Profile, hasattr(tflite_numpy, "gone"))
    """
    assert python(code) == "True False\n"
