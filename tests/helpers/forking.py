"""Runs programs that begin alike, each in a process of its own, and pays for the beginning once."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

from toolkit import ROOT

# A child leaves the loop, and then ends as any program does, so a crash at exit shows too.
_PARENT = """
import gc as _gc, json as _json, os as _os, sys as _sys
_gc.freeze()  # so that a child's collections are quick
for _line in _sys.stdin:
    _code, _environment, _folder = _json.loads(_line)
    if not (_child := _os.fork()):
        _os.environ.update(_environment)
        for _stream in (1, 2):
            _os.dup2(_os.open(f"{_folder}/{_stream}", _os.O_WRONLY | _os.O_CREAT), _stream)
        exec(_code)
        break
    print(_os.waitpid(_child, 0)[1], flush=True)
"""


@contextlib.contextmanager
def after(prelude, **environment):
    """Give a function like `toolkit.python`. The prelude must print nothing and load no library."""
    folders = ("tests/helpers", "examples", "generated", "runtime")
    environment |= {
        "PYTHONPATH": os.pathsep.join(str(ROOT / each) for each in folders),
        "OPENBLAS_NUM_THREADS": 1,  # threads do not survive a fork
    }
    with subprocess.Popen(
        [sys.executable, "-Xfaulthandler", "-c", prelude + _PARENT],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env=os.environ | _as_text(environment),
    ) as parent:

        def python(code, **more):
            with tempfile.TemporaryDirectory() as folder:
                request = json.dumps([textwrap.dedent(code), _as_text(more), folder])
                print(request, file=parent.stdin, flush=True)
                status = parent.stdout.readline()
                assert status, "the prelude failed"
                assert status == "0\n", Path(folder, "2").read_text(errors="replace")
                return Path(folder, "1").read_text()

        yield python


def _as_text(environment):
    return {name: str(value) for name, value in environment.items()}


@contextlib.contextmanager
def checking(prelude, cases, **settings):
    """Yield a function that runs one of `cases` to its end, with freed memory spoiled."""
    # Without its cache, glibc's malloc spoils small blocks too.
    strict = {"GLIBC_TUNABLES": "glibc.malloc.tcache_count=0", "MALLOC_PERTURB_": 165}
    with after(prelude, **strict, **settings) as child:

        def check(case, **environment):
            code = f"{textwrap.dedent(cases[case])}gc.collect()\nprint('done')"
            assert child(code, **environment) == "done\n"

        yield check
