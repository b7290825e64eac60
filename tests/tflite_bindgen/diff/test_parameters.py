"""What a parameter says beyond its machine type: a length, a name, the kind of a handle."""

import json

import pytest

from toolkit import bindgen, gcc, need, run

pytestmark = pytest.mark.usefixtures("only_the_host")


def verdicts(found):
    return {(each["kind"], each["abi"]) for each in found if each["python"] != "safe"}


ARRAYS = [
    "void f(char out[@]);",
    "void f(char out[static @]);",
    "void f(const char in[restrict @]);",
    "typedef char key[@]; void f(key out);",
    "typedef char key[@]; typedef key other; void f(const other out);",
    "typedef char k16[16], k20[20], k32[32]; void f(k@ out);",
    "enum { N16 = 16, N20 = 20, N32 = 32 }; void f(char out[N@]);",
]


@pytest.mark.parametrize("length", [16, 32])
@pytest.mark.parametrize("text", ARRAYS)
def test_a_length_breaks_where_gcc_sees_old_callers_overrun(changes, tmp_path, text, length):
    old, new = text.replace("@", "20"), text.replace("@", str(length))
    (tmp_path / "a.c").write_text(new + "void g(void) { char b[20] = {0}; f(b); }")
    overruns = "-Wstringop-over" in run(need("gcc"), "-c", tmp_path / "a.c", "-o/dev/null").err
    (found,) = changes(old, new)
    assert found["abi"] == ("break" if overruns else "safe")
    assert (found["kind"] == "array-parameter-grew") == overruns


@pytest.mark.parametrize(
    "text",
    [
        "#define N @\nvoid f(char out[N]);",
        "void f(void (*cb)(char out[@]));",
        "struct s { void (*cb)(char out[static @]); };",
        "typedef void cb(char out[@]); void f(cb *);",
    ],
)
def test_a_longer_array_through_a_macro_or_in_a_callback(changes, text):
    found = changes(text.replace("@", "20"), text.replace("@", "32"))
    assert ("array-parameter-grew", "break") in verdicts(found)


@pytest.mark.parametrize(
    "use", ["struct s { key k; int n; };", "void g(key *all);", "void g(void (*cb)(key));"]
)
def test_a_shorter_array_type_breaks_what_is_no_plain_parameter(changes, use):
    text = "typedef char key[@]; void f(key);" + use
    assert changes(text.replace("@", "20"), text.replace("@", "16"))[0]["abi"] == "break"


@pytest.mark.parametrize("text", ["void f(@);", "typedef void (*cb)(@);"])
@pytest.mark.parametrize("new", ["int c, int a, int", "int b, int a, int", "int, int, int a"])
def test_a_name_that_moves_is_one_finding(changes, text, new):
    found = changes(text.replace("@", "int a, int b, int"), text.replace("@", new))
    assert [(each["kind"], each["abi"]) for each in found] == [("parameter-moved", "review")]


HANDLES = [
    "int f(@ *h);",
    "@ *f(void);",
    "int f(const @ **out);",
    "struct s { @ *h, *more[2]; }; int f(struct s);",
    "extern @ *shared;",
    "typedef @ *(*cb)(@ *); void on(cb);",
    "typedef @ *fiber; fiber spawn(void); int end(fiber *);",
    "typedef @ fiber; fiber *spawn(void);",
]


@pytest.mark.parametrize("text", HANDLES)
def test_a_void_pointer_and_an_opaque_handle_are_one_to_the_machine(changes, text):
    plain, typed = ("struct h;" + text.replace("@", each) for each in ("void", "struct h"))
    assert verdicts(changes(plain, typed)) == {("handle-retyped", "safe")}
    assert {each["abi"] for each in changes(typed, plain)} == {"safe"}


def test_gcc_gives_both_handles_the_same_code(tmp_path):
    def assembly(type_):
        text = "struct h; struct s { @ *h; }; @ *f(@ *a, @ **b, struct s c) { *b = a; return c.h; }"
        (tmp_path / "a.c").write_text(text.replace("@", type_))
        gcc("-S", tmp_path / "a.c", "-o", tmp_path / "a.s")
        return (tmp_path / "a.s").read_text()

    assert assembly("void") == assembly("struct h")


@pytest.mark.parametrize(
    ("old", "new"), [("void *", "struct h **"), ("int *", "struct h *"), ("long", "struct h *")]
)
def test_other_ways_to_a_handle_break(changes, old, new):
    assert changes(f"struct h; {old} f(void);", f"struct h; {new} f(void);")[0]["abi"] == "break"


HANDLE = "typedef struct FooT *Foo; typedef const struct FooT *ConstFoo;"


def test_a_handle_type_is_one_finding(changes):
    for pair, kind in ((("", HANDLE), "type-added"), ((HANDLE, ""), "type-removed")):
        (found,) = changes(*(each + "void f(void);" for each in pair))
        assert (found["symbol"], found["kind"]) == ("Foo", kind)
        assert found["detail"].endswith("; with ConstFoo, FooT")


def test_further_names_of_an_old_handle_are_findings_of_their_own(changes):
    assert [each["symbol"] for each in changes("struct FooT;", HANDLE)] == ["ConstFoo", "Foo"]


def test_each_name_of_a_removed_handle_is_a_broken_use(sides, tmp_path):
    (tmp_path / "app.py").write_text("import lib\nlib.Foo\nlib.ConstFoo\nlib.FooT\nlib.f")
    pair = sides(HANDLE + "void f(void);", "void f(void);")
    done = bindgen("diff", *pair, "--uses", tmp_path / "app.py", "--package=lib", "--format=json")
    uses = [(each["line"], each["kind"]) for each in json.loads(done.out)["uses"]]
    assert uses == [(line, "type-removed") for line in (2, 3, 4)]
