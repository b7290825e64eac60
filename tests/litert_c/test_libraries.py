"""litert_c on each real library, in processes of their own."""

import importlib
import re

import numpy as np
import pytest

import forking
from toolkit import LITERT_LIBRARIES, ROOT, bindgen, google, litert_library, model, python

CLAIMS = re.findall(
    r"^def check_(\w+)", (ROOT / "tests/helpers/litert_claims.py").read_text(), re.MULTILINE
)
# Google's wheels do not export what these need.
ONLY_IN_LITERT_LM = ("a_builders_payload_goes_to_opaque_options",)
FACES = "face_detection_short_range"


def on(library, *more):
    """Return a test's parameters. A library with a version in its name is not an installed one."""
    return pytest.param(library, *more, marks=[pytest.mark.matrix] if library[-1].isdigit() else [])


each_library = pytest.mark.parametrize("library", [on(each) for each in LITERT_LIBRARIES])


@pytest.fixture(scope="module")
def with_claims():
    # glibc then spoils what is freed, so that a late use shows.
    with forking.after("import litert_claims", MODEL=model(FACES), MALLOC_PERTURB_=165) as run:
        yield run


@pytest.mark.parametrize(
    ("library", "claim"),
    [
        on(library, claim)
        for library in LITERT_LIBRARIES
        for claim in CLAIMS
        if library == "litert-lm-api" or claim not in ONLY_IN_LITERT_LM
    ],
)
def test_claim(with_claims, library, claim):
    program = f"litert_claims.check_{claim}(); print('held')"
    assert with_claims(program, LITERT_C_LIBRARY=litert_library(library)) == "held\n"


@each_library
def test_a_custom_operator_lives_as_long_as_its_compiled_model(library, tmp_path):
    (tmp_path / "model").write_bytes(importlib.import_module("tiny_models").one_operator("Twice"))
    program = "import litert_claims; print(litert_claims.run_twice())"
    settings = {"LITERT_C_LIBRARY": litert_library(library), "MODEL": tmp_path / "model"}
    assert python(program, **settings) == "[1. 1. 1. 1.]\n"


@pytest.mark.parametrize("library", [on(e) for e in ("ai-edge-litert-2.1.5", *LITERT_LIBRARIES)])
def test_the_example_gives_googles_results(library, tmp_path):
    saved, path = str(tmp_path / "ours"), str(model(FACES))
    program = f"""
        import numpy, run_compiled_model
        numpy.savez({saved!r}, **dict(run_compiled_model.run({path!r})))
    """
    python(program, LITERT_C_LIBRARY=litert_library(library))
    ours, interpreter = np.load(tmp_path / "ours.npz"), google().Interpreter(str(model(FACES)))
    interpreter.allocate_tensors()
    (image,) = interpreter.get_input_details()
    ramp = np.linspace(0, 1, image["shape"].prod(), dtype=np.float32)
    interpreter.set_tensor(image["index"], ramp.reshape(image["shape"]))
    interpreter.invoke()
    for each in interpreter.get_output_details():
        # Releases of XNNPACK may round differently.
        np.testing.assert_allclose(
            ours[each["name"]], interpreter.get_tensor(each["index"]), atol=1e-3
        )


@pytest.mark.parametrize(
    ("hidden", "found"), [("nothing", "ai-edge-litert"), ("ai_edge_litert", "litert-lm-api")]
)
def test_the_library_is_found_with_no_warning_and_no_import_of_its_package(hidden, found):
    program = f"""
        import sys, warnings
        warnings.simplefilter("error")
        sys.modules[{hidden!r}] = None
        import litert_c
        print(litert_c.load().path)
        assert not sys.modules.get("ai_edge_litert") and "litert_lm" not in sys.modules
    """
    assert python(program, LITERT_C_LIBRARY="").strip() == str(litert_library(found))


def test_a_missing_library_says_how_to_get_one():
    program = """
        import litert_c
        try:
            litert_c.load()
        except OSError as error:
            print(error)
    """
    assert 'pip install ".[litert]"' in python(program, LITERT_C_LIBRARY="/no/such.so")


@each_library
def test_check_library_names_the_release_that_fits(library):
    # Only a library of a recorded release keeps that release when a later one is recorded.
    name = library.removeprefix("ai-edge-")
    release = ["--release", name] if (ROOT / "headers" / "litert" / name).is_dir() else []
    done = bindgen("check-library", "--preset=litert", *release, litert_library(library))
    assert done.status == 0, done.out
