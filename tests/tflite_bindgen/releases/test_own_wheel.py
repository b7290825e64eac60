"""From `init` to a wheel in an empty environment. libgit2's follows docs/own-headers.md."""

import re
import shlex
import shutil
import sys
import sysconfig
import tarfile
import zipfile
from pathlib import Path

import pytest

from toolkit import ROOT, bindgen, gcc, need, run

pytestmark = pytest.mark.matrix

CLEAN = {"PYTHONPATH": "", "TFLITE_BINDGEN_CACHE": ""}
# It reports each of libgit2's deleters that is called, and passes the call on.
SPY = """#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#define SPY(f) void f(void *p) { \\
    void *library = dlopen("libgit2.so", RTLD_NOW); \\
    ((void (*)(void *))dlsym(library, #f))(p); \\
    if (p) puts(#f); \\
    fflush(stdout); }
SPY(git_repository_free) SPY(git_revwalk_free) SPY(git_commit_free)
"""
OWNERS = """
import git2
from git2.objects import Commit, Repository, Revwalk, StatusError

git2.git_libgit2_init()
repository = Repository.open(".")
walk = Revwalk.new(repository)
walk.push_head()
commit = Commit.lookup(repository, walk.next())
del repository
print("borrowed", flush=True)
walk.close()
print(commit.summary(), flush=True)
del commit
print("dropped", flush=True)
try:
    Repository.open("no such folder")
except StatusError as error:
    print(error.function, error.status == git2.GIT_ENOTFOUND)
"""


def succeed(*command, env=None, **options):
    done = run(*command, env=CLEAN | (env or {}), **options)
    assert done.status == 0, done.out + done.err
    return done.out


def environment_with(wheel, folder, *options):
    """Return the Python of a new environment that has the wheel."""
    succeed(sys.executable, "-m", "venv", "--without-pip", folder)
    python = folder / "bin" / "python"
    succeed(sys.executable, "-m", "pip", "--python", python, "install", *options, wheel)
    return python


def test_libgit2_from_init_to_a_wheel_that_walks_a_history(tmp_path, monkeypatch):
    if not Path("/usr/include/git2.h").exists():
        pytest.skip("libgit2-dev is not installed")
    page = (ROOT / "docs/own-headers.md").read_text(encoding="utf-8")
    blocks = re.findall(r"(?ms)^```(\w+)\n(.*?)^```", page.partition("## The project")[0])
    monkeypatch.chdir(tmp_path)
    for language, code in blocks:
        if language == "toml":
            with open("headers/git2/preset.toml", "a", encoding="utf-8") as preset:
                preset.write(code)
        for command, *words in map(shlex.split, code.splitlines() if language == "bash" else ()):
            if command == "cd":
                monkeypatch.chdir(*words)
            elif command == "pip":
                succeed(sys.executable, "-m", "pip", *words)
            else:
                assert (done := bindgen(*words))[::2] == (0, ""), done.err
    assert bindgen("check-library").status == 0
    recorded = [each.name for each in Path("headers/git2/git2-0/include").iterdir()]
    assert sorted(recorded) == ["git2", "git2.h"]
    python = environment_with(
        Path("git2-0.1.0-py3-none-any.whl").absolute(), tmp_path / "empty", "--no-index"
    )

    monkeypatch.chdir(tmp_path)
    git = [need("git"), "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    succeed(*git, "init", "-q", "history")
    monkeypatch.chdir("history")
    for subject in ("First", "Deuxième", "Third"):
        succeed(*git, "commit", "-q", "--allow-empty", "-m", subject)
    assert succeed(python, "-c", dict(blocks)["py"]) == succeed(*git, "log", "--format=%s")

    # This library stands between the package and libgit2, from which it has all other functions.
    Path("spy.c").write_text(SPY)
    gcc("-shared", "-fPIC", "spy.c", "-o", "spy.so", "-Wl,--no-as-needed", "-lgit2", "-ldl")
    seen = succeed(python, "-c", OWNERS, env={"GIT2_LIBRARY": Path("spy.so").absolute()})
    assert seen.splitlines() == [
        *("borrowed", "git_revwalk_free", "Third"),
        *("git_commit_free", "git_repository_free", "dropped"),
        "git_repository_open True",
    ]


def test_the_installed_tool_makes_a_wheel_that_carries_its_library(tmp_path):
    tool = environment_with(ROOT, tmp_path / "tool").with_name("tflite-bindgen")
    project = tmp_path / "owner's é"
    project.mkdir()
    (project / "sum.h").write_text("int sum(int a, int b);")
    (project / "sum.c").write_text("int sum(int a, int b) { return a + b; }")
    (project / ".gitignore").write_text("*.so\ngenerated/\n")
    gcc("-shared", "-fPIC", project / "sum.c", "-o", project / "libsum.so")
    cache = {"XDG_CACHE_HOME": tmp_path / "cache"}
    for command in (
        "init . sum.h --package sums --library libsum.so",
        "upgrade sums-1 --from .",
        "generate",
        "check-library",
    ):
        succeed(tool, *command.split(), cwd=project, env=cache)
    assert "sums-1" not in (shipped := succeed(tool, "releases", cwd=tmp_path, env=cache))
    assert shipped
    (project / "generated/sums/more.py").write_text("from . import sum\nFIVE = sum(2, 3)\n")

    succeed(sys.executable, "-m", "build", project, "-o", tmp_path / "dist")  # through the sdist
    shutil.rmtree(project)
    (wheel,), (sdist,) = ((tmp_path / "dist").glob(each) for each in ("*.whl", "*.tar.gz"))
    assert wheel.name == f"sums-0.1.0-py3-none-{sysconfig.get_platform().replace('-', '_')}.whl"
    with zipfile.ZipFile(wheel) as built, tarfile.open(sdist) as source:
        names = [Path(each).name for each in built.namelist()]
        assert {"LICENSE", "NOTICE", "libsum.so"} <= set(names)
        assert not [each for each in [*names, *source.getnames()] if each.endswith((".h", ".pyc"))]
    python = environment_with(wheel, tmp_path / "empty", "--no-index")
    assert succeed(python, "-c", "from sums import more; print(more.FIVE)", cwd=tmp_path) == "5\n"
