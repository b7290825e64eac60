"""Runs the layer's tests on each of the other libraries."""

import importlib.util
from pathlib import Path

import pytest

from toolkit import ROOT, python


def library(name):
    if name == "litert-lm":
        package = importlib.util.find_spec("litert_lm") or pytest.skip("litert-lm-api is missing")
        folder, pattern = Path(package.origin).parent, "*litert-lm.*"
    else:
        folder, pattern = ROOT / "build" / "libraries" / f"ai-edge-litert-{name}", "libLiteRt.*"
    return next(folder.glob(pattern), None) or pytest.skip(
        f"{folder} has no library; run make test"
    )


@pytest.mark.matrix
@pytest.mark.parametrize("name", ["2.1.6", "2.2.0", "litert-lm"])
def test_on_another_library(name):
    folders = [str(ROOT / "tests" / each) for each in ("litert_numpy", "tflite_shared")]
    # These compare with Google's CompiledModel, are about Python's side, or start processes.
    others = "beside_google or find_faces or oldest or mistakes or switching or ctrl_c or fork"
    arguments = ["-q", *folders, "-m", "not matrix", "-k", f"litert_numpy and not ({others})"]
    # Loaded first, because importing Google's package makes its library's symbols global.
    code = f"""
        import sys, litert_c, pytest
        print(litert_c.load({str(library(name))!r}).path)
        sys.stdout = sys.stderr
        sys.exit(pytest.main({arguments!r}))
    """
    assert name in python(code, LITERT_C_LIBRARY=library(name))
