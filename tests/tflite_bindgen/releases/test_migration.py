"""Checkouts from before each preset had a folder: what users recorded there is moved, whole."""

import errno
import os
import shutil

import pytest

from tflite_bindgen.support import paths
from toolkit import DATA, ROOT, bindgen, need, run, snapshot


@pytest.fixture
def headers(tmp_path, monkeypatch):
    """A headers/ with the preset `p`, and the user's release `mine` in its old place."""
    top = tmp_path / "headers"
    for folder in ("p", "mine/include/sub", "mine/lib"):
        (top / folder).mkdir(parents=True)
    for name, text in {
        "default.txt": "p",
        "p/preset.toml": 'source = { package = "p_c", headers = ["*.h"] }',
        "mine/include/sub/a.h": "int f(void);",
        "mine/lib/a.so": "a library",
    }.items():
        (top / name).write_text(text)
    shutil.copy(DATA / "formats/source-1.toml", top / "mine/source.toml")
    shutil.copy(DATA / "formats/api-1.json", top / "mine/api.json")
    monkeypatch.setattr(paths, "HEADERS", top)
    return top


def assert_moves(old, new, expected):
    done = bindgen("releases")
    assert (done.status, done.out.split()[0]) == (0, new.name), done.err
    assert f"moved {old}" in done.err
    assert snapshot(new) == expected
    assert bindgen("releases") == (0, done.out, "")


def test_a_release_is_moved_and_works_offline(checkout, upstream):
    checkout("upgrade", "mine", "--from", upstream())
    top, before = checkout.root / "headers", snapshot(checkout.root)
    (top / "tflite/mine").rename(top / "mine")
    assert checkout("verify", "mine", PATH="").status == 0
    assert snapshot(checkout.root) == before


@pytest.mark.parametrize(
    "ahead",
    [["api.json", "source.toml"], ["include", "lib"], ["include/sub/a.h", "api.json"]],
    ids=["a pull moved the record", "the files were fetched anew", "a move was cut short"],
)
@pytest.mark.parametrize("how", [shutil.move, shutil.copy2], ids=["moved", "copied"])
def test_a_release_that_is_partly_there_already(headers, ahead, how):
    old, new = headers / "mine", headers / "p/mine"
    expected = snapshot(old)
    for name in filter(lambda name: name.startswith(tuple(ahead)), expected):
        (new / name).parent.mkdir(parents=True, exist_ok=True)
        how(old / name, new / name)
    assert_moves(old, new, expected)
    assert not old.exists()


def test_a_wholly_flat_checkout(headers):
    (headers / "p/preset.toml").rename(headers / "p.toml")
    (headers / "p").rmdir()
    (headers / "default.txt").unlink()
    (headers / "current.txt").write_text("mine")
    assert_moves(headers / "mine", headers / "p/mine", snapshot(headers / "mine"))
    assert os.listdir(headers) == ["p"]
    assert "(checked in" in bindgen("releases").out


@pytest.mark.parametrize("name", ["p", "other"])
def test_a_release_with_the_name_of_a_preset(headers, name):
    expected = snapshot(headers / "mine")
    shutil.copytree(headers / "p", headers / "other")
    for each in list((headers / "mine").iterdir()):
        each.rename(headers / name / each.name)
    assert_moves(headers / name, headers / "p" / name, expected)
    assert (headers / name / "preset.toml").is_file()


def test_a_link_to_a_release_still_leads_there(headers, tmp_path):
    expected = snapshot((headers / "mine").rename(tmp_path / "elsewhere"))
    (headers / "mine").symlink_to("../elsewhere")
    assert_moves(headers / "mine", headers / "p/mine", expected)
    assert snapshot(tmp_path / "elsewhere") == expected


def test_another_release_of_the_same_name_stops_every_move(headers):
    for name in ("earlier", "p/mine"):
        shutil.copytree(headers / "mine", headers / name)
    (headers / "p/mine/api.json").write_text("another")
    before, done = snapshot(headers), bindgen("releases")
    assert (done.status, snapshot(headers)) == (2, before)
    assert f"{headers / 'mine/api.json'} now belongs in {headers / 'p/mine/api.json'}" in done.err
    (headers / "mine").rename(headers / "renamed")
    assert "renamed" in bindgen("releases").out


def test_a_read_only_folder_is_an_error_that_says_what_to_move(headers, monkeypatch):
    def refuse(*_):  # permissions would not stop root
        raise OSError(errno.EROFS, os.strerror(errno.EROFS))

    monkeypatch.setattr(os, "replace", refuse)
    before, done = snapshot(headers), bindgen("releases")
    assert (done.status, snapshot(headers)) == (2, before)
    assert f"{headers / 'mine'} now belongs in {headers / 'p/mine'}" in done.err
    assert "Read-only" in done.err


def test_nothing_moves_into_a_preset_that_does_not_exist(headers):
    (headers / "default.txt").write_text("typo")
    before, done = snapshot(headers), bindgen("releases")
    assert ("unknown preset 'typo'" in done.err, snapshot(headers)) == (True, before)


def test_git_ignores_fetched_files(tmp_path):
    shutil.copy(ROOT / ".gitignore", tmp_path)
    run(need("git"), "init", "-q", tmp_path)
    fetched = ["headers/p/r/include/a", "headers/p/r/lib/a"]
    kept = ["headers/p/r/api.json", "headers/p/stand-ins/a.h", "headers/sysroot/libc/errno.h"]
    assert run("git", "check-ignore", *fetched, *kept, cwd=tmp_path).out.split() == fetched
