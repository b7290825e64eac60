"""Forced includes and stand-ins, with headers of the user's own."""

import json

import pytest

from toolkit import bindgen, c_prints, generate

FRONTENDS = pytest.mark.parametrize("frontend", ["clang", "pycparser"])


@pytest.fixture
def folder(tmp_path, monkeypatch):
    files = {
        "api.h": "struct pair { bool on; wide count; };\n",
        "first one.h": "typedef long long wide;\nint unbound(void);\n#define UNBOUND 1\n",
        "built.h": '#include "made/config.h"\nstruct cell { made value; };\n',
        "my preset/p.toml": 'format = 2\nincludes = ["stdbool.h", "ours.h"]\nstand_ins = "made"\n',
        "my preset/ours.h": "typedef short wide;\n#define UNBOUND 1\n",
        "my preset/made/made/config.h": "typedef char made;\n#define UNBOUND_TOO 1\n",
        "real/made/config.h": "typedef int made;\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@FRONTENDS
def test_include_means_what_it_means_to_gcc(folder, frontend):
    flags = ("-include", "stdbool.h", "-include", "first one.h")
    assert bindgen("generate", "api.h", "-o", "out", "--frontend", frontend).status == 2
    package = generate(folder, "api.h", *flags, "--frontend", frontend)
    source = '#include "api.h"\nint main() { printf("%zu", sizeof(struct pair)); }'
    assert [str(package.pair.sizeof())] == c_prints(folder, source, *flags)
    assert not {"unbound", "UNBOUND"} & set(dir(package))


@FRONTENDS
def test_a_forced_include_that_is_also_named_is_bound(folder, frontend):
    flags = ("-include", "stdbool.h", "-include", "first one.h", "--frontend", frontend)
    assert generate(folder, "api.h", "first one.h", *flags).UNBOUND == 1


@FRONTENDS
def test_a_preset_brings_its_own_files(folder, frontend):
    flags = ("api.h", "built.h", "--config", "my preset/p.toml", "--frontend", frontend)
    package = generate(folder, *flags)
    assert (package.pair.sizeof(), package.cell.sizeof()) == (4, 1)
    assert not {"UNBOUND", "UNBOUND_TOO"} & set(dir(package))
    assert bindgen("parse", *flags, "-o", "api.json")[::2] == (0, "")
    headers = json.loads((folder / "api.json").read_text())["headers"]
    assert [each["path"] for each in headers] == ["api.h", "built.h"]
    assert generate(folder, *flags, "-I", "real").cell.sizeof() == 4


def test_diff_forces_an_include_on_both_sides(folder):
    (folder / "new.h").write_text("struct pair { wide count; bool on; };\n")
    done = bindgen("diff", "api.h", "new.h", "-include", "stdbool.h", "-include", "first one.h")
    assert (done.status, done.err, "pair" in done.out) == (1, "", True)


@pytest.mark.parametrize(
    ("preset", "flags", "cause"),
    [
        ("", ["-include", "gone.h"], "gone.h: the forced include is no file"),
        ("", ["-include", "real"], "real: the forced include is no file"),
        ('includes = ["gone.h"]', [], "gone.h: the forced include is no file"),
        ('stand_ins = "gone"', [], "gone is not a folder"),
        ('stand_ins = "."', [], "a folder of their own"),
    ],
)
def test_a_mistake_is_named(folder, preset, flags, cause):
    (folder / "p.toml").write_text(f"format = 2\n{preset}")
    done = bindgen("generate", "api.h", "-o", "out", "--config", "p.toml", *flags)
    assert (done.status, cause in done.err) == (2, True), done.err
