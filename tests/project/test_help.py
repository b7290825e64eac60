import importlib.metadata
import re

import pytest

from toolkit import ROOT, bindgen, need, run

OPTIONS = {
    "generate": "-I -D -include --library --frontend --config --standalone -o --release --comments "
    "--check",
    "parse": "-I -D -include -o",
    "init": "--package --library --release --target -I --only --omit-header",
    "releases": "",
    "fetch": "NAME",
    "verify": "NAME",
    "upgrade": "--git --ref --from",
    "diff": "-include --format --uses --fail-on --accept --write-accept --git --package",
    "check-library": "PATH",
    "reference": "-o",
}


@pytest.mark.parametrize("command", OPTIONS)
def test_help_and_version(command):
    assert re.search(rf"^ +{command}\s", bindgen("--help").out, re.MULTILINE)
    done = bindgen(command, "--help")
    assert (done.status, done.err) == (0, "")
    assert done.out.startswith(f"usage: tflite-bindgen {command} ")
    assert set(OPTIONS[command].split()) <= set(re.findall(r"[\w-]+", done.out))
    assert ("--preset NAME" in done.out) == (command not in ("parse", "init"))
    assert not re.search("TfLite|LiteRT|litert|tensorflow", done.out)
    version = f"tflite-bindgen {importlib.metadata.version('tflite-bindgen')}\n"
    assert bindgen(command, "--version") == bindgen("--version") == (0, version, "")


def test_make_help_lists_every_target():
    targets = re.search(r"^\.PHONY: (.*)", (ROOT / "Makefile").read_text(), re.MULTILINE)[1]
    lines = run(need("make"), "--no-print-directory", "help", cwd=ROOT).out.splitlines()
    assert [line.split()[0] for line in lines] == targets.split()
