"""The generator is killed, or meets files that it must not take."""

import mmap
import os
import re
import signal
import subprocess
import sys

import pytest

from tflite_bindgen.emit import output
from tflite_bindgen.model import validation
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


TAKES_A_TURN = """
import errno, fcntl, hashlib, pathlib, sys, tempfile, types
def locking(handle, mode, length):
    try:
        fcntl.flock(handle, mode)
    except BlockingIOError:
        raise OSError(errno.EACCES, "Permission denied") from None
sys.modules["msvcrt"] = types.SimpleNamespace(
    locking=locking, LK_NBLCK=fcntl.LOCK_EX | fcntl.LOCK_NB, LK_UNLCK=fcntl.LOCK_UN
)
sys.platform = sys.argv[2]
from tflite_bindgen.support.locking import turn_at
with turn_at(pathlib.Path(sys.argv[1]), lambda _: print("waits", flush=True), create=True):
    print("has it", flush=True)
    sys.stdin.read()
"""


@on_linux
@pytest.mark.parametrize("platform", ["linux", "win32"])
def test_the_second_waits_until_the_first_is_killed(tmp_path, platform):
    """Windows' call is played by a stand-in."""

    def start():
        return subprocess.Popen(
            [sys.executable, "-c", TAKES_A_TURN, tmp_path / "new", platform],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"TMPDIR": str(tmp_path)},
        )

    with start() as first:
        assert first.stdout.readline() == b"has it\n"
        with start() as second:
            said = second.stdout.readline()
            first.kill()
            assert (said, second.communicate()[0]) == (b"waits\n", b"has it\n")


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


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-32", "latin-1"])
def test_a_preset_that_is_not_utf8(tmp_path, encoding):
    (tmp_path / "p.toml").write_text('defines = ["NAME=café"]\n', encoding=encoding)
    done = bindgen(
        "generate", DATA / "mixer.h", "-o", tmp_path / "o", "--config", tmp_path / "p.toml"
    )
    assert done.status == 2
    assert "p.toml:1: the file is not UTF-8" in done.err


STOPPED_AT_FORK = """
import os, signal, sys, time
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
from tflite_bindgen import cli, frontends
from tflite_bindgen.frontends import pycparser
pycparser.parse = lambda *_: time.sleep(60)
number = int(sys.argv.pop())
os.register_at_fork(after_in_parent=lambda: os.kill(os.getpid(), number))
sys.exit(cli.main())
"""


def ends_with_all_its_children(*command):
    """The output closes only when every process that inherited it has ended."""
    with subprocess.Popen(
        [sys.executable, "-c", *map(str, command)], stdout=subprocess.PIPE, start_new_session=True
    ) as process:
        try:
            process.communicate(timeout=20)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            raise
    return process.returncode


@on_linux
@pytest.mark.parametrize(("number", "status"), [(15, 2), (2, 2), (9, -9)])
def test_a_signal_at_the_fork_ends_parent_and_child(tmp_path, number, status):
    command = ["generate", DATA / "mixer.h", "-o", tmp_path / "o", "--frontend=pycparser"]
    assert ends_with_all_its_children(STOPPED_AT_FORK, *command, number) == status


@on_linux
def test_a_fetching_tool_ends_with_us(tmp_path):
    os.mkfifo(tmp_path / "held")
    code = "import sys; from tflite_bindgen.releases.commands import run\n"
    code += "run(sys.argv[1:], given=b'\\n')"
    tool = ["sh", "-c", 'read _; exec > "$0"; (sleep 20; echo outlived) & wait', tmp_path / "held"]
    process = subprocess.Popen([sys.executable, "-c", code, *tool])
    with process, (tmp_path / "held").open() as held:
        process.kill()
        assert held.read() == ""


@on_linux
def test_the_parsers_memory_limit_leaves_out_what_its_parent_holds(tmp_path):
    with mmap.mmap(-1, validation.MAX_PARSE_BYTES, flags=mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS):
        assert bindgen("generate", DATA / "mixer.h", "-o", tmp_path / "out").status == 0
