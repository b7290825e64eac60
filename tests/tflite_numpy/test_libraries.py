"""The layer on other libraries than the current one, and over other releases' packages."""

import sys
from pathlib import Path

import pytest

import tensorflowlite as tfl
from libraries import OLD, library, posing_as
from toolkit import RELEASES, ROOT, bindgen, google, model, python, run

HERE = Path(__file__).parent


def features(path, *packages):
    google()
    code = "import features; features.main()"
    printed = python(code, *packages, TENSORFLOWLITE_LIBRARY=path)
    return dict(line.split(": ") for line in printed.splitlines())


def documented(column):
    lines = (ROOT / "docs" / "numpy.md").read_text().partition("| Feature |")[2].split("\n\n")[0]
    head, _, *rows = ([e.strip() for e in line.split("|")] for line in lines.splitlines())
    return {row[1]: row[head.index(column) + 2] for row in rows}


def path_of(version):
    return tfl.load().path if version == "Current" else library(version)


@pytest.mark.parametrize("version", OLD)
def test_the_layers_tests_pass_on_an_old_library(version):
    google(), model("face_detection_short_range")
    done = run(
        *(sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", HERE),
        f"--ignore={__file__}",
        # The first two are about Python's side, and the last needs signatures, which 2.9.0 lacks.
        *("-k", "not (stays_flat or test_switching or test_state_machine)"),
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
