"""Choosing what is bound, by header and by name."""

import pytest

from toolkit import bind, bindgen, folder_of, generate, report_of

DEPENDENCY = """
    typedef struct { int x, y; } dep_point;
    typedef struct { int unused; } dep_other;
    enum dep_mode { DEP_FAST, DEP_SLOW };
    int dep_work(void);
    extern int dep_count;
    #define DEP_LIMIT 9
"""
HEADER = """
    #include "dep.h"
    enum { MY_A, MY_B };
    int my_sum(dep_point point, enum dep_mode mode);
    int my_private(void);
    #define MY_WORK() (dep_work() + 1)
    #define MY_X(p) ((p)->x)
    #define my_alias dep_work
"""
SOURCE = """
    int my_sum(dep_point p, enum dep_mode mode) { return p.x + p.y + mode; }
    int dep_work(void) { return 6; }
"""
NAMES = {"dep_point", "dep_other", "dep_work", "dep_count", "DEP_LIMIT", "my_private", "MY_B"}


@pytest.fixture(autouse=True)
def _dependency(tmp_path):
    (tmp_path / "dep.h").write_text(DEPENDENCY)


@pytest.mark.parametrize(
    ("preset", "options", "left"),
    [
        (None, "--omit-header dep.h", "dep_point my_private MY_B"),
        (None, "--omit-header dep.h --frontend pycparser", "dep_point my_private MY_B"),
        (None, "--only my_s* --only MY_A", "dep_point MY_B"),
        (None, "--omit dep_* --omit *_private", "dep_point DEP_LIMIT MY_B"),
        ('[bind]\nonly_headers = ["api.*"]', "--omit MY_* --omit *alias", "dep_point my_private"),
    ],
)
def test_types_come_along(tmp_path, preset, options, left):
    m = bind(tmp_path, HEADER, SOURCE, preset, *options.split())
    assert NAMES & set(dir(m)) == set(left.split())
    assert m.my_sum(m.dep_point(x=1, y=2), m.DEP_SLOW) == 4


def test_a_macro_brings_its_function_unless_that_is_omitted(tmp_path):
    m = bind(tmp_path, HEADER, SOURCE, None, "--only-header", "api.h")
    assert (m.MY_WORK(), m.my_alias(), m.MY_X(m.dep_point(x=3))) == (7, 6, 3)
    m = bind(tmp_path, HEADER, SOURCE, None, "--omit", "dep_work")
    assert report_of(m).count("that is omitted") == 2


def test_a_macro_whose_record_is_left_out_is_skipped(tmp_path):
    assert "MY_X" in report_of(bind(tmp_path, HEADER, None, None, "--only", "MY_X"))


def test_a_saved_api_and_patterns_that_match_nothing(tmp_path):
    header, saved = tmp_path / "api.h", tmp_path / "api.json"
    header.write_text(HEADER)
    done = bindgen("parse", header, "--omit", "nope*", "--omit-header", "*.hpp", "-o", saved)
    assert done.status == 0 and done.err.count("matches no bound") == 2
    assert "'nope*' (--omit, bind.omit)" in done.err
    assert NAMES & set(dir(generate(tmp_path, saved, "--only", "my_sum"))) == {"dep_point"}
    header.write_text(HEADER.replace("int my_private(void);", ""))
    assert bindgen("diff", saved, header).status == 1
    assert bindgen("diff", saved, header, "--omit", "my_private").status == 0


@pytest.mark.parametrize("only", ["my_private", "nothing"])
def test_a_header_with_nothing_left_has_no_module(tmp_path, only):
    folder = folder_of(bind(tmp_path, HEADER, None, None, "--only", only))
    assert not (folder / "dep.py").exists()
    assert (folder / "api.py").exists() == (only != "nothing")
