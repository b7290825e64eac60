import os
import shutil
import sys
from unittest import mock

import pytest

from tflite_bindgen.support import paths
from toolkit import ROOT, bindgen, need, run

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


SMALL_PRESET = """
[source]
package = "tensorflowlite"
roots = { tf = "tensorflow/lite", litert = "tflite" }
version_header = "version.h"
headers = ["c/c_api.h", "c/common.h"]
"""


class Checkout:
    """A copy of the project's data. Calling it runs the command on that, in this process."""

    command = (sys.executable, "-m", "tflite_bindgen")

    def __init__(self, root, *copied):
        self.root = root
        root.mkdir()
        self._copy(*copied)
        (root / "runtime").symlink_to(ROOT / "runtime")
        search = (str(root / each) for each in ("generator", "generated", "runtime"))
        self.environment = {"PYTHONPATH": os.pathsep.join(search), "TFLITE_BINDGEN_CACHE": ""}

    def _copy(self, *parts):
        for part in parts:
            ignored = shutil.ignore_patterns("include", "lib")
            shutil.copytree(ROOT / part, self.root / part, ignore=ignored)

    def add_generator(self):
        """With that, `command` runs here in a process of its own, given `environment`."""
        self._copy("generator", "templates", "headers/sysroot")

    def __call__(self, *arguments, **environment):
        variables = self.environment | {name: str(value) for name, value in environment.items()}
        places = {"HEADERS": self.root / "headers", "GENERATED": self.root / "generated"}
        with mock.patch.dict(os.environ, variables), mock.patch.multiple(paths, **places):
            return bindgen(*arguments)


@pytest.fixture
def whole_checkout(tmp_path):
    """With the real presets and their releases, which take seconds to generate."""
    return Checkout(tmp_path / "check out", "generated", "headers")


@pytest.fixture
def checkout(tmp_path):
    """With one small preset, `tflite`, which has no release yet."""
    made = Checkout(tmp_path / "check out")
    for folder in ("generated", "headers/tflite"):
        (made.root / folder).mkdir(parents=True)
    (made.root / "headers/tflite/preset.toml").write_text(SMALL_PRESET)
    (made.root / "headers/default.txt").write_text("tflite\n")
    return made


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
