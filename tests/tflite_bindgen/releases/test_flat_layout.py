"""Checkouts, caches and scripts from before each preset had a folder."""

import shutil

import pytest

from toolkit import ROOT, bindgen, need, run, snapshot


@pytest.fixture
def headers(checkout, upstream):
    """The headers/ of a checkout that has a fetched release of the user's own."""
    checkout("upgrade", "mine", "--git", upstream().as_uri(), "--ref", "v1", "--no-check-in")
    return checkout.root / "headers"


def works_offline(checkout, **environment):
    before = snapshot(checkout.root)
    done = checkout("verify", "mine", PATH="", **environment)
    return done.status == checkout("generate", "--check").status == 0 and before == snapshot(
        checkout.root
    )


def test_fetched_files_that_a_pull_left_behind_are_used(checkout, headers):
    (headers / "mine").mkdir()
    (headers / "tflite/mine/include").rename(headers / "mine/include")
    assert works_offline(checkout)


def test_a_release_that_a_pull_left_behind_stays_where_it_is(checkout, headers, upstream):
    (headers / "tflite/mine").rename(headers / "mine")
    assert works_offline(checkout)
    tree = upstream(**{"c/common.h": "int TfLiteAdded(void);"})
    assert checkout("upgrade", "mine", "--from", tree).status == 0
    assert "TfLiteAdded" in (headers / "mine/api.json").read_text()
    assert not (headers / "tflite/mine").exists()


def test_a_wholly_flat_checkout(checkout, headers, upstream):
    for path in list((headers / "tflite").iterdir()):
        path.rename(headers / path.name.replace("preset", "tflite"))
    (headers / "tflite").rmdir()
    (headers / "default.txt").unlink()
    assert works_offline(checkout)
    tree = upstream(**{"c/common.h": ""})
    assert checkout("upgrade", "--preset", "tflite", "next", "--from", tree).status == 0
    assert (headers / "current.txt").read_text() == "next\n"
    assert (headers / "next/include").is_dir()


def test_a_flat_cache(checkout, headers, tmp_path):
    shutil.move(headers / "tflite/mine/include", tmp_path / "cache/mine/include")
    assert works_offline(checkout, TFLITE_BINDGEN_CACHE=tmp_path / "cache")


def test_a_script_may_name_flat_paths(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    old, new = (f"headers/{name}/api.json" for name in ("litert-2.1.6", "litert-2.2.0"))
    by_name = bindgen("diff", "litert-2.1.6", "litert-2.2.0")
    by_path = bindgen("diff", old, new)
    assert by_path.out.replace("headers/", "").replace("/api.json", "") == by_name.out
    assert bindgen("generate", "--check", "--config", "headers/tflite.toml").status == 0
    assert bindgen("generate", new, "-o", tmp_path / "bound").status == 0


def test_git_ignores_fetched_files_in_both_layouts(tmp_path):
    shutil.copy(ROOT / ".gitignore", tmp_path)
    run(need("git"), "init", "-q", tmp_path)
    fetched = [f"headers/{top}r/{part}/a" for top in ("", "p/") for part in ("include", "lib")]
    kept = ["headers/p/r/api.json", "headers/p/stand-ins/a.h", "headers/sysroot/libc/errno.h"]
    assert run("git", "check-ignore", *fetched, *kept, cwd=tmp_path).out.split() == fetched
