"""A made-up library gets everything from a new folder in headers/."""

import io
import json
import shutil
import tarfile

import pytest

from toolkit import bindgen, gcc, python, snapshot

PRESET = """
format = 2
includes = ["stdbool.h", "ours.h", "{root}/detail/prelude.h"]
stand_ins = "stand-ins"

[source]
package = "demo_c"
prefix = "demo_"
roots = { demo = "{root}" }
headers = ["*.h", "extra/*.h"]
exclude = ["*_private.h"]
optional = ["extra/*.h"]
"""
TREE = {
    "demo.h": '#include "made/config.h"\nbool demo_even(demo_int n);\nours demo_one(prelude p);\n',
    "demo_private.h": "int demo_secret(void);\n",
    "detail/prelude.h": "typedef char prelude;\nint demo_unlisted(void);\n",
    "detail/widths.h": "typedef short demo_short;\n",
    "extra/classes.h": "class Demo {};\n",
    "extra/wrapper.h": '#include "classes.h"\n',
    "extra/more.h": "#include <errno.h>\nenum { DEMO_RANGE = ERANGE };\n",
}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def add_preset(checkout, root="demo"):
    config = f'#include "{root}/detail/widths.h"\ntypedef demo_short demo_int;\n#define MADE 1\n'
    files = {
        "preset.toml": PRESET.replace("{root}/", f"{root}/".removeprefix("./")),
        "ours.h": "typedef int ours;\n",
        "stand-ins/made/config.h": config.replace('"./', '"'),
    }
    files["preset.toml"] = files["preset.toml"].replace("{root}", root)
    write(checkout.root / "headers/demo", files)
    return lambda command, *rest, **env: checkout(command, "--preset", "demo", *rest, **env)


def test_a_third_preset_is_a_new_folder(checkout, upstream, tmp_path):
    assert checkout("upgrade", "first", "--from", upstream()).status == 0
    demo, others = add_preset(checkout), snapshot(checkout.root / "generated")
    assert "has no release yet" in demo("generate").err
    assert demo("releases")[:2] == demo("verify", "--allow-none")[:2] == (0, "")

    tree = upstream("demo", **TREE)
    done = demo("upgrade", "demo-1.0", "--git", tree.as_uri(), "--ref", "v1")
    assert done.status == 0, done.err
    for header in ("demo_private.h", "extra/classes.h", "extra/wrapper.h"):
        assert f"left out demo/{header}, " in done.err
    record = snapshot(checkout.root / "headers/demo/demo-1.0")
    assert b'library_versions = ["1.0", "1.0"]' in record["source.toml"]
    assert b"config.h" not in record["source.toml"]
    for text in (b"MADE", b"demo_unlisted", b"demo_secret", b"check out", b"../"):
        assert text not in record["api.json"]

    upstream("demo", **TREE, **{"added.h": "int demo_new(void);\n"})
    done = demo("upgrade", "demo-1.1", "--git", tree.as_uri(), "--ref", "v1")
    assert "headers new since demo-1.0: added.h" in done.err
    assert "demo_new" in done.out
    assert demo("diff", "demo-1.1", "demo-1.0").status == 1
    assert json.loads(demo("diff", "demo-1.1", tree, "--format=json").out)["changes"] == []
    assert demo("generate", "--check").status == 0
    assert demo("generate", "--check", "--frontend", "pycparser").status == 0
    assert demo("verify", TFLITE_BINDGEN_CACHE=tmp_path / "empty").out.count("they match") == 2
    assert demo("reference", "-o", tmp_path / "site").status == 0
    assert "demo_even" in (tmp_path / "site/search.js").read_text()

    library = tmp_path / "libdemo.so"
    write(tmp_path, {"demo.c": "_Bool demo_even(short n) { return n % 2 == 0; } demo_one() {}"})
    gcc("-std=gnu17", "-shared", "-fPIC", tmp_path / "demo.c", "-o", library)
    done = demo("check-library", library)
    assert (done.status, "  function demo_new: not exported\n" in done.out) == (0, True)
    assert demo("check-library", "--release", "demo-1.0", DEMO_C_LIBRARY=library).status == 0
    code = "import demo_c as d; print(d.demo_even(4), d.DEMO_RANGE + 0)"
    path = (checkout.root / "generated", checkout.root / "runtime")
    assert python(code, *path, DEMO_C_LIBRARY=library) == "True 34\n"
    assert others.items() <= snapshot(checkout.root / "generated").items()
    assert "demo" not in checkout("releases").out


def test_headers_at_the_top_of_a_package(checkout, tmp_path):
    demo = add_preset(checkout, ".")
    with tarfile.open(tmp_path / "demo.tgz", "w:gz") as tar:
        for name, text in TREE.items():
            member = tarfile.TarInfo(f"package/include/{name}")
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text.encode()))
    write(tmp_path, {"bin/npm": f'#!/bin/sh\n/bin/cp "{tmp_path}/demo.tgz" .\n'})
    (tmp_path / "bin/npm").chmod(0o755)
    done = demo("upgrade", "first", "--npm", "demo@1", PATH=tmp_path / "bin")
    assert done.status == 0, done.err
    assert "def demo_even" in (checkout.root / "generated/demo_c/demo.pyi").read_text()


def test_releases_of_one_name_do_not_share_a_cache(checkout, upstream, tmp_path):
    demo, cache = add_preset(checkout), tmp_path / "cache"
    upstream("demo", **TREE)
    source = ("same", "--git", upstream().as_uri(), "--ref", "v1")
    assert demo("upgrade", *source).status == checkout("upgrade", *source).status == 0
    for command, folder in ((checkout, cache / "same"), (demo, cache / "demo/same")):
        assert (
            command("fetch", "same", TFLITE_BINDGEN_CACHE=cache).out == f"same: {folder}/include\n"
        )
    for command in (checkout, demo):
        assert command("verify", "same", TFLITE_BINDGEN_CACHE=cache, PATH="").status == 0

    (checkout.root / "headers/default.txt").write_bytes(b"\xef\xbb\xbfdemo\r\n")
    assert checkout("releases").out == demo("releases").out


def test_a_copied_preset_cannot_overwrite_the_package_of_another(checkout, upstream):
    shutil.copytree(checkout.root / "headers/tflite", checkout.root / "headers/copy")
    (checkout.root / "headers/tflite/current.txt").write_text("first")
    done = checkout("upgrade", "--preset", "copy", "next", "--from", upstream())
    assert (done.status, "belongs to the preset tflite" in done.err) == (2, True)


@pytest.mark.parametrize(
    "command",
    [
        "generate",
        "generate a.h -o out",
        "upgrade next --from .",
        "releases",
        "fetch",
        "verify",
        "diff a b",
        "check-library",
        "reference -o out",
    ],
)
@pytest.mark.parametrize("name", ["sysroot", "../headers/tflite", ""])
def test_a_bad_name_lists_the_presets(command, name):
    done = bindgen(*command.split(), "--preset", name)
    assert done.status == 2
    assert "tflite" in done.err.partition(f"unknown preset {name!r}; there are: ")[2]


@pytest.mark.parametrize("command", ["generate a.h -o out", "diff a.h b.h"])
def test_two_presets_for_one_header_are_refused(command):
    done = bindgen(*command.split(), "--preset", "tflite", "--config", "other.toml")
    assert (done.status, "--preset or --config, not both" in done.err) == (2, True)
