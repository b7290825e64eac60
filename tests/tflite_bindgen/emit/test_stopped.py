"""The generator is killed, or meets files that it must not take."""

import os
import re
import signal
import sys

import pytest

from tflite_bindgen.emit import output
from toolkit import CASES, DATA, bindgen, run, snapshot

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs fork and POSIX signals")

REFUSED = "pkg is incomplete|No module named 'pkg'"
KILLED_AT_STEP = """
import os, pathlib, sys
from tflite_bindgen.emit import output
replace, steps = os.replace, iter(range(99))
def dying(*paths):
    if next(steps) == int(sys.argv[2]):
        os.kill(os.getpid(), 9)
    replace(*paths)
os.replace = dying
output.apply(output.plan(pathlib.Path(sys.argv[1]), eval(sys.argv[3])))
"""


def version(number, *modules):
    texts = {"__init__": "from . import a, b"} | dict.fromkeys(modules, f"n = {number}")
    return {f"{name}.py": f"# {output.MARKER}\n{text}\n" for name, text in texts.items()}


@on_linux
@pytest.mark.parametrize("is_first", [False, True])
def test_a_killed_write_leaves_a_whole_package_or_one_that_refuses(tmp_path, is_first):
    old, new = version(1, "a", "b", "gone"), version(2, "a", "b")
    for step in range(99):
        package = tmp_path / str(step) / "pkg"
        if not is_first:
            output.apply(output.plan(package, old))
        status = run(sys.executable, "-c", KILLED_AT_STEP, package, step, new).status
        code = "import pkg; print(pkg.a.n, pkg.b.n)"
        imported = run(sys.executable, "-BS", "-c", code, cwd=package.parent)
        assert imported.out in ("1 1\n", "2 2\n") or re.search(REFUSED, imported.err)
        if not status:
            break
        assert status == -signal.SIGKILL
        left = {f"left over: {path}" for path in package.parent.rglob(".*")}
        assert left
        assert left <= set(output.drift(package, new))
        output.apply(output.plan(package, new))
        assert sorted(snapshot(package)) == sorted([*new, "FILES.txt"])
        assert not output.drift(package, new)
        assert os.listdir(package.parent) == ["pkg"]
    assert step > 3


@pytest.mark.parametrize("has_folder", [False, True])
def test_a_first_write_never_shows_a_bare_folder_or_an_empty_init(tmp_path, has_folder):
    package, seen = tmp_path / "pkg", set()
    if has_folder:
        package.mkdir()

    def look(*_):
        init = package / "__init__.py"
        seen.add(init.stat().st_size > 0 if init.exists() else package.exists() == has_folder)

    changes = output.plan(package, version(1, "a", "b"))
    sys.setprofile(look)  # at every call and return
    try:
        output.apply(changes)
    finally:
        sys.setprofile(None)
    assert seen == {True}


def test_a_listed_file_without_the_mark_is_the_users(tmp_path):
    package = tmp_path / "out"
    bindgen("generate", DATA / "mixer.h", "-o", package)
    for name in ("mixer.py", ".mixer.py.2024.old"):
        (package / name).write_text("mine")
    before, refused = snapshot(package), bindgen("generate", DATA / "mixer.h", "-o", package)
    assert (refused.status, snapshot(package)) == (2, before)
    assert "mixer.py: tflite-bindgen did not write this" in refused.err
    assert bindgen("generate", CASES / "varargs.h", "-o", package).status == 0
    assert (package / "mixer.py").read_text() == "mine"
    assert (package / ".mixer.py.2024.old").read_text() == "mine"
