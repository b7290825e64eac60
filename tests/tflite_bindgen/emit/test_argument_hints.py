"""mypy accepts the calls that work: on a transparent union, and on a callback with `()`."""

import re
import sys

from toolkit import ROOT, bindgen, run

HEADER = """
typedef struct { int x; } point;
typedef union __attribute__((transparent_union)) { point *at; void (*then)(int); } either;
typedef union __attribute__((transparent_union)) { int whole; unsigned raw; } dial;
typedef int (*any)();
void go(either to); void turn(dial by); void on(any f);
"""
USER = """\
import ctypes
import lib

lib.go(lib.either()), lib.go(lib.point()), lib.go(None), lib.go(lambda code: None)
lib.turn(3), lib.turn(lib.dial(whole=3))
lib.turn("three")  # wrong
lib.go(1.5)  # wrong
lib.any(lambda code: code)  # wrong
lib.any(ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int)(abs))
lib.any(lambda: 1).call(1, 2.0), lib.any(lambda: 1)(1, 2.0)
"""


def test_mypy_rejects_only_the_wrong_calls(tmp_path):
    (tmp_path / "lib.h").write_text(HEADER)
    (tmp_path / "user.py").write_text(USER)
    assert bindgen("generate", tmp_path / "lib.h", "-o", tmp_path / "lib").status == 0
    command = [sys.executable, "-m", "mypy", "--disable-error-code=func-returns-value", "user.py"]
    found = run(*command, cwd=tmp_path, env={"MYPYPATH": ROOT / "runtime", "PYTHONPATH": ""}).out
    assert sorted(set(re.findall(r"(\S+): error", found))) == [
        "user.py:6",
        "user.py:7",
        "user.py:8",
    ], found
