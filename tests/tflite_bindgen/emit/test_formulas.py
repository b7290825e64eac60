"""Macros, inline functions and constant records that Python calculates, held against gcc."""

import copy
import ctypes
import json
import math
import random

import pytest

from tflite_bindgen.model import api_json
from tflite_bindgen.releases.tree import facts_only
from toolkit import DATA, bind, bindgen, c_prints, generate, report_of

HEADER = r"""
#include <stdint.h>
#include <stddef.h>
typedef struct { int width, height; float scale; } frame;
enum mode { SLOW, FAST = 4 };
struct kit { const char *name; char tag[4]; frame frames[2]; unsigned low : 3;
             union { int in; float f; }; enum mode mode; void *data; };
int start_(int heat, int width); int area(frame shape); int length(const char *text, void *p);
#define PACK(major, minor) (((uint32_t)(major) << 24) | (minor))
#define HALF(n) ((int)(n) / 2)
#define NEXT(n) ((n) + 1)
#define start(heat) start_(HALF(heat), (int)sizeof(frame))
#define LENGTH(text) length((const char *)(text), NULL)
#define NAME(on) ((on) ? "on\n" : "off")
#define FRAME(w) ((frame){w, .scale = 2})
#define DEFAULT ((frame){.width = 640, .height = 480, .scale = 0.5f})
#define SQUARE FRAME(3)
static const frame SMALL = {32, 24, 0.1f};
static const struct kit KITS[] = {{"a", "xy", 1, 2, 3, {4}, 9, .in = -1, FAST}, [2].name = "c"};
static const uint8_t GRID[2][2] = {{1, -1}, {'a'}};
static const char *const WORDS[] = {"one", "two"};
static inline uint8_t twice(uint8_t x) { return x * 2; }
static inline int more(int x) { return twice(x) + FAST; }
#define LATER(x) more(x)
#define SWAP(a, b) do { int t = a; a = b; b = t; } while (0)
#define QUOTE(x) #x
#define PASTE(x) x##u
#define SIZE(x) sizeof(struct x)
#define WHERE(x) (__LINE__ + (x))
#define BYTES(p) ((char *)(p * 2))
#define GONE(x) (x)
#undef GONE
#define D0(x) ((x) + (x))
#define D1(x) D0(D0(D0(D0(x))))
#define D2(x) D1(D1(D1(D1(D1(D1(D1(D1(x))))))))
static frame changing = {1};
static const frame AGAIN = {.width = 1, .width = 2};
"""
SOURCE = """
int start_(int heat, int width) { return heat + width; }
int area(frame shape) { return shape.width * shape.height; }
int length(const char *text, void *p) { return __builtin_strlen(text) + !!p; }
"""


@pytest.fixture(scope="module")
def m(tmp_path_factory):
    return bind(tmp_path_factory.mktemp("formulas"), HEADER, SOURCE)


def test_functions(m):
    assert (m.PACK(0x1FF, 2), m.HALF(-7), m.start(200)) == (0xFF000002, -3, 112)
    assert (m.LENGTH("four"), m.NAME(1), m.NAME(0)) == (4, b"on\n", b"off")
    assert (m.twice(200), m.LATER(456), m.FRAME(7).width) == (144, 148, 7)
    assert (m.NEXT(ctypes.c_uint32(2**32 - 1)), m.NEXT(2**32 - 1), m.NEXT(0.5)) == (0, 2**32, 1.5)


def test_mistakes_raise(m):
    for function, argument in [(m.NEXT, 2**31 - 1), (m.HALF, 2**64), (m.twice, 256)]:
        with pytest.raises(OverflowError):
            function(argument)
    for function, argument in [(m.NEXT, None), (m.HALF, "text"), (m.twice, 1.5)]:
        with pytest.raises(TypeError):
            function(argument)


def test_records_and_tables(m):
    with m.PointerScope():
        assert m.area(m.DEFAULT) == 640 * 480
    assert (m.DEFAULT.scale, m.SQUARE.width, m.SMALL.scale) == (0.5, 3, ctypes.c_float(0.1).value)
    kit = m.KITS[0]
    assert (kit.name, kit.tag[1], kit.low, kit.in_, kit.mode) == (b"a", ord("y"), 1, -1, m.FAST)
    assert (kit.frames[0].scale, kit.frames[1].width, m.KITS[2].name) == (3, 4, b"c")
    assert [list(row) for row in m.GRID] == [[1, 255], [97, 0]]
    assert (list(m.WORDS), len(m.KITS)) == ([b"one", b"two"], 3)
    with pytest.raises(TypeError, match="read-only"):
        m.DEFAULT.width = 1
    mine = copy.copy(m.DEFAULT)
    mine.width = 1
    assert (m.area(mine), m.DEFAULT.width) == (480, 640)


def test_the_rest_is_skipped_with_a_reason(m):
    names = ["SWAP", "QUOTE", "PASTE", "SIZE", "WHERE", "BYTES", "GONE", "D2", "changing", "AGAIN"]
    for name in names:
        with pytest.raises(m.SkippedError, match="not translated, as it "):
            getattr(m, name)
        assert f"`{name}`" in report_of(m)


def test_api_json_holds_formulas_and_a_release_none(tmp_path):
    (tmp_path / "api.h").write_text(HEADER)
    path = tmp_path / "api.json"
    assert bindgen("parse", tmp_path / "api.h", "-o", path).status == 0
    assert json.loads(path.read_bytes())["version"] == 2
    assert api_json.dumps(api_json.load(path)) == path.read_text()
    assert generate(tmp_path, path).HALF(-7) == -3
    assert "formula" not in api_json.dumps(facts_only(api_json.load(path)))
    path.write_text(path.read_text().replace('["?:"', '["??"'))
    assert "malformed" in bindgen("generate", path, "-o", tmp_path / "out").err


def test_version_1_means_the_same_as_version_2(tmp_path):
    old, new = DATA / "formats" / "api-1.json", tmp_path / "api.json"
    new.write_bytes(old.read_bytes().replace(b'"version": 1', b'"version": 2'))
    assert api_json.load(new) == api_json.load(old)


TYPES = ["_Bool", "char", "unsigned char", "short", "int", "unsigned", "long", "unsigned long long"]
TYPES += ["float", "double"]
LEAVES = ["(a)", "(b)"] * 5 + ["3", "7u", "0x80000000", "5L", "'\\xf0'", "sizeof(long)", "0.1f"]
OPERATORS = [*"+-*/%&|^<>", "<<", ">>", "<=", "==", "!=", "&&", "||"]
VALUES = [0, 1, -1, 5, -7, 31, 255, 2**31 - 1, 2**32 + 3, -(2**40), 2**60 + 2**36 + 1]


def random_expression(rng, depth):
    if not depth:
        return rng.choice(LEAVES)
    a, b, c = (random_expression(rng, rng.randrange(depth)) for _ in range(3))
    symbol = rng.choice(OPERATORS)
    if symbol in ("%", "&", "|", "^", "<<", ">>"):
        a, b = (f"({rng.choice(TYPES[:-2])}){each}" for each in (a, b))
    unary = [f"({rng.choice(TYPES)}){a}", f"{rng.choice('-+!')} {a}", f"~(short){a}"]
    return f"({rng.choice([*unary, f'{a} ? {b} : {c}', *[f'{a} {symbol} {b}'] * 5])})"


@pytest.mark.parametrize("seed", range(2))
def test_random_expressions_agree_with_gcc(tmp_path, seed):
    rng, header = random.Random(seed), ""
    for n in range(100):
        body = random_expression(rng, 4)
        header += f"#define M{n}(a, b) {body}\n"
        header += f"static inline {rng.choice(TYPES)} F{n}(long a, long b) {{ return {body}; }}\n"
    bound, calls = bind(tmp_path, header), {}
    for name in (f"{kind}{n}" for kind in "MF" for n in range(100) for _ in range(4)):
        a, b = rng.choices(VALUES, k=2)
        try:
            calls[f"{name}({a}, {b})"] = getattr(bound, name)(a, b)
        except (ArithmeticError, ValueError):  # C gives it no value
            continue
    assert len(calls) > 600
    prints = "".join(f'printf("%.25Lg\\n", (long double){each});\n' for each in calls)
    lines = c_prints(tmp_path, f'#include "api.h"\nint main(void) {{ {prints} }}')
    for (text, ours), line in zip(calls.items(), lines, strict=True):
        theirs = float(line) if isinstance(ours, float) else int(line)
        assert ours == theirs or ("nan" in line and math.isnan(ours)), text


def test_a_constant_that_stops_clang_leaves_the_formulas_alone(tmp_path):
    deep = "(" * 300 + "1" + ")" * 300
    header = f"#define DEEP {deep}\n#define NEXT(n) ((n) + 1)\n#define BAD(n) ((n) + ## -)\n"
    package = bind(tmp_path, header)
    assert package.NEXT(2) == 3
    assert "its expansion is not valid C" in report_of(package)
