"""Runs the layer's tests on each of the other libraries."""

import pytest

from toolkit import LITERT_LIBRARIES, ROOT, litert_library, python


@pytest.mark.matrix
@pytest.mark.parametrize("name", [each for each in LITERT_LIBRARIES if each != "ai-edge-litert"])
def test_on_another_litert_library(name):
    folders = [str(ROOT / "tests" / each) for each in ("litert_numpy", "tflite_shared")]
    # These compare with Google's CompiledModel, are about Python's side, or start processes.
    others = "beside_google or find_faces or oldest or mistakes or switching or ctrl_c or fork"
    arguments = ["-q", *folders, "-m", "not matrix", "-k", f"litert_numpy and not ({others})"]
    # Loaded first, because importing Google's package makes its library's symbols global.
    code = f"""
        import sys, litert_c, pytest
        print(litert_c.load({str(litert_library(name))!r}).path)
        sys.stdout = sys.stderr
        sys.exit(pytest.main({arguments!r}))
    """
    assert str(litert_library(name)) in python(code, LITERT_C_LIBRARY=litert_library(name))
