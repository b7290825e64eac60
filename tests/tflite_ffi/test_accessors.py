"""Macros and inline functions that read through pointers, held against gcc."""

import ctypes
import random

import pytest

from toolkit import bind, bindgen, c_prints, generate, report_of

HEADER = r"""
#include <stddef.h>
#include <stdint.h>
typedef struct { int x, y; } point;
typedef int (*operation)(int);
struct node { unsigned flags; unsigned low : 3; int in; const char *name; char tag[4];
              point at; struct node *next; void *data; int (*hook)(int); };
int negate(int n); int total(int count, ...); const char *label(void);
int nth(const char *bytes, int n); int is_negate(operation f);
extern int counter; extern short steps[];
static const uint8_t SQUARES[] = {0, 1, 4, 9};
static const struct { const char *name; int v; operation run; } ROWS[] = {
    {"neg", 1, negate}, {"none", 2, NULL}, {"again", 3, &negate}};
static const operation OPERATIONS[] = {NULL, negate};
static int (*const BARE[])(int) = {negate, 0};
static const char WORD[] = "four";
static const struct node HOOKED = {.hook = negate};
#define FLAGS(p) ((p)->flags & 6)
#define BELOW(p) ((p)->low - 8)
#define IN(p) (((struct node *)(p))->in)
#define X(v) ((v).at.x)
#define NEXT_IN(p) ((p)->next->in)
#define FLAGS_OR(p) ((p) != NULL ? (p)->flags : -1)
#define FIRST_OR(p) ((p) ? *(p) : 0)
#define NEXT_OR(p) ((p) ? (p)->next : NULL)
#define LETTER(p, i) ((p)->name[i])
#define TAG(p, i) ((p)->tag[i])
#define AT(a, i) ((a)[i])
#define SKIP(p, n) ((p) + (n))
#define SPAN(a, b) ((b) - (a))
#define Y_OF(p) (&(p)->at.y)
#define OWNER(tag_) ((struct node *)((tag_) - offsetof(struct node, tag)))
#define Y_OFFSET() (offsetof(struct node, at.y) - (size_t)&((struct node *)0)->at)
#define OUTER(p) ((struct node *)((char *)(p) - offsetof(struct node, at)))
#define SQUARE(i) SQUARES[i]
#define COUNT() (sizeof ROWS / sizeof ROWS[0] + sizeof(((struct node *)0)->tag))
#define ROW(i) (ROWS[i].name)
#define STEP(i) (steps[i] + counter)
#define HOOK(p, n) ((*(p)->hook)(n) + ROWS[0].run(1))
#define SIZE(x) sizeof(x)
#define SWAPPED(x) __builtin_bswap32(x)
#define LAST() (WORD[sizeof WORD - 2])
#define THIRD_OF(p) nth((p)->name, 2)
#define IS_NEGATE(p) ((p)->hook == negate)
#define LESS(a, b) ((a) < (b))
#define MILLIONS(n) ((n) * 1'000'000 + 0x1'0)
#define TOTAL(...) total(__VA_ARGS__)
#define PLUS_TEN(n, more...) TOTAL((n) + 1, 10, ##more)
static inline point place(const struct node *p) { return p->at; }
static inline const char *tag(const struct node *p) { return p->tag; }
static inline point *data(struct node *p) { return p->data; }
static inline int sum(point v, const int a[]) { return v.x + a[1]; }
static inline _Bool is_set(const struct node *p) { return p; }
#define THIRD(a, b, c, ...) c
#define COUNTED(...) total(THIRD(__VA_ARGS__, 2, 1), __VA_ARGS__)
#define BUMP(p) ((p)->in++)
#define ABSENT(p) ((p)->absent)
#define RUN(f) ((f)(1))
#define IS_LABEL(p) (label() == (p))
#define PAST_LABEL() nth(label(), 9)
typedef _Complex double wave;
static inline int is_big(wave n) { return n + 1 != 0; }
#define PORT(n) (*(int *)((n) * 4))
"""
SOURCE = """
#include <stdarg.h>
int counter = 100; short steps[] = {-1, -2};
int nth(const char *bytes, int n) { return bytes[n]; }
int negate(int n) { return -n; }
int is_negate(int (*f)(int)) { return f == negate; }
int total(int count, ...) {
    va_list rest; int sum = 0; va_start(rest, count);
    while (count--) sum += va_arg(rest, int);
    return sum;
}
"""


@pytest.fixture(scope="module")
def m(tmp_path_factory):
    return bind(tmp_path_factory.mktemp("accessors"), HEADER, SOURCE)


@pytest.fixture
def node(m):
    return m.node(flags=7, low=5, in_=-3, name="abc", tag="xy", at=(1, 2), next=m.node(in_=9))


def test_fields(m, node):
    assert (m.FLAGS(node), m.BELOW(node), m.X(node), m.NEXT_IN(node)) == (6, -3, 1, 9)
    assert (m.IN(m.Pointer(node)), m.LETTER(node, 2), m.LETTER(node, 3)) == (-3, ord("c"), 0)
    assert (m.tag(node), m.sum(node.at, [0, 5]), m.is_set(node)) == (b"xy", 6, True)
    m.place(node).x = 8
    m.Y_OF(node)[0] = 7
    node.data = node.at
    assert (node.at.x, m.data(node).y, m.OUTER(node.at).flags) == (1, 7, 7)
    assert (m.OWNER(node.tag).flags, m.Y_OFFSET(), len(m.Y_OF(node))) == (7, 4, 1)


def test_null_may_be_tested(m, node):
    assert (m.FLAGS_OR(node), m.FLAGS_OR(None), m.is_set(None)) == (7, 2**32 - 1, False)
    assert (m.FIRST_OR(None), m.NEXT_OR(None), m.NEXT_OR(node).in_) == (0, None, 9)


def test_elements(m):
    numbers = m.IntPointer([1, 2, 3])
    assert (list(m.SKIP(numbers, 1)), m.SPAN(numbers, m.SKIP(numbers, 3))) == ([2, 3], 3)
    assert (m.AT(b"\xff", 0), m.AT((ctypes.c_short * 2)(1, -2), 1)) == (255, -2)
    assert (m.SQUARE(3), m.COUNT(), m.ROW(1), m.STEP(1)) == (9, 7, b"none", 98)
    assert (m.LAST(), m.THIRD_OF(m.node(name=b"a\0\7"))) == (ord("r"), 7)


def test_mistakes_raise(m, node):
    for function, *arguments in [(m.FLAGS, None), (m.IN, None), (m.NEXT_IN, node.next)]:
        with pytest.raises(ValueError, match="NULL"):
            function(*arguments)
    outside = [(m.SQUARE, 4), (m.SQUARE, -1), (m.TAG, node, 4), (m.IN, bytearray(4))]
    for function, *arguments in [*outside, (m.SKIP, node, 2), (m.OUTER, m.point())]:
        with pytest.raises(IndexError):
            function(*arguments)
    wrong = [(m.FLAGS, node.at), (m.FLAGS, 8), (m.IN, 8), (m.tag, node.at), (m.SQUARE, 1.0)]
    for function, *arguments in [*wrong, (m.AT, m.Pointer(node), 0), (m.SKIP, node, node)]:
        with pytest.raises(TypeError):
            function(*arguments)
    with pytest.raises(ValueError, match="different objects"):
        m.LESS("one", "two")
    node.close()
    with pytest.raises(m.ClosedError):
        m.FLAGS(node)


def test_tables_of_unnamed_records_and_functions(m):
    assert [(row.name, row.v) for row in m.ROWS] == [(b"neg", 1), (b"none", 2), (b"again", 3)]
    assert (m.ROWS[0].run(4), m.ROWS[1].run, m.ROWS[2].run(5)) == (-4, None, -5)
    assert (m.OPERATIONS[0], m.OPERATIONS[1](6), m.HOOKED.hook(7)) == (None, -6, -7)
    assert (m.BARE[0](8), m.BARE[1]) == (-8, None)
    assert (m.is_negate(m.ROWS[0].run), m.IS_NEGATE(m.HOOKED), m.IS_NEGATE(m.node())) == (1, 1, 0)


def test_calls_through_pointers(m, node):
    assert m.HOOK(m.HOOKED, 5) == -6
    with pytest.raises(ValueError, match="NULL"):
        m.HOOK(node, 5)


def test_sizes_of_arguments(m):
    given = [m.point, ctypes.c_short, ctypes.c_char * 5, ctypes.c_uint8(1), 1, 1.0]
    assert ([m.SIZE(each) for each in given], m.SWAPPED(0x80)) == ([8, 2, 5, 1, 4, 8], 2**31)
    with pytest.raises(TypeError, match="a pointer or its target"):
        m.SIZE(m.point())


def test_digit_separators_and_further_arguments(m):
    assert (m.MILLIONS(2), m.TOTAL(2, 3, 4)) == (2_000_016, 7)
    assert (m.PLUS_TEN(0), m.PLUS_TEN(2, 3, 4)) == (10, 17)


def test_api_json_holds_them(tmp_path):
    (tmp_path / "api.h").write_text(HEADER)
    path = tmp_path / "api.json"
    assert bindgen("parse", tmp_path / "api.h", "--target", "all", "-o", path).status == 0
    loaded = generate(tmp_path, path)
    assert (loaded.SQUARE(2), loaded.BELOW(loaded.node())) == (4, -8)


def test_the_rest_is_skipped_with_a_reason(m):
    for name in ["COUNTED", "BUMP", "ABSENT", "RUN", "IS_LABEL", "PAST_LABEL", "PORT"]:
        with pytest.raises(m.SkippedError, match="not translated, as it "):
            getattr(m, name)
        assert f"`{name}`" in report_of(m)
    with pytest.raises(m.SkippedError, match="a type that is not bound"):
        m.is_big(1)


RECORD = """
enum colour { RED, BLUE = 3 };
struct s { unsigned u; signed char c; unsigned short h[3]; long l; float f; enum colour e;
           unsigned b3 : 3; int s5 : 5; unsigned b32 : 32; unsigned long l20 : 20, l40 : 40;
           _Bool on : 1; union { unsigned char bytes[4]; int whole; };
           const char *text; const struct s *next; };
static const struct s LAST = {1, 2, {3}, 4, 5, RED, 6, 7, 8, 9, 10, 0, {{11}}, "z", 0};
static const struct s FIRST = {4000000000, -3, {65535, 1, 2}, -9, 0.1f, BLUE, 7, -16, 4294967295,
                               1048575, 1099511627775, 1, {{200, 1, 2, 255}}, "a\\xf0z", &LAST};
static const unsigned TABLE[] = {1, 0x80000000, 7};
"""
FIELDS = ["u", "c", "h[i]", "l", "f", "e", "b3", "s5", "b32", "l20", "l40", "on", "bytes[i]"]
READS = ["(p)->{}", "(*(p)).{}", "(p)[0].{}", "(p)->next->{}", "((const struct s *)(p))->{}"]
LEAVES = ["TABLE[i]", "*((p)->h + (i))", "(p)->text[i]", "((p)->next != 0)", "!(p)->next->next"]
LEAVES += ["(&(p)->h[i] - (p)->h)", "((const signed char *)&(p)->whole)[i]", "1", "-2", "3u"]


def random_read(rng, depth):
    if not depth:
        return rng.choice([rng.choice(READS).format(rng.choice(FIELDS))] * 20 + LEAVES)
    a, b, c = (random_read(rng, rng.randrange(depth)) for _ in range(3))
    binary = [f"{a} {symbol} {b}" for symbol in ("+", "-", "*", "/", "<", "==", "&&")]
    return f"({rng.choice([*binary, f'- {a}', f'{a} ? {b} : {c}'])})"


@pytest.mark.parametrize("seed", range(2))
def test_random_reads_agree_with_gcc(tmp_path, seed):
    rng, header = random.Random(seed), RECORD
    for n in range(100):
        body = random_read(rng, 3)
        header += f"#define M{n}(p, i) {body}\n"
        header += f"static inline double F{n}(const struct s *p, int i) {{ return {body}; }}\n"
    bound, calls = bind(tmp_path, header), {}
    for name in (f"{kind}{n}" for kind in "MF" for n in range(100)):
        i = rng.randrange(3)
        try:
            calls[f"{name}(&FIRST, {i})"] = getattr(bound, name)(bound.FIRST, i)
        except ArithmeticError:  # C gives it no value
            continue
    assert len(calls) > 150
    prints = "".join(f'printf("%.25Lg\\n", (long double){each});\n' for each in calls)
    lines = c_prints(tmp_path, f'#include "api.h"\nint main(void) {{ {prints} }}')
    for (text, ours), line in zip(calls.items(), lines, strict=True):
        theirs = float(line) if isinstance(ours, float) else int(line)
        assert ours == theirs or str(ours) == str(theirs) == "nan", text


TEXTS = r"""
typedef char *text;
static const char PLAIN[] = "h\xe9";
static const signed char SIGNED[] = "h\xe9";
static const unsigned char UNSIGNED[] = "h\xe9";
#define CAST ((const char *)"abcdefghijk")
"""
OF_TEXTS = ["PLAIN[1]", "SIGNED[1]", "UNSIGNED[1]", "*(UNSIGNED + 1)", "((char *)UNSIGNED)[1]"]
OF_TEXTS += ['sizeof("abc")', 'sizeof((text)"abc")', "sizeof CAST", "CAST[1]", "sizeof UNSIGNED"]


def test_a_string_has_the_type_that_it_is_declared_with_or_cast_to(tmp_path):
    macros = "".join(f"#define M{n}() ({body})\n" for n, body in enumerate(OF_TEXTS))
    bound = bind(tmp_path, TEXTS + macros)
    prints = "".join(f'printf("%ld\\n", (long)({body}));\n' for body in OF_TEXTS)
    lines = c_prints(tmp_path, f'#include "api.h"\nint main(void) {{ {prints} }}')
    ours = {body: getattr(bound, f"M{n}")() for n, body in enumerate(OF_TEXTS)}
    assert ours == dict(zip(OF_TEXTS, map(int, lines), strict=True))
