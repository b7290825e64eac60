"""The layer on other libraries than the current one, and over other releases' packages."""

import sys
from pathlib import Path

import pytest

import tensorflowlite as tfl
from libraries import OLD, library, posing_as
from toolkit import RELEASES, ROOT, bindgen, google, model, python, run

pytestmark = pytest.mark.matrix
HERE = Path(__file__).parent

ABOUT_PYTHON = ["stays_flat", "test_switching", "buffer_example", "damaged_model_is"]
# Neither reads weights behind the tables or dequantizes int4, and 2.17.1's XNNPACK fails after a
# resize in a model with resource variables.
TOO_NEW = ["behind_the_tables", "external_weights", "packed_integers", "random_graphs"]
LEFT_OUT = {
    "2.17.1": [*ABOUT_PYTHON, *TOO_NEW],
    # It also lacks signatures and an operator, checks no index in GATHER, and its XNNPACK crashes
    # on a node whose result is not used.
    "2.9.0": [*ABOUT_PYTHON, *TOO_NEW, "state_machine", "UNSORTED", "failed_run", "are_inputs"],
}


def features(path, *packages):
    google()
    code = "import features; features.main()"
    printed = python(code, *packages, TENSORFLOWLITE_LIBRARY=path)
    return dict(line.split(": ") for line in printed.splitlines())


def documented(column):
    lines = (ROOT / "docs/interpreter.md").read_text().rpartition("| Feature |")[2].split("\n\n")[0]
    head, _, *rows = ([e.strip() for e in line.split("|")] for line in lines.splitlines())
    return {row[1]: row[head.index(column) + 2] for row in rows}


def path_of(version):
    return tfl.load().path if version == "Current" else library(version)


@pytest.mark.parametrize("version", OLD)
def test_the_layers_tests_pass_on_an_old_library(version):
    google(), model("face_detection_short_range")
    done = run(
        *(sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", HERE),
        *(HERE.with_name("tflite_shared"), "-m", "not matrix"),
        *("-k", f"tflite_numpy and not ({' or '.join(LEFT_OUT[version])})"),
        env={"TENSORFLOWLITE_LIBRARY": library(version)},
        cwd=ROOT,
    )
    assert done.status == 0, done.out + done.err
    assert "skipped" not in done.out


@pytest.mark.parametrize("version", [*OLD, "Current"])
def test_the_table_of_features(version):
    assert features(path_of(version)) == documented(version)


@pytest.mark.parametrize(
    ("version", "real"), [("2.12.0", "2.9.0"), ("2.16.1", "2.17.1"), ("2.18.0", "2.17.1")]
)
def test_a_library_between_releases_works_or_is_refused(version, real, tmp_path):
    found = features(posing_as(version, library(real), tmp_path))
    for each in ("Inference and resizing", "XNNPACK with threads", "Custom operators"):
        assert found[each] == "yes"


@pytest.mark.parametrize("release", RELEASES[:-1])
def test_over_the_package_of_an_earlier_release(release, tmp_path):
    assert bindgen("generate", "--release", release, "-o", tmp_path / "tensorflowlite").status == 0
    version = "2.9.0" if release == "tf-2.9" else "2.17.1"
    assert features(library(version), tmp_path) == documented(version)
