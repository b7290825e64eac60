"""Contracts at work, on a library in the handle, status and out-parameter style."""

import ctypes
import gc
import weakref

import numpy as np
import pytest

from tflite_ffi import ClosedError
from toolkit import DATA, folder_of, gcc, generate, report_of


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("store")
    gcc("-shared", "-fPIC", DATA / "store.c", "-o", folder / "libstore.so")
    preset, library = DATA / "store.toml", folder / "libstore.so"
    return generate(folder, DATA / "store.h", "--config", preset, "--library", library)


@pytest.fixture
def m(store):
    gc.collect()
    store.store_freed[0] = 0
    yield store
    gc.collect()
    assert store.store_live == 0


def environment(m):
    env = m.StoreEnv()
    assert m.StoreCreateEnv(env) == m.STORE_OK
    return env


def table_of(m, cells, env=None):
    table = m.StoreTable()
    assert m.StoreCreateTable(env or environment(m), cells, len(cells), table) != m.STORE_FAILED
    return table


def test_every_pointer_has_a_contract_and_the_stub_and_docstring_show_it(m):
    assert report_of(m).endswith("## Pointers without a contract\n\nNone.\n")
    stub = (folder_of(m) / "store.pyi").read_text().partition("def StoreDescribe")[2]
    assert ["None" in line for line in stub.splitlines()[1:4]] == [False, True, False]
    for sentence in (
        "You own what C stores in `table`: close() it, drop it, or call `StoreDestroyTable`.",
        "`env` stays alive as long as what C stores in `table`.",
        "`cells` must have `count` elements.",
    ):
        assert sentence in m.StoreCreateTable.__doc__


def test_an_out_parameter_owns_what_c_put_there(m):
    env = environment(m)
    with table_of(m, [1], env) as table:
        assert m.store_live == 2
        m.StoreDestroyEnv(env)
        assert m.store_live == 2
    m.StoreDestroyTable(table)
    assert (m.store_freed.getString(), type(table)) == ("te", m.StoreTable)
    with pytest.raises(m.ClosedError):
        m.StoreCellBytes(table)


def test_what_it_keeps_goes_when_it_does(m):
    cells = np.arange(3, dtype=np.int32)
    alive, table = weakref.ref(cells), table_of(m, cells)
    del cells
    assert alive() is not None
    del table
    assert (alive(), m.store_live) == (None, 0)


def test_after_a_failure_it_owns_nothing(m):
    cells, env, table = np.array([-1], np.int32), environment(m), m.StoreTable()
    alive, slots = weakref.ref(cells), m.PointerPointer(1)
    for out in (table, slots):
        assert m.StoreCreateTable(env, cells, 1, out) == m.STORE_FAILED
    del cells
    assert (table.isNull(), slots[0], alive(), m.store_live) == (True, None, None, 1)
    assert (m.StoreCreateTable(env, None, 0, table), bool(table)) == (m.STORE_PARTIAL, True)


def test_a_handle_can_be_filled_again(m):
    env = environment(m)
    m.StoreCreateEnv(env)
    assert m.store_live == 1
    env.close()
    m.StoreCreateEnv(ctypes.byref(env))
    assert (m.store_live, bool(env)) == (1, True)


def test_javacpps_and_ctypes_out_parameters_work_too(m):
    tables, raw = m.PointerPointer(3), ctypes.c_void_p()
    m.StoreCreateEnv(ctypes.byref(raw))
    m.StoreCreateTables(m.StoreEnv(raw), 3, tables)
    gc.collect()
    assert m.store_live == 4
    tables.get(m.StoreTable, 0).close()
    m.StoreDestroyTable(tables.get(m.StoreTable, 1))
    m.StoreDestroyEnv(raw)
    assert m.store_freed.getString() == "tt"
    with pytest.raises(ValueError, match="tables has 3 elements, but count asks for 4"):
        m.StoreCreateTables(environment(m), 4, tables)


def test_a_view_lives_inside_its_parent(m):
    row, cell, table = m.StoreRow(), m.IntPointer(1), table_of(m, [4, 5])
    m.StoreGetRow(table, 0, row)
    m.StoreNextRow(row)
    assert (m.StoreGetCell(row, cell), cell[0]) == (m.STORE_OK, 5)
    cells, count = m.PointerPointer(1), m.SizeTPointer(1)
    m.StoreGetCells(table, cells, count)
    assert list(cells.get(m.IntPointer)) == [4, 5]
    table.close()
    assert m.store_live == 0
    for use in (lambda: m.StoreGetCell(row, cell), lambda: cells.get(m.IntPointer)):
        with pytest.raises(m.ClosedError):
            use()


def test_a_list_of_handles_stands_for_an_array_that_c_only_reads(m):
    first, second, total = table_of(m, [1, 2]), table_of(m, [10]), ctypes.c_int()
    for tables, count, expected in [([first, second], 2, 13), (second, 1, 10), (None, 0, 0)]:
        m.StoreSum(count, tables, total)
        assert total.value == expected
    with pytest.raises(TypeError, match="StoreEnvT"):
        m.StoreSum(1, [environment(m)], total)
    with pytest.raises(TypeError):
        m.StoreCreateEnv([m.StoreEnv()])


def test_mistakes_raise(m):
    table, row, cell = table_of(m, [1, 2, 3]), m.StoreRow(), m.IntPointer(1)
    mistakes = [
        (TypeError, "must not be None", lambda: m.StoreCellBytes(None)),
        (ValueError, "NULL", lambda: m.StoreCellBytes(m.StoreTable())),
        (TypeError, "must not be None", lambda: m.StoreCreateEnv(None)),
        (ValueError, "needs one", lambda: m.StoreCountRows(table, m.SizeTPointer(0))),
        (ValueError, "asks for 2", lambda: m.StoreSum(2, [table], cell)),
        (ValueError, "size_t", lambda: m.StoreSum(-1, [table], cell)),
        (ValueError, "must not be NULL when", lambda: m.StoreSum(1, None, cell)),
        (ValueError, r"tables\[1\]", lambda: m.StoreSum(2, [table, None], cell)),
        (
            ValueError,
            "cannot have -1",
            lambda: m.StoreCreateTables(environment(m), -1, m.PointerPointer(1)),
        ),
        (ValueError, "11 bytes", lambda: m.StoreCopyCells(table, bytearray(11))),
        (ValueError, "shape.count", lambda: m.StoreFill(m.StoreShape(2), cell)),
        (IndexError, "index is 3", lambda: m.StoreGetRow(table, 3, row)),
        (IndexError, "size_t", lambda: m.StoreGetRow(table, -1, row)),
        (
            TypeError,
            "allocate|part of",
            lambda: (m.StoreGetRow(table, 0, row), m.StoreDestroyRow(row)),
        ),
    ]
    for error, cause, mistake in mistakes:
        with pytest.raises(error, match=cause):
            mistake()


def test_c_takes_over_only_on_success(m):
    env, first, second = environment(m), m.StoreTable(), m.StoreTable()
    with environment(m) as maker:
        for table in (first, second):
            m.StoreCreateTable(maker, None, 0, table)
    statuses = [m.StoreAdoptTable(env, each) for each in (first, second)]
    assert (statuses, bool(first), bool(second)) == ([m.STORE_OK, m.STORE_FAILED], False, True)


def test_each_reference_that_c_counts_is_given_back(m):
    table = table_of(m, [1])
    m.StoreRetainTable(table), m.StoreRetainTable(table)
    m.StoreDestroyTable(table)
    assert (m.StoreCellBytes(table), m.store_live) == (4, 2)
    table.close()
    assert m.store_live == 0


def test_text_from_malloc_is_freed(m):
    table, text = table_of(m, [1]), m.PointerPointer(1)
    before = m.Pointer.totalCount()
    for prefix in (None, "has "):
        m.StoreDescribe(table, prefix, text)
    assert (text.getString(), m.Pointer.totalCount()) == ("has 1 rows", before + 1)
    m.Pointer.free(text[0])
    assert m.Pointer.totalCount() == before


def test_a_callbacks_pointer_knows_its_length(m):
    seen, table = [], table_of(m, [1, 2])
    m.StoreVisit(table, lambda cells, count: seen.extend(cells) or m.STORE_OK)
    assert seen == [1, 2]
    with pytest.raises(IndexError):
        m.StoreVisit(table, lambda cells, count: cells[count])


def test_a_flag_decides_whether_c_frees_an_argument(m):
    table, first = table_of(m, [5]), ctypes.c_int()
    m.StoreDump(table, False, first)
    assert (bool(table), m.store_live) == (True, 2)
    m.StoreRetainTable(table)
    with pytest.raises(RuntimeError, match="destroy=False"):
        m.StoreDump(table, True, first)
    m.StoreDestroyTable(table)
    m.StoreDump(table, True, first)
    assert (first.value, bool(table), m.store_live) == (5, False, 0)


def test_a_change_or_closing_ends_the_fleeting_views_alone(m):
    table, row, stored, count = (
        table_of(m, [1]),
        m.StoreRow(),
        m.PointerPointer(1),
        ctypes.c_size_t(),
    )
    m.StoreGetRow(table, 0, row)
    for end in (lambda: m.StoreSetCells(table, [1, 2], 2), table.close):
        assert row
        m.StoreGetCells(table, stored, count)
        cells = m.IntPointer(stored[0])
        assert cells[0] == 1
        end()
        with pytest.raises(ClosedError):
            cells[0]
    assert m.store_live == 0


def test_c_frees_the_handle_that_it_replaces(m):
    full, empty = table_of(m, [1]), table_of(m, [])
    m.StoreDropIfEmpty(full), m.StoreDropIfEmpty(empty)
    assert (bool(full), bool(empty), m.store_live) == (True, False, 2)
    with pytest.raises(ValueError, match="must not be NULL"):
        m.StoreDropIfEmpty(empty)
    with pytest.raises(TypeError, match="the handle itself"):
        m.StoreDropIfEmpty(m.PointerPointer([full]))


def test_a_static_callback_lives_for_good(m):
    seen = []
    m.StoreOnExit(lambda: seen.append(1))
    gc.collect()
    m.StoreOnExit(None)
    assert seen == [1]
