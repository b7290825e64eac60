"""`objects` for a library that is not ours, beside Python's own sqlite3."""

import gc
import importlib
import sqlite3
from pathlib import Path

import pytest

from toolkit import DATA, generate, report_of

HEADER = Path("/usr/include/sqlite3.h")
ROWS = [(1, 2.5, "café", b"\0\xff"), (2**40, -0.5, "", b"x"), (3, 1.0, None, None)]


@pytest.fixture(scope="module")
def raw(tmp_path_factory):
    if not HEADER.is_file():
        pytest.skip("libsqlite3-dev is not installed")
    options = "--config", DATA / "sqlite3.toml", "--library", "sqlite3"
    return generate(tmp_path_factory.mktemp("sqlite"), HEADER, *options)


@pytest.fixture(scope="module")
def objects(raw):
    return importlib.import_module(f"{raw.__name__}.objects")


def test_what_it_writes_python_reads(raw, objects, tmp_path):
    with objects.Database.open(tmp_path / "é.db") as database:
        database.prepare_v2("create table t (a unique, b, c, d)").stmt.step()
        insert, rest = database.prepare_v2("insert into t values (?, ?, ?, ?); -- more")
        assert rest == " -- more"
        for a, b, c, d in ROWS:
            insert.bind_int64(1, a)
            insert.bind_double(2, b)
            insert.bind_null(3) if c is None else insert.bind_text(3, c, None)
            insert.bind_null(4) if d is None else insert.bind_blob(4, d, raw.SQLITE_TRANSIENT)
            assert (insert.step(), database.changes) == (raw.SQLITE_DONE, 1)
            insert.reset()
        with pytest.raises(objects.StatusError, match="sqlite3_step failed with 19") as caught:
            insert.step()
        assert (caught.value.status, caught.value.function) == (
            raw.SQLITE_CONSTRAINT,
            "sqlite3_step",
        )
        assert database.errmsg == "UNIQUE constraint failed: t.a"
    with sqlite3.connect(tmp_path / "é.db") as theirs:
        assert theirs.execute("select * from t").fetchall() == ROWS


def test_it_reads_what_python_writes(raw, objects, tmp_path):
    with sqlite3.connect(tmp_path / "a.db") as theirs:
        theirs.execute("create table t (a, b, c, d)")
        theirs.executemany("insert into t values (?, ?, ?, ?)", ROWS)
    select = objects.Database.open(tmp_path / "a.db").prepare_v2("select * from t").stmt
    gc.collect()  # the statement keeps its database
    assert select.column_names == ["a", "b", "c", "d"]
    rows = []
    while select.step() == raw.SQLITE_ROW:
        numbers = select.column_int64(0), select.column_double(1)
        rows.append((*numbers, select.column_text(2), bytes(select.column_blob(3) or b"") or None))
    assert rows == ROWS


def test_errors_are_exceptions(raw, objects, tmp_path):
    with pytest.raises(objects.StatusError) as caught:
        objects.Database.open(tmp_path / "no" / "folder.db")
    assert caught.value.status == raw.SQLITE_CANTOPEN
    database = objects.Database.open(":memory:")
    with pytest.raises(objects.StatusError, match="sqlite3_prepare_v2"):
        database.prepare_v2("selekt")
    select = database.prepare_v2("select x'01'").stmt
    with pytest.raises(objects.StatusError) as caught:
        select.bind_int64(1, 0)
    assert caught.value.status == raw.SQLITE_RANGE
    select.step()
    blob = select.column_blob(0)
    with pytest.raises(BufferError):
        select.step()
    assert (blob.readonly, blob.tobytes()) == (True, b"\1")


def test_a_function_with_open_questions_is_left_out_and_reported(raw, objects):
    left_out = report_of(raw).partition("leaves out")[2]
    assert "| `sqlite3_exec` | its contract has open questions: sql (NULL)" in left_out
    assert "| `sqlite3_config` | nothing says what its further arguments are |" in left_out
    assert not hasattr(objects.Database, "exec")


def test_parameters_count_from_one_so_they_are_no_sequence(objects):
    assert hasattr(objects.Stmt, "bind_parameter_name")
    assert not hasattr(objects.Stmt, "bind_parameter_names")
