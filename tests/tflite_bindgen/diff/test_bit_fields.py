"""A bit-field of another type breaks just where the compiler stores other bytes."""

import pytest

from tflite_bindgen.model.targets import TARGETS
from toolkit import gcc, run


def record(fields):
    return f"enum e {{ A, B }}; struct s {{ {fields} }}; void f(struct s *);"


@pytest.mark.usefixtures("only_the_host")
@pytest.mark.parametrize(
    ("fields", "old", "new"),
    [
        ("unsigned rank : 7; @ : 1; int n;", "_Bool b", "unsigned b"),
        ("unsigned rank : 7; @ : 1; int n;", "unsigned b", "_Bool b"),
        ("unsigned rank : 7; @ : 1; int n;", "_Bool b", "int b"),
        ("unsigned rank : 7; @ : 2; int n;", "unsigned char b", "unsigned b"),
        ("unsigned rank : 4; @ : 3; int n;", "signed char b", "short b"),
        ("@ : 3; char n;", "unsigned char b", "unsigned b"),
        ("@ : 3; int n;", "unsigned b", "unsigned long long b"),
        ("@ : 2; int n;", "enum e b", "unsigned char b"),
        ("@; int n;", "unsigned char b", "unsigned b : 8"),
        ("@; int n;", "_Bool b", "unsigned b : 8"),
    ],
)
def test_the_verdict_is_safe_if_the_bytes_and_values_are_the_same(
    changes, tmp_path, fields, old, new
):
    def stored(text):
        (tmp_path / "a.c").write_text(
            f"#include <stdio.h>\n{text} int main(void) {{ static struct s v; v.b = -1;"
            'printf("%d %zu", (int)v.b, _Alignof(struct s));'
            'for (size_t i = 0; i < sizeof v; i++) printf(" %d", ((char *)&v)[i]); }'
        )
        gcc("-w", tmp_path / "a.c", "-o", tmp_path / "a")
        return run(tmp_path / "a").out

    pair = [record(fields.replace("@", each)) for each in (old, new)]
    found = changes(*pair)
    assert found
    assert all(each["abi"] == "safe" for each in found) == (stored(pair[0]) == stored(pair[1]))


def test_msvc_starts_a_new_unit_for_another_type(changes):
    """LiteRT changed `LiteRtLayout.has_strides` like this, so that MSVC lays it out as gcc does."""
    text = record("unsigned rank : 7; @ has_strides : 1; int sizes[8];")
    moved, kept = changes(text.replace("@", "_Bool"), text.replace("@", "unsigned"))
    assert (moved["abi"], moved["python"], moved["targets"]) == (
        "break",
        "review",
        ["windows-x86_64", "windows-arm64"],
    )
    assert "s.has_strides: offset 4.0 -> 0.7" in moved["moved"]
    assert (kept["abi"], kept["python"]) == ("safe", "safe")
    assert {*kept["targets"]} == {*TARGETS} - {*moved["targets"]}
