"""Deleters of every shape, and function pointers in tables."""

import gc

import pytest

from toolkit import bind

HEADER = """
typedef struct blob blob;
typedef struct pool pool;
typedef blob *make_fn(int size);
typedef void (*release_fn)(blob *b);
struct api { make_fn *make, *borrow; release_fn release; int (*at)(blob *b, int index); };
typedef struct object { int value; void (*destroy)(struct object *self); } object;
typedef struct { int *items; int size; } list;
extern int live, last_flags;
const struct api *get_api(void);
blob *make_with(const struct api *table);
object *object_new(void);
pool *pool_new(void);
int pool_free(pool *p);
blob *pool_take(pool *p);
blob *pool_take_flagged(pool *p, int flags);
void pool_give(pool *p, blob *b);
void pool_give_flagged(int flags, blob *b, pool *p);
const char *blob_open(int size, blob **out);
void blob_close(blob *b);
int list_init(list *l, int size);
list list_made(int size);
void list_dispose(list *l);
const int *constant_new(void);
void constant_free(void *p);
"""
SOURCE = """
#include <stdlib.h>
struct blob { int size; };
struct pool { int taken; };
int live, last_flags;
static blob *make(int size) { blob *b = malloc(sizeof *b); b->size = size; live++; return b; }
static blob *borrow(int size) { static blob b; return &b; }
void blob_close(blob *b) { free(b); live--; }
static int at(blob *b, int index) { return b->size + index; }
const struct api *get_api(void) { static struct api t = {make, borrow, blob_close, at}; return &t; }
blob *make_with(const struct api *table) { return table->make(1); }
static void destroy(object *self) { free(self); live--; }
object *object_new(void) {
    object *o = malloc(sizeof *o); *o = (object){3, destroy}; live++; return o;
}
pool *pool_new(void) { live++; return calloc(1, sizeof(pool)); }
int pool_free(pool *p) { if (p->taken) abort(); free(p); return --live; }
blob *pool_take(pool *p) { p->taken++; return make(1); }
blob *pool_take_flagged(pool *p, int flags) { return pool_take(p); }
void pool_give(pool *p, blob *b) { p->taken--; blob_close(b); }
void pool_give_flagged(int flags, blob *b, pool *p) { last_flags = flags; pool_give(p, b); }
const char *blob_open(int size, blob **out) {
    *out = size > 0 ? make(size) : (blob *)8; return size > 0 ? 0 : "no size";
}
int list_init(list *l, int size) {
    if (size < 0) return 1;
    *l = (list){calloc(size, sizeof(int)), size}; live++; return 0;
}
list list_made(int size) { list l; list_init(&l, size); return l; }
const int *constant_new(void) { live++; return calloc(1, sizeof(int)); }
void constant_free(void *p) { free(p); live--; }
void list_dispose(list *l) { free(l->items); live--; }
"""
PRESET = """
format = 2
records.list.lengths = { items = "size" }
[functions]
make_fn.index_below = { size = 100 }
"api.make, make_with".frees_with = "api.release"
"api.at" = { not_null = ["b"], index_below = { index = 4 } }
object_new.frees_with = "object.destroy"
pool_new.frees_with = "pool_free"
pool_take.frees_with = "pool_give"
pool_take_flagged.frees_with = "pool_give_flagged(flags, *, p)"
blob_open = { success = "NULL", frees_with = { out = "blob_close" } }
list_init = { success = 0, frees_with = { l = "list_dispose" } }
constant_new.frees_with = "constant_free"
list_made.frees_with = "list_dispose"
"""


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return bind(tmp_path_factory.mktemp("deleters"), HEADER, SOURCE, PRESET)


@pytest.fixture
def m(package):
    yield package
    gc.collect()
    assert package.live == 0


def initialized(m):
    m.list_init(made := m.list(), 3)
    return made


MAKERS = {
    "member": (lambda m: m.get_api().make(1), lambda m, made: m.get_api().release(made)),
    "argument": (lambda m: m.make_with(m.get_api()), lambda m, made: m.get_api().release(made)),
    "own field": (lambda m: m.object_new(), lambda m, made: made and made.destroy(made)),
    "const": (lambda m: m.constant_new(), lambda m, made: m.constant_free(made)),
    "record": (initialized, lambda m, made: m.list_dispose(made)),
    "by value": (lambda m: m.list_made(3), lambda m, made: m.list_dispose(made)),
}


@pytest.mark.parametrize(("make", "delete"), MAKERS.values(), ids=MAKERS)
def test_an_object_is_freed_once_whichever_way(m, make, delete):
    make(m)
    assert m.live == 0
    with make(m) as made:
        assert m.live == 1
    delete(m, made)
    made = make(m)
    for _ in range(2):
        delete(m, made)
        assert m.live == 0
    made.close()


def test_each_member_has_its_own_contract_and_errors_name_it(m):
    api = m.get_api()
    api.borrow(1).close()
    assert (api.at(api.make(5), 3), isinstance(api.make, m.make_fn)) == (8, True)
    mistakes = [
        (TypeError, r"api\.at\(\) argument 1", lambda: api.at(None, 0)),
        (IndexError, r"api\.at\(\)", lambda: api.at(api.make(1), 4)),
        (IndexError, r"api\.borrow\(\)", lambda: api.borrow(100)),
        (TypeError, r"api\.make\(\) argument 1", lambda: api.make("one")),
    ]
    for error, message, call in mistakes:
        with pytest.raises(error, match=message):
            call()


def test_a_table_can_be_written_in_python(m):
    blob, released = m.get_api().make(2), []
    table = m.api(make=lambda size: blob, release=released.append)
    assert table.make(1) == blob
    assert (released, m.live) == ([], 1)


def test_a_deleter_gets_further_arguments_from_the_maker(m):
    with m.pool_new() as pool:
        first, second = m.pool_take(pool), m.pool_take_flagged(pool, 7)
    assert m.live == 3
    del first, second
    assert (m.live, m.last_flags) == (0, 7)


def test_calling_such_a_deleter_uses_the_callers_arguments(m):
    blob = m.pool_take_flagged(pool := m.pool_new(), 7)
    borrower = m.PointerPointer([blob])
    for _ in range(2):
        m.pool_give_flagged(9, blob, pool)
    pool.close()
    assert m.live == 2
    borrower.close()
    assert (m.live, m.last_flags) == (0, 9)


def test_a_record_that_is_to_be_disposed_of_is_not_copied(m):
    lists = m.list.array(2)
    with pytest.raises(TypeError, match="a copy would dangle"):
        lists[0] = m.list_made(3)
    m.list_init(lists[1], 3)
    assert (m.live, len(lists[1].items)) == (1, 3)


def test_a_status_may_be_a_pointer(m):
    blob = m.blob()
    assert (m.blob_open(0, blob), bool(blob)) == (b"no size", False)
    assert (m.blob_open(1, blob), m.live) == (None, 1)


def test_the_callers_record_can_be_filled_again_and_its_views_end_with_each_filling(m):
    items = (made := initialized(m)).items
    array = items.asNumpy()
    for call in (lambda: m.list_dispose(made), lambda: m.list_init(made, 5)):
        with pytest.raises(BufferError):
            call()
    del array
    m.list_init(made, 5)
    assert (m.live, bool(items), len(made.items)) == (1, False, 5)
    items = made.items
    m.list_dispose(made)
    assert (m.live, bool(items), made.size) == (0, False, 5)
    m.list_init(made, -1)
    made.close()
    array = initialized(m).items.asNumpy()
    assert (m.live, array.tolist()) == (1, [0, 0, 0])
