"""No call leaves a view dangling, on the real libraries. pairs.py has the rules."""

import ctypes.util

import pytest

import pairs
from toolkit import ROOT, litert_library, model, python

CHANGING = ("LiteRt[!G]*", "LiteRtGpu*", "LiteRtGetCompiledModel*", "LiteRtGetProfile*")


def sweep(library, patterns, at_least, in_matrix=False):
    marks = [pytest.mark.matrix] * in_matrix
    return pytest.param(library, patterns, at_least, marks=marks, id=f"{library}-{patterns[0]}")


@pytest.mark.parametrize(
    ("library", "patterns", "at_least"),
    [
        sweep("ai-edge-litert", CHANGING, 80),
        sweep("litert-lm-api", ("Lrt*",), 90),
        sweep("ai-edge-litert", ("LiteRtGet*",), 80, in_matrix=True),
        sweep("ai-edge-litert-2.1.6", CHANGING, 80, in_matrix=True),
        sweep("ai-edge-litert-2.2.0", CHANGING, 80, in_matrix=True),
        sweep("litert-lm-api", CHANGING, 70, in_matrix=True),
    ],
)
def test_each_view_is_unchanged_or_closed_after_each_call(library, patterns, at_least, tmp_path):
    program = f"import pairs; pairs.main('litert_pairs', *{patterns})"
    settings = {"LITERT_C_LIBRARY": litert_library(library), **pairs.environment(tmp_path)}
    *faults, count = python(program, **settings).splitlines()
    assert not faults, "\n".join(faults)
    assert int(count) >= at_least


def test_a_setter_of_options_closes_only_its_own_text():
    program = "import litert_claims; print(litert_claims.texts_of_options())"
    settings = {"LITERT_C_LIBRARY": litert_library("litert-lm-api"), "MODEL": "unused"}
    assert int(python(program, MALLOC_PERTURB_=165, **settings)) >= 15


def test_the_views_that_only_a_gpu_gives():
    driver = next((ROOT / "build/lavapipe/share/vulkan/icd.d").glob("lvp_icd*.json"), None)
    if not driver:
        pytest.skip("build/lavapipe has no Vulkan driver, and TEST_GPU is not 1")
    if not ctypes.util.find_library("vulkan"):
        pytest.skip("the Vulkan loader (libvulkan1) is not installed")
    python(
        "import litert_claims; litert_claims.on_the_gpu()",
        LITERT_C_LIBRARY=litert_library("ai-edge-litert"),
        MODEL=model("face_detection_short_range"),
        MALLOC_PERTURB_=165,
        VK_ICD_FILENAMES=driver,
        VK_DRIVER_FILES=driver,
        XDG_RUNTIME_DIR=ROOT / "build",
    )
