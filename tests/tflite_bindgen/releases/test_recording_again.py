"""A real upgrade, from the release before the newest, needs no edit but the contracts."""

import shutil

import pytest

import pairs
from sweeper import PASSED_OVER
from tflite_bindgen.releases.catalog import Catalog
from tflite_bindgen.releases.layout import preset_names
from toolkit import fetched, litert_library, python, snapshot
from world import functions_since


def checked_in(root):
    files = snapshot(root / "headers") | snapshot(root / "generated")
    return {name: each for name, each in files.items() if "include" not in name.split("/")}


@pytest.mark.matrix
@pytest.mark.parametrize(
    "preset", [e for e in preset_names() if Catalog(e).get().pin.kind == "git"]
)
def test_recording_the_newest_release_again_gives_what_is_checked_in(preset, whole_checkout):
    catalog, root = Catalog(preset), whole_checkout.root
    newest, before = fetched(catalog.current_name, catalog), catalog.all()[-2]
    expected = checked_in(root)
    shutil.rmtree(root / "headers" / preset / newest.name)
    shutil.rmtree(root / "generated" / catalog.preset.source["package"])
    (root / "headers" / preset / "current.txt").write_text(f"{before.name}\n")

    url, ref = newest.pin.source["url"], newest.pin.source["ref"]
    options = ["--preset", preset, "--git", url, "--ref", ref, "--note", newest.pin.note]
    # No source tells which versions later libraries of the same declarations report.
    options += ["--library-versions", *newest.pin.library_versions]
    done = whole_checkout("upgrade", newest.name, *options)
    if cause := done.err.partition(f"cannot fetch from {url}: ")[2].strip():
        pytest.skip(f"the git source of {newest.name} is out of reach: {cause.splitlines()[0]}")
    assert done.status == 0, done.err
    found = checked_in(root)
    assert not [name for name in {*found, *expected} if found.get(name) != expected.get(name)]


@pytest.mark.parametrize(
    ("sweep", "world", "preset", "library"),
    [
        ("sweeper", "tflite_world", "tflite", "litert-lm-api"),
        ("sweeper", "litert_world", "litert", "litert-lm-api"),
        pytest.param("pairs", "litert_pairs", "litert", "litert-lm-api", marks=pytest.mark.matrix),
    ],
)
def test_the_sweeps_need_no_table_for_the_last_releases_functions(
    sweep, world, preset, library, tmp_path
):
    later = functions_since(preset, "litert-2.1.6")
    (tmp_path / "unedited.py").write_text(
        f"""import {world}
class World({world}.World):
    WRITTEN_FOR = {preset!r}, "litert-2.1.6"
    COUNTS = FAILING = HARMLESS = NULL_NEEDS = {{}}
"""
    )
    variable = f"{Catalog(preset).preset.source['package'].upper()}_LIBRARY"
    settings = pairs.environment(tmp_path) if sweep == "pairs" else {"MALLOC_PERTURB_": 165}
    program = f"import {sweep}; {sweep}.main('unedited', *{sorted(later)})"
    said = python(program, tmp_path, **{variable: litert_library(library)}, **settings)
    *lines, count = said.splitlines()
    assert not [each for each in lines if PASSED_OVER not in each]
    assert int(count) > len(lines)
