"""`python -m LAYER`: runs a program that imports Google's interpreter, or describes a model."""

import argparse
import importlib.util
import io
import os
import pkgutil
import runpy
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType

from .errors import ArgumentError
from .flatbuffer.loading import read_model
from .summary import describe


def launch(layer: str, install_aliases: Callable[..., None]) -> None:
    parser = argparse.ArgumentParser(
        prog=f"python -m {layer}",
        usage="%(prog)s [--tensorflow] [-m] PROGRAM [ARGUMENT ...]\n       %(prog)s MODEL",
        description=f"Run a program with {layer} in the place of tflite_runtime.interpreter and "
        "ai_edge_litert.interpreter; or print a model's signatures, operators and metadata.",
    )
    parser.add_argument(
        "--tensorflow",
        action="store_true",
        help="also stand in for tensorflow.lite, if TensorFlow is absent",
    )
    parser.add_argument("-m", action="store_true", help="PROGRAM is a module, not a script")
    parser.add_argument("command", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if not given.command:
        parser.error("name a script, a model, or a module after -m")
    sys.argv = given.command
    program = sys.argv[0]
    if not given.m and _is_model(program):
        if len(sys.argv) > 1:
            parser.error(f"{program!r} is a model, which takes no arguments")
        try:
            _print_model(program)
        except ArgumentError as error:
            parser.exit(2, f"{parser.prog}: error: {error}\n")
        return
    install_aliases(tensorflow=given.tensorflow)
    if given.m:
        if not _is_module(program):
            parser.error(f"there is no module {program!r}")
        if _is_package(program) and not _is_module(f"{program}.__main__"):
            parser.error(f"{program!r} is a package without a __main__ module, so it cannot be run")
        runpy.run_module(program, run_name="__main__", alter_sys=True)
    elif os.path.exists(program):
        _run_file(os.path.abspath(program))
    else:
        parser.error(f"there is no file {program!r}")


def _is_model(path: str) -> bool:
    if path.lower().endswith(".tflite"):
        return True
    if not os.path.isfile(path):  # reading a pipe would use the script up
        return False
    with open(path, "rb") as file:
        start = file.read(8)
    return start[4:] == b"TFL3" and b"\0" in start  # no script has a NUL


def _print_model(path: str) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    if sys.platform != "win32":
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # so that `| head` ends it quietly
    for line in describe(read_model(path, None)):
        print(line)


def _is_module(name: str) -> bool:
    parent = name.rpartition(".")[0]
    if name.startswith(".") or (parent and not _is_module(parent)):
        return False
    if parent and not hasattr(importlib.import_module(parent), "__path__"):
        return False
    return importlib.util.find_spec(name) is not None


def _is_package(name: str) -> bool:
    spec = importlib.util.find_spec(name)
    return spec is not None and spec.submodule_search_locations is not None


def _run_file(path: str) -> None:
    is_container = pkgutil.get_importer(path) is not None  # a folder or a zip file
    # Python has put the current folder first, where a program expects its own.
    if not getattr(sys.flags, "safe_path", sys.flags.isolated):
        sys.path[:1] = [] if is_container else [os.path.dirname(os.path.realpath(path))]
    if is_container or path.endswith(".pyc"):
        runpy.run_path(path, run_name="__main__")
        return
    # `run_path` cannot leave `argv[0]` as typed while `__file__` is absolute, as Python does.
    module = sys.modules["__main__"] = ModuleType("__main__")
    module.__file__ = path
    exec(compile(Path(path).read_bytes(), path, "exec"), vars(module))  # noqa: S102
