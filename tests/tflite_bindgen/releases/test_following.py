"""`upgrade` moves evidence and builds to a new release only where a library proves them."""

import os
import shutil
import sys

import pytest

from tflite_bindgen.model.targets import host_name
from tflite_bindgen.support.toml_edit import with_value
from toolkit import gcc, python

pytestmark = pytest.mark.skipif(host_name() != "linux-x86_64", reason="the facts are of Linux")

PRESET = """
format = 2
source = { package = "demo_c", prefix = "demo_", headers = ["demo.h"] }
library = { in_packages = ["vendor/libdemo.so"], version_function = "demo_version" }
functions.demo_version.static = ["return"]

[builds."vendor 5.1"]
file = "vendor/libdemo.so"
target = "linux-x86_64"
release = "1.0"
lacks = ["demo_g*"]

# Kept as it is.
[evidence.vendor]
base = "1.0"
versions = ["VERSION", "VERSION"]
"""
COMMON = "const char *demo_version(void); int demo_gpu(void);"
OLD = COMMON + "typedef struct { int a; } demo_box; int demo_old(void);"
NEW = COMMON + "typedef struct { int a, b; } demo_box; int demo_one(void); int demo_gain(void);"
USE = "import demo_c; print(demo_c.load().supports('demo_one'), demo_c.demo_box.sizeof())"


@pytest.fixture
def upgraded(checkout, tmp_path, monkeypatch):
    """Goes from OLD to NEW with a library of these functions installed."""
    site, preset = tmp_path / "site", checkout.root / "headers/demo/preset.toml"
    checkout.environment["PYTHONPATH"] += f"{os.pathsep}{site}"
    monkeypatch.setattr(sys, "path", [*sys.path, str(site)])

    def upgraded(functions, *options, version="3.0", more="", installed="5.1"):
        preset.parent.mkdir()
        preset.write_text(PRESET.replace("VERSION", version) + more)
        source = f'const char *demo_version(void) {{ return "{version}"; }}'
        source += "".join(f"int demo_{each}(void) {{ return 1; }}" for each in functions.split())
        (tmp_path / "demo.c").write_text(source)
        (site / "vendor").mkdir(parents=True)
        if installed:
            gcc("-shared", "-fPIC", tmp_path / "demo.c", "-o", site / "vendor/libdemo.so")
            (info := site / f"vendor-{installed}.dist-info").mkdir()
            (info / "METADATA").write_text(f"Name: vendor\nVersion: {installed}\n")
            (info / "RECORD").write_text("vendor/libdemo.so,,\n")
        for name, header, given in (("1.0", OLD, ()), ("2.0", NEW, options)):
            (tmp_path / "demo.h").write_text(header)
            done = checkout("upgrade", name, "--from", tmp_path, *given)
            assert done.status == 0, done.err
        path = (checkout.root / "generated", checkout.root / "runtime", site)
        used = python(USE, *path).strip() if installed else None
        return used, done.out.partition("## Left to do")[2], preset.read_text()

    return upgraded


def test_a_library_that_proves_to_be_newer_gets_the_new_release(checkout, upgraded, tmp_path):
    used, to_do, preset = upgraded("one gain")
    assert (used, "vendor" in to_do) == ("True 8", False)
    wanted = PRESET.replace("VERSION", "3.0").replace('"1.0"', '"2.0"')
    assert preset == wanted.replace("demo_g*", "demo_gpu")
    shutil.rmtree(tmp_path / "site")
    assert checkout("generate", "--check", "--preset=demo").status == 0

    (tmp_path / "demo.h").write_text(NEW.replace("a, b", "a, b, c"))
    done = checkout("upgrade", "2.0", "--from", tmp_path)
    assert (done.status, "declare demo_box otherwise" in done.err) == (2, True)


def test_a_library_whose_fit_is_only_assumed_is_left_to_do(checkout, upgraded, tmp_path):
    upgraded("one gain")
    preset = checkout.root / "headers/demo/preset.toml"
    preset.write_text(preset.read_text().partition("[evidence")[0])
    for options, is_assumed in (((), True), (("--library-versions", "2.0", "3.0"), False)):
        done = checkout("upgrade", "2.0", "--from", tmp_path, *options)
        assert ("its fit is only assumed" in done.out) == is_assumed
        assert checkout("check-library", "--preset=demo").status == is_assumed


MATRIX = pytest.mark.matrix


@pytest.mark.parametrize(
    ("functions", "how", "is_asked"),
    [
        pytest.param("one", {}, True, id="it lacks a new function"),
        pytest.param("one gain old", {}, True, id="it has a dropped one", marks=MATRIX),
        pytest.param("old", {}, False, id="it is plainly older", marks=MATRIX),
        pytest.param(
            "one gain", {"version": "1.5"}, False, id="its version is older", marks=MATRIX
        ),
        pytest.param("one gain", {"version": "2.0"}, True, id="its version is shared"),
        pytest.param(
            "one gain", {"more": "without.demo_gpu = []"}, True, id="it is amended", marks=MATRIX
        ),
    ],
)
def test_any_other_library_keeps_its_declarations(upgraded, functions, how, is_asked):
    used, to_do, preset = upgraded(functions, **how)
    assert (used, 'base = "1.0"' in preset) == ("False 4", True)
    assert ('Check `[evidence."vendor"]`' in to_do) == is_asked
    assert ("exports are refused: " in to_do) == ("one" in functions)


def test_nothing_moves_for_a_library_that_is_not_installed(upgraded):
    _, to_do, preset = upgraded("one gain", installed=None)
    assert (preset, "is not installed" in to_do) == (PRESET.replace("VERSION", "3.0"), True)


@MATRIX
def test_another_version_of_a_distribution_says_nothing_of_a_build(upgraded):
    assert 'release = "1.0"\nlacks = ["demo_g*"]' in upgraded("one gain", installed="5.10")[2]


@MATRIX
def test_nothing_moves_to_a_release_that_the_package_does_not_know(upgraded):
    assert '"2.0"' not in upgraded("one gain", "--no-check-in")[2]


@pytest.mark.parametrize(
    "text",
    [
        '\ufeff# key = "old"\r\n[other]\r\nkey = "old"\r\n[table]\r\nkey = VALUE # why\r\n',
        "table = { a_key = 'old', 'key'=VALUE }",
        'table.key = VALUE\nother.key = ["old"]',
    ],
)
@pytest.mark.parametrize("old", ['"old"', "'old'", '[\n  "a]", # b"]\n  "c",\n]'])
def test_an_edit_changes_one_value_and_no_other_byte(text, old):
    edited = with_value(text.replace("VALUE", old), ("table", "key"), ["new"])
    assert edited == text.replace("VALUE", '["new"]')
    assert with_value(text.replace("VALUE", old), ("table", "absent"), "new") is None


def test_a_library_that_the_processor_cannot_run_is_reported_and_proves_nothing(
    checkout, upgraded, tmp_path
):
    upgraded("one gain")
    preset = checkout.root / "headers/demo/preset.toml"
    needs = 'needs."libdemo.so".linux-x86_64 = ["warp_drive"], version_function'
    preset.write_text(PRESET.replace("VERSION", "3.0").replace("version_function", needs))
    done = checkout("upgrade", "2.0", "--from", tmp_path)
    assert "not checked: it needs a processor with warp" in done.out
    assert 'base = "1.0"' in preset.read_text()
    done = checkout("check-library", "--preset=demo", tmp_path / "site/vendor/libdemo.so")
    assert done.status == 1
    assert "verdict: it needs a processor with warp_drive, which this one lacks" in done.out
