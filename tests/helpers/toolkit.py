"""What the tests share: running the command, gcc and Python, and finding real inputs."""

import contextlib
import gc
import importlib.util
import io
import itertools
import os
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import NamedTuple

import pytest

from tflite_bindgen import cli
from tflite_bindgen.model.targets import host_name
from tflite_bindgen.releases.catalog import Catalog
from tflite_bindgen.releases.fetch import is_fetched

ROOT = Path(__file__).resolve().parents[2]
CASES = ROOT / "tests" / "data" / "cases"
DATA = ROOT / "tests" / "data"
RELEASES = [release.name for release in Catalog().all()]
UNREACHED = ROOT / "build" / "unreached.txt"
"""What `make test` was told by the sources that it tried in vain."""
_numbers = itertools.count()


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


def bindgen(*arguments):
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        gc.disable()  # as the command does in a process of its own
        try:
            status = cli.main([str(each) for each in arguments])
        except SystemExit as stop:
            status = stop.code
        finally:
            gc.enable()
    assert "internal error" not in err.getvalue(), err.getvalue()
    return Outcome(status, out.getvalue(), err.getvalue())


def run(*command, env=None, **options):
    environment = {**os.environ, **{key: str(value) for key, value in (env or {}).items()}}
    done = subprocess.run(
        [str(each) for each in command],
        capture_output=True,
        text=True,
        env=environment,
        check=False,
        **options,
    )
    return Outcome(done.returncode, done.stdout, done.stderr)


def python(code, *path, **environment):
    """Run code in a process of its own, where a crash is a failed test; return what it prints."""
    own = ("tests/helpers", "examples", "generator", "generated", "runtime")
    search = os.pathsep.join(map(str, [*path, *(ROOT / each for each in own)]))
    done = run(
        sys.executable,
        "-Xfaulthandler",
        "-c",
        textwrap.dedent(code),
        env={"PYTHONPATH": search, **environment},
    )
    assert done.status == 0, done.err
    return done.out


def need(program):
    return shutil.which(program) or pytest.skip(f"{program} is not installed")


def gcc(*arguments):
    done = run(need("gcc"), "-w", "-Wno-psabi", "-Wno-packed-bitfield-compat", *arguments)
    assert done.status == 0, done.err


def c_prints(folder, source, *flags):
    """Return the lines that a C program prints."""
    (folder / "probe.c").write_text("#include <stddef.h>\n#include <stdio.h>\n" + source)
    gcc(*flags, folder / "probe.c", "-o", folder / "probe")
    return run(folder / "probe").out.splitlines()


def fresh_name():
    return f"bound{next(_numbers)}"


def load_package(folder):
    sys.path.insert(0, str(folder.parent))
    try:
        importlib.invalidate_caches()
        return importlib.import_module(folder.name)
    finally:
        sys.path.remove(str(folder.parent))


def generate(folder, *arguments):
    """Generate a package under a new name, and import it."""
    package = folder / fresh_name()
    done = bindgen("generate", *arguments, "-o", package)
    assert done.status == 0, done.err
    return load_package(package)


def bind(folder, header, source=None, preset=None, *flags):
    """Bind a header given as text, with a library compiled from `source`."""
    name = fresh_name()
    (folder / "api.h").write_text(textwrap.dedent(header), encoding="utf-8")
    if source is not None:
        (folder / "api.c").write_text(
            '#include "api.h"\n' + textwrap.dedent(source), encoding="utf-8"
        )
        gcc("-shared", "-fPIC", "-pthread", folder / "api.c", "-o", folder / f"lib{name}.so")
        flags += ("--library", folder / f"lib{name}.so")
    if preset is not None:
        (folder / "preset.toml").write_text(textwrap.dedent(preset))
        flags += ("--config", folder / "preset.toml")
    return generate(folder, folder / "api.h", *flags)


def folder_of(package):
    return Path(package.__file__).parent


def report_of(package):
    return (folder_of(package) / "REPORT.md").read_text(encoding="utf-8")


def snapshot(folder):
    files = (
        path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts
    )
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def why_not_fetched(release, complaints):
    for line in complaints.splitlines():
        if cause := line.partition(f"{release.name}: cannot reach ")[2]:
            return f"the {release.pin.kind} source of {release.name} is out of reach: {cause}"
    return f"the headers of {release.name} are not fetched; run make test"


def fetched(name, catalog=None):
    release = (catalog or Catalog()).get(name)
    if not is_fetched(release):
        complaints = UNREACHED.read_text(errors="replace") if UNREACHED.is_file() else ""
        pytest.skip(why_not_fetched(release, complaints))
    return release


def old_library():
    if not Catalog().get("tf-2.9").library_path(host_name()):
        pytest.skip(f"tf-2.9 has no library for {host_name()}")
    return fetched("tf-2.9").library_path(host_name())


def model(name):
    path = ROOT / "build" / "models" / f"{name}.tflite"
    return (
        path if path.is_file() else pytest.skip("the trained models are not fetched; run make test")
    )


def google():
    """Return Google's interpreter module. One that is installed and fails to import is an error."""
    if importlib.util.find_spec("ai_edge_litert"):
        return importlib.import_module("ai_edge_litert.interpreter")
    reason = "is not installed; run make test"
    if sys.version_info >= (3, 15):
        reason = "has no wheel for Python {}.{}".format(*sys.version_info)
    pytest.skip(f"ai-edge-litert {reason}", allow_module_level=True)


LITERT_LIBRARIES = (
    "ai-edge-litert-2.1.6",
    "ai-edge-litert-2.2.0",
    "ai-edge-litert-2.3.0",
    "ai-edge-litert",
    "litert-lm-api",
)
"""Those without a version are the installed ones."""


def litert_library(name):
    """Return the path of one of LITERT_LIBRARIES."""
    if name == "litert-lm-api":
        return Path(importlib.util.find_spec("litert_lm").origin).with_name("liblitert-lm.so")
    if name == "ai-edge-litert":
        spec = importlib.util.find_spec("ai_edge_litert") or google()
        return Path(spec.origin).with_name("libLiteRt.so")
    path = ROOT / "build" / "libraries" / name / "libLiteRt.so"
    return path if path.is_file() else pytest.skip(f"{name} is not fetched; run make test")


def litert_libraries():
    return {name: litert_library(name) for name in LITERT_LIBRARIES}
