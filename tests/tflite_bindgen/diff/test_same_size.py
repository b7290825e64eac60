"""Changes that leave a record's size as it was, and APIs whose records are many or deep."""

import json
import random

import pytest

from tflite_bindgen.diff.compare import compare
from tflite_bindgen.diff.reach import Reach
from tflite_bindgen.model import ir
from tflite_bindgen.model.targets import host_name
from tflite_bindgen.presets.preset import Preset
from tflite_bindgen.surface.surface import Surface
from toolkit import bindgen, gcc, run

X86 = ["linux-x86_64", "macos-x86_64", "android-x86_64"]
ARM = ["linux-arm64", "linux-armv7", "macos-arm64", "windows-arm64", "android-arm64"]
BY_VALUE = [
    ("typedef union { float a; @ } r;", "int b;", X86 + ARM),
    ("typedef union { float a; @ } r;", "float b;", []),
    ("typedef union { int a; @ } r;", "float b;", []),
    ("typedef union { double a; @ } r;", "float b[2];", ARM),
    ("typedef struct { double a; float b; @ } r;", "int c;", X86),
    ("typedef struct { float a; @ double b; } r;", "char c;", X86),
    ("union u { float a; @ }; typedef struct { union u in[2]; } r;", "int b;", X86 + ARM),
    ("union u { float a; @ }; typedef struct { union u in; int n; } r;", "int b;", []),
    ("union u { float a; @ }; typedef struct { union u in[4]; float n; } r;", "int b;", []),
    ("union u { double a; @ }; typedef struct { union u in[4]; } r;", "int b;", ARM),
]


@pytest.mark.parametrize(("text", "added", "targets"), BY_VALUE)
def test_a_new_register_class_breaks_where_the_compiler_says(
    changes, tmp_path, text, added, targets
):
    old, new = (text.replace("@", each) + "void put(r, long, double);" for each in ("", added))
    hit = [name for each in changes(old, new) if each["abi"] == "break" for name in each["targets"]]
    assert sorted(hit) == sorted(targets)
    # The arguments that follow arrive only if both sides give the record the same registers.
    (tmp_path / "caller.c").write_text(old + "int main(void) { static r v; put(v, 77, 0.5); }")
    (tmp_path / "callee.c").write_text(
        f"#include <stdlib.h>\n{new}"
        "void put(r v, long n, double x) { exit(n != 77 || x != 0.5); }"
    )
    gcc(tmp_path / "caller.c", tmp_path / "callee.c", "-o", tmp_path / "both")
    assert run(tmp_path / "both").status == (host_name() in targets)


@pytest.mark.parametrize(
    ("use", "breaks"),
    [
        ("union u f(void);", True),
        ("void f(void (*)(union u));", True),
        ("void f(union u[]);", False),
    ],
)
def test_registers_matter_only_by_value(changes, use, breaks):
    found = changes("union u { float a; };" + use, "union u { float a; int b; };" + use)
    assert any(each["abi"] == "break" for each in found) == breaks


@pytest.mark.parametrize(
    ("old", "new", "is_taken"),
    [
        ("int id; int reserved[3];", "int id; int rank; int reserved[2];", True),
        ("int id; int reserved[3];", "int id; int reserved[2]; int rank;", True),
        ("int reserved1, reserved2; int id;", "int rank, reserved2; int id;", True),
        ("int id; char _pad[8];", "int id; float rank; char _pad2[4];", True),
        ("char id; int n;", "char id; short rank; int n;", True),
        ("unsigned a : 1, reserved : 31;", "unsigned a : 1, rank : 2, reserved : 29;", True),
        ("unsigned a : 1, : 7, b : 1;", "unsigned a : 1, rank : 2, : 5, b : 1;", True),
        (
            "unsigned a : 1, reserved_bits : 31; void *reserved[2];",
            "unsigned a : 1, b : 1, reserved_bits : 30; char *name; void *reserved[1];",
            True,
        ),
        (
            "unsigned a : 1, unusedFlags : 31; void *reserved_ptr;",
            "unsigned a : 1, b : 1, unusedFlags : 30; int (*hook)(void);",
            True,
        ),
        ("int id; unsigned reserved_bits;", "int id; unsigned b : 1, reserved_bits : 31;", True),
        ("unsigned a : 1, padding_top : 31;", "unsigned a : 1, b : 1, padding_top : 30;", False),
        ("int id; int reserved_slots;", "int id; float rank;", False),
        ("int id; int reserved[3];", "int rank; int id; int reserved[2];", False),
        ("int id; int values[3];", "int id; int rank; int values[2];", False),
        ("int id; int bytes_reserved;", "int id; float rank;", False),
        ("int id; int reserved[2];", "int id; int rank; int reserved[2];", False),
    ],
)
@pytest.mark.usefixtures("any_targets")
def test_free_room_may_be_taken(changes, old, new, is_taken):
    found = changes(*(f"struct job {{ {each} }}; void run(struct job *);" for each in (old, new)))
    verdicts = [(each["abi"], each["python"]) for each in found]
    assert verdicts == [("review", "safe")] if is_taken else verdicts[0][0] == "break"


def test_code_that_names_the_room_is_listed(sides, tmp_path):
    (tmp_path / "app.py").write_text("import lib\nlib.job().id\nlib.job().reserved\n")
    pair = sides("struct job { int id, reserved; };", "struct job { int id, rank; };")
    done = bindgen("diff", *pair, "--uses", tmp_path / "app.py", "--package=lib", "--format=json")
    assert [each["line"] for each in json.loads(done.out)["uses"]] == [3]


def api_of(declarations):
    return ir.Api("linux-x86_64", (ir.Header("a.h"),), tuple(declarations))


def record(number, types, size):
    fields = tuple(ir.Field(f"m{place}", each) for place, each in enumerate(types))
    offsets = tuple(place * size * 8 for place in range(len(types)))
    layout = ir.Layout(size * len(types), 8, offsets)
    return ir.Record(name=f"struct s{number}", header="a.h", fields=fields, layout=layout)


def pointer(number):
    return ir.Pointer(ir.Named(f"struct s{number}"))


def function(number):
    return ir.Function(name=f"f{number}", header="a.h", type=ir.Signature(pointer(number), ()))


@pytest.mark.parametrize("seed", range(20))
def test_reach_agrees_with_a_plain_search(seed):
    chance, numbers = random.Random(seed), range(30)
    links = [chance.sample(numbers, chance.choice([1, 1, 2])) for _ in numbers]
    records = [record(each, [*map(pointer, links[each])], 8) for each in numbers]
    reach = Reach(Surface(api_of([*records, *map(function, numbers)]), Preset()))
    for start in numbers:
        seen = [start]
        for each in seen:
            seen += set(links[each]) - set(seen)
        assert [each for each in numbers if f"f{start}" in reach.functions(f"struct s{each}")] == (
            sorted(seen)
        )


def test_a_long_ring_of_changed_records():
    def side(more):
        ring = [record(n, [pointer((n + 1) % 2000), *more], 8) for n in range(2000)]
        return {"linux-x86_64": api_of([*ring, function(0)])}

    found = compare(side([]), side([ir.Primitive("long")]), Preset())
    assert [each.reaches for each in found] == [["f0"]] * 2000


def test_records_that_double_sixty_times():
    def side(count):
        doubled = [record(n + 1, [ir.Named(f"struct s{n}")] * 2, 8 * count << n) for n in range(60)]
        first = record(0, [ir.Primitive("long")] * count, 8)
        return {"linux-x86_64": api_of([first, *doubled, function(60)])}

    (found,) = compare(side(1), side(2), Preset())
    assert (found.symbol, found.reaches) == ("s0", ["f60"])
