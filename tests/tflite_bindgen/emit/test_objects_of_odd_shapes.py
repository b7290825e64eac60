"""`objects` for counts, characters and targets that neither checked-in package has."""

import importlib
import typing

import pytest

from toolkit import bind, generate, report_of

TYPES = """
    #include <stddef.h>
    typedef struct box box;
    typedef struct { int x, y; } point;
"""
FUNCTIONS = {
    "void get_blob(const char **s, int *n)": '*s = "a\\0cd", *n = 3;',
    "void get_word(const char **s, int *n)": '*s = "abcd", *n = 2;',
    "void get_token(const char **s)": '*s = "abcd";',
    "const char *peek(int *n)": '*n = 2; return "abcd";',
    "const float *no_floats(int *n)": "*n = 0; return 0;",
    "void no_bytes(void **p, int *n)": "*p = 0, *n = 0;",
    "void fill(double *v, int n)": "",
    "int wide(const wchar_t *s, int n)": "return s[n - 1];",
    "int first(const char *const *v, int n)": "return **v;",
    "int only(const char *const *v)": "return **v;",
    "void lend(void (*f)(int *v, int n))": "int v[] = {1, 2}; f(v, 2);",
    "void ints(void (*f)(const int *v, int n))": "int v[8] = {1, 2, 3}; f(v, 8), f(v, 0);",
    "void points(void (*f)(const point *v, int n))": "point v[16] = {{1}, {2}}; f(v, 16);",
    "void words(void (*f)(const char *s, int n))": 'f("abcd", 2);',
    "int box_next(int more, box **b)": "*b = more ? (box *)8 : 0; return !more;",
    "void box_free(box *b)": "",
    "point *point_new(void)": "static point p; return &p;",
    "void point_free(point *p)": "",
    "int point_sum(const point *v, int n)": "return v[0].x + v[n - 1].x;",
}
PRESET = """
    format = 2
    [types]
    "int*, const char**, void**, box**" = { direction = "out", nullable = false, extent = "one" }
    "box, point, const wchar_t*, const char*const*".nullable = false
    box.frees_with = "box_free"
    point.frees_with = "point_free"
    [functions]
    "get_blob, get_word" = { sized = { "*s" = "n" }, static = ["*s"] }
    get_word.text = ["*s"]
    get_token = { opaque = ["*s"], static = ["*s"] }
    "peek, no_floats" = { sized = { return = "n" }, static = ["return"] }
    peek.text = ["return"]
    no_bytes = { sized_in_bytes = { "*p" = "n" }, static = ["*p"] }
    fill = { out = ["v"], not_null = ["v"], sized = { v = "n" } }
    wide.sized = { s = "n" }
    "first, point_sum, lend.f".sized = { v = "n" }
    only.one = ["v"]
    "first, only".not_null = ["*v"]
    "lend, ints, points, words" = { not_null = ["f"], during_call = ["f"] }
    "ints.f, points.f".sized_in_bytes = { v = "n" }
    "words.f" = { text = ["s"], sized = { s = "n" } }
    box_next.success = [0, 1]
"""


@pytest.fixture(scope="module")
def raw(tmp_path_factory):
    header = TYPES + "".join(f"{each};\n" for each in FUNCTIONS)
    source = "".join(f"{each} {{ {body} }}\n" for each, body in FUNCTIONS.items())
    return bind(tmp_path_factory.mktemp("odd"), header, source, PRESET)


@pytest.fixture(scope="module")
def objects(raw):
    return importlib.import_module(f"{raw.__name__}.objects")


def test_characters_from_c_end_where_the_contract_says(raw, objects):
    for _ in range(2):  # the second call uses its room again
        assert (objects.get_blob(), objects.get_word()) == (b"a\0c", "ab")
        assert isinstance(objects.get_token(), raw.BytePointer)


def test_counted_text_needs_no_nul(objects):
    seen = []
    objects.words(seen.append)
    assert (objects.peek(), seen) == ("ab", ["ab"])


def test_an_empty_view_has_the_format_of_its_items(objects):
    views = objects.no_floats(), objects.no_bytes(), objects.fill(0)
    found = [(len(each), each.format, each.readonly) for each in views]
    assert found == [(0, "f", True), (0, "B", False), (0, "d", False)]


def test_wide_text_is_counted_in_characters(objects):
    assert objects.wide("né€") == ord("€")
    assert str in typing.get_args(typing.get_type_hints(objects.wide)["s"])


def test_text_behind_a_pointer_is_whole_or_refused(objects):
    assert (objects.first(["a"]), objects.only("b")) == (97, 98)
    for call in (lambda: objects.first(["a\0b"]), lambda: objects.only("a\0b")):
        with pytest.raises(ValueError, match="null character"):
            call()


def test_a_count_of_bytes_bounds_what_a_callback_gets(objects):
    seen = []
    objects.ints(lambda v: seen.append((v.format, v.tolist())))
    objects.points(lambda v: seen.append([each.raw.x for each in v]))
    assert seen == [("i", [1, 2]), ("i", []), [1, 2]]


def test_writable_memory_is_lent_only_until_the_callback_returns(objects):
    seen = []
    objects.lend(lambda v: seen.extend([v.tolist(), v]))
    assert seen[0] == [1, 2]
    with pytest.raises(ValueError, match="released"):
        seen[1][0]


def test_one_of_several_successes_may_make_nothing(objects):
    assert isinstance(objects.Box.next(1).b, objects.Box)
    assert objects.Box.next(0) == (1, None)


def test_an_array_of_records_is_not_hinted_as_one_of_pointers(raw, objects):
    assert raw.point in typing.get_args(typing.get_type_hints(objects.point_sum)["v"])
    assert objects.point_sum([raw.point(x=2), raw.point(x=3)]) == 5


def test_a_name_may_mean_another_thing_on_another_target(tmp_path):
    (tmp_path / "a.h").write_text("""
        #ifdef _WIN32
        typedef struct window *file; typedef long long big; int both(void);
        #else
        typedef int file; typedef long big; typedef struct both both;
        #endif
        file standard(void);
        const big *numbers(void);
    """)
    (tmp_path / "a.toml").write_text("""
        format = 2
        functions."standard, numbers".static = ["return"]
        functions.numbers.sized = { return = 2 }
    """)
    raw = generate(tmp_path, tmp_path / "a.h", "--config", tmp_path / "a.toml", "--target", "all")
    objects = importlib.import_module(f"{raw.__name__}.objects")
    assert objects.__all__ == ["Both", "StatusError", "Window", "both", "numbers"]
    assert "| `standard` | it takes or gives other things on some targets |" in report_of(raw)
