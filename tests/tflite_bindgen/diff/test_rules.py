import re

import pytest

from diff_pairs import OBJECT_PAIRS, PAIRS
from tflite_bindgen import frontends
from tflite_bindgen.diff.rules import RULES
from tflite_bindgen.model import ir
from tflite_bindgen.model.c_text import heading
from tflite_bindgen.model.targets import host_name
from toolkit import ROOT, gcc, need, run

MANUAL = (ROOT / "docs" / "diff-rules.md").read_text


def kinds(found):
    return [each["kind"] for each in found]


@pytest.mark.usefixtures("any_targets")
@pytest.mark.parametrize("rule", PAIRS)
def test_a_rule_fires_on_one_pair_and_not_on_the_other(rule, changes):
    old, fires, quiet = PAIRS[rule]
    assert old not in (fires, quiet)
    found = changes(old, fires)
    assert rule in kinds(found)
    assert {
        each["kind"] for each in found if (each["abi"], each["python"]) != ("safe", "safe")
    } <= {rule}
    assert rule not in kinds(changes(old, quiet))


def test_each_rule_has_a_pair():
    assert {*PAIRS, *OBJECT_PAIRS} == set(RULES)


def test_the_manual_lists_each_rule_with_its_verdicts():
    for name, rule in RULES.items():
        assert f"| `{name}` | {rule.abi} | {rule.python} | {rule.meaning} |" in MANUAL()


def library_for(header):
    """Compile a library that defines what the header declares."""
    api = frontends.parse(frontends.Request((header,)), [host_name()])[host_name()]
    source = f'#include "{header.name}"\n'
    for each in api.declarations:
        if isinstance(each, ir.Function):
            source += f"#undef {each.name}\n{heading(each)} {{}}\n"
        elif isinstance(each, ir.Variable):
            source += heading(each).removeprefix("extern ") + ";\n"
    header.with_suffix(".c").write_text(source + "void anchor(void) {}")
    gcc("-g", "-shared", "-fPIC", header.with_suffix(".c"), "-o", header.with_suffix(".so"))
    return header.with_suffix(".so")


@pytest.mark.matrix
def test_the_manual_explains_each_disagreement_with_abidiff(sides):
    abidiff, disagreements = need("abidiff"), set()
    for name, pair in PAIRS.items():
        libraries = map(library_for, sides(*pair[:2]))
        status = run(abidiff, "--no-added-syms", "--no-default-suppression", *libraries).status
        assert not status & 3
        if bool(status) != (RULES[name].abi != "safe"):
            disagreements.add(name)
    section = MANUAL().partition("## Beside abidiff")[2]
    assert disagreements == set(re.findall(r"`([a-z-]+)`", section)) & set(RULES)


@pytest.mark.usefixtures("any_targets")
def test_moves_comments_and_respellings_make_no_noise(changes):
    old = """
        typedef struct point { int x, y; } point;
        typedef enum { A, B } kind;
        #define SIZE 4
        typedef unsigned char byte;
        int draw(point *p, kind k, const byte data[SIZE], void (*done)(int));
    """
    new = """
        #include <stdint.h>
        typedef uint8_t byte;  // respelled
        struct point;
        typedef struct point point;
        typedef enum kind { A = 0, B = 1 } kind;
        extern signed draw(struct point *p, enum kind k, uint8_t const *data,
                           void (*done)(int32_t));
        /** Moved. */ struct point { int32_t x; int y; };
        #define SIZE (2 * 2)
    """
    assert changes(old, new) == []


@pytest.mark.usefixtures("any_targets")
def test_a_root_cause_is_reported_once(changes):
    old = """
        typedef int handle; struct inner { int a; }; struct outer { struct inner in; int after; };
        struct keeper { handle h; char c; };
        void one(struct outer *); void two(struct inner); handle three(struct keeper *);
        void other(int);
    """
    grown, widened = changes(
        old, old.replace("int a;", "int a, b;").replace("int handle", "long long handle")
    )[::-1]
    assert (grown["symbol"], grown["kind"], grown["reaches"]) == (
        "inner",
        "record-grew",
        ["one", "two"],
    )
    assert "outer.after: offset 4 -> 8" in grown["moved"]
    assert (widened["symbol"], widened["reaches"]) == ("handle", ["three"])
    assert "keeper.c: offset 4 -> 8" in widened["moved"]


@pytest.mark.usefixtures("any_targets")
@pytest.mark.parametrize(
    ("use", "verdict"),
    [
        ("void f(struct s *);", "break"),
        ("struct s *g(void); void f(struct s all[]);", "break"),
        ("struct s *g(void); extern struct s shared;", "break"),
        ("void f(void (*seen)(struct s));", "break"),
        ("void f(struct s *); void g(struct s **out);", "review"),
        ("void f(void (*seen)(struct s *));", "review"),
    ],
)
def test_growth_is_judged_by_who_allocates(changes, use, verdict):
    (found,) = changes("struct s { int a; };" + use, "struct s { int a, b; };" + use)
    assert found["abi"] == verdict


@pytest.mark.usefixtures("any_targets")
def test_swapped_parameters_of_one_type_are_a_break(changes):
    assert kinds(changes("void f(int rows, int columns);", "void f(int columns, int rows);")) == [
        "parameters-changed"
    ]


def test_a_break_on_some_targets_names_them(changes):
    (found,) = changes("long f(void);", "long long f(void);")
    assert (found["abi"], sorted(found["targets"])) == (
        "break",
        ["linux-armv7", "windows-arm64", "windows-x86_64"],
    )


@pytest.mark.usefixtures("any_targets")
def test_a_family_of_renames(changes):
    old = (
        "typedef struct Old Old; Old *OldCreate(void); void OldDelete(Old *); "
        "void OldSet(Old *, void (*cb)(Old *));"
    )
    found = changes(old, old.replace("Old", "Fresh"))
    assert {each["symbol"]: each["renamed_to"] for each in found} == {
        "Old": "Fresh",
        "OldCreate": "FreshCreate",
        "OldDelete": "FreshDelete",
        "OldSet": "FreshSet",
        "Cb_Old": "Cb_Fresh",
    }


@pytest.mark.usefixtures("any_targets")
def test_a_new_result_does_not_break_code_that_ignores_it(changes):
    (gained,) = changes("void f(void);", "int f(void);")
    (lost,) = changes("int f(void);", "void f(void);")
    assert (gained["python"], lost["python"]) == ("review", "break")


@pytest.mark.usefixtures("any_targets")
def test_a_record_that_the_preset_accepts_for_another_is_no_change_in_a_parameter(
    changes, tmp_path
):
    (tmp_path / "preset.toml").write_text('records.b.accepts = ["a"]')
    old = "struct a; struct b; void take(struct a *); struct a *give(void);"
    found = changes(old, old.replace("a *", "b *"), "--config", tmp_path / "preset.toml")
    assert [each["symbol"] for each in found] == ["give"]
