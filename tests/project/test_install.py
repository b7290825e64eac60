"""A wheel built from the sdist, in a clean environment outside the checkout."""

import sys
import tarfile
import zipfile

from toolkit import ROOT, fetched, model, run, snapshot


def test_a_wheel_does_everything_away_from_the_checkout(tmp_path):
    def succeed(*command, **environment):
        clean = {"PYTHONPATH": "", "TFLITE_BINDGEN_CACHE": "", "XDG_CACHE_HOME": tmp_path / "cache"}
        done = run(*command, cwd=tmp_path, env=clean | environment)
        assert done.status == 0, done.out + done.err
        return done.out

    succeed(sys.executable, "-m", "build", ROOT, "-o", "dist")
    (wheel,), (sdist,) = (tmp_path.glob(f"dist/*.{each}") for each in ("whl", "tar.gz"))
    with zipfile.ZipFile(wheel) as built, tarfile.open(sdist) as source:
        names = [*built.namelist(), *source.getnames()]
    assert not [each for each in names if "/include/" in each or each.endswith((".so", ".tflite"))]

    succeed(sys.executable, "-m", "venv", "--without-pip", "clean env")
    python, command = (tmp_path / "clean env/bin" / each for each in ("python", "tflite-bindgen"))
    install = (sys.executable, "-m", "pip", "--python", python, "install", "--no-compile")
    succeed(*install, "--no-deps", wheel)
    assert (
        succeed(python, "-c", "import tensorflowlite as t; print(t.TfLiteIntArray(data=[7]).size)")
        == "1\n"
    )

    succeed(*install, f"{wheel}[runtime]")
    (tmp_path / "point.h").write_text("#include <stdint.h>\nstruct point { int32_t x, y; };")
    succeed(command, "generate", "point.h", "--standalone", "-o", "points")
    succeed(command, "generate", "--release", "tf-2.9", "-o", "old")
    succeed(command, "generate", "--check")
    assert succeed(python, "-c", "import old, points; print(points.point.sizeof())") == "8\n"
    assert "TfLiteAllocator" in succeed(
        command, "diff", "litert-2.1.6", "litert-2.2.0", "--fail-on=never"
    )
    example = ROOT / "examples" / "run_model.py"
    assert "(1, 896, 16)" in succeed(python, example, model("face_detection_short_range"))

    release, installed = fetched("tf-2.9"), snapshot(tmp_path / "clean env")
    succeed(command, "fetch", release.name)
    cached = tmp_path / "cache" / "tflite-bindgen" / release.name / "include"
    assert snapshot(cached) == snapshot(release.include_dir)
    assert snapshot(tmp_path / "clean env") == installed
