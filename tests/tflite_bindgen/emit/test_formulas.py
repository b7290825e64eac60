"""Macros, inline functions and constant records that Python calculates, held against gcc."""

import copy
import ctypes
import json
import math
import random
import re
from types import SimpleNamespace

import pytest

from tflite_bindgen.model import api_json, ir
from tflite_bindgen.presets.preset import Preset
from tflite_bindgen.releases.package import differences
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


CONSTANTS = """
#define K_MASK 0x0Fu
#define K_TOP 0x80000001u
#define K_LONG 5L
#define K_ALL (~0ULL)
#define K_SIZE sizeof(int)
#define K_NARROW ((unsigned char)200)
#define K_TENTH 0.1f
#define K_HALF 0.5
static const short K_SHORT = -7;
static const _Bool K_YES = 4;
static const float K_THIRD = 1 / 3.;
enum k { K_ONE = 1, K_HIGH = 0x80000000 };
enum { K_MINUS = -2, K_WIDE = 0x80000000 };
"""
NAMES = re.findall(r"K_\w+", CONSTANTS)
COMBINED = ["K_MASK | K_ONE", "K_TOP & K_MINUS", "~K_MASK", "K_NARROW ^ 1", "K_LONG & ~K_HIGH"]
ARGUMENTS = [*map(str, VALUES), *NAMES, *(f"({each})" for each in COMBINED)]
STRINGS = """
#define S_ONE "a"
#define S_WORD "word"
#define S_CAST ((const char *)"cast")
static const char S_ARRAY[] = "array", S_ROOMY[12] = "roomy";
static const char *const S_POINTER = "p";
#define S_HIGH "é"
#define S_BYTES ((const unsigned char *)"é")
static const unsigned char S_UNSIGNED[] = "é";
"""


@pytest.mark.parametrize("seed", range(2))
def test_random_expressions_agree_with_gcc(tmp_path, seed):
    rng, header = random.Random(seed), CONSTANTS
    for n in range(100):
        body = random_expression(rng, 4)
        header += f"#define M{n}(a, b) {body}\n"
        header += f"static inline {rng.choice(TYPES)} F{n}(long a, long b) {{ return {body}; }}\n"
    bound, calls = bind(tmp_path, header), {}
    names = {name: getattr(bound, name) for name in NAMES}
    for name in (f"{kind}{n}" for kind in "MF" for n in range(100) for _ in range(4)):
        # An inline function's integer parameter takes no float, as a bound function's does not.
        usable = [e for e in ARGUMENTS if name[0] == "M" or isinstance(eval(e, names), int)]
        text = f"{name}({', '.join(rng.choices(usable, k=2))})"
        try:
            calls[text] = eval(text, names | {name: getattr(bound, name)})
        except (ArithmeticError, ValueError):  # C gives it no value
            continue
    assert len(calls) > 600
    prints = "".join(f'printf("%.25Lg\\n", (long double){each});\n' for each in calls)
    lines = c_prints(tmp_path, f'#include "api.h"\nint main(void) {{ {prints} }}')
    for (text, ours), line in zip(calls.items(), lines, strict=True):
        theirs = float(line) if isinstance(ours, float) else int(line)
        assert ours == theirs or ("nan" in line and math.isnan(ours)), text


def test_the_size_and_elements_of_arguments_agree_with_gcc(tmp_path):
    macros = "#define SIZE(s) sizeof(s)\n#define AT(s, i) ((s)[i])\n#define NEXT(s) (*((s) + 1))\n"
    macros += "struct odd { long e : 33; };\n#define ODD ((struct odd){0})\n"
    macros += "#define PROMOTED(v) sizeof((v).e + 0)\n"
    bound, strings = bind(tmp_path, CONSTANTS + STRINGS + macros), re.findall(r"S_\w+", STRINGS)
    literals = ['""', '"a"', '"abc"', '"é"']
    calls = [f"SIZE({each})" for each in ARGUMENTS + strings + literals]
    calls += ["PROMOTED(ODD)"] + [f"AT({each}, 0)" for each in strings + literals]
    calls += [f"NEXT({each})" for each in [*strings, '"abc"']]
    prints = "".join(f'printf("%d\\n", (int){each});\n' for each in calls)
    lines = c_prints(tmp_path, f'#include "api.h"\nint main(void) {{ {prints} }}')
    names = {name: getattr(bound, name) for name in bound.__all__}
    assert {each: eval(each, names) for each in calls} == dict(
        zip(calls, map(int, lines), strict=True)
    )


def test_both_front_ends_record_the_types_of_constants(tmp_path):
    header, texts = tmp_path / "api.h", []
    header.write_text(CONSTANTS + STRINGS)
    for frontend in ("clang", "pycparser"):
        path = tmp_path / f"{frontend}.json"
        assert bindgen("parse", header, "--frontend", frontend, "-o", path).status == 0
        texts.append(path.read_text())
    assert texts[0] == texts[1] == api_json.dumps(api_json.load(path))
    untyped = {name: ir.without_constant_types(api) for name, api in api_json.load(path).items()}
    (tmp_path / "old.json").write_text(api_json.dumps(untyped))
    done = bindgen("diff", tmp_path / "old.json", path, "--format=json")
    assert json.loads(done.out)["changes"] == []
    record = tmp_path / "api.json"
    release = SimpleNamespace(folder=tmp_path, recording=lambda: api_json.load(record))
    record.write_text(api_json.dumps(facts_only(untyped)))
    assert differences(release, api_json.load(path), Preset()) == []
    record.write_text(api_json.dumps(facts_only(api_json.load(path))).replace("int16", "int64"))
    assert len(differences(release, api_json.load(path), Preset())) == 2
    path.write_text(texts[0].replace('"uint8_t"', '"int8_t"'))
    assert "K_NARROW cannot have its type" in bindgen("generate", path, "-o", tmp_path / "out").err


def test_a_constant_that_stops_clang_leaves_the_formulas_alone(tmp_path):
    deep = "(" * 300 + "1" + ")" * 300
    header = f"#define DEEP {deep}\n#define NEXT(n) ((n) + 1)\n#define BAD(n) ((n) + ## -)\n"
    package = bind(tmp_path, header)
    assert package.NEXT(2) == 3
    assert "its expansion is not valid C" in report_of(package)
