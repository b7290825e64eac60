"""Holds the register classes against the assembly that each target's compiler writes."""

import itertools
import os
import random
import re
from collections import defaultdict

import pytest

from tflite_bindgen import frontends
from tflite_bindgen.diff.registers import Registers
from tflite_bindgen.model.targets import TARGETS
from tflite_bindgen.model.type_index import TypeIndex
from toolkit import need, run

COUNT = int(os.environ.get("RANDOM_RECORDS", "60"))
COMPILERS = {
    "linux-x86_64": "x86_64-linux-gnu-gcc",
    "linux-arm64": "aarch64-linux-gnu-gcc",
    "linux-armv7": "arm-linux-gnueabihf-gcc",
}
# Where the other arguments end up shows which registers the record took.
PROBES = """
int @_integer(@ r, int n) { return n; }
int @_even(int a, @ r, int n) { return n; }
float @_single(float a, @ r, float x) { return x; }
float @_alone(@ r, float x) { return x; }
char @_start(@ r) { return *(char *)&r; }
@ make_@(int);
int @_result(void) { make_@(77); return 0; }
"""


def random_record(chance, depth=0):
    plain = ["float"] * 5 + ["double"] * 3 + ["int", "char", "long long", "void *", "long double"]
    usual, members = chance.choice(plain), []
    for number in range(chance.choice([1, 1, 2, 2, 3, 4])):
        type_, roll = usual if chance.random() < 0.7 else chance.choice(plain), chance.random()
        if roll < 0.2 and depth < 2:
            type_ = random_record(chance, depth + 1)
        member = f"{type_} m{number}" + chance.choice(["", "", "", "", "[1]", "[2]", "[3]"])
        if number and roll > 0.85:
            odd = ["int : 0", "int : 3", "int @ : 5", "float @[0]", "int @[0]", "struct {} @"]
            member = chance.choice(odd).replace("@", f"m{number}")
        members.append(f"{member};")
    attribute = chance.choice([""] * 12 + ["packed", "aligned(8)", "aligned(16)"])
    kind = chance.choice(["struct", "union"])
    return f"{kind} __attribute__(({attribute})) {{ {' '.join(members)} }}"


def transparent_unions():
    members = ["long long"]
    members += [f"struct {{ _Alignas(8) {each} a; float b; }}" for each in ("int", "float")]
    return [
        f"union __attribute__((transparent_union)) {{ {first} m0; {second} m1; }}"
        for first, second in itertools.product(members, repeat=2)
    ]


def observed(assembly, name):
    """Return how the compiler passes a record, and how it returns it."""

    def body(probe):
        start = assembly.index(f"{name}_{probe}:")
        return re.split(r"\bretq?\b|\bbx\s+lr|pc\}", assembly[start : start + 2000])[0]

    def last(pattern, probe):
        return "".join(["", *re.findall(pattern, body(probe))][-1])

    def on_stack(probe):
        """Return the offset of an int on armv7's stack, whatever room the probe makes there."""
        load = re.search(r"ldr\s+r0, \[sp(?:, #(\d+))?\]", body(probe))
        made = re.findall(r"sub\s+sp, (?:sp, )?#(\d+)", body(probe))
        return load and int(load[1] or 0) - sum(map(int, made))

    integer = r"movl\s+%(\w+), %eax|mov\s+[wrx]0, [wrx](\d)"
    real = r"movaps\s+%(\w+), %xmm0|mov\S*\s+[sv]0\S*, [sv](\d+)"
    passed = (
        *(last(integer, each) or on_stack(each) for each in ("integer", "even")),
        *(last(real, each) for each in ("single", "alone")),
        "%xmm0" in body("start") and "di" not in body("start"),
    )
    result = body("result")
    return passed, (last(r"\$77, %(\w+)|(\w+), #77", "result"), "x8" in result, "fstp" in result)


@pytest.mark.parametrize("target", TARGETS)
def test_records_of_one_size_share_a_class_just_where_the_compiler_agrees(target, tmp_path):
    command = [
        need(COMPILERS.get(target, "clang")),
        "-O2",
        "-w",
        "-fno-strict-aliasing",
        "-S",
        "-o-",
    ]
    if target not in COMPILERS:
        command.append(f"--target={TARGETS[target].triple}")
    else:
        command.append("-fno-ipa-icf")
    chance = random.Random(target)
    texts = [*(random_record(chance) for _ in range(COUNT)), *transparent_unions()]
    is_arm_clang = target not in COMPILERS and target.endswith("arm64")
    if is_arm_clang and int(run(command[0], "-dumpversion").out.partition(".")[0]) < 15:
        # Only later ones pass over a bit-field of no width among floats, as Arm's standard says.
        texts = [each for each in texts if "int : 0" not in each]
    if TARGETS[target].convention == "system-v-quad":
        # clang strays from System V where a 128-bit float overlaps two doubles.
        texts = [each for each in texts if "union" not in each or "long double" not in each]
    records = {f"r{number}": text for number, text in enumerate(texts)}
    header, source = tmp_path / "records.h", tmp_path / "probes.c"
    header.write_text("".join(f"typedef {text} {name};\n" for name, text in records.items()))
    source.write_text(header.read_text() + "".join(PROBES.replace("@", each) for each in records))
    compiled = run(*command, source)
    assert compiled.status == 0, compiled.err
    api = frontends.parse(frontends.Request((header,)), [target])[target]
    index = TypeIndex(target, api.declarations)
    registers, ours, theirs = Registers(index), defaultdict(dict), defaultdict(dict)
    for name, text in records.items():
        if layout := getattr(record := index.declared[name], "layout", None):
            passed, returned = observed(compiled.out, name)
            group = layout.size, layout.alignment
            said = registers.of(record, is_result=False)
            ours[group, said][passed] = theirs[group, passed][said] = text
            ours[group, "result", registers.of(record, is_result=True)][returned] = text
    assert len(theirs) > 10
    missed, false_alarms = (
        [(key, each) for key, each in side.items() if len(each) > 1] for side in (ours, theirs)
    )
    assert not missed + false_alarms, "\n".join(map(str, missed + false_alarms))
