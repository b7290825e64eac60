"""Debian's sqlite3.h and zlib.h, with no preset."""

import ctypes
import sqlite3
import zlib
from pathlib import Path

import pytest

from toolkit import c_prints, generate


@pytest.fixture(params=["clang", "pycparser"])
def system(request, tmp_path):
    def bound(header, library):
        if not Path("/usr/include", header).is_file():
            pytest.skip(f"{header} is not installed")
        return generate(
            tmp_path, f"/usr/include/{header}", "--library", library, "--frontend", request.param
        )

    return bound


def test_sqlite_query_with_a_row_callback(system, tmp_path):
    sql, rows = system("sqlite3.h", "sqlite3"), []
    database, statement, message = sql.sqlite3(), sql.sqlite3_stmt(), sql.PointerPointer(1)
    assert sql.sqlite3_open(":memory:", database) == sql.SQLITE_OK

    def row(_, count, values, names):
        rows.append({names.getString(each): values.getString(each) for each in range(count)})
        return 0

    assert (
        sql.sqlite3_exec(database, "select 'é' as a, null as b union select 2, 3", row, None, None)
        == 0
    )
    assert rows == [{"a": "2", "b": "3"}, {"a": "é", "b": None}]
    assert sql.sqlite3_exec(database, "nonsense", None, None, message) == sql.SQLITE_ERROR
    assert "syntax error" in message.getString()
    sql.sqlite3_free(message[0])

    sql.sqlite3_prepare_v2(database, "select upper(?)", -1, statement, None)
    sql.sqlite3_bind_text(statement, 1, "copied", -1, sql.SQLITE_TRANSIENT)
    assert sql.sqlite3_step(statement) == sql.SQLITE_ROW
    assert sql.sqlite3_column_text(statement, 0).getString() == "COPIED"
    # Not the header's version: some Pythons bring a SQLite of their own, which then loads.
    assert sql.sqlite3_version == sql.sqlite3_libversion() == sqlite3.sqlite_version.encode()
    probe = "#include <sqlite3.h>\nint main(void) { puts(SQLITE_VERSION); }"
    assert [sql.SQLITE_VERSION.decode()] == c_prints(tmp_path, probe)
    assert (sql.sqlite3_finalize(statement), sql.sqlite3_close(database)) == (0, 0)


def test_zlib_round_trip(system):
    z, text = system("zlib.h", "z"), b"round and round\0" * 100
    packed, size = bytearray(z.compressBound(len(text))), z.uLongf(z.compressBound(len(text)))
    assert z.compress(packed, ctypes.byref(size), text, len(text)) == z.Z_OK
    assert zlib.decompress(packed[: size.value]) == text

    out = bytearray(len(text))
    stream = z.z_stream(
        next_in=packed, avail_in=size.value, next_out=out, avail_out=len(out), zalloc=z.Z_NULL
    )
    assert z.inflateInit_(stream, z.ZLIB_VERSION, z.z_stream.sizeof()) == z.Z_OK
    assert (z.inflate(stream, z.Z_FINISH), z.inflateEnd(stream), out) == (
        z.Z_STREAM_END,
        z.Z_OK,
        text,
    )
    assert z.MAX_WBITS == 15  # from zconf.h, which is zlib's own
    assert not hasattr(z, "read")  # from unistd.h, which is not
