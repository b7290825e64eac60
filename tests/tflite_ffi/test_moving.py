"""Memory that C moves or frees while its owner lives, and memory that is not to be written."""

import ctypes
import gc

import pytest

from toolkit import bind, report_of

HEADER = """
enum { FIXED, GROWING };
typedef struct { int kind, size; int *items; } shelf;
typedef struct store store;
typedef struct { int count; const int *items; const char *label; } summary;
extern int live, calls;
store *store_new(void);
void store_free(store *s);
shelf *store_shelf(store *s, int index);
int *shelf_items(shelf *s);
int *store_log(store *s);
void store_log_to(store *s, int **log);
void store_grow(store *s);
void store_write_log(store *s, int moves);
void store_rewrite_log(store *s);
void store_visit(store *s, void (*visit)(store *));
void store_seal(store *s);
void store_swap_shelves(store *s);
void store_summary(store *s, summary *out);
summary store_summed(store *s);
void shelf_clear(shelf *s);
const int *numbers(void);
void numbers_to(const int **out);
const shelf *fixed_shelf(void);
int shelf_size(const shelf *s);
const store *as_const(store *s);
"""
SOURCE = """
#include <stdlib.h>
#include <string.h>
struct store { shelf shelves[2]; int *log; char label[8]; int first; };
int live, calls;
static const int NUMBERS[4] = {1, 2, 3, 4};
static int *moved(int *old) { int *p = malloc(16); memcpy(p, NUMBERS, 16); free(old); return p; }
store *store_new(void) {
    store *s = malloc(sizeof *s); live++;
    *s = (store){{{FIXED, 4, (int *)NUMBERS}, {GROWING, 4, moved(0)}}, moved(0), "label"};
    return s;
}
void store_free(store *s) { free(s->shelves[1].items); free(s->log); free(s); live--; }
shelf *store_shelf(store *s, int index) { return &s->shelves[index ^ s->first]; }
int *shelf_items(shelf *s) { return s->items; }
int *store_log(store *s) { return s->log; }
void store_log_to(store *s, int **log) { *log = s->log; }
void store_grow(store *s) { calls++; s->shelves[1].items = moved(s->shelves[1].items); }
void store_write_log(store *s, int moves) { if (moves) s->log = moved(s->log); }
void store_rewrite_log(store *s) { s->log = moved(s->log); }
void store_visit(store *s, void (*visit)(store *)) { visit(s); }
void store_swap_shelves(store *s) { s->first = !s->first; }
void store_seal(store *s) { calls++; }
void store_summary(store *s, summary *out) { *out = (summary){4, s->log, s->label}; }
summary store_summed(store *s) { return (summary){4, s->log, s->label}; }
void shelf_clear(shelf *s) { calls++; free(s->items); s->items = 0; }
const int *numbers(void) { return NUMBERS; }
void numbers_to(const int **out) { *out = NUMBERS; }
const shelf *fixed_shelf(void) { static const shelf s = {FIXED, 4}; return &s; }
int shelf_size(const shelf *s) { return s->size; }
const store *as_const(store *s) { return s; }
"""
PRESET = """
format = 2
[records]
shelf = { lengths = { items = "size" }, read_only_if = { items = "kind = FIXED" } }
summary.lengths = { items = "count" }
[functions]
store_new.frees_with = "store_free"
store_shelf.view_of = "s"
shelf_items = { view_of = "s.items", sized = { return = "s.size" } }
store_log = { view_of = "s", sized = { return = 4 } }
store_log_to = { view_of = { log = "s" }, sized = { "*log" = 4 } }
store_grow.moves = { s = ["shelf.items if kind = GROWING"] }
store_write_log.may_move = { s = ["store_log*"] }
store_rewrite_log.moves = { s = ["store_log*", "store_summary"] }
store_swap_shelves.may_move = { s = ["store_shelf"] }
store_seal.once = { s = "seal" }
store_summary.view_of = { out = "s" }
store_summed.view_of = "s"
shelf_clear.frees_fields = { s = ["items"] }
"""


@pytest.fixture(scope="module")
def m(tmp_path_factory):
    return bind(tmp_path_factory.mktemp("stores"), HEADER, SOURCE, PRESET)


def stored_log(m, store):
    m.store_log_to(store, place := m.PointerPointer(1))
    return place.get(m.IntPointer)


MOVES = {
    "field": (lambda m, s: m.store_shelf(s, 1).items, lambda m, s: m.store_grow(s)),
    "getter": (lambda m, s: m.shelf_items(m.store_shelf(s, 1)), lambda m, s: m.store_grow(s)),
    "result": (lambda m, s: m.store_log(s), lambda m, s: m.store_rewrite_log(s)),
    "out": (stored_log, lambda m, s: m.store_rewrite_log(s)),
    "freed": (
        lambda m, s: m.store_shelf(s, 1).items,
        lambda m, s: m.shelf_clear(m.store_shelf(s, 1)),
    ),
}


@pytest.mark.parametrize("in_callback", [False, True])
@pytest.mark.parametrize(("view", "move"), MOVES.values(), ids=MOVES)
def test_a_call_closes_the_views_that_it_moves_or_waits_for_their_arrays(
    m, view, move, in_callback
):
    def check(store):
        items, other = view(m, store), view(m, another := m.store_new())
        array, calls = items.getPointer(1).asNumpy()[1:], m.calls
        with pytest.raises(BufferError, match="delete it first"):
            move(m, store)
        assert (m.calls, array.tolist(), items[0]) == (calls, [3, 4], 1)
        del array
        move(m, store)
        with pytest.raises(m.ClosedError, match="went away in|was freed by"):
            items[0]
        assert (other[0], m.store_shelf(store, 0).size, bool(another)) == (1, 4, True)

    with m.store_new() as store:
        m.store_visit(store, check) if in_callback else check(store)


def test_only_a_call_that_can_move_the_memory_counts(m):
    store = m.store_new()
    fixed, log = m.store_shelf(store, 0).items.asNumpy(), m.store_log(store).asNumpy()
    m.store_grow(store)
    m.store_write_log(store, 0)
    assert fixed.tolist() == log.tolist() == list(m.store_shelf(store, 1).items) == [1, 2, 3, 4]


@pytest.mark.parametrize("view", [MOVES["result"][0], stored_log])
def test_what_may_move_is_closed_only_if_it_did(m, view):
    log = view(m, store := m.store_new())
    m.store_write_log(store, 0)
    assert log[3] == 4
    m.store_write_log(store, 1)
    assert not log
    array = view(m, store).asNumpy()
    with pytest.raises(BufferError, match="must not be used again"):
        m.store_write_log(store, 1)
    del array


def test_what_python_took_out_of_a_field_is_no_longer_that_fields(m):
    shelf = m.store_shelf(store := m.store_new(), 1)
    items, shelf.items = shelf.items, None
    m.store_grow(store)
    assert items[3] == 4
    m.Pointer.free(items)


def test_an_array_still_stops_a_move_after_its_view_was_closed(m):
    store = m.store_new()
    array = m.store_shelf(store, 1).items.asNumpy()
    m.store_swap_shelves(store)
    with pytest.raises(BufferError, match="delete it first"):
        m.store_grow(store)
    assert array.tolist() == [1, 2, 3, 4]


def test_an_array_of_a_part_keeps_the_whole_alive(m):
    gc.collect()
    with m.store_new() as store:
        array = m.store_shelf(store, 1).items.asNumpy()
    assert (m.live, array[3]) == (1, 4)
    del array
    assert m.live == 0


def test_what_is_used_up_is_refused_a_second_time(m):
    m.store_seal(store := m.store_new())
    with pytest.raises(RuntimeError, match="used up the seal"):
        m.store_seal(store)
    m.store_seal(m.store_new())


def filled(m, store):
    m.store_summary(store, summary := m.summary())
    return summary


@pytest.mark.parametrize("fill", [filled, lambda m, store: m.store_summed(store)])
def test_a_pointer_in_a_record_that_c_fills_keeps_its_source_alive(m, fill):
    gc.collect()
    items, copy = fill(m, m.store_new()).items, m.summary().put(fill(m, m.store_new()))
    assert (m.live, list(items), list(copy.items)) == (2, [1, 2, 3, 4], [1, 2, 3, 4])
    del items, copy
    with m.store_new() as store:
        summary = fill(m, store)
    assert (m.live, summary.count) == (0, 4)
    for read in (lambda: summary.items[0], lambda: summary.label):
        with pytest.raises(m.ClosedError):
            read()


def test_a_record_that_c_fills_again_is_good_again(m):
    summary = filled(m, store := m.store_new())
    m.store_rewrite_log(store)
    assert not summary.items
    m.store_summary(store, summary)
    assert (summary.items[0], summary.label) == (1, b"label")


def test_the_report_asks_who_owns_what_c_puts_in_a_record(tmp_path):
    report = report_of(bind(tmp_path, HEADER, None, 'functions.store_summary.out = ["out"]'))
    assert "`out` (owner" in report
    assert "| `store_summed` | `s` (NULL); `return` (owner) |" in report


def test_const_memory_is_read_only(m):
    m.numbers_to(place := m.PointerPointer(1))
    shelf = m.store_shelf(store := m.store_new(), 0)
    views = [m.numbers(), place.get(m.IntPointer), m.IntPointer(place[0]), shelf.items]
    for view in [*views, m.shelf_items(shelf), filled(m, store).items]:
        assert not view.asNumpy(4).flags.writeable
        for write in (lambda v: v.put(0, 9), m.Pointer.zero, lambda v: m.Pointer.memset(v, 0, 4)):
            with pytest.raises(TypeError, match="read-only"):
                write(view)
    fixed = m.fixed_shelf()
    assert m.shelf_size(fixed) == 4
    for write in (lambda: setattr(fixed, "size", 1), lambda: m.shelf_clear(fixed)):
        with pytest.raises(TypeError, match="read-only"):
            write()


def test_other_memory_stays_writable(m):
    store, place = m.store_new(), m.PointerPointer([m.IntPointer(1)])
    m.store_shelf(store, 1).items[0] = place.get(m.IntPointer)[0] = 7
    m.store_grow(m.as_const(store))
    m.numbers_to(place)
    m.store_log_to(store, place)
    place.get(m.IntPointer)[0] = 8
    assert ctypes.c_int.from_address(int(m.store_log(store))).value == 8
