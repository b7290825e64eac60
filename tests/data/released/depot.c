#include "depot.h"

#include <stdio.h>
#include <stdlib.h>

int depot_freed, depot_last_answer, depot_labelled_count = 4;
const int depot_limit = 12;
const char depot_motto[] = "keep";
short depot_table[3] = {1, 2, 3};
int depot_labelled(void) { return depot_labelled_count + depot_table[0]; }
const char *depot_version(void) { return "1.2.3"; }

point point_swap(point given) { return (point){given.y, given.x}; }
number number_negate(number given) { return (number){.whole = -given.whole}; }
int flags_sum(flags given) { return given.low + given.high + given.nested; }
int tight_value(const tight *given) { return given->value; }
int roomy_value(roomy given) { return given.value; }
int odd_sum(const odd *given) { return given->lambda + given->grid[1][2]; }
int base_id(const base *given) { return given->id; }
side depot_side(bool up) { return up ? ABOVE : BELOW; }

int row_sum(const row *given) {
    int sum = 0;
    for (int i = 0; i < given->count; i++) sum += given->cells[i];
    return sum;
}

long double depot_mix(signed char a, unsigned short b, long c, uint64_t d, size_t e, wchar_t f) {
    return 0.5L + a + b + c + d + e + f;
}

double depot_sum(const char *kinds, ...) {
    va_list values;
    double sum = 0;
    va_start(values, kinds);
    for (; *kinds; kinds++) sum += *kinds == 'i' ? va_arg(values, int) : va_arg(values, double);
    va_end(values);
    return sum;
}

void depot_log(void (*sink)(const char *, va_list), const char *format, ...) {
    va_list values;
    va_start(values, format);
    sink(format, values);
    va_end(values);
}

static int twice(int value) { return 2 * value; }
static step remembered;
int depot_each(int (*visit)(const char *, size_t)) { return depot_last_answer = visit("a\0bc", 3); }
int depot_ask(long (*answer)(void)) { return depot_last_answer = answer(); }
int depot_last_byte(const char *bytes, size_t size) { return bytes[size - 1]; }
summer depot_summer(void) { return depot_sum; }
int depot_is_nowhere(void *where) { return where == DEPOT_NOWHERE; }
step depot_doubler(void) { return twice; }
void depot_remember(step forever) { remembered = forever; }
int depot_recall(int value) { return remembered(value); }
hooks hooks_with(step next) { return (hooks){NULL, next}; }

int hooks_run(const hooks *given, int value) {
    return (depot_last_answer = given->check(value)) ? -1 : given->next(value);
}

struct crate { int content; };
struct depot { const int *seed; point origin; step next, slots[DEPOT_SLOTS]; hooks hooks; };
static depot *newest;

crate *crate_new(int content) {
    crate *self = malloc(sizeof *self);
    self->content = content;
    return self;
}

depot *depot_new(const int *seed) {
    newest = calloc(1, sizeof *newest);
    newest->seed = seed;
    newest->origin.y = 7;
    return newest;
}

void crate_free(crate *self) { depot_freed++, free(self); }
void depot_free(depot *self) { depot_freed++, free(self); }
void depot_free_text(char *text) { depot_freed++, free(text); }
void depot_find(depot **found) { *found = newest; }
int depot_seed(const depot *self) { return *self->seed; }
point *depot_origin(depot *self) { return &self->origin; }
void depot_attach(depot *self, crate *attached) { self->origin.x = attached->content; }
void depot_set_step(depot *self, step next) { self->next = next; }
void depot_set_slot(depot *self, int slot, step next) { self->slots[slot] = next; }
void depot_set_hooks(depot *self, const hooks *given) { self->hooks = *given; }
int depot_slots(const depot *self) { return DEPOT_SLOTS; }
int depot_run_slot(depot *self, int slot, int value) { return self->slots[slot](value); }
int depot_run_hooks(depot *self, int value) { return hooks_run(&self->hooks, value); }
step depot_step(const depot *self) { return self->next; }
int depot_advance(depot *self, int value) { return self->next(value); }

int depot_consume(crate *taken) {
    int content = taken->content;
    crate_free(taken);
    return content;
}

char *depot_describe(int value) {
    char *text = malloc(16);
    snprintf(text, 16, "#%d", value);
    return text;
}
