"""The parser's process: its limits, and that none is left behind."""

import mmap
import multiprocessing
import os
import signal
import subprocess
import sys

import pytest

from tflite_bindgen import frontends
from tflite_bindgen.frontends import isolation
from tflite_bindgen.model import validation
from tflite_bindgen.model.targets import TARGETS, host_name
from tflite_bindgen.support.errors import BindgenError
from toolkit import DATA, bindgen

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs fork and POSIX signals")

STOPPED_AT_FORK = """
import os, signal, sys, time
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
from tflite_bindgen import cli, frontends
from tflite_bindgen.frontends import pycparser
pycparser.parse = lambda *_: time.sleep(60)
number, forks = int(sys.argv.pop()), iter(range(1, 99))
os.register_at_fork(after_in_parent=lambda: next(forks) == 3 and os.kill(os.getpid(), number))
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
def test_a_signal_at_the_fork_ends_the_parent_and_all_its_children(tmp_path, number, status):
    command = ["generate", DATA / "mixer.h", "-o", tmp_path / "o", "--frontend=pycparser"]
    assert ends_with_all_its_children(STOPPED_AT_FORK, *command, "--target=all", number) == status


@on_linux
def test_the_parsers_memory_limit_leaves_out_what_its_parent_holds(tmp_path):
    with mmap.mmap(-1, validation.MAX_PARSE_BYTES, flags=mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS):
        assert bindgen("generate", DATA / "mixer.h", "-o", tmp_path / "out").status == 0


def test_a_spawned_parser_answers_as_a_forked_one(monkeypatch):
    """Outside of Linux it is always spawned."""
    request = frontends.Request((DATA / "mixer.h",))
    expected = frontends.parse(request, [host_name()])
    monkeypatch.setattr(isolation, "_Process", multiprocessing.get_context("spawn").Process)
    assert frontends.parse(request, [host_name()]) == expected


def test_a_parse_that_takes_too_long_is_ended(monkeypatch):
    monkeypatch.setattr(validation, "MAX_PARSE_SECONDS", 0)
    with pytest.raises(BindgenError, match="parsing took more than the limit"):
        frontends.parse(frontends.Request((DATA / "mixer.h",)), list(TARGETS))
    assert multiprocessing.active_children() == []


@on_linux
def test_it_works_where_sigchld_is_ignored(tmp_path):
    code = "import signal, sys; signal.signal(signal.SIGCHLD, signal.SIG_IGN)\n"
    code += "from tflite_bindgen import cli; sys.exit(cli.main())"
    assert ends_with_all_its_children(code, "parse", DATA / "mixer.h", "-o", tmp_path / "a") == 0
