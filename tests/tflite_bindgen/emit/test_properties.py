"""Random records, enums and macros, held against what gcc compiles from them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import random_records
from random_records import INTEGERS
from toolkit import bind, c_prints

randoms = st.randoms(use_true_random=True)
frontends = pytest.mark.parametrize("frontend", ["clang", "pycparser"])


@frontends
@given(random=randoms)
def test_records_have_gccs_layout_and_values(tmp_path_factory, frontend, random):
    plain = frontend == "pycparser"
    header, source, records = random_records.write(random, plain)
    m = bind(tmp_path_factory.mktemp("records"), header, source, None, "--frontend", frontend)
    random_records.check(m, records)


def expression(random, names, depth=0):
    if depth > 3 or random.random() < 0.25:
        number = random.choice(
            [random.randrange(9), random.getrandbits(random.choice([8, 31, 32, 63]))]
        )
        literal = random.choice([f"{number}", f"{number:#x}", f"0{number:o}"]) + random.choice(
            ["", "", "u", "L", "UL", "ll", "ULL"]
        )
        return random.choice(
            [literal, literal, literal, "'a'", "'\\377'", "'\\n'", "sizeof(long)", *names[-2:]]
        )
    left, right, third = (expression(random, names, depth + 1) for _ in range(3))
    return random.choice(
        [
            f"({left} {random.choice(['&', '|', '^', '<', '>=', '==', '&&', '||'])} {right})",
            f"({left} {random.choice('+-*')} (unsigned long){right})",
            f"((short){left} {random.choice('+-*')} (signed char){right})",
            f"((short){left} {random.choice('/%')} ((signed char){right} | 1))",
            f"({left} >> {random.randrange(31)})",
            f"((unsigned){left} << {random.randrange(31)})",
            f"({random.choice('~!')}{left})",
            f"(({random.choice(list(INTEGERS))}){left})",
            f"({left} ? {right} : {third})",
        ]
    )


def printed(names):
    lines = "".join(
        f'if (({name}) < 0) printf("%lld\\n", (long long)({name})); '
        f'else printf("%llu\\n", (unsigned long long)({name}));\n'
        for name in names
    )
    return f'#include "api.h"\nint main(void) {{\n{lines}}}'


@frontends
@given(random=randoms)
def test_macros_have_gccs_values(tmp_path_factory, frontend, random):
    folder, names, header = tmp_path_factory.mktemp("macros"), [], ""
    for index in range(40):
        header += f"#define M{index} {expression(random, names[:6])}\n"
        names.append(f"M{index}")
    m = bind(folder, header, None, None, "--frontend", frontend)
    assert [str(getattr(m, name)) for name in names] == c_prints(folder, printed(names))


@frontends
@given(random=randoms)
def test_enums_have_gccs_width_sign_and_values(tmp_path_factory, frontend, random):
    folder, header, expressions = tmp_path_factory.mktemp("enums"), "", {}
    for index in range(20):
        bits, signed = random.choice([3, 7, 8, 15, 16, 30, 32, 40, 62]), random.random() < 0.5
        values = [
            random.getrandbits(bits) * random.choice([1, -1] if signed else [1]) for _ in range(3)
        ]
        members = "".join(f"E{index}_{place} = {value}, " for place, value in enumerate(values))
        packed = " __attribute__((packed))" * (frontend == "clang" and random.random() < 0.4)
        header += (
            f"enum{packed} e{index} {{ {members} E{index}_3 }}; struct s{index} "
            f"{{ enum e{index} e; }};\n"
        )
        expressions |= {f"E{index}_{place}": f"E{index}_{place}" for place in range(4)}
        expressions[f"sizeof(struct s{index})"] = f"s{index}.sizeof()"
        expressions[f"(enum e{index})-1"] = f"s{index}().fill(255).e"
    m = bind(folder, header, None, None, "--frontend", frontend)
    ours = [str(int(eval(f"m.{each}", {"m": m}))) for each in expressions.values()]
    assert ours == c_prints(folder, printed(expressions))
