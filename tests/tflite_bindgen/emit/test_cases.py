import pytest

import hard_cases
from toolkit import CASES, gcc, generate


@pytest.mark.parametrize("case", hard_cases.EXPECTED)
def test_case_gives_gccs_values(case, tmp_path):
    gcc("-shared", "-fPIC", CASES / f"{case}.c", "-o", tmp_path / "case.so")
    package = generate(tmp_path, CASES / f"{case}.h", "--library", tmp_path / "case.so")
    assert list(getattr(hard_cases, case)(package)) == hard_cases.EXPECTED[case]
