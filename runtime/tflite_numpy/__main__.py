"""`python -m tflite_numpy SCRIPT`: runs a program that imports Google's interpreter on ours."""

import argparse
import importlib.util
import os
import runpy
import sys

from .aliases import install_aliases


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m tflite_numpy",
        usage="%(prog)s [-m] PROGRAM [ARGUMENT ...]",
        description="Run a program with tflite_numpy in the place of tflite_runtime.interpreter, "
        "ai_edge_litert.interpreter and, where TensorFlow is absent, tensorflow.lite.",
    )
    parser.add_argument("-m", action="store_true", help="PROGRAM is a module, not a script")
    parser.add_argument("command", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if not given.command:
        parser.error("name a script, or a module after -m")
    sys.argv = given.command
    program = sys.argv[0]
    if given.m:
        if not importlib.util.find_spec(program.partition(".")[0]):
            parser.error(f"there is no module {program!r}")
        install_aliases()
        runpy.run_module(program, run_name="__main__", alter_sys=True)
        return
    if not os.path.exists(program):
        parser.error(f"there is no file {program!r}")
    # Python has put the current folder first, where a script expects its own.
    if not getattr(sys.flags, "safe_path", sys.flags.isolated):
        sys.path[0] = os.path.dirname(os.path.realpath(program))
    install_aliases()
    runpy.run_path(program, run_name="__main__")


if __name__ == "__main__":
    main()
