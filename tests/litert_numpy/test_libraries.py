"""Runs the tests of the compiled model on each of the other libraries."""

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


@pytest.mark.parametrize("name", ["2.1.6", "2.2.0", "litert-lm"])
@pytest.mark.parametrize("tests", ["compiled_model", "interpreter", "operators", "profile"])
def test_on_another_library(name, tests):
    file = f"test_{tests}.py"
    # Loaded first, because importing Google's package makes its library's symbols global.
    code = f"""
        import sys, litert_c, pytest
        print(litert_c.load({str(library(name))!r}).path)
        sys.stdout = sys.stderr
        sys.exit(pytest.main(["-q", {str(Path(__file__).with_name(file))!r}]))
    """
    folders = [ROOT / each for each in ("generator", "generated", "runtime")]
    assert name in python(code, *folders)
