"""A project of one's own, on a small C library."""

import json
import os
import sys
from pathlib import Path

import pytest
import tomli

from tflite_bindgen.emit import output
from tflite_bindgen.model.targets import TARGETS, host_name
from tflite_bindgen.releases.first_tree import prefix_of
from tflite_bindgen.releases.packaging import PLATFORMS
from toolkit import ROOT, bindgen, c_prints, gcc, run, snapshot

HEADER = """#include <time.h>
typedef struct tick_clock tick_clock;
typedef struct { char zone; struct tm when; } tick_alarm;
tick_clock *tick_clock_new(time_t start);
void tick_clock_free(tick_clock *clock);
time_t tick_clock_step(tick_clock *clock);
"""
SOURCE = """#include <stdlib.h>
#include "tick.h"
struct tick_clock { time_t now; };
tick_clock *tick_clock_new(time_t t) { tick_clock *c = malloc(sizeof *c); c->now = t; return c; }
void tick_clock_free(tick_clock *c) { free(c); }
time_t tick_clock_step(tick_clock *c) { return ++c->now; }
"""
ODD = 'a "vendor\'s" é 😀 [1]'


@pytest.fixture
def vendor(tmp_path, monkeypatch):
    folder = tmp_path / ODD.replace('"', "")
    folder.mkdir()
    (folder / "tick.h").write_text(HEADER)
    (folder / "tick.c").write_text(SOURCE)
    gcc("-shared", "-fPIC", folder / "tick.c", "-o", folder / f"lib{ODD}.so")
    monkeypatch.chdir(folder)
    return folder


def init(folder, *more, package="tick", library=f"./lib{ODD}.so", header="tick.h"):
    return bindgen("init", folder, header, "--package", package, "--library", library, *more)


def made(folder, *more, **options):
    done = init(folder, *more, **options)
    assert done.status == 0, done.err
    return folder


def alone(project, code):
    """Run code with the project's package, and nothing of ours."""
    done = run(sys.executable, "-S", "-c", code, env={"PYTHONPATH": project / "generated"}, cwd="/")
    assert done.status == 0, done.err
    return done.out.split()


def toml(file):
    return tomli.loads(file.read_text(encoding="utf-8"))


def test_the_package_works_after_the_project_moves_and_the_vendors_files_go(vendor, tmp_path):
    (size,) = c_prints(vendor, HEADER + 'int main() { printf("%zu", sizeof(tick_alarm)); }')
    project = made(tmp_path / "first", package="tické").rename(tmp_path / ODD)
    vendor.rename(tmp_path / "gone")
    code = (
        "import tické as t; print(t.tick_clock_step(t.tick_clock_new(41)), t.tick_alarm.sizeof())"
    )
    assert alone(project, code) == ["42", size]
    assert not [e for e, text in snapshot(project).items() if os.fsencode(tmp_path) in text]
    assert toml(project / "pyproject.toml")["project"]["name"] == "ticke"
    for name in ("LICENSE", "NOTICE"):
        assert (project / "licenses/tflite-bindgen" / name).read_text() == (ROOT / name).read_text()


def test_the_commands_work_in_it_as_in_ours(vendor, tmp_path, monkeypatch):
    project = made(tmp_path / ODD, "--release", "tick-1.0")
    package, preset = project / "generated/tick", project / "headers/tick/preset.toml"
    monkeypatch.chdir(package)
    assert list(json.loads((preset.parent / "tick-1.0/api.json").read_text())["targets"]) == [
        host_name()
    ]
    (package / "by_hand.py").write_text("from . import tick_clock_new\nSTART = 6\n")
    for command in (["generate", "--check"], ["verify"], ["check-library"]):
        done = bindgen(*command)
        assert (done.status, done.err) == (0, ""), done.out

    draft = '# frees_with = { "return" = "tick_clock_free" }'
    assert draft in preset.read_text()
    preset.write_text(preset.read_text().replace(draft, draft[2:]))
    assert bindgen("generate", "--check").status == 1
    assert bindgen("generate")[::2] == (0, "")
    code = "from tick import by_hand, objects; print(objects.Clock.new(by_hand.START).step())"
    assert alone(project, code) == ["7"]

    (vendor / "tick.h").write_text(HEADER + "int tick_rate(void);\n")
    upgraded = bindgen("upgrade", "tick-1.1", "--from", vendor)
    assert upgraded.status == 0, upgraded.err
    assert "tick_rate" in upgraded.out and f"lib{ODD}.so" in upgraded.out.replace("\\", "")
    assert bindgen("diff", "tick-1.0", "tick-1.1").status == 0
    assert bindgen("diff", "tick-1.1", "tick-1.0").status == 1
    assert bindgen("diff", "tick-1.1", vendor, "--fail-on", "safe").status == 0
    assert json.loads(bindgen("check-library", "--format", "json").out)["best_fit"] == "tick-1.0"
    assert bindgen("reference", "-o", tmp_path / "site").status == 0
    assert any(b"tick_rate" in page for page in snapshot(tmp_path / "site").values())
    assert bindgen("generate", "--check").status == 0
    assert alone(project, code) == ["7"]

    monkeypatch.chdir(tmp_path)
    assert "tick" not in bindgen("releases").out


def test_macros_and_inline_functions_are_in_the_package_and_in_the_diff(
    vendor, tmp_path, monkeypatch
):
    formulas = (
        "#define tick_clock_at(hours) tick_clock_new((hours) * 3600)\n"
        "static inline int tick_twice(int n) { return 2 * n; }\n"
    )
    (vendor / "tick.h").write_text(HEADER + formulas)
    monkeypatch.chdir(project := made(tmp_path / "project", "--release", "tick-1.0"))
    code = "import tick as t; print(t.tick_clock_step(t.tick_clock_at(2)), t.tick_twice(4))"
    assert alone(project, code) == ["7201", "8"]
    assert bindgen("verify").status == bindgen("generate", "--check").status == 0

    (vendor / "tick.h").write_text("\n\n" + HEADER + formulas.replace("3600", "60"))
    assert bindgen("upgrade", "tick-1.1", "--from", vendor).status == 0
    assert alone(project, code) == ["121", "8"]
    changes = bindgen("diff", "tick-1.0", "tick-1.1").out
    assert "tick_clock_at" in changes and "tick_twice" not in changes
    assert bindgen("check-library")[::2] == (0, "")
    assert bindgen("reference", "-o", tmp_path / "site").status == 0
    assert "--comments" not in (tmp_path / "site/tick_twice.html").read_text(encoding="utf-8")


def test_a_builds_flags_and_the_chosen_targets_are_kept(vendor, tmp_path, monkeypatch):
    for name, text in {
        "include/tick/api.h": "#include <tick/size.h>\n#include <more.h>\nint tick_a(char[SIZE]);",
        "include/tick/size.h": "#define SIZE (WIDTH + MORE)\nint other(void);",
        "include/extra/more.h": "#define MORE 2",
    }.items():
        (vendor / name).parent.mkdir(parents=True, exist_ok=True)
        (vendor / name).write_text(text)
    options = ["-Iinclude", "-I", "include/extra", "-DWIDTH=3", "-Wall", "--omit", "other"]
    options += ["--target", host_name(), "--target", "windows-arm64"]
    project = made(tmp_path / "own", *options, header="include/tick/api.h", library="tick")
    vendor.rename(tmp_path / "gone")
    monkeypatch.chdir(project)
    assert alone(project, "import tick; print(tick.SIZE, 'other' in dir(tick))") == ["5", "False"]
    assert "windows-arm64" in (project / "headers/tick/tick-0/api.json").read_text()
    assert bindgen("verify").status == 0
    assert (
        "hooks"
        not in toml(project / "pyproject.toml")["tool"]["hatch"]["build"]["targets"]["wheel"]
    )


def test_a_header_that_is_included_from_above_is_recorded(vendor, tmp_path):
    (vendor / "api").mkdir()
    (vendor / "api/all.h").write_text('#include "../tick.h"\n')
    project = made(tmp_path / "own", header="api/all.h")
    assert set(toml(project / "headers/tick/tick-0/source.toml")["files"]) == {
        "api/all.h",
        "tick.h",
    }


@pytest.mark.parametrize("library", [f"./lib{ODD}.so", "no-such-library"])
def test_a_library_that_does_not_load_gets_a_warning(vendor, tmp_path, library):
    done = init(tmp_path / "own", library=library)
    assert (done.status, "warning" in done.err) == (0, library == "no-such-library")


def test_it_joins_a_folder_of_the_users_and_overwrites_nothing(vendor):
    before = snapshot(vendor)
    after = snapshot(made(vendor))
    assert before.items() < after.items()
    again = init(".", package="other")
    assert (again.status, snapshot(vendor)) == (2, after)
    assert "pyproject.toml: exists" in again.err


@pytest.mark.parametrize(
    ("more", "options", "cause"),
    [
        ([], {"package": "a-b"}, "cannot be an import name"),
        ([], {"header": "no.h"}, "no such file"),
        ([], {"header": "tick.c", "library": "./tick.h"}, "not a shared library"),
        ([], {"library": "./no.so"}, "No such file"),
        (["--release", "../up"], {}, "cannot name a release"),
        (["--target", "windows-arm64"], {}, "time.h"),
        (["-Dtime_t=?"], {}, "error"),
        (["-fshort-enums"], {}, "-fshort-enums"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(vendor, tmp_path, more, options, cause):
    done = init(tmp_path / "new" / "own", *more, **options)
    assert done.status == 2 and cause in done.err, done.err
    assert not (tmp_path / "new").exists()


def test_an_interrupt_leaves_nothing(vendor, tmp_path, monkeypatch):
    replace = os.replace

    def interrupted(old, new):
        if Path(new) == tmp_path / "own/pyproject.toml":
            raise KeyboardInterrupt
        replace(old, new)

    monkeypatch.setattr(output.os, "replace", interrupted)
    assert init(tmp_path / "own").status == 2
    assert not (tmp_path / "own").exists()


@pytest.mark.parametrize(
    ("names", "prefix"),
    [
        ("a_b_new a_b_free", "a_"),
        ("MyLibModelNew MyLibModelFree MyLibVersion", "MyLib"),
        ("inflate deflate gz_open", None),
    ],
)
def test_the_prefix_is_what_the_functions_share(names, prefix):
    assert prefix_of(names.split()) == prefix


def test_each_target_has_a_tag():
    assert PLATFORMS.keys() == TARGETS.keys()
