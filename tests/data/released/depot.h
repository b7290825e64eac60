/* A small library with every construct and every rule that a generated package can hold. */
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define DEPOT_SLOTS 2
#define DEPOT_RATE 0.5
#define DEPOT_NAME "depot"
#define DEPOT_NOWHERE ((void *)-1)
#define DEPOT_TWICE(x) (2 * (x))
#define depot_total depot_sum
static inline int depot_inline(void) { return 1; }
__attribute__((visibility("hidden"))) int depot_hidden(void);
double _Complex depot_complex(void);
int depot_missing(void);

typedef enum status { DEPOT_OK, DEPOT_FAILED } status;
typedef enum { BELOW = -1, ABOVE = 1 } side;
enum { LOOSE = 9 };
typedef uint16_t weight;

extern int depot_freed;
extern const int depot_limit;
extern const char depot_motto[];
extern short depot_table[3];
extern int depot_labelled_count __asm__("depot_real_count");
int depot_labelled(void) __asm__("depot_real");
const char *depot_version(void);

typedef struct point { float x, y; } point;
typedef point place;
typedef union number { int32_t whole; float real; } number;
typedef struct flags {
    unsigned low : 3;
    int : 2;
    int high : 5;
    union { unsigned nested : 4; char byte; };
} flags;
typedef struct __attribute__((packed)) tight { char tag; int32_t value; } tight;
typedef struct __attribute__((aligned(16))) roomy { int value; } roomy;
typedef struct odd { double _Complex unbound; int lambda; int grid[2][3]; } odd;
typedef struct row { int count; int cells[]; } row;
typedef struct blob { const char *bytes; int size; const char *label; int *marks; } blob;
typedef struct base { int id; } base;
typedef struct derived { int id; int more; } derived;

#ifdef _WIN32
#define DEPOT_SEPARATOR '\\'
typedef struct native { void *handle; } native;
int depot_on_windows(void);
#else
#define DEPOT_SEPARATOR '/'
typedef struct native { int descriptor; } native;
#endif

point point_swap(point given);
number number_negate(number given);
int flags_sum(flags given);
int tight_value(const tight *given);
int roomy_value(roomy given);
int odd_sum(const odd *given);
int row_sum(const row *given);
int base_id(const base *given);
side depot_side(bool up);
long double depot_mix(signed char a, unsigned short b, long c, uint64_t d, size_t e, wchar_t f);
double depot_sum(const char *kinds, ...);
void depot_log(void (*sink)(const char *format, va_list values), const char *format, ...);

typedef int (*step)(int value);
typedef struct hooks { status (*check)(int value); step next; } hooks;
int depot_each(int (*visit)(const char *chunk, size_t size));
int depot_last_byte(const char *bytes, size_t size);
typedef double (*summer)(const char *kinds, ...);
summer depot_summer(void);
int depot_is_nowhere(void *where);
int depot_ask(long (*answer)(void));
step depot_doubler(void);
void depot_remember(step forever);
int depot_recall(int value);
int hooks_run(const hooks *given, int value);
hooks hooks_with(step next);
extern int depot_last_answer;

typedef struct depot depot;
typedef struct crate crate;
crate *crate_new(int content);
void crate_free(crate *self);
depot *depot_new(const int *seed);
void depot_free(depot *self);
void depot_find(depot **found);
int depot_seed(const depot *self);
point *depot_origin(depot *self);
void depot_attach(depot *self, crate *attached);
void depot_set_step(depot *self, step next);
void depot_set_slot(depot *self, int slot, step next);
void depot_set_hooks(depot *self, const hooks *given);
int depot_slots(const depot *self);
int depot_run_slot(depot *self, int slot, int value);
int depot_run_hooks(depot *self, int value);
step depot_step(const depot *self);
int depot_advance(depot *self, int value);
int depot_consume(crate *taken);
char *depot_describe(int value);
void depot_free_text(char *text);
