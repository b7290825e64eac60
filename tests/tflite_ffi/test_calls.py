"""What a call or a layout needs beyond plain types, held against gcc."""

import ctypes
import errno

import pytest

from toolkit import bind, bindgen, c_prints, generate, report_of

DOOR = """
    typedef struct door door;
    int fail(int number); int current(void); int around(void (*step)(void));
    int (*failing(void))(int);
    door *door_new(void); void door_free(door *self); int door_open(door *self);
"""
DOOR_SOURCE = """
    #include <errno.h>
    #include <stdlib.h>
    int fail(int number) { errno = number; return -1; }
    int current(void) { return errno; }
    int around(void (*step)(void)) { errno = 5; step(); return errno; }
    int (*failing(void))(int) { return fail; }
    door *door_new(void) { return malloc(1); }
    void door_free(door *self) { free(self); errno = EBADF; }
    int door_open(door *self) { return fail(EBUSY); }
"""


def test_errno_is_that_of_the_last_call(tmp_path):
    preset = 'format = 2\n[functions.door_new]\nfrees_with = "door_free"'
    m = bind(tmp_path, DOOR, DOOR_SOURCE, preset)
    assert (m.fail(16), ctypes.get_errno()) == (-1, 16)
    assert (m.failing()(17), ctypes.get_errno()) == (-1, 17)
    ctypes.set_errno(3)
    assert m.current() == 3
    assert m.around(lambda: ctypes.set_errno(ctypes.get_errno() + 1)) == 6
    m.door_open(m.door_new())  # which is then collected
    assert ctypes.get_errno() == errno.EBUSY
    m.door_free(m.door_new())
    assert ctypes.get_errno() == errno.EBADF


def test_a_preset_turns_errno_off(tmp_path):
    m = bind(tmp_path, DOOR, DOOR_SOURCE, "format = 2\n[library]\nerrno = false")
    ctypes.set_errno(0)
    assert (m.fail(16), ctypes.get_errno()) == (-1, 0)


def test_atomic_members_have_gccs_layout_or_are_refused(tmp_path):
    sizes = [1, 2, 3, 4, 6, 8, 12, 16, 24]
    forms = {
        "plain": "atom{0} v",
        "array": "atom{0} v[2]",
        "nested": "struct plain{0} v[2]",
        "anonymous": "union {{ _Atomic(struct bytes{0}) v; }}",
        "twice": "_Atomic struct plain{0} v",
        "pointer": "atom{0} *v",
    }
    header, names = "", []
    for size in sizes:
        header += f"typedef _Atomic struct bytes{size} {{ char b[{size}]; }} atom{size};\n"
        for form, member in forms.items():
            names.append(f"{form}{size}")
            header += f"struct {names[-1]} {{ char tag; {member.format(size)}; char last; }};\n"
    m = bind(tmp_path, header)
    prints = "".join(
        f'printf("%zu %zu\\n", sizeof(struct {name}), offsetof(struct {name}, last));'
        for name in names
    )
    refused = set()
    lines = c_prints(tmp_path, f"{header}int main() {{ {prints} }}")
    for name, line in zip(names, lines, strict=True):
        try:
            assert f"{getattr(m, name).sizeof()} {getattr(m, name).offsetof('last')}" == line, name
        except m.SkippedError as error:
            assert "_Atomic member v" in str(error)
            refused.add(name)
    assert {"plain3", "nested3", "anonymous3"} <= refused
    assert not refused & {"plain4", "plain16", "plain24", "nested8", "pointer3"}
    assert "_Atomic member" in report_of(m)


def test_what_measures_a_refused_record_is_refused(tmp_path):
    header = """
        struct colour { char red, green, blue; };
        typedef struct pixel { _Atomic struct colour colour; char last; } pixel_t;
        typedef struct { _Atomic struct colour colour; } tagless;
        #define SIZE sizeof(pixel_t)
        #define TWICE (2 * SIZE)
        #define OTHER sizeof(tagless)
        #define LAST __builtin_offsetof(struct pixel, last)
        #define FINE sizeof(struct colour)
        enum sizes { ONE = sizeof(struct pixel) };
        static const int fixed = ONE;
        typedef char room[SIZE];
        struct direct { char bytes[SIZE]; }; struct indirect { room bytes; };
        struct points { pixel_t *to; char bytes[FINE]; };
    """
    m = bind(tmp_path, header)
    for name in ["SIZE", "TWICE", "OTHER", "LAST", "sizes", "fixed", "room", "direct", "indirect"]:
        with pytest.raises(m.SkippedError, match="_Atomic member colour"):
            getattr(m, name)
    assert (m.FINE, m.points.offsetof("bytes")) == (3, ctypes.sizeof(ctypes.c_void_p))


@pytest.mark.parametrize(
    "members",
    [
        "double one[1]; long whole;",
        "struct { double only; } wrapped; long whole;",
        "struct { char few[3]; } first; char more[21];",
    ],
)
def test_a_union_that_gcc_alone_can_judge_transparent_is_skipped(members, tmp_path):
    m = bind(
        tmp_path, f"union __attribute__((transparent_union)) u {{ {members} }}; int f(union u);"
    )
    with pytest.raises(m.SkippedError, match="union u"):
        m.f(0)
    assert "honour" in report_of(m)


def test_a_transparent_union_is_passed_as_its_first_member(tmp_path):
    header = """
        #define CLEAR __attribute__((transparent_union))
        typedef union CLEAR { signed char step; unsigned char raw; } dial;
        typedef union { short wide;
                        char narrow; } uneven CLEAR;
        struct pair { float x, y; };
        union CLEAR point { struct pair pair; int both[2]; };
        typedef union { int *number; const char *text; } either CLEAR;
        union CLEAR letter { char plain; unsigned char raw; };
        int turn(dial by) __asm__("whole"); int widen(uneven by) __asm__("whole");
        int spell(union letter by) __asm__("whole");
        float second(union point of); int first_byte(either of);
        int relay(int (*to)(dial, union point, either)); union point made(void);
    """
    source = """
        int whole(int by) { return by; }
        float second(union point of) { return of.pair.y; }
        int first_byte(either of) { return *of.text; }
        union point made(void) { return (union point){{1, 2}}; }
        int relay(int (*to)(dial, union point, either))
        { return to((signed char)-3, made(), (int *)0); }
    """
    m = bind(tmp_path, header, source)
    assert m.turn(m.dial(step=-5)) == m.turn(-5) == m.widen(m.uneven(wide=-5)) == -5
    assert m.spell(m.letter(plain=65)) == 65
    assert m.second(m.pair(1, 2)) == m.second(m.made()) == 2
    assert m.first_byte(b"A") == m.first_byte(m.IntPointer([65])) == 65
    assert m.relay(lambda by, at, none: by.step * int(at.pair.y)) == -6
    with pytest.raises(TypeError, match="one of its members"):
        m.turn("far")


@pytest.mark.parametrize("frontend", ["clang", "pycparser"])
def test_empty_brackets_lose_no_argument(tmp_path, frontend):
    header = """
        struct hooks { int (*run)(); };
        int relay(int (*handler)(), int value); int plain(int (*handler)(void));
        typedef int (*typed)(int); int (*doubler(void))();
    """
    source = """
        int relay(int (*handler)(), int value) { return handler(value); }
        int plain(int (*handler)(void)) { return handler(); }
        static int twice(int value) { return 2 * value; }
        int (*doubler(void))() { return twice; }
    """
    m = bind(tmp_path, header, source, None, "--frontend", frontend)
    assert m.relay(lambda: 7, 42) == m.plain(lambda value=7: value) == 7
    for handler in (lambda value=0: value, lambda *values: 0, lambda value: value):
        with pytest.raises(TypeError, match="empty brackets"):
            m.relay(handler, 42)
        with pytest.raises(TypeError, match="empty brackets"):
            m.hooks(run=handler)
    assert m.relay(m.typed(lambda value: value), 42) == 42
    assert m.relay(ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int)(abs), -42) == 42
    assert m.doubler()(21) == m.relay(m.doubler(), 21) == 42


def test_api_json_keeps_empty_brackets_and_transparency(tmp_path):
    (tmp_path / "a.h").write_text(
        "union __attribute__((transparent_union)) u { int *p; }; struct s { int (*f)(); };"
    )
    assert bindgen("parse", tmp_path / "a.h", "-o", tmp_path / "api.json").status == 0
    m = generate(tmp_path, tmp_path / "api.json")
    assert m.u._recorded_.transparent
    with pytest.raises(TypeError, match="empty brackets"):
        m.s(f=lambda value=0: value)


def test_the_outer_record_has_the_callback_classes_of_unnamed_members(tmp_path):
    header = """
        struct cache { struct { int (*hit)(int*); struct { void (*miss)(int); } deep[2]; } stats; };
        int ask(struct cache *of);
    """
    m = bind(tmp_path, header, "int ask(struct cache *of) { int n = 4; return of->stats.hit(&n); }")
    assert m.cache.Hit_IntPointer is m.cache_stats.Hit_IntPointer
    assert m.cache.Miss_int is m.cache_stats.Miss_int is m.cache_stats_deep.Miss_int
    cache = m.cache()
    cache.stats.hit = m.cache.Hit_IntPointer(lambda number: number[0] + 1)
    assert m.ask(cache) == 5


@pytest.mark.parametrize(
    "form",
    [
        "struct s{} {{ char c; struct s{} a, b; }};",
        "struct __attribute__((packed)) s{} {{ struct s{} a, b; }};",
    ],
)
def test_records_that_double_at_each_level(tmp_path, form):
    header = "struct s0 { short c; };" + "".join(form.format(n + 1, n) for n in range(30))
    m = bind(tmp_path, header)
    prints = 'printf("%zu %zu", sizeof(struct s30), offsetof(struct s30, b));'
    expected = c_prints(tmp_path, f"{header}int main() {{ {prints} }}")
    assert [f"{m.s30.sizeof()} {m.s30.offsetof('b')}"] == expected
    record = m.s12()
    record.b.a.b.a.b.a.b.a.b.a.b.a.c = 7
    assert record.b.a.b.a.b.a.b.a.b.a.b.a.c == 7


def test_a_typedef_that_aligns_a_record_aligns_its_instances(tmp_path):
    header = """
        typedef struct { char letters[40]; } line __attribute__((aligned(64)));
        struct tagged { int number; };
        typedef struct tagged page __attribute__((aligned(128)));
        typedef struct { short half; } word __attribute__((aligned(4)));
        struct holder { char first; line line; struct tagged plain; word word; };
        int halve(char before, word of); unsigned long fact(int which);
    """
    source = """
        #include <stddef.h>
        int halve(char before, word of) { return of.half / 2; }
        unsigned long fact(int which) {
            return (size_t[]){sizeof(line), sizeof(page), sizeof(struct holder),
                              offsetof(struct holder, plain), offsetof(struct holder, word)}[which];
        }
    """
    m = bind(tmp_path, header, source)
    sizes = [ctypes.sizeof(each) for each in (m.line, m.page, m.holder)]
    assert [*sizes, m.holder.plain.offset, m.holder.word.offset] == [*map(m.fact, range(5))]
    kept = [(m.line(), m.page()) for _ in range(50)]
    assert {(line.address % 64, page.address % 128) for line, page in kept} == {(0, 0)}
    assert m.halve(1, m.word(half=42)) == 21
