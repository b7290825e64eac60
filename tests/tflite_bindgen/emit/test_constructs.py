"""One small header for each C construct."""

import ctypes
import enum
import json
import math

import pytest

from toolkit import bind, bindgen, folder_of, gcc, generate, need, report_of, run


@pytest.fixture(params=["clang", "pycparser"])
def bound(request, tmp_path):
    return lambda header, source=None: bind(
        tmp_path, header, source, None, "--frontend", request.param
    )


def test_types_may_be_used_before_they_are_defined(bound):
    m = bound(
        """
        typedef struct b B;
        struct a { B *next; struct a *self; };
        int total(struct a *);
        struct b { struct a first; int value; };
        """,
        "int total(struct a *p) { return p->next->value + p->self->next->value; }",
    )
    first = m.a(next=m.B(value=21))
    first.self = first
    assert (m.total(first), m.B is m.b) == (42, True)


def test_arrays(bound):
    m = bound(
        """
        typedef short row[3];
        struct point { int x, y; };
        struct grid { row cells[2]; struct point points[2]; char name[8];
                      const char *tags[2]; int (*line)[4]; };
        struct tail { int count; char bytes[0]; };
        int corner(const struct grid *, int (*rows)[4], row last);
        """,
        "int corner(const struct grid *g, int (*r)[4], row l) { return g->cells[1][2] + "
        "r[1][3] + l[2] + g->points[1].y; }",
    )
    grid = m.grid(cells=[[1], [4, 5, 6]], name="map", tags=["a", None])
    grid.points[1].y = 1000
    assert m.corner(grid, m.IntPointer(range(0, 80, 10)), m.row(0, 0, 300)) == 1376
    assert [list(row) for row in grid.cells] == [[1, 0, 0], [4, 5, 6]]
    assert (grid.name.getString(), list(grid.tags)) == ("map", [b"a", None])
    with pytest.raises(IndexError):
        grid.cells[0][3]
    with pytest.raises(ValueError, match="do not fit"):
        grid.name = "far too long"
    assert m.tail.cast(bytearray(b"\2\0\0\0hi")).bytes[:] == b"hi"


def test_function_pointers_in_every_position(bound):
    m = bound(
        """
        typedef int unary(int);
        unary negate;
        int apply(int fn(int), int value);
        unary *(*chooser(void))(char which);
        void fetch(int (**out)(int));
        extern int (*hook)(int);
        """,
        """
        int negate(int x) { return -x; }
        int apply(int fn(int), int v) { return fn(hook ? hook(v) : v); }
        static unary *choose(char c) { return c == 'n' ? negate : 0; }
        unary *(*chooser(void))(char) { return choose; }
        void fetch(int (**out)(int)) { *out = negate; }
        int (*hook)(int);
        """,
    )
    out = m.PointerPointer(1)
    m.fetch(out)
    m.hook = lambda value: value + 1
    assert (m.negate(2), m.apply(m.negate, 3), m.chooser()(b"n")(5), out.get(m.unary)(7)) == (
        -2,
        -4,
        -5,
        -7,
    )
    assert m.chooser()(0) is None


def test_macros(bound):
    m = bound(
        r"""
        #include <stdint.h>
        enum { RED = 2 };
        #define RED RED
        int real(void);
        #define OLD real
        #define TEXT "a\0b" "\xff\"{{ x }}" "é"
        #define WRAPPED (TEXT)
        #define OPEN {
        #define HALF (1 +
        #define TYPE unsigned int
        #define PAIR 1, 2
        #define CALL real()
        #define WHERE __LINE__
        #define BUILT_WITH (__GNUC__ * 100 + __GNUC_MINOR__)
        #define ZERO_DIVISION (1 / 0)
        #define TOO_FAR (1 << 40)
        #define EMPTY
        #define LOOP LOOP
        #define TWICE 1
        #undef TWICE
        #define TWICE (LATER * RED)
        #define LATER 21
        #define GONE 1
        #undef GONE
        #define THIRD (1 / 3.0f)
        #define HUGE_NUMBER (1e308 * 10)
        #define NOTHING ((void *)0)
        #define LAST ((void (*)(void *))-1)
        #define WIDEST UINT64_MAX
        #define PASTE(a, b) a##b
        #define PASTED PASTE(0x, 10)
        """,
        "int real(void) { return 5; }",
    )
    assert m.TEXT == m.WRAPPED == b'a\0b\xff"{{ x }}\xc3\xa9'
    assert (m.RED, m.OLD(), m.TWICE, m.WIDEST, m.PASTED) == (2, 5, 42, 2**64 - 1, 16)
    assert (m.THIRD, m.HUGE_NUMBER) == (ctypes.c_float(1 / 3).value, math.inf)
    assert (m.NOTHING, m.LAST) == (0, ctypes.c_size_t(-1).value)
    for name in (
        "OPEN",
        "HALF",
        "TYPE",
        "PAIR",
        "CALL",
        "WHERE",
        "BUILT_WITH",
        "ZERO_DIVISION",
        "TOO_FAR",
        "EMPTY",
        "LOOP",
        "PASTE",
    ):
        assert f"`{name}`" in report_of(m)
        with pytest.raises(m.SkippedError, match=rf"{name} is not bound: api.h:\d+: "):
            getattr(m, name)
    assert not hasattr(m, "GONE")


def test_variables_and_static_declarations(bound):
    m = bound(
        """
        static const unsigned char SMALL = 300;
        static const char NAME[] = "name";
        static const double *const NOWHERE = 0;
        static inline int twice(int x) { x *= 2; return x; }
        extern int counter;
        extern const char banner[];
        extern const int fixed;
        extern struct pair { int a, b; } both;
        extern _Thread_local int mine;
        int bump(void) __asm__("real_bump");
        """,
        'int counter = 1; const char banner[] = "hi"; const int fixed = 9; '
        "struct pair both = {1, 2};\n"
        "int bump(void) { return ++counter + both.b; }",
    )
    m.counter, m.both.b = 10, 100
    assert (m.bump(), m.counter, m.SMALL, m.NAME, m.banner, m.fixed) == (
        111,
        11,
        44,
        b"name",
        b"hi",
        9,
    )
    with pytest.raises(AttributeError, match="const"):
        m.fixed = 1
    with pytest.raises(m.SkippedError, match=r"api.h:5: .*inline"):
        m.twice(1)
    with pytest.raises(m.SkippedError, match="thread-local"):
        _ = m.mine


INLINE_FUNCTIONS = """
#include <elsewhere.h>
#define GNU __inline__ __attribute__((__gnu_inline__))
inline int plain(void) { return 1; }
inline int twice(void); inline int twice(void) { return 1; }
__attribute__((deprecated("extern"))) inline int worded(void) { return 1; }
extern inline int external(void) { return 1; }
int before(void); inline int before(void) { return 1; }
inline int after(void) { return 1; } int after(void);
inline int both(void) { return 1; } extern inline int both(void);
inline int foreign(void) { return 1; }
GNU int gnu(void) { return 1; }
extern GNU int gnu_external(void) { return 1; }
static inline int private(void) { return 1; }
#define OLD_PLAIN plain
"""


def parsed_functions(folder, *flags):
    """Return the names in api.h that are bound as functions, and those skipped as inline."""
    done = bindgen("parse", folder / "api.h", *flags, "-o", folder / "api.json")
    assert done.status == 0, done.err
    entries = json.loads((folder / "api.json").read_bytes())["declarations"]
    return (
        {each["name"] for each in entries if each["kind"] == "function"},
        {each["name"] for each in entries if each.get("what") == "inline function"},
    )


@pytest.mark.parametrize("frontend", ["clang", "pycparser"])
def test_an_inline_function_is_bound_if_gcc_gives_it_a_symbol(tmp_path, frontend):
    (tmp_path / "api.h").write_text(INLINE_FUNCTIONS)
    (tmp_path / "elsewhere.h").write_text("int foreign(void);")
    gcc("-std=gnu17", "-I", tmp_path, "-c", "-xc", tmp_path / "api.h", "-o", tmp_path / "api.o")
    listed = run(need("nm"), "-g", "--defined-only", tmp_path / "api.o").out
    functions, skipped = parsed_functions(tmp_path, "-I", tmp_path, "--frontend", frontend)
    assert functions == {line.split()[-1] for line in listed.splitlines()}
    assert skipped == {"plain", "twice", "worded", "gnu_external", "private"}


@pytest.mark.parametrize("frontend", ["clang", "pycparser"])
def test_a_dll_exports_an_inline_function_only_if_told_to(tmp_path, frontend):
    (tmp_path / "api.h").write_text(
        """
        __inline int plain(void) { return 1; }
        __forceinline int forced(void) { return 1; }
        __declspec(dllexport) inline int given(void) { return 1; }
        __declspec(dllimport) inline int taken(void) { return 1; }
        """
    )
    found = parsed_functions(tmp_path, "--target", "windows-x86_64", "--frontend", frontend)
    assert found == ({"given", "taken"}, {"plain", "forced"})


def test_an_inline_function_that_the_library_exports_is_bound(bound):
    m = bound(
        "inline int kept(int x) { return x + 1; }\ninline int lost(int x) { return x; }",
        "extern inline int kept(int);",
    )
    assert m.kept(1) == 2
    assert "`lost`" in report_of(m)
    with pytest.raises(m.SkippedError, match=r"api.h:2: only declared inline"):
        m.lost(1)


def test_variadic_functions(bound):
    m = bound(
        "int format(char *out, const char *template, ...);",
        """
        #include <stdarg.h>
        #include <stdio.h>
        int format(char *out, const char *t, ...) {
            va_list r; va_start(r, t); return vsprintf(out, t, r);
        }
        """,
    )
    out = m.BytePointer(99)
    m.format(out, "%d %lld %.1f %.1f %s %s", -1, 2**40, 0.5, ctypes.c_float(1.5), "text", b"bytes")
    assert out.getString() == "-1 1099511627776 0.5 1.5 text bytes"


def test_enums(bound):
    m = bound(
        "typedef enum colour { RED, name, value, real, mro, _sunder_, __private, SAME = 0 } "
        "Colour; Colour echo(int);",
        "Colour echo(int x) { return x; }",
    )
    assert issubclass(m.Colour, enum.IntEnum)
    assert m.echo(0) is m.RED is m.SAME is m.colour.RED
    assert type(m.echo(99)) is int
    assert [m.name, m.value, m.real, m.mro, m._sunder_, m.__private] == [1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize(
    ("body", "is_refused"),
    [
        ("{ char c; unsigned a : 24; }", False),
        ("{ char c; union { int a : 24; } __attribute__((packed)) u; }", True),
        ("{ int i; char c; union { int a : 12; } __attribute__((packed)); }", True),
        ("{ char c; struct { int a : 16; } u; } __attribute__((packed))", True),
    ],
)
def test_a_bit_field_that_gcc_finds_misaligned_is_not_passed_by_value(tmp_path, body, is_refused):
    m = bind(
        tmp_path, f"struct r {body}; int get(struct r);", "int get(struct r r) { return r.c; }"
    )
    if is_refused:
        with pytest.raises(TypeError, match="by value"):
            m.get(m.r(c=7))
    else:
        assert m.get(m.r(c=7)) == 7


def test_one_hard_declaration_leaves_the_rest(bound):
    m = bound(
        """
        __int128 wide(void);
        double _Complex turn(double _Complex);
        struct opaque whole(struct opaque);
        int reach(__int128 *, void (*)(double _Complex));
        int fine(void);
        """,
        "int reach(__int128 *p, void (*f)(double _Complex)) { return !p && !f; } "
        "int fine(void) { return 1; }",
    )
    assert (m.fine(), m.reach(None, None)) == (1, 1)
    for name in ("wide", "turn", "whole"):
        with pytest.raises(NotImplementedError, match=r"api.h:\d: .*by value"):
            getattr(m, name)()


def test_a_record_keeps_its_layout_around_members_that_ctypes_lacks(tmp_path):
    m = bind(
        tmp_path,
        """
        #include <stdarg.h>
        typedef float four __attribute__((vector_size(16)));
        typedef int eight __attribute__((mode(DI)));
        typedef int loose __attribute__((aligned(1)));
        struct mixed { char a; four v; __int128 w; _Atomic int n;
                       va_list rest; char b; loose c; eight z; };
        struct __attribute__((scalar_storage_order("big-endian"))) wire { int x; };
        int __attribute__((ms_abi)) foreign(int);
        long last(struct mixed *);
        """,
        "long last(struct mixed *p) { return p->z + p->c; }",
    )
    assert m.last(m.mixed(z=2**40, c=1)) == 2**40 + 1
    for refused in (lambda: m.mixed().v, lambda: m.wire, lambda: m.foreign(1)):
        with pytest.raises(m.SkippedError):
            refused()
    assert "`mixed.w`" in report_of(m)


def test_names_that_python_or_the_package_uses(bound):
    m = bound(
        """
        struct stat { int from, from_, self, ffi, close, array, _fields_, __x, from_address,
            bytes; const char *api; };
        int stat(struct stat *ffi, int package, int _c, int type);
        typedef struct __inner { int __y; int (*__hook)(int __a, int self); } __inner;
        struct outer { __inner __inner; enum kind { K } kind; };
        enum { ffi = 1, api, package, load, Pointer, LAYOUTS, hints, list, bytes, __name__,
            __all__, _bindings, def, def_, money$ };
        """,
        "int stat(struct stat *s, int a, int b, int c) { return s->from * 100 + s->from_ * 10 "
        "+ a + b + c; }",
    )
    record = m.struct_stat(from__=1, from_=2, self=3, close=4, array=5, c_fields_=6, from_address=7)
    assert (m.stat(record, 1, 1, 1), record.close, record.array) == (123, 4, 5)
    assert (m.ffi, m.api, m.package, m.load, m.Pointer, m.LAYOUTS, m.list) == (1, 2, 3, 4, 5, 6, 8)
    assert (m.c__name__, m._bindings, m.def__, m.def_, m.money_) == (10, 12, 13, 14, 15)
    assert m.load_().path.endswith(".so")
    inner = getattr(m.outer(), "__inner")
    setattr(inner, "__hook", lambda a, b: a - b)
    assert getattr(inner, "__hook")(5, 3) == 2
    with record:
        pass
    assert not record


def test_records_of_two_headers_may_hold_each_other(tmp_path):
    (tmp_path / "a.h").write_text(
        'struct a1 { int x; };\n#include "b.h"\nstruct a2 { struct b b; };'
    )
    (tmp_path / "b.h").write_text("struct b { struct a1 a; };")
    m = generate(tmp_path, tmp_path / "a.h")
    assert (m.b.sizeof(), m.a2().b.a.x) == (4, 0)


def test_types_of_the_c_library_come_in_only_as_needed(bound):
    m = bound("#include <stdio.h>\n#include <time.h>\ntime_t stamp(struct tm *, FILE *);")
    assert m.tm(tm_year=99).tm_year == 99
    assert not any(hasattr(m, name) for name in ("printf", "timespec", "EOF"))


def test_a_type_that_repeats_is_spelled_for_its_place(tmp_path):
    header = """
        typedef struct { int x; } point;
        struct first { const char *text; point at; void (*on)(int); };
        struct second { const char *bytes; point point; void (*off)(int); };
        struct third { const char *text; point at; };
    """
    stub = (folder_of(bind(tmp_path, header)) / "api.pyi").read_text()
    first, second, third = (
        stub.split(f"class {each}(")[1] for each in ("first", "second", "third")
    )
    assert "at: point\n" in first.split("\nclass")[0] and "at: point\n" in third
    assert "point: _point_\n" in second and "bytes: hints.Member[hints.Bytes" in second
    assert "on: hints.Member[first.On_int" in first and "off: hints.Member[second.Off_int" in second
