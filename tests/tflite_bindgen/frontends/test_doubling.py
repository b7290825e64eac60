"""Records that hold two of the one before, 30 times over, take no longer than 30 others."""

import pytest

from tflite_bindgen import frontends
from tflite_bindgen.frontends.clang import layouts
from tflite_bindgen.model.targets import TARGETS
from toolkit import bind, bindgen, c_prints

FORMS = [
    "typedef struct { char c; int x : 30; OLD a, b; int y : 5, : 0, z : 2; } NEW;",
    "typedef struct __attribute__((aligned(16))) { char c; int x : 30; OLD a, b; } NEW;",
    "typedef struct { char c; _Alignas(32) OLD a; OLD b __attribute__((packed)); } NEW;",
    (
        "#pragma pack(push, 2)\n"
        "typedef struct __attribute__((aligned(8))) { char c; long long x : 60; OLD a, b; } NEW;\n"
        "#pragma pack(pop)"
    ),
    "typedef struct { short c : 3; union { OLD a; char d; }; struct { OLD e; } b; } NEW;",
    "typedef struct __attribute__((packed)) { char c : 3; OLD a[1], b; } NEW;",
    "typedef struct { struct NEW_part { int n : 3; OLD a; } a; enum { NEW_one } e; OLD b; } NEW;",
    "typedef union { struct { char c : 1; OLD a [[gnu::aligned(32)]], b; }; char d; } NEW;",
]


def chain(forms, first="short"):
    return f"typedef struct {{ {first} c; }} s0;\n" + "".join(
        form.replace("OLD", f"s{n}").replace("NEW", f"s{n + 1}") + "\n"
        for n, form in enumerate(forms)
    )


@pytest.mark.parametrize("form", FORMS)
def test_layouts_are_gccs(tmp_path, form):
    header = chain([form] * 30)
    m = bind(tmp_path, header)
    prints = 'printf("%zu %zu", sizeof(s30), offsetof(s30, b));'
    expected = c_prints(tmp_path, f"{header}int main() {{ {prints} }}")
    assert [f"{m.s30.sizeof()} {m.s30.offsetof('b')}"] == expected


@pytest.mark.parametrize("form", [FORMS[0], FORMS[3], FORMS[7]])
def test_diff_sees_the_innermost_change(tmp_path, form):
    for name, first in (("old.h", "short"), ("new.h", "float")):
        (tmp_path / name).write_text(chain([form] * 30, first) + "s30 f(s30 *, s30);")
    done = bindgen("diff", tmp_path / "old.h", tmp_path / "new.h")
    assert (done.status, done.err) == (1, "")


def test_the_quick_way_gives_clangs_own_offsets(tmp_path, monkeypatch):
    (tmp_path / "api.h").write_text(chain(FORMS + FORMS[::-1]) + "#define a b\n")
    request = frontends.Request((tmp_path / "api.h",))
    recordings = []
    for limit in (0, 10**9):
        monkeypatch.setattr(layouts, "_MOST_FIELDS_TO_VISIT", limit)
        recordings.append(frontends.parse(request, list(TARGETS)))
    assert recordings[0] == recordings[1]
