"""A preset's statement takes effect, or is reported."""

import gc
import os

import pytest

from toolkit import bind, bindgen, generate, report_of

HEADER = """
typedef struct box box; typedef struct lid lid;
typedef struct { int *cells; int count; float weight; } shelf;
box *box_new(const char *name); box *box_named(const char *title);
void box_free(box *b); void lid_free(lid *l);
int box_sum(const int *cells, int count);
int box_each(box *b, int (*visit)(void *data));
"""


def generate_with(folder, preset):
    (folder / "api.h").write_text(HEADER)
    (folder / "preset.toml").write_text(preset)
    return bindgen(
        "generate", folder / "api.h", "--config", folder / "preset.toml", "-o", folder / "m"
    )


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ('functions.box_gone.nullable = ["b"]', "box_gone"),
        ('functions.box_new.nullable = ["title"]', "it has no title"),
        ('functions.box_sum.nullable = ["count"]', "count is not a pointer"),
        ('functions.box_sum.out = ["cells"]', "points to const"),
        ('functions.box_sum.text = ["cells"]', "characters"),
        ('functions.box_sum.sized.cells = "count.size"', "no field size"),
        ('functions.box_sum.sized.cells = "box_free(cells)"', "gives no integer"),
        ("functions.box_sum.index_below.cells = 3", "not an integer"),
        ("functions.box_sum.error = 1", "only a callback"),
        ("functions.box_sum.replaces = true", "keeps nothing"),
        ('functions.box_sum.success = "FINE"', "not an integer constant"),
        ('functions.box_sum.even_on_failure = ["cells"]', "neither takes nor gives"),
        ("functions.box_new.success = 0", "no status"),
        ('functions.box_new.frees_with = "lid_free"', "frees a struct lid"),
        ('functions.box_new.frees_with = "box_sum"', "also takes count"),
        ('functions.box_new.frees_with = "box_sum(name)"', "takes 2 arguments"),
        ('functions.box_free.moves.b = ["box_gone"]', "neither a function nor a field"),
        ('functions.box_free.moves.b = ["shelf.count"]', "neither a pointer"),
        ('functions.box_new.brief = ["return"]', "a callback's result"),
        ('functions."*.visit".error = 0x100000000', "does not fit"),
        ('functions.box_new.view_of.name = "name"', "*name is not a pointer"),
        ("types.crate.nullable = false", "crate"),
        ('types.box.direction = "sideways"', "a direction is one of"),
        ('types.box.extent = "many"', "an extent is one of"),
        ('types."int*".extent = "many"', "an extent is one of"),
        ('types.box.keeps = ["lid"]', "keeps = lid"),
        ('records.shelf.lengths.cells = "weight"', "weight is not an integer"),
    ],
)
def test_one_that_can_apply_nowhere_is_an_error(tmp_path, statement, cause):
    done = generate_with(tmp_path, f"format = 2\n{statement}")
    assert (done.status, (tmp_path / "m").exists()) == (2, False)
    assert "preset.toml: matches nothing: " in done.err
    assert cause in done.err


@pytest.mark.parametrize("version", [1, 2])
def test_a_glob_names_each_function_that_a_statement_misses(tmp_path, version):
    preset = f'format = {version}\nfunctions."box_n*".keeps.return = ["name"]'
    done = generate_with(tmp_path, preset)
    assert (done.status, "box_named: it has no name" in done.err) == (0, True)
    assert "box_named: it has no name" in (tmp_path / "m" / "REPORT.md").read_text()
    assert generate_with(tmp_path, preset.replace('"name"', '"name | title"')).err == ""


def test_the_report_lists_each_pointer_with_its_open_questions(tmp_path):
    generate_with(tmp_path, 'format = 2\ntypes.box = { nullable = false, frees_with = "box_free" }')
    rows = (tmp_path / "m" / "REPORT.md").read_text().partition("|---|---|\n| `shelf`")[2]
    assert rows.splitlines() == [
        " | `cells` (extent) |",
        "| `box_new` | `name` (NULL) |",
        "| `box_named` | `title` (NULL) |",
        "| `lid_free` | `l` (NULL) |",
        "| `box_sum` | `cells` (extent, NULL) |",
        "| `box_each` | `visit` (NULL, lifetime) |",
        "| `Visit_Pointer` | `data` (extent) |",
    ]


def test_sized_holds_for_a_function_in_format_1_too(tmp_path):
    source = "int box_sum(const int *c, int n) { return n ? *c + box_sum(c + 1, n - 1) : 0; }"
    m = bind(tmp_path, HEADER, source, 'functions.box_sum.sized.cells = "count"')
    assert m.box_sum([1, 2, 3], 2) == 3
    with pytest.raises(ValueError, match="cells has 3 elements, but count asks for 4"):
        m.box_sum([1, 2, 3], 4)


SQLITE = """
format = 2
types."sqlite3, sqlite3_stmt".nullable = false

[functions.sqlite3_open]
frees_with = { ppDb = "sqlite3_close" }
success = "SQLITE_OK"
even_on_failure = ["ppDb"]
not_null = ["ppDb"]

[functions.sqlite3_prepare_v2]
success = "SQLITE_OK"
text = ["zSql"]
sized = { zSql = "nByte" }
frees_with = { ppStmt = "sqlite3_finalize" }
keeps = { ppStmt = ["db"] }
view_of = { pzTail = "zSql" }
nullable = ["pzTail"]

[functions.sqlite3_column_text]
text = ["return"]

[functions.sqlite3_column_blob]
view_of = "arg0"
sized = { return = "sqlite3_column_bytes(arg0, iCol)" }
"""


def test_sqlite(tmp_path):
    if not os.path.isfile("/usr/include/sqlite3.h"):
        pytest.skip("libsqlite3-dev is not installed")
    (tmp_path / "sqlite.toml").write_text(SQLITE)
    m = generate(
        tmp_path,
        "/usr/include/sqlite3.h",
        "--config",
        tmp_path / "sqlite.toml",
        "--library=sqlite3",
    )
    gc.collect()
    before, db, statement, tail = (
        m.sqlite3_memory_used(),
        m.sqlite3(),
        m.sqlite3_stmt(),
        m.PointerPointer(1),
    )
    assert m.sqlite3_open(tmp_path / "no" / "such.db", db) == m.SQLITE_CANTOPEN
    assert m.sqlite3_errmsg(db) == b"unable to open database file"
    assert m.sqlite3_open(":memory:", db) == m.SQLITE_OK
    assert (m.sqlite3_prepare_v2(db, "selekt", -1, statement, None), bool(statement)) == (1, False)
    with pytest.raises(ValueError, match="zSql has 8 bytes"):
        m.sqlite3_prepare_v2(db, "select 1", 99, statement, None)
    sql = "select 'é', x'410042'; select 2"
    assert m.sqlite3_prepare_v2(db, sql, len(sql.encode()) + 1, statement, tail) == m.SQLITE_OK
    db.close()  # sqlite3_close would refuse while the statement lives
    assert (m.sqlite3_step(statement), tail.getString()) == (m.SQLITE_ROW, " select 2")
    assert m.sqlite3_column_text(statement, 0).decode() == "é"
    assert bytes(m.sqlite3_column_blob(statement, 1)) == b"A\0B"
    assert m.sqlite3_memory_used() > before
    del statement
    assert m.sqlite3_memory_used() == before
    assert "`sqlite3_exec` | " in report_of(m)
