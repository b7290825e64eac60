"""Runs generated packages on Arm, under qemu, against what a cross compiler builds."""

import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

import hard_cases
import random_records
from toolkit import CASES, ROOT, bindgen, need, run

pytestmark = pytest.mark.matrix

MACHINES = {
    "linux-arm64": ("arm64", "aarch64", "aarch64-linux-gnu"),
    "linux-armv7": ("armhf", "arm", "arm-linux-gnueabihf"),
}
# For a case, the one expected value that is half as large with 32-bit pointers.
WORD_SIZED = {"macro_numbers": -2, "function_pointers": 0}


class Machine:
    def __init__(self, target):
        debian, emulated, triple = MACHINES[target]
        self.target, self.root = target, ROOT / "build" / "arm" / debian
        if not self.root.is_dir():
            pytest.skip("the Pythons for Arm are not fetched; run make test-arm")
        self.qemu, self.gcc = need(f"qemu-{emulated}-static"), need(f"{triple}-gcc")

    def bind(self, header, folder):
        """Generate the package `m`, over the C file beside the header."""
        library = folder / "library.so"
        done = run(self.gcc, "-w", "-shared", "-fPIC", header.with_suffix(".c"), "-o", library)
        assert done.status == 0, done.err
        done = bindgen(
            "generate", header, "--target", self.target, "--library", library, "-o", folder / "m"
        )
        assert done.status == 0, done.err

    def python(self, code, folder):
        search = os.pathsep.join(
            [str(folder), *(str(ROOT / e) for e in ("runtime", "generated", "tests/helpers"))]
        )
        command = [self.qemu, "-L", self.root, self.root / "usr/bin/python3", "-B", "-c", code]
        done = run(*command, env={"PYTHONPATH": search})
        assert done.status == 0, done.err
        return done.out


@pytest.fixture(params=MACHINES, scope="module")
def machine(request):
    return Machine(request.param)


def test_every_class_of_the_checked_in_package_has_its_recorded_layout(machine, tmp_path):
    size = machine.python("from tensorflowlite import *; print(TfLiteTensor.sizeof())", tmp_path)
    assert int(size) == {"linux-arm64": 112, "linux-armv7": 64}[machine.target]


@pytest.mark.parametrize("case", hard_cases.EXPECTED)
def test_hard_cases(machine, case, tmp_path):
    machine.bind(CASES / f"{case}.h", tmp_path)
    found = machine.python(
        f"import m, hard_cases; print([+each for each in hard_cases.{case}(m)])", tmp_path
    )
    expected = list(hard_cases.EXPECTED[case])
    if machine.target == "linux-armv7" and case in WORD_SIZED:
        expected[WORD_SIZED[case]] //= 2
    assert json.loads(found) == expected


def test_a_record_whose_register_is_in_doubt_arrives_whole_or_is_refused(machine, tmp_path):
    bodies = [
        "{ double d; int x; } __attribute__((packed, aligned(8)))",
        "{ int many[40]; int x; } __attribute__((aligned(8)))",
        "{ long long bits : 3; int x; }",
    ]
    header = source = ""
    for index, body in enumerate(bodies):
        header += "#pragma pack(4)\n" * ("bits" in body) + f"struct r{index} {body};\n"
        header += f"int get{index}(int first, struct r{index} r);\n"
        source += f"int get{index}(int first, struct r{index} r) {{ return r.x; }}\n"
    (tmp_path / "api.h").write_text(header)
    (tmp_path / "api.c").write_text(header + source)
    machine.bind(tmp_path / "api.h", tmp_path)
    code = """if True:
        import m
        for get, record in (m.get0, m.r0), (m.get1, m.r1), (m.get2, m.r2):
            try:
                print(get(1, record(x=7)) == 7)
            except TypeError as refusal:
                print("by value" in str(refusal))
    """
    assert machine.python(code, tmp_path).split() == ["True"] * 3


@given(random=st.randoms(use_true_random=True))
def test_random_records(machine, tmp_path_factory, random):
    folder = tmp_path_factory.mktemp("records")
    header, source, records = random_records.write(random)
    (folder / "api.h").write_text(header)
    (folder / "api.c").write_text(f'#include "api.h"\n{source}')
    machine.bind(folder / "api.h", folder)
    code = f"import m, random_records; random_records.check(m, {records}); print('agrees')"
    assert machine.python(code, folder) == "agrees\n"
