"""Macros, inline functions and tables that Python calculates, and transparent unions."""

import pytest

from tflite_bindgen import frontends
from tflite_bindgen.diff.compare import compare
from tflite_bindgen.model.targets import host_name
from tflite_bindgen.presets.preset import Preset
from tflite_bindgen.releases.tree import facts_only

MACRO = "#define F(a, b) ((a) - (b))"
INLINE = "static inline int F(int a, int b) { return a - b; }"
TABLE = "static const double F[] = {1, 0.0};"
POINT = "struct p { int x; }; static const struct p F = {1};"


@pytest.fixture
def parsed(sides):
    def parse(*texts):
        return [frontends.parse(frontends.Request((e,)), [host_name()]) for e in sides(*texts)]

    return parse


def kinds(old, new):
    return [each.kind for each in compare(old, new, Preset())]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (MACRO, "#define F(x, y) (x - y)", []),
        (MACRO, "#define F(b, a) (a - b)", ["value-changed"]),
        (MACRO, "#define F(a) (a - 1)", ["parameters-changed"]),
        (MACRO, "#define F(a, b) do { a = b; } while (0)", ["became-unsupported"]),
        (MACRO, "", ["constant-removed"]),
        ("", MACRO, ["function-added"]),
        (MACRO, "int F(int, int);", ["function-added"]),
        (MACRO, TABLE, ["type-changed"]),
        (INLINE, "typedef int n; static inline n F(n x, n y) { return (x - y); }", ["type-added"]),
        (INLINE, INLINE.replace("-", "+"), ["value-changed"]),
        (INLINE, INLINE.replace("int a", "short a"), ["value-changed"]),
        (TABLE, TABLE.replace("0.0", "-0.0"), ["value-changed"]),
        (TABLE, TABLE.replace("[]", "[3]"), ["value-changed"]),
        (POINT, POINT.replace("{1}", "{.x = 1}"), []),
        (POINT, POINT.replace("struct p", "struct q"), ["type-renamed"]),
        ("#define HAS_VERSION(v) (v <= 1)", "#define HAS_VERSION(v) (v <= 2)", ["version-changed"]),
    ],
)
def test_a_formula_is_compared(parsed, old, new, expected):
    assert kinds(*parsed(old, new)) == expected


def test_a_record_without_formulas_equals_its_headers(parsed):
    text = f"{MACRO}\n{INLINE.replace('F', 'G')}{TABLE.replace('F', 'H')}\n#define S(a) {{ a; }}"
    full, empty = parsed(text, "")
    assert kinds(full, facts_only(full)) == kinds(facts_only(full), full) == []
    assert kinds(full, facts_only(empty)) == ["constant-removed"] * 3


CLEAR = "__attribute__((transparent_union))"


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("void f(char *);", "void f(union u);", ["transparency-gained"]),
        ("void f(union u);", "void f(char *);", ["transparency-lost"]),
        ("void f(float *);", "void f(union u);", ["type-changed"]),
        ("char *f(void);", "union u f(void);", ["type-changed"]),
    ],
)
def test_a_transparent_union_stands_for_its_members(parsed, old, new, expected):
    union = f"union {CLEAR} u {{ int *a; char *b; }};"
    assert kinds(*parsed(union + old, union + new)) == expected


@pytest.mark.parametrize(("use", "breaks"), [("void f(union u);", True), ("union u f();", False)])
def test_transparency_moves_a_parameter_to_other_registers(changes, use, breaks):
    text = "union @ u { struct { _Alignas(8) float x; float y; } a; long long b; };" + use
    found = changes(text.replace("@", ""), text.replace("@", CLEAR))
    assert any(each["kind"] == "register-class-changed" for each in found) == breaks
