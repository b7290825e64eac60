"""The command line: arguments and exit codes."""

from __future__ import annotations

import atexit
import gc
import importlib
import io
import os
import re
import signal
import sys
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from . import __version__
from .model import choice, flags
from .model.targets import TARGETS
from .support import paths
from .support.console import FAILED, notify
from .support.dependencies import how_to_get
from .support.errors import BindgenError

_VERSION = f"tflite-bindgen {__version__}"
_PRESET = "the preset in headers/NAME/, and its releases"
_EVERY_PRESET = {"diff": "each that has both sides", "upgrade": "each that the source has"}
_FLAGS = (
    "A build's other flags can be pasted too, such as -isystem, -U, -std=, -pthread, -fPIC, -O2 "
    "and warnings; one that changes layouts or calls, or is unknown, is refused."
)
_TAKE_FLAGS = ("generate", "parse", "diff", "reference", "upgrade", "init")
_EPILOG = "exit status: 0 done or nothing found, 1 a finding, 2 could not do it"


def _add_list(parser: ArgumentParser, flag: str, metavar: str, purpose: str, **more: Any) -> None:
    """Add an option that may be repeated."""
    parser.add_argument(flag, metavar=metavar, help=purpose, action="append", default=[], **more)


def _add_flags(parser: ArgumentParser) -> None:
    """Describe a build's flags. `parse_arguments` reads them, since argparse cannot."""
    parser.epilog = f"{_FLAGS} {_EPILOG}"
    purpose = "search DIR for includes, and bind the headers found there"
    _add_list(parser, "-I", "DIR", purpose, dest="include_dirs", type=Path)
    _add_list(parser, "-D", "NAME[=VALUE]", "define a macro", dest="defines")
    purpose = (
        "read FILE before the headers, without binding it: a path, or a name on the include path"
    )
    _add_list(parser, "-include", "FILE", purpose, dest="includes")


def _add_choice(parser: ArgumentParser) -> None:
    purpose = "bind only the names that match, and what they need; repeatable"
    _add_list(parser, "--only", "GLOB", purpose)
    _add_list(parser, "--omit", "GLOB", "do not bind the names that match; repeatable")
    _add_list(parser, "--only-header", "GLOB", "as --only, by header", dest="only_headers")
    _add_list(parser, "--omit-header", "GLOB", "as --omit, by header", dest="omit_headers")


def _add_preprocessing(parser: ArgumentParser) -> None:
    _add_flags(parser)
    _add_choice(parser)
    add = parser.add_argument
    add(
        "--compiler",
        metavar="NAME[-VERSION]",
        help="parse as gcc, clang or msvc would, as in gcc-14; "
        "default: the preset's, or gcc for Linux, clang for macOS and Android, msvc for Windows",
    )
    add("--config", metavar="PRESET.toml", type=Path, help="use the preset in this file")


def _add_parsing(parser: ArgumentParser, count: str, default_targets: str) -> None:
    add = parser.add_argument
    add("headers", metavar="HEADER", nargs=count, type=Path, help="a C header")
    _add_preprocessing(parser)
    add("--frontend", choices=("clang", "pycparser"), default="clang", help="default: clang")
    _add_targets(parser, default_targets)


def _add_targets(parser: ArgumentParser, default: str) -> None:
    purpose = f"one of %(choices)s; repeatable; default: {default}"
    _add_list(parser, "--target", "TARGET", purpose, dest="targets", choices=(*TARGETS, "all"))


def _add_generate(parser: ArgumentParser) -> None:
    _add_parsing(parser, "*", "this machine's")
    add = parser.add_argument
    add(
        "-o",
        "--output",
        metavar="PACKAGE_DIR",
        type=Path,
        help="the package's folder, whose last part is its import name; "
        "default for a release: the checked-in package",
    )
    _add_list(parser, "--library", "NAME_OR_PATH", "the shared library to load; repeatable")
    add("--standalone", action="store_true", help="carry a copy of tflite_ffi in the package")
    add("--release", metavar="NAME", help="a recorded release; default: the checked-in one")
    add(
        "--comments",
        action="store_true",
        help="fetch a release's headers, for their comments as docstrings",
    )
    add("--check", action="store_true", help="write nothing; exit 1 on drift or stale files")


def _add_parse(parser: ArgumentParser) -> None:
    _add_parsing(parser, "+", "all that the headers parse for")
    parser.add_argument(
        "-o", "--output", metavar="api.json", type=Path, required=True, help="the file to write"
    )


def _add_names(parser: ArgumentParser) -> None:
    parser.add_argument("names", metavar="NAME", nargs="*", help="a recorded release; default: all")


def _add_verify(parser: ArgumentParser) -> None:
    _add_names(parser)
    parser.add_argument(
        "--allow-none", action="store_true", help="succeed even if no source can be reached"
    )


def _add_init(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", metavar="DIR", type=Path, help="the project's folder")
    add("headers", metavar="HEADER", nargs="+", type=Path, help="a C header")
    add("--package", metavar="NAME", required=True, help="the import name")
    purpose = "the shared library: a name to load, or a file to ship in the package; repeatable"
    _add_list(parser, "--library", "LIBRARY", purpose, required=True)
    add("--release", metavar="NAME", help="what to call the first release; default: NAME-0")
    _add_preprocessing(parser)
    _add_targets(parser, "this machine's")


def _add_upgrade(parser: ArgumentParser) -> None:
    add = parser.add_argument
    source = parser.add_mutually_exclusive_group(required=True).add_argument
    add("name", metavar="NAME", help="what to call the release, as FAMILY-VERSION")
    source("--git", metavar="URL", help="a repository that has the headers")
    source("--from", dest="local", metavar="DIR", type=Path, help="a source tree or include folder")
    source("--npm", metavar="PACKAGE@VERSION", help="an npm package that has the headers")
    source("--apt", metavar="PACKAGE/SUITE", help="a Debian package that has the headers")
    add("--ref", metavar="TAG", help="the tag, branch or commit, with --git")
    add("--note", default="", help="a remark to keep in the pin")
    add(
        "--library-versions",
        nargs=2,
        metavar=("OLDEST", "NEWEST"),
        help="the library versions that the release fits; default: what its sources report",
    )
    add(
        "--check-in",
        action=BooleanOptionalAction,
        help="make it the checked-in package; default: unless it is older",
    )
    _add_targets(parser, "those of NAME's record, or else of the checked-in release's")
    _add_flags(parser)


def _add_diff(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "old",
        metavar="OLD",
        help="a recorded release, an api.json, a header, a source tree or include folder; "
        "with --git also a tag, branch or commit, as REF or REF:PATH",
    )
    add("new", metavar="NEW", help="likewise")
    add("--git", metavar="URL", help="a repository, remote or local, that has the sides")
    formats = ("text", "markdown", "json", "github")
    add("--format", choices=formats, default="text", help="default: text")
    add(
        "--fail-on",
        choices=("break", "review", "safe", "used", "never"),
        default="break",
        help="exit 1 on a verdict this grave or graver, or on a broken use; default: break",
    )
    add("--accept", metavar="FILE", type=Path, help="a TOML file of accepted findings")
    add("--write-accept", metavar="FILE", type=Path, help="add today's findings to such a file")
    purpose = "list the broken uses in this Python file or folder; repeatable"
    _add_list(parser, "--uses", "PATH", purpose, type=Path)
    add(
        "--package",
        metavar="NAME",
        help="the package to compare, by the name that code imports; "
        "default: each that has both sides",
    )
    _add_preprocessing(parser)


def _add_check_library(parser: ArgumentParser) -> None:
    add, default = parser.add_argument, "default: the library that the package would load"
    add("path", metavar="PATH", nargs="?", type=Path, help=default)
    add("--release", metavar="NAME", help="exit 1 unless the library is of this release")
    add("--format", choices=("text", "json"), default="text", help="default: text")


def _add_reference(parser: ArgumentParser) -> None:
    _add_parsing(parser, "*", "this machine's")
    add = parser.add_argument
    add("-o", "--output", metavar="DIR", type=Path, required=True, help="the folder of the site")
    add("--release", metavar="NAME", help="default: the checked-in release")
    add("--all", action="store_true", help="every preset, each in a folder, behind one front page")
    add("--fetch", action="store_true", help="fetch the pinned headers and libraries if possible")
    purpose = "show what this shared library exports, or each in this folder; repeatable"
    _add_list(parser, "--library", "PATH", purpose, type=Path)
    add("--package", metavar="NAME", help="the import name, with HEADER; default: the header's")


def build_parser() -> ArgumentParser:
    description = "Generate ctypes bindings for a preset's library, or for any C header."
    top = ArgumentParser(prog="tflite-bindgen", description=description, epilog=_EPILOG)
    top.add_argument("--version", action="version", version=_VERSION)
    commands = top.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def command(name: str, module: str, purpose: str) -> ArgumentParser:
        """`module` is the one in commands/ that has the function of this name."""
        parser = commands.add_parser(name, help=purpose, description=purpose, epilog=_EPILOG)
        parser.set_defaults(module=module)
        parser.add_argument("--version", action="version", version=_VERSION)
        if name not in ("parse", "init"):
            default = _EVERY_PRESET.get(name, "the one that headers/default.txt names")
            parser.add_argument("--preset", metavar="NAME", help=f"{_PRESET}; default: {default}")
        return parser

    purpose = "Write a ctypes package from headers, an api.json or a recorded release."
    _add_generate(command("generate", "generate", purpose))
    _add_parse(command("parse", "generate", "Save the API of headers as api.json."))
    purpose = "Start a project: a preset, a first release, a package and its pyproject.toml."
    _add_init(command("init", "init", purpose))
    command("releases", "releases", "List the recorded releases, oldest first.")
    purpose = "Fetch the pinned files of releases, and verify their hashes."
    _add_names(command("fetch", "releases", purpose))
    purpose = "Parse the releases that can be fetched, and hold them against their records."
    _add_verify(command("verify", "releases", purpose))
    purpose = "Fetch, pin and record a release, regenerate, and print the diff."
    _add_upgrade(command("upgrade", "upgrade", purpose))
    _add_diff(command("diff", "diff", "Say what changed between two APIs, and what that breaks."))
    purpose = "List what works, is adapted and is refused with a shared library."
    _add_check_library(command("check-library", "upgrade", purpose))
    purpose = "Write a browsable reference as a static site."
    _add_reference(command("reference", "reference", purpose))
    return top


def parse_arguments(words: Sequence[str]) -> Namespace:
    """Parse a command line, among whose words a build's flags may stand anywhere."""
    if not words or words[0] not in _TAKE_FLAGS:
        return build_parser().parse_args(words)
    ours: list[str] = []
    found: list[str] = []
    rest = iter(words)
    for word in rest:
        if word == "--":
            ours += [word, *rest]
        elif re.match(r"-(?!h$)[^-o]|--(std=|param|coverage)", word) and ours[-1] != "--note":
            found += flags.take(word, rest)
            if word.startswith("-l"):
                notify(f"{word} is passed over: --library, or the preset, names what to load")
        else:
            ours.append(word)
    arguments = build_parser().parse_args(ours)
    arguments.include_dirs = list(map(Path, flags.values(found, "-I")))
    arguments.includes = flags.values(found, "-include")
    arguments.flags = [each for each in found if not each.startswith(("-I", "-include"))]
    arguments.bind = {key: globs for key in choice.KEYS if (globs := vars(arguments).get(key))}
    is_of_release = words[0] in ("generate", "reference") and not arguments.headers
    if is_of_release and (found or arguments.bind):
        raise BindgenError(
            "a build's flags, --only and --omit go with HEADER...; "
            "a release is generated from its record"
        )
    return arguments


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    if argv is None:
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that writes are undone
        # Nearly all that a command allocates lives to its end, so collecting only costs time.
        gc.disable()
        atexit.register(gc.freeze)
    try:
        arguments = parse_arguments(sys.argv[1:] if argv is None else argv)
        module = importlib.import_module(f"{__package__}.commands.{arguments.module}")
        with paths.in_project(paths.nearest_project()):
            status: int = getattr(module, arguments.command.replace("-", "_"))(arguments)
        sys.stdout.flush()
        return status
    except BindgenError as error:
        notify(f"tflite-bindgen: {error}")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        problem = f"{error.filename}: {error.strerror}" if error.filename else error
        notify(f"tflite-bindgen: {problem}")
    except KeyboardInterrupt:
        notify("tflite-bindgen: interrupted")
    except Exception as error:  # noqa: BLE001 - a bug, which must not read as a finding
        if isinstance(error, ModuleNotFoundError) and (
            advice := how_to_get(error.name, "frontend" in arguments)
        ):
            notify(f"tflite-bindgen: {advice}")
            return FAILED
        # Python's own status for a crash is 1, which would read as a finding.
        if os.environ.get("TFLITE_BINDGEN_DEBUG"):
            sys.excepthook(type(error), error, error.__traceback__)
            return FAILED
        cause = str(error).strip().splitlines()[-1:] or [""]
        notify(
            f"tflite-bindgen: internal error: {type(error).__name__}: {cause[0]} "
            "(TFLITE_BINDGEN_DEBUG=1 shows where)"
        )
    return FAILED
