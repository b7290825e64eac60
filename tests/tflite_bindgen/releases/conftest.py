import os
import shutil
import sys

import pytest

from toolkit import ROOT, need, run

HEADERS = {
    "c/c_api.h": '#include "{root}/core/c/c_api.h"\n',
    "core/c/c_api.h": (
        "// Upstream's words.\ntypedef struct TfLiteModel TfLiteModel;\n"
        "const char *TfLiteVersion(void);\n"
    ),
    "version.h": (
        "#define TF_MAJOR_VERSION 2\n#define TF_MINOR_VERSION 30\n#define TF_PATCH_VERSION 1\n"
    ),
    "unrelated.h": "",
}


@pytest.fixture
def checkout(tmp_path):
    """A copy of the project, with the command that works on it."""
    folder = tmp_path / "check out"
    for part in ("generator", "generated", "runtime", "templates", "headers"):
        shutil.copytree(
            ROOT / part,
            folder / part,
            ignore=shutil.ignore_patterns("include", "lib"),
        )

    class Checkout:
        root = folder
        command = (sys.executable, "-m", "tflite_bindgen")
        environment = {  # noqa: RUF012
            "PYTHONPATH": os.pathsep.join(
                str(folder / each) for each in ("generator", "generated", "runtime")
            ),
            "TFLITE_BINDGEN_CACHE": "",
        }

        def __call__(self, *arguments, **environment):
            done = run(*self.command, *arguments, env=self.environment | environment)
            assert "Traceback" not in done.err
            assert "internal error" not in done.err
            return done

    return Checkout()


@pytest.fixture
def upstream(tmp_path):
    """Makes a repository with a small tree in TfLite's layout, tagged v1."""

    def make(root="tflite", **changed):
        folder = tmp_path / "up stream"
        for name, text in (HEADERS | changed).items():
            (folder / root / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / root / name).write_text(text.replace("{root}", root))
        git = [
            need("git"),
            "-C",
            folder,
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.invalid",
        ]
        for command in (
            "init -q",
            "config uploadpack.allowFilter true",
            "config uploadpack.allowAnySHA1InWant true",
            "add .",
            "commit -qm tree",
            "tag -f v1",
        ):
            assert run(*git, *command.split()).status == 0
        return folder

    return make
