import pytest

from toolkit import bind

HEADER = """
#include <stdarg.h>
typedef enum { OK, FAILED } status;
typedef struct box box;
typedef struct { int x; double y; } point;
typedef status (*step)(int);
typedef struct { step run; void *data; } plan;
extern int freed, last_status;
box *box_new(const char *name);
box *box_in(box *outer);
int box_free(box *b);
const char *box_name(box *b);
point *box_point(box *b);
void box_on(box *b, step handler);
void box_follow(box *b, const plan *p);
void box_swallow(box *b, box *other);
status box_run(box *b, int value);
void remember(step handler);
void remember_plan(plan p);
status recall(int value);
status now(step handler, int times);
status after_signal(step handler);
status on_thread(step handler);
int text_length(const char *(*make)(int), int value);
int point_x(point *(*find)(void));
double visit(double (*visitor)(point));
void say(void (*reporter)(const char *format, va_list arguments), const char *format, ...);
"""
SOURCE = """
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
struct box { const char *name; step handler; point point; };
int freed, last_status;
static step remembered;
box *box_new(const char *name) { box *b = calloc(1, sizeof *b); b->name = name; return b; }
box *box_in(box *outer) { return box_new(outer->name); }
int box_free(box *b) {
    if (b->handler) b->handler(-1);
    memset(b, 1, sizeof *b); free(b); return ++freed;
}
const char *box_name(box *b) { return b->name; }
point *box_point(box *b) { return &b->point; }
void box_on(box *b, step handler) { b->handler = handler; }
void box_follow(box *b, const plan *p) { b->handler = p->run; }
void box_swallow(box *b, box *other) { b->handler = other->handler; free(other); }
status box_run(box *b, int value) { return last_status = b->handler(value); }
void remember(step handler) { remembered = handler; }
void remember_plan(plan p) { remembered = p.run; }
status recall(int value) { return remembered(value); }
status now(step handler, int times) {
    for (int i = 0; i < times; i++) last_status = handler(i); return last_status;
}
status after_signal(step handler) { raise(SIGINT); return last_status = handler(0); }
static void *threaded(void *handler) { last_status = ((step)handler)(0); return 0; }
status on_thread(step handler) {
    pthread_t t; pthread_create(&t, 0, threaded, handler); pthread_join(t, 0); return last_status;
}
int text_length(const char *(*make)(int), int value) {
    const char *s = make(value); return s ? strlen(s) : -1;
}
int point_x(point *(*find)(void)) { point *p = find(); return last_status = p ? p->x : -1; }
double visit(double (*visitor)(point)) { return visitor((point){2, 0.5}); }
void say(void (*reporter)(const char *, va_list), const char *format, ...) {
    va_list r; va_start(r, format); reporter(format, r);
}
"""
PRESET = """
errors.status = "FAILED"
[functions]
box_new = { frees_with = "box_free", keeps = { return = ["name"] } }
box_in = { frees_with = "box_free", keeps = { return = ["outer"] } }
box_point.view_of = "b"
box_on = { keeps = { b = ["handler"] }, replaces = true }
box_follow.copies = { b = ["p"] }
box_swallow = { takes = ["other"], copies = { b = ["other"] } }
"text_length.make, point_x.find".brief = ["return"]
now.during_call = ["handler"]
"""


@pytest.fixture(scope="session")
def boxes(tmp_path_factory):
    """A small library with owners and callbacks, which counts what it frees."""
    return bind(tmp_path_factory.mktemp("boxes"), HEADER, SOURCE, PRESET)
