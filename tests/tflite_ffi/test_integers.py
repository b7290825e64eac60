"""A plain integer arrives as it was given, or raises. One with a C type converts as gcc has it."""

import copy
import ctypes
import json
import pickle
import re

import numpy as np
import pytest

from toolkit import bind, c_prints

RANGES = {
    "_Bool": (0, 1),
    "char": (-128, 255),
    "signed char": (-128, 127),
    "unsigned char": (0, 255),
    "short": (-(2**15), 2**15 - 1),
    "unsigned short": (0, 2**16 - 1),
    "int": (-(2**31), 2**31 - 1),
    "unsigned": (0, 2**32 - 1),
    "long long": (-(2**63), 2**63 - 1),
    "unsigned long long": (0, 2**64 - 1),
    "enum small": (0, 2**32 - 1),
}
CONSTANTS = """
enum small { ZERO, ONE, EIGHT = 8 };
enum wide { LOW = 2, HIGH = 0x80000000 };
enum { MINUS = -3 };
#define ALL (-1)
#define BIG 0x100000105
"""
HEADER = CONSTANTS + "".join(
    f"""
struct box{n} {{ {each} field; {each} elements[2]; }};
extern {each} variable{n};
{each} echo{n}({each} value);
{each} ask{n}({each} (*callback)(void));
static inline {each} inline{n}({each} value) {{ return value; }}
#define MACRO{n}(value) echo{n}(value)
"""
    for n, each in enumerate(RANGES)
)
HEADER += """
struct bits { int s : 3; unsigned u : 3; _Bool b : 1; enum small e : 4; long long wide : 33; };
struct bytes { signed char s[2]; unsigned char u[2]; char c[2]; };
int print(char *out, const char *format, ...);
#define MINUS_ONE(x) echo7((x) - 1)
static inline unsigned reinterpret(int x) { return echo7(x); }
"""
SOURCE = "".join(
    f"""
{each} variable{n};
{each} echo{n}({each} value) {{ return value; }}
{each} ask{n}({each} (*callback)(void)) {{ return callback(); }}
"""
    for n, each in enumerate(RANGES)
)
SOURCE += """
#include <stdarg.h>
#include <stdio.h>
int print(char *out, const char *format, ...) {
    va_list r; va_start(r, format); return vsprintf(out, format, r);
}
"""
ROUTES = [
    "parameter",
    "field",
    "element",
    "slice",
    "array",
    "variable",
    "result",
    "inline",
    "macro",
]
TYPED = ["ALL", "BIG", "MINUS", "HIGH", "HIGH | ONE", "ALL & HIGH", "~HIGH", "~EIGHT", "HIGH | 1"]
TYPED += ["4 ^ MINUS", "BIG & ~ONE", "BIG & ~HIGH", "~HIGH | 1", "MINUS | HIGH"]


@pytest.fixture(scope="module")
def m(tmp_path_factory):
    preset = 'functions.print.printf = "format"'
    return bind(tmp_path_factory.mktemp("integers"), HEADER, SOURCE, preset)


def send(m, route, type_, value):
    """Send a value to C's type by one route, and return what arrived."""
    n = list(RANGES).index(type_)
    box = getattr(m, f"box{n}")()
    if route == "field":
        box.field = value
        return box.field
    if route == "variable":
        setattr(m, f"variable{n}", value)
        return getattr(m, f"variable{n}")
    if route == "result":
        return getattr(m, f"ask{n}")(lambda: value)
    if function := {"parameter": "echo", "inline": "inline", "macro": "MACRO"}.get(route):
        return getattr(m, f"{function}{n}")(value)
    if route == "element":
        box.elements[0] = value
    elif route == "slice":
        box.elements[:1] = [value]
    else:
        box.elements = [value]
    return box.elements[0]


def advice_of(error):
    return eval(re.search(r"pass (\S+\))", str(error.value))[1])


@pytest.mark.parametrize("route", ROUTES)
def test_a_plain_integer_must_fit(m, route):
    for type_, (lowest, highest) in RANGES.items():
        for value in (lowest, highest, np.int64(lowest), np.uint64(highest)):
            arrived = send(m, route, type_, value)
            assert arrived == value or (type_ == "char" and arrived % 256 == int(value) % 256)
        beyond = [lowest - 1, highest + 1, 2**70 + 5]
        beyond += [np.int64(each) for each in beyond if abs(each) < 2**63]
        for value in beyond:
            with pytest.raises(OverflowError, match="does not fit"):
                send(m, route, type_, value)


@pytest.fixture(scope="module")
def by_gcc(tmp_path_factory):
    cases = [(type_, text) for type_ in RANGES for text in [*TYPED, "-129", "4294967301"]]
    prints = "".join(f'printf("%.0Lf\\n", (long double)({a})({b}));' for a, b in cases)
    lines = c_prints(tmp_path_factory.mktemp("gcc"), f"{CONSTANTS} int main(void) {{ {prints} }}")
    return dict(zip(cases, map(int, lines), strict=True))


@pytest.mark.parametrize("route", ROUTES)
def test_constants_and_the_cast_that_an_error_names_convert_as_in_c(m, by_gcc, route):
    names = {name: getattr(m, name) for name in re.findall("[A-Z]{3,}", CONSTANTS)}
    for (type_, text), expected in by_gcc.items():
        value = eval(text, names)
        if text not in TYPED and not RANGES[type_][0] <= value <= RANGES[type_][1]:
            with pytest.raises(OverflowError) as error:
                send(m, route, type_, value)
            value = advice_of(error)
        assert send(m, route, type_, value) == expected, (type_, text)


def test_bit_fields(m):
    ranges = {"s": (-4, 3), "u": (0, 7), "b": (0, 1), "e": (0, 15), "wide": (-(2**32), 2**32 - 1)}
    for name, (lowest, highest) in ranges.items():
        for value in (lowest, highest):
            assert getattr(m.bits(**{name: value}), name) == value
        for value, wrapped in ((lowest - 1, highest), (highest + 1, lowest or name == "b")):
            with pytest.raises(OverflowError) as error:
                m.bits(**{name: value})
            assert getattr(m.bits(**{name: advice_of(error)}), name) == wrapped
    full = m.bits(s=m.ALL, u=m.ALL, b=m.EIGHT)
    assert (full.s, full.u, full.b, full.e) == (-1, 7, True, 0)


def test_bytes_have_no_sign(m):
    record = m.bytes(s=b"\xff\x01", u=b"\xff\x01", c=b"\xff\x01")
    assert (list(record.s), list(record.u), record.c[:]) == ([-1, 1], [255, 1], b"\xff\x01")
    record.s[:] = bytearray(b"\x80\x7f")
    assert list(record.s) == [-128, 127]
    assert (m.echo2(b"\xff"), m.echo3(b"\xff")) == (-1, 255)


def test_a_wide_plain_operand_stays_plain(m):
    assert (2**40 + 9) & ~m.EIGHT == (2**40 + 1) & ~m.HIGH == 2**40 + 1
    for value in (2**32 + 5 | m.EIGHT, m.HIGH | 2**32, 3_000_000_000 | m.ONE, m.ALL + 2**32):
        with pytest.raises(OverflowError):
            m.echo6(value)


def test_what_c_calculates_converts_as_in_c(m):
    assert m.MINUS_ONE(0) == m.reinterpret(-1) == 2**32 - 1


def test_variable_arguments_must_fit_their_format(m):
    def printed(template, *values):
        out = m.BytePointer(100)
        m.print(out, template, *values)
        return out.getString()

    assert printed("%d %u %lld %llu", -1, 2**32 - 1, -(2**63), 2**64 - 1) == (
        f"-1 {2**32 - 1} {-(2**63)} {2**64 - 1}"
    )
    assert printed("%x %x %d %c", m.ALL, ~m.HIGH, ctypes.c_uint(2**32 - 1), 65) == (
        "ffffffff 7fffffff -1 A"
    )
    wrong = {
        "%d": 2**31,
        "%u": -1,
        "%hhu": 256,
        "%lld": 2**63,
        "%llu": 2**64,
        "%i": np.int64(2**32),
    }
    for template, value in wrong.items():
        with pytest.raises(OverflowError, match="does not fit"):
            printed(template, value)


def test_a_constant_is_an_int_to_everything_else(m):
    assert (repr(m.ALL), f"{m.BIG:#x}", json.dumps(m.ALL), {-1: 2}[m.ALL]) == (
        ("-1", "0x100000105", "-1", 2)
    )
    assert type(pickle.loads(pickle.dumps(m.ALL))) is int
    assert m.echo3(copy.deepcopy(m.ALL)) == 255
    flags = np.array([3], np.int8)
    flags &= m.MINUS
    assert ((m.ALL * flags).dtype, flags[0]) == (np.int8, 1)


def test_a_macros_result_on_a_constant_keeps_its_type_for_the_next(tmp_path):
    m = bind(tmp_path, "#define ONE 1u\n#define TWICE(x) ((x) * 2)\n#define INV(x) (~(x))")
    assert (m.INV(m.TWICE(m.ONE)), m.INV(m.TWICE(1))) == (2**32 - 3, -3)
