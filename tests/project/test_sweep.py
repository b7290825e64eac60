"""No spoiled argument ends the process, on the real libraries. sweeper.py has the cases."""

import pytest

from sweeper import PASSED_OVER
from toolkit import bind, litert_library, python


def swept(world, pattern, *path, **environment):
    """Return the faults and what was passed over, and how many functions were tried."""
    program = f"import sweeper; sweeper.main({world!r}, {pattern!r})"
    # glibc then spoils what is freed, so that a late use shows.
    *faults, count = python(program, *path, MALLOC_PERTURB_=165, **environment).splitlines()
    return faults, int(count)


@pytest.mark.parametrize(
    ("world", "pattern", "library", "at_least"),
    [
        ("tflite_world", "*", "litert-lm-api", 180),
        ("litert_world", "LiteRt*", "ai-edge-litert", 270),
        ("litert_world", "Lrt*", "litert-lm-api", 200),
        # Of the other functions, only some on layouts are missing from Google's wheel.
        ("litert_world", "LiteRt*Layout*", "litert-lm-api", 4),
    ],
)
def test_every_function_survives_each_spoiled_argument(world, pattern, library, at_least):
    variable = "TENSORFLOWLITE_LIBRARY" if world == "tflite_world" else "LITERT_C_LIBRARY"
    lines, count = swept(world, pattern, **{variable: litert_library(library)})
    print(*lines, sep="\n")
    assert not [each for each in lines if PASSED_OVER not in each]
    assert count >= at_least


def test_the_sweep_finds_a_wrong_contract_a_missing_one_and_an_unknown_type(tmp_path):
    header = """
        typedef struct box box;
        int first(const int *values);
        int at(const int *values, int index);
        int weigh(box *b);
    """
    source = """
        int first(const int *values) { return *values; }
        int at(const int *values, int index) { return values ? index : 0; }
        int weigh(box *b) { return 0; }
    """
    package = bind(tmp_path, header, source, 'format = 2\nfunctions.first.nullable = ["values"]')
    (tmp_path / "small_world.py").write_text(
        f"""import {package.__name__} as package, world
class World(world.BaseWorld):
    package, COUNTS = package, {{"*": 1}}
    def is_failure(self, result, function): return False
    def stranger_to(self, kind): return lambda: package.DoublePointer(1)
"""
    )
    faults, count = swept("small_world", "*", tmp_path)
    assert count == 3
    assert "first: values None: ended the process with -11" in faults
    assert "at: index 1 must be refused, but gave 1" in faults
    assert any(each.startswith("weigh: building the arguments") for each in faults)


def test_a_later_function_is_swept_by_its_contract_or_passed_over_with_a_reason(tmp_path):
    header = """
        typedef struct box box; typedef struct lid lid; typedef struct alien alien;
        int box_new(box **made); void box_drop(box *b); lid *box_lid(box *b);
        int lid_count(lid *l); int lid_at(lid *l, int entry_idx); int lid_poke(lid *l, int idx);
        int sum(const int *values, int n); int all(box **boxes, int n); int fill(char *id);
        int greet(alien *a); int odd(box *b, int n);
    """
    source = """
        #include <stdlib.h>
        #include <string.h>
        struct lid { int items[2]; }; struct box { lid l; };
        int box_new(box **made) { *made = calloc(1, sizeof(box)); return 0; }
        void box_drop(box *b) { free(b); }
        lid *box_lid(box *b) { return &b->l; }
        int lid_count(lid *l) { return 2; }
        int lid_at(lid *l, int entry_idx) { return l->items[entry_idx]; }
        int lid_poke(lid *l, int idx) { return idx > 1 ? *(volatile int *)0 : 0; }
        int sum(const int *values, int n) { return n ? values[n - 1] : 0; }
        int all(box **boxes, int n) { return n ? boxes[n - 1]->l.items[0] : 0; }
        int fill(char *id) { memset(id, 1, 40); return 0; }
        int greet(alien *a) { return 0; }
        int odd(box *b, int n) { return 0; }
    """
    preset = """
        format = 2
        types."box, lid, alien, box**, const int*, char*".nullable = false
        [functions]
        box_new = { one = ["made"], frees_with = { made = "box_drop" } }
        box_lid.view_of = "b"
        lid_at.index_below = { entry_idx = "lid_count" }
        sum.sized = { values = "n" }
        all = { in = ["boxes"], sized = { boxes = "n" } }
        fill = { out = ["id"], sized = { id = 40 } }
        odd.valid_if = { n = "n = 7" }
    """
    package = bind(tmp_path, header, source, preset)
    (tmp_path / "small_world.py").write_text(
        f"""import {package.__name__} as package, world
class World(world.BaseWorld):
    package, is_later = package, staticmethod(lambda name: True)
    def is_failure(self, result, function): return False
    def stranger_to(self, kind): return lambda: package.DoublePointer(1)
"""
    )
    lines, count = swept("small_world", "*", tmp_path)
    assert count == 11
    greet, poke, odd = sorted(lines)
    assert greet == f"greet: {PASSED_OVER}the world has no alien, and no function gave one"
    assert poke == "lid_poke: idx 100000000: ended the process with -11"
    assert odd.startswith(f"odd: {PASSED_OVER}its best arguments raise IndexError")
