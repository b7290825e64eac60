import os
import sys

import pytest

import tflite_ffi
from tflite_bindgen.emit import output
from tflite_bindgen.model import api_json
from tflite_bindgen.model.targets import TARGETS
from tflite_bindgen.releases.layout import preset_names
from tflite_bindgen.surface.naming import RUNTIME_CLASSES
from toolkit import CASES, DATA, ROOT, bind, bindgen, folder_of, generate, python, run, snapshot


@pytest.mark.parametrize("preset", preset_names())
def test_the_checked_in_package_has_no_drift(preset):
    assert bindgen("generate", "--check", "--preset", preset).status == 0


def test_output_is_the_same_on_every_run_and_from_every_place(tmp_path):
    made = []
    for seed in "12":
        (tmp_path / seed).mkdir()
        (tmp_path / seed / "mixer.h").write_bytes((DATA / "mixer.h").read_bytes())
        command = [
            sys.executable,
            "-m",
            "tflite_bindgen",
            "generate",
            tmp_path / seed / "mixer.h",
            "--target=all",
        ]
        assert (
            run(*command, "-o", tmp_path / seed / "mixer", env={"PYTHONHASHSEED": seed}).status == 0
        )
        made.append(snapshot(tmp_path / seed / "mixer"))
    assert made[0] == made[1]


def test_check_writes_nothing_and_finds_drift_and_stale_files(tmp_path):
    command = ["generate", DATA / "mixer.h", "-o", tmp_path / "mixer"]
    assert bindgen(*command, "--check").status == 1
    assert not list(tmp_path.iterdir())
    bindgen(*command)
    assert bindgen(*command, "--check").status == 0
    (tmp_path / "mixer" / "old.py").write_bytes((tmp_path / "mixer" / "mixer.py").read_bytes())
    (tmp_path / "mixer" / "mixer.py").write_text("edited")
    (tmp_path / "mixer" / "by_hand.py").write_text("")
    before, checked = snapshot(tmp_path), bindgen(*command, "--check")
    assert (checked.status, snapshot(tmp_path)) == (1, before)
    assert [line.split(":")[0] for line in checked.out.splitlines()] == ["differs", "stale"]


def test_only_the_generators_own_files_are_replaced_or_removed(tmp_path):
    package = tmp_path / "out"
    bindgen("generate", DATA / "mixer.h", "-o", package)
    (package / "copy.py").write_bytes((package / "mixer.py").read_bytes())
    (tmp_path / "outside.txt").write_text("mine")
    with (package / "FILES.txt").open("a") as manifest:
        manifest.write("../outside.txt\n")
    assert bindgen("generate", CASES / "varargs.h", "-o", package).status == 0
    assert [(package / name).exists() for name in ("mixer.py", "copy.py", "../outside.txt")] == [
        False,
        True,
        True,
    ]

    (package / "mixer.py").write_text("mine")
    before, refused = snapshot(tmp_path), bindgen("generate", DATA / "mixer.h", "-o", package)
    assert (refused.status, snapshot(tmp_path)) == (2, before)
    assert "mixer.py: tflite-bindgen did not write this" in refused.err
    assert bindgen("parse", DATA / "mixer.h", "-o", tmp_path / "outside.txt").status == 2


@pytest.mark.parametrize("step", range(5))
def test_an_interrupted_write_is_undone(tmp_path, monkeypatch, step):
    output.apply({tmp_path / "kept": b"old", tmp_path / "gone": b"old"})
    before, replace, steps = snapshot(tmp_path), os.replace, iter(range(99))

    def failing(source, destination):
        replace(source, destination)
        if next(steps) == step:
            raise KeyboardInterrupt

    monkeypatch.setattr(os, "replace", failing)
    with pytest.raises(KeyboardInterrupt):
        output.apply(
            {
                tmp_path / "kept": b"new",
                tmp_path / "gone": None,
                tmp_path / "a/b/new": b"new",
                tmp_path / "last": b"",
            }
        )
    assert snapshot(tmp_path) == before
    assert not (tmp_path / "a").exists()


def test_api_json_round_trips_and_generates_the_same_package(tmp_path):
    headers = sorted(CASES.glob("*.h"))
    assert bindgen("parse", *headers, "-o", tmp_path / "api.json").status == 0
    recording = api_json.load(tmp_path / "api.json")
    assert recording.keys() == TARGETS.keys()
    assert api_json.dumps(recording) == (tmp_path / "api.json").read_text()
    direct, saved = (
        folder_of(generate(tmp_path, *each))
        for each in ([*headers, "--target=all"], [tmp_path / "api.json"])
    )
    assert all(
        (saved / path.name).read_text() == path.read_text() for path in direct.glob("[a-z]*.py")
    )


def test_output_passes_ruff_and_mypy(tmp_path):
    packages = [
        folder_of(generate(tmp_path, *each))
        for each in ([*CASES.glob("*.h"), DATA / "mixer.h"], ["--release", "tf-2.9"])
    ]
    linted = run(
        sys.executable,
        "-m",
        "ruff",
        "check",
        "--isolated",
        "--no-cache",
        *packages,
        ROOT / "generated",
    )
    assert linted.status == 0, linted.out
    (tmp_path / "user.py").write_text(
        "import numpy\n"
        "import tensorflowlite as tfl\n"
        "with tfl.TfLiteModelCreateFromFile('m') as model:\n"
        "    interpreter = tfl.TfLiteInterpreterCreate(model, None)\n"
        "tensor = tfl.TfLiteInterpreterGetInputTensor(interpreter, 0)\n"
        "first: int = tensor.dims.data[0] + tensor.bytes\n"
        "tfl.TfLiteTensorCopyFromBuffer(tensor, numpy.zeros(4), 32)\n"
        "tfl.TfLiteInterpreterInvoke(model)\n"
        "tfl.TfLiteTensorDim(tensor, 'one')\n"
        "tensor.bites\n"
        "tfl.TfLiteCustomAllocation(size=1)\n"
        "tfl.TfLiteNoSuchName\n"
    )
    search = os.pathsep.join(str(ROOT / each) for each in ("generated", "runtime"))
    checked = run(
        sys.executable,
        "-m",
        "mypy",
        "--strict",
        "user.py",
        *packages,
        cwd=tmp_path,
        env={"MYPYPATH": search},
    )
    errors = [line.split(": ")[0] for line in checked.out.splitlines() if ": error" in line]
    assert errors == [f"user.py:{line}" for line in range(8, 13)], checked.out


def test_a_standalone_package_needs_nothing_installed(tmp_path):
    package = bind(
        tmp_path,
        "int twice(int (*f)(int));",
        "int twice(int (*f)(int)) { return f(f(1)); }",
        None,
        "--standalone",
    )
    code = f"import {package.__name__} as m; print(m.twice(lambda x: x * 3))"
    assert run(sys.executable, "-S", "-E", "-c", code, cwd=tmp_path).out == "9\n"


def test_every_name_is_importable_from_the_top_and_from_any_module():
    assert set(RUNTIME_CLASSES) <= set(tflite_ffi.__all__)
    code = """
        from tensorflowlite import *
        from tensorflowlite.c_api import TfLiteTensor as moved
        print(moved is TfLiteTensor, kTfLiteOk.name, IntPointer.__name__)
    """
    assert (
        python(code, TENSORFLOWLITE_LIBRARY="/importing/loads/no/library.so")
        == "True kTfLiteOk IntPointer\n"
    )


def test_another_writer_may_make_a_shared_folder_first(tmp_path, monkeypatch):
    shared, mkdir = tmp_path / "preset", type(tmp_path).mkdir

    def just_after_another(folder, *arguments, **options):
        if folder == shared:
            os.mkdir(shared)
        mkdir(folder, *arguments, **options)

    monkeypatch.setattr(type(tmp_path), "mkdir", just_after_another)
    output.apply({shared / "release" / "a.h": b"int a;"})
    assert (shared / "release" / "a.h").read_bytes() == b"int a;"
