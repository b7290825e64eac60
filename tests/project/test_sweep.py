"""No spoiled argument ends the process, on the real libraries. sweeper.py has the cases."""

import pytest

from toolkit import bind, litert_library, python


def swept(world, pattern, *path, **environment):
    """Return the faults, and how many functions were swept."""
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
    faults, count = swept(world, pattern, **{variable: litert_library(library)})
    assert not faults, "\n".join(faults)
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
