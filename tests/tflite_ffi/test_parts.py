"""Fields that C frees, conditions and formats. A double free would end the process."""

import pytest

from toolkit import bind, folder_of, python

HEADER = """
#include <stddef.h>
typedef struct { int size; int data[]; } list;
typedef enum { BORROWED, OWNED } storage;
typedef union { float *f; char *raw; } payload;
typedef struct { list *scales; } scaling;
typedef struct { list *dims; storage kind; payload data; size_t bytes; scaling scaling; } tensor;
typedef struct { int rank; int sizes[4]; } layout;
typedef struct engine engine;
extern int lists;
list *list_new(int size); void list_free(list *l); int list_sum(const list *l);
tensor *tensor_new(size_t bytes); void tensor_delete(tensor *t); void tensor_empty(tensor *t);
void tensor_reset(tensor *t, char *buffer, storage kind); void tensor_scale(tensor *t, scaling s);
size_t tensor_size(const tensor *t); int layout_rank(layout l);
list *tensor_list(tensor *t, int index); int first_of(tensor *t, int index);
void *failed(void); void *start(void *(*init)(void)); extern void *started;
void *restart(void *(*init)(void)); int tensor_read(const tensor *t);
typedef struct job job;
engine *engine_new(void); void engine_delete(engine *e);
job *job_start(engine *e); void job_finish(engine *e, job *j); void job_drop(job *j);
int collect(list *(*find)(int), int times);
int say(char *out, const char *format, ...);
"""
SOURCE = """
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
int lists; void *started;
list *list_new(int n) { list *l = calloc(n + 1, sizeof(int)); l->size = n; lists++; return l; }
void list_free(list *l) { lists -= !!l; free(l); }
int list_sum(const list *l) { return l->size; }
tensor *tensor_new(size_t bytes) {
    tensor *t = calloc(1, sizeof *t);
    t->kind = OWNED; t->data.raw = calloc(t->bytes = bytes, 1);
    return t;
}
void tensor_empty(tensor *t) {
    list_free(t->dims); list_free(t->scaling.scales);
    if (t->kind == OWNED) free(t->data.raw);
    *t = (tensor){0};
}
void tensor_delete(tensor *t) { tensor_empty(t); free(t); }
void tensor_reset(tensor *t, char *b, storage k) { tensor_empty(t); t->data.raw = b; t->kind = k; }
void tensor_scale(tensor *t, scaling s) { t->scaling = s; }
size_t tensor_size(const tensor *t) { return t->bytes; }
int layout_rank(layout l) { return l.rank; }
list *tensor_list(tensor *t, int index) { return index ? 0 : t->dims; }
int first_of(tensor *t, int index) { return tensor_list(t, index)->size; }
void *failed(void) { return (void *)42; }
void *start(void *(*init)(void)) { return started = init(); }
void *restart(void *(*init)(void)) { return start(init); }
int tensor_read(const tensor *t) { return t && t->bytes ? t->data.raw[0] : -1; }
engine *engine_new(void) { return (engine *)list_new(0); }
void engine_delete(engine *e) { list_free((list *)e); }
job *job_start(engine *e) { return (job *)list_new(0); }
void job_drop(job *j) { list_free((list *)j); }
void job_finish(engine *e, job *j) { job_drop(j); }
int collect(list *(*find)(int), int times) {
    list *first = find(0);
    for (int i = 1; i < times; i++) find(i);
    return first->data[0];
}
int say(char *o, const char *f, ...) { va_list r; va_start(r, f); return vsprintf(o, f, r); }
"""
PRESET = """
format = 2
[records]
list.lengths = { data = "size" }
layout.lengths = { sizes = "rank" }
scaling.frees = ["scales"]
tensor.frees = ["dims", "data", "scaling"]
tensor.only_if = { data = "kind = OWNED" }
tensor.sized_in_bytes = { data = "bytes" }
[functions]
list_new.frees_with = "list_free"
tensor_new.frees_with = "tensor_delete"
"tensor_empty, tensor_reset".frees_fields.t = ["dims", "data", "scaling"]
tensor_reset = { adopts = ["buffer"], only_if.buffer = "kind = OWNED", keeps.t = ["buffer"] }
tensor_scale.frees_fields.s = ["scales"]
first_of.valid_if.index = "tensor_list(t, index)"
"start.init, restart.init".error = "failed()"
restart.null_on_error = true
tensor_read.valid_if.t = "t = 0 or t.bytes = 0 or t.data.raw"
engine_new.frees_with = "engine_delete"
job_start.view_of = "e"
"job_finish, job_drop".takes = ["j"]
"collect.find".static = ["return"]
say.printf = "format"
"""
CASES = {
    "a record of Python's hands its parts over when C frees them": """
        t, dims = tensor(), list_new(2)
        t.dims, t.scaling.scales = dims, list_new(1)
        tensor_empty(t)
        raises(ClosedError, list_sum, dims)
        dims.close(), list_free(dims)
    """,
    "until then it borrows them": """
        t = tensor(dims=list_new(2))
        assert (t.dims.size, m.lists) == (2, 1)
        del t
    """,
    "a part that two records share is freed once": """
        dims = list_new(2)
        first, second = tensor(dims=dims), tensor(dims=dims)
        tensor_empty(first)
        raises(ClosedError, tensor_empty, second)
    """,
    "a record of C's takes a part at once, and it stays usable": """
        with tensor_new(8) as t, list_new(2) as dims:
            t.dims, t.scaling = dims, scaling(list_new(1))
            dims.data[1] = 7
            dims.close()
            assert t.dims.data[1] == 7
    """,
    "a part of C's has one owner": """
        first, second = tensor_new(8), tensor_new(8)
        first.dims = list_new(2)
        first.dims = first.dims
        raises(TypeError, setattr, second, "dims", first.dims)
        dims, first.dims = first.dims, None
        second.dims = dims
        list_free(second.dims)
        assert second.dims is None
    """,
    "C may not free Python's memory": """
        for t in (tensor(dims=list(size=1)), tensor(scaling=(list(size=1),)),
                  tensor(kind=OWNED, data=payload(raw=bytearray(4)))):
            assert "C must allocate" in str(raises(TypeError, tensor_empty, t).value)
        tensor_empty(tensor(kind=BORROWED, data=payload(raw=bytearray(4))))
        t = tensor_new(8)
        raises(TypeError, setattr, t, "dims", list(size=1))
        raises(TypeError, setattr, t, "scaling", scaling(list(size=1)))
        raises(TypeError, setattr, t.data, "raw", bytearray(4))
        raises(TypeError, tensor_scale, t, scaling(list(size=1)))
        raises(TypeError, tensor_reset, t, bytearray(4), OWNED)
        tensor_reset(t, bytearray(4), BORROWED)
        t.data.raw = bytearray(4)
    """,
    "what C adopts is left to it": """
        with tensor_new(8) as t:
            memory = Pointer.calloc(4, 1)
            tensor_reset(t, memory, OWNED), tensor_scale(t, scaling(list_new(1)))
            raises(TypeError, Pointer.free, memory)
            assert (bytes(memory), m.lists) == (bytes(4), 1)
    """,
    "a union's pointers end where the record says": """
        t = tensor_new(8)
        assert (len(t.data.f), len(t.data.raw)) == (2, 8)
        raises(IndexError, t.data.f.get, 2)
    """,
    "a count may not exceed its array": """
        short = list(data=[1])
        list_sum(short)
        short.size = 1000
        raises(ValueError, list_sum, short)
        raises(ValueError, layout_rank, layout(rank=5))
        raises(ValueError, tensor_size, tensor(bytes=9, data=payload(raw=bytearray(8))))
        assert layout_rank(layout(rank=4)) == 4
    """,
    "a test can ask the library": """
        t = tensor(dims=list(size=3))
        assert first_of(t, 0) == 3
        raises(IndexError, first_of, t, 1)
    """,
    "a failed callback gives the library's own value": """
        raises(ZeroDivisionError, start, lambda: 1 / 0)
        assert m.started == 42
        raises(ZeroDivisionError, restart, lambda: 1 / 0)
        assert not m.started
        raises(ZeroDivisionError, restart, lambda: start(lambda: 1 / 0))
        restart(lambda: raises(ZeroDivisionError, start, lambda: 1 / 0) and m.started)
        assert m.started == 42
    """,
    "one of a test's alternatives is enough": """
        assert [tensor_read(t) for t in (None, tensor(), tensor_new(1))] == [-1, -1, 0]
        assert ", or t.data.raw" in str(raises(ValueError, tensor_read, tensor(bytes=1)).value)
    """,
    "a handle goes back only to what it lives in": """
        with engine_new() as first, engine_new() as second:
            t = job_start(first)
            raises(TypeError, job_drop, t)
            raises(TypeError, job_finish, second, t)
            job_finish(first, t)
            raises(ClosedError, job_finish, first, t)
    """,
    "a callback's results can live as long as it does": """
        assert collect(lambda number: list(data=[number + 5]), 500) == 5
    """,
    "a format must fit its values": """
        out = BytePointer(64)
        say(out, "%d%% %.*f %s", 1, 1, 2.5, "x")
        assert out.getString() == "1% 2.5 x"
        for arguments in [("%s",), ("%s", 1), ("%s", None), ("%d", 1.5), ("%f", 1), ("%n", out),
                          ("100%",), ("%s", bytearray(b"no end"))]:
            raises((TypeError, ValueError), say, out, *arguments)
    """,
}


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    return bind(tmp_path_factory.mktemp("parts"), HEADER, SOURCE, PRESET)


@pytest.mark.parametrize("case", CASES)
def test(parts, case):
    code = f"""
        import gc, {parts.__name__} as m
        from {parts.__name__} import *
        from pytest import raises
        {CASES[case]}
        t = first = second = dims = None
        gc.collect()
        print(m.lists)
    """
    assert python(code, folder_of(parts).parent, PYTHONMALLOC="debug") == "0\n"
