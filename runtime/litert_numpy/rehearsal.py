"""Learns why compiling failed, by compiling once more in a child process.

The library tells the reason only to stderr. Redirecting that here would take it from every thread,
and for good from any process that one of them starts meanwhile.
"""

from __future__ import annotations

import dataclasses
import pickle
import subprocess
import sys

import litert_c as lrt

from . import messages, native_options
from .environment import ERRORS, Environment, EnvironmentOptions, set_log_severity
from .operators import add_reader
from .options import Options

_PROGRAM = (
    "import pickle, sys; sys.path[:] = pickle.load(sys.stdin.buffer); "
    f"import {__name__} as module; module._compile_from_stdin()"
)
_PATIENCE = 120  # seconds


def log_of_compiling(
    content: memoryview,
    operators: list[str],
    folders: EnvironmentOptions,
    options: Options,
    accelerators: int,
) -> str:
    """Return the library's complaints, or nothing where no child can be started."""
    if getattr(sys, "frozen", False) or not sys.executable:
        return ""
    request = (lrt.load().path, operators, dataclasses.replace(folders, verbose=False), options)
    pieces = pickle.dumps(sys.path), pickle.dumps((*request, int(accelerators))), content
    command = [sys.executable, "-Wignore", "-c", _PROGRAM]
    try:
        done = subprocess.run(
            command, input=b"".join(pieces), capture_output=True, timeout=_PATIENCE, check=False
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return messages.complaints(done.stderr.decode(errors="replace"))


def _compile_from_stdin() -> None:
    library, operators, folders, options, accelerators = pickle.load(sys.stdin.buffer)
    content = sys.stdin.buffer.read()
    lrt.load(library)
    environment = Environment(folders)._native(accelerators)
    set_log_severity(ERRORS)
    native = native_options.build(options, accelerators, profile=False, loud=True)
    for name in operators:
        add_reader([], native, name)  # any kernel serves, since none is run
    model = lrt.LiteRtModelT()
    lrt.LiteRtCreateModelFromBuffer(environment, content, len(content), model)
    lrt.LiteRtCreateCompiledModel(environment, model, native, lrt.LiteRtCompiledModelT())
