"""What a side can be, which files it reads, and which packages are compared."""

import json

import pytest

from tflite_bindgen.commands import headers
from tflite_bindgen.model import request
from tflite_bindgen.model.targets import host_name
from tflite_bindgen.releases.catalog import Catalog
from toolkit import ROOT, bindgen, fetched, need, run

DRAW = "#include <pix/types.h>\nint pix_draw(struct pix_frame *frame);\n"
NARROW, WIDE = "struct pix_frame { int width; };\n", "struct pix_frame { long long width; };\n"


@pytest.fixture(autouse=True)
def host_only(monkeypatch):
    monkeypatch.setattr(headers, "TARGETS", [host_name()])


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(folder, files):
        for name, text in files.items():
            (tmp_path / folder / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / folder / name).write_text(text)

    return write


@pytest.fixture
def pix(write, tmp_path, monkeypatch):
    """Two trees that differ in an included file, and a copy of the older that is installed."""
    for top, frame in (("v1", NARROW), ("v2", WIDE), ("system", NARROW)):
        write(f"{top}/include/pix", {"pix.h": DRAW, "types.h": frame})
    monkeypatch.setattr(request, "_host_dirs", lambda _: [str(tmp_path / "system/include")])


def changes(*arguments):
    done = bindgen("diff", *arguments, "--format=json")
    assert done.status != 2, done.err
    return json.loads(done.out)["changes"]


def symbols(*arguments):
    return {each["symbol"] for each in changes(*arguments)}


def refusal(*arguments):
    done = bindgen("diff", *arguments)
    assert done[:2] == (2, "")
    return done.err


@pytest.mark.parametrize(
    ("inner", "flags"),
    [
        ("", ""),
        ("/include", "-Isystem/include"),
        ("/include/pix", ""),
        ("/include/pix/pix.h", ""),
        ("/include/pix/pix.h", "-Iv1/include -Iv2/include"),
        ("/include/pix/pix.h", "-Isystem/include -Iv2/include"),
    ],
)
def test_each_side_reads_its_own_tree(pix, inner, flags):
    (change,) = changes(f"v1{inner}", f"v2{inner}", *flags.split())
    assert (change["symbol"], change["header"], change["line"]) == ("pix_frame", "pix/types.h", 1)


def test_an_installed_header_is_a_side(pix):
    pair = "system/include/pix/pix.h", "v2/include/pix/pix.h"
    assert symbols(*pair) == symbols(*pair, "-Iv2/include") == {"pix_frame"}


def test_an_include_that_a_macro_names(pix, write):
    text = DRAW.replace("#include <pix/types.h>", "#define TYPES <pix/types.h>\n#include TYPES")
    pair = [f"{top}/include/pix/pix.h" for top in ("v1", "v2")]
    write(".", dict.fromkeys(pair, text))
    assert "both sides read" in refusal(*pair)
    assert symbols(*pair, "-Iv1/include") == {"pix_frame"}


def test_a_tree_that_lacks_a_file_does_not_borrow_it_in_silence(pix, tmp_path):
    (tmp_path / "v2/include/pix/types.h").unlink()
    pair = "v1/include/pix/pix.h", "v2/include/pix/pix.h"
    assert "has no pix/types.h" in refusal(*pair, "-Iv1/include")
    assert "has no pix/types.h, and read" in bindgen("diff", *pair, "-Isystem/include").err
    (tmp_path / "v2/include/pix/pix.h").rename(tmp_path / "pix.h")
    assert "both sides read" in refusal(pair[0], "pix.h", "-Iv1/include")


def test_a_file_that_both_sides_share_is_named_unless_it_is_a_dependency(write):
    write("lib", {"old.h": '#include "both.h"\n', "new.h": '#include "both.h"\n', "both.h": ""})
    assert "both.h, so no change in it can show" in bindgen("diff", "lib/old.h", "lib/new.h").err
    write("deps", {"dep.h": "typedef int dep;"})
    for top in ("a", "b"):
        write(top, {"x.h": "#include <dep.h>\n#include <stdio.h>\ndep f(FILE *);", "stdio.h": "}"})
    done = bindgen("diff", "a/x.h", "b/x.h", "-Ideps")
    assert (done.status, "dep.h" in done.err, "stdio.h, though" in done.err) == (0, False, True)


LIBRARY = {
    "a_inner.h": "#ifndef IN_RING\n#error include ring.h\n#endif\nT ring_inner(void);\n",
    "b_needs.h": "T ring_needs(ring_id);\n",
    "one.h": '#include "unguarded.h"\nT ring_one(void);\n',
    "other.h": '#include "unguarded.h"\nT ring_other(void);\n',
    "ring.h": '#define IN_RING\n#include "a_inner.h"\ntypedef int ring_id;\n'
    '#ifdef EXTRA\n#include "sub/extra.h"\n#endif\n',
    "ring_cpp.h": "class Ring { T size; };\n",
    "sub/extra.h": "T ring_extra(void);\n",
    "unguarded.h": "struct ring { int size; };\n",
    "windows_only.h": "#include <no_such_header.h>\n",
}


def test_every_header_of_a_folder_is_compared_or_named(write):
    for top, result in (("old", "int"), ("new", "double")):
        write(top, {name: text.replace("T ", f"{result} ") for name, text in LIBRARY.items()})
    done = bindgen("diff", "old", "new", "--format=json")
    found = json.loads(done.out)
    names = {f"ring_{each}" for each in ("inner", "needs", "one", "other", "extra")}
    assert {each["symbol"] for each in found["changes"]} == names
    assert [each.split(": ")[1] for each in found["remarks"]] == 2 * [
        "left out ring_cpp.h",
        "left out windows_only.h",
    ]
    assert all(each in done.err for each in found["remarks"])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("int f(void);", "int f(;"),
        ("int f(;", "int f(void);"),
        ("#include <absent.h>\nint f(void);", "#include <absent.h>\nlong f(void);"),
        ("struct s { char c; };", "struct s { short c; };"),
    ],
)
def test_a_header_that_changed_and_cannot_be_read_is_no_verdict(write, old, new):
    for top, text in (("old", old), ("new", new)):
        write(top, {"a.h": "struct s { int i; };", "b.h": text})
    assert "b.h may have changed" in refusal("old", "new")
    write(".", {"preset.toml": '[source]\nexclude = ["b.h"]'})
    assert changes("old", "new", "--config=preset.toml") == []


def test_a_folder_without_headers(write):
    write(".", {"old/a.h": "int f(void);", "new/a.c": ""})
    assert "new: has no header" in refusal("old", "new")


@pytest.fixture
def commit(write):
    def git(*arguments):
        who = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
        done = run(need("git"), "-C", "repo", *who, *arguments)
        assert done.status == 0, done.err
        return done.out.strip()

    def commit(tag, files):
        write("repo", files)
        for command in ("init -q -b trunk", "add .", "commit -qm change", f"tag {tag}"):
            git(*command.split())
        return git("rev-parse", "--short", "HEAD")

    return commit


def test_revisions_of_any_library(commit, tmp_path, monkeypatch):
    files = {"include/pix/pix.h": DRAW, "include/pix/types.h": NARROW, "src/own.h": "int own;"}
    first = commit("v1", files)
    commit("v2", {"include/pix/types.h": "\n" + WIDE, "src/own.h": ""})
    assert symbols("v1", "v2", "--git", (tmp_path / "repo").as_uri()) == {"pix_frame"}
    assert symbols(f"{first}:src", "trunk:src", "--git=repo") == {"own"}
    assert "outside include/" in bindgen("diff", "v1", "repo", "--git=repo").err
    assert "short hash" in refusal("0000abc", "v2", "--git=repo")
    assert "no such file or folder" in refusal("v1:absent", "v2", "--git=repo")
    assert "--git" in refusal("v1", "v2")
    monkeypatch.chdir("repo")
    for pair in (("HEAD~1", "."), ("v1", "v2"), ("v1:include/pix/pix.h", "include/pix/pix.h")):
        done = bindgen("diff", *pair, "--git=.", "-Iinclude", "--format=github")
        assert (done.status, "::error file=include/pix/types.h,line=2," in done.out) == (1, True)
    assert run("git", "status", "--short").out == ""


def test_an_error_in_a_revision_names_it(commit):
    commit("v1", {"a.h": "int f(void);"})
    commit("v2", {"a.h": "int f(;"})
    assert "v2:a.h:1: " in refusal("v1", "v2", "--git=repo")


def test_revisions_and_trees_of_every_preset(commit, write):
    commit("v1", {"tflite/c/c_api.h": "int TfLiteGone(void);", "litert/c/a.h": "enum {\nA,\nB };"})
    commit("v2", {"tflite/c/c_api.h": "", "litert/c/a.h": "enum {\nA, // B\nB = 5 };"})
    for new in ("v2", "repo"):
        assert [
            (each["package"], each["symbol"], each["header"], each["line"])
            for each in changes("v1", new, "--git=repo")
        ] == [
            ("tensorflowlite", "TfLiteGone", "tflite/c/c_api.h", 1),
            ("litert_c", "B", "litert/c/a.h", 3),
        ]
    write(".", {"own.toml": '[source]\npackage = "own"\nheaders = ["litert/c/*.h"]'})
    found = changes("v1", "v2", "--git=repo", "--config=own.toml")
    assert [(each["package"], each["symbol"]) for each in found] == [("own", "B")]


def test_each_package_that_has_both_releases(write, monkeypatch):
    monkeypatch.setenv("TFLITE_BINDGEN_CACHE", "nothing fetched")

    def packages(*arguments):
        return {each["package"] for each in changes(*arguments)}

    pair = "litert-2.1.6", "litert-2.2.0"
    assert packages(*pair) == {"tensorflowlite", "litert_c"}
    assert packages(*pair, "--package=litert_c") == {"litert_c"}
    write(".", {"mine.json": (ROOT / "headers/litert/litert-2.2.0/api.json").read_text()})
    assert packages(pair[0], "mine.json") == {"litert_c"}
    done = bindgen("diff", "litert-2.1.0", "litert-2.1.6")
    assert "passed over litert_c: it has no release litert-2.1.0" in done.err
    assert "no release litert-2.1.0" in refusal("litert-2.1.0", pair[1], "--package=litert_c")
    assert "no package has both" in refusal("litert-2.1.0", "litert-2.1.5")
    assert "--preset litert" in refusal(*pair, "--preset=tflite", "--package=litert_c")


@pytest.mark.parametrize("name", ["litert_c", "vendored"])
def test_a_broken_use_of_either_package(write, name):
    write(".", {"app.py": f"import {name} as m\nm.LiteRtSetEnvironmentOptionsValue(a, b)"})
    pair = "litert-2.1.5", "litert-2.2.0"
    done = bindgen("diff", *pair, "--uses=app.py", f"--package={name}", "--fail-on=used")
    assert (done.status, "app.py:2: " in done.out) == (1, True)
    assert "no file in app.py imports tensorflowlite" in refusal("tf-2.9", pair[1], "--uses=app.py")


def test_a_release_has_lines_if_its_headers_are_fetched(tmp_path, monkeypatch):
    pair = "litert-2.1.0", "litert-2.2.0"
    folder = [fetched(name, Catalog("tflite")) for name in pair][1].include_dir
    found = changes(*pair)
    for each in found:
        lines = (folder / each["header"]).read_text().splitlines()
        assert any(word in lines[each["line"] - 1] for word in (each["symbol"], "struct")), each
    monkeypatch.setenv("TFLITE_BINDGEN_CACHE", str(tmp_path))
    assert changes(*pair) == [each | {"line": None} for each in found]
