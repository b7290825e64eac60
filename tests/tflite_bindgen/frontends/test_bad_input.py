import pytest

from toolkit import generate

NESTED = "".join(f"struct s{n} {{ " for n in range(5000)) + "int x; " + "} m; " * 4999 + "};"
CHAINED = "struct s0 { int x; };\n" + "".join(
    f"struct s{n + 1} {{ struct s{n} m; }};\n" for n in range(5000)
)
HEADERS = {
    "syntax": ("int fine(void);\nint broken(;\n", "bad.h:2: "),
    "missing include": ('\n#include "gone.h"\n', "bad.h:2: ", "gone.h", "-I"),
    "looping include": ('#include "bad.h"\n', "bad.h:1: ", "loop"),
    "unknown type": ("\n\nmystery_t f(void);\n", "bad.h:3: ", "mystery_t"),
    "class": ("class Widget { public: int x; };\n", "bad.h:1: ", "C++"),
    "namespace": ("\nnamespace a { int f(); }\n", "bad.h:2: ", "C++"),
    "c++ include": ("#include <vector>\n", "bad.h:1: ", "C++"),
    "#error": (b"#error caf\xe9 \x1b[2J\n", "bad.h:1: ", "caf"),
    "utf-16": ("int f(void);\n".encode("utf-16"), "bad.h", "UTF-"),
    "nested": (NESTED, "bad.h", "limit"),
    "chained": (CHAINED, "bad.h", "limit"),
    "pointers": ("int " + "*" * 200_000 + "p;", "bad.h", "limit"),
    "operators": ("enum { A = " + "~" * 200_000 + "1 };", "bad.h", "limit"),
}


@pytest.mark.parametrize("frontend", ["clang", "pycparser"])
@pytest.mark.parametrize("case", HEADERS)
def test_bad_header(tmp_path, refused, case, frontend):
    content, *expected = HEADERS[case]
    (tmp_path / "bad.h").write_bytes(content if isinstance(content, bytes) else content.encode())
    message = refused("generate", tmp_path / "bad.h", "--frontend", frontend)
    assert all(part in message for part in expected), message


@pytest.mark.parametrize("frontend", ["clang", "pycparser"])
def test_explosive_macros_are_skipped(tmp_path, frontend):
    doubling = "".join(f"#define M{n + 1} (M{n} + M{n})\n" for n in range(60))
    (tmp_path / "api.h").write_text(
        f"#define DEEP {'(' * 5000}1{')' * 5000}\n#define M0 1\n{doubling}"
    )
    m = generate(tmp_path, tmp_path / "api.h", "--frontend", frontend)
    assert m.M10 == 1024
    assert not hasattr(m, "M60")
    assert not hasattr(m, "DEEP")


def test_long_chains_of_pointers_are_no_nesting(tmp_path):
    (tmp_path / "api.h").write_text(
        "".join(f"struct s{n} {{ struct s{n + 1} *next; }};\n" for n in range(1500))
    )
    assert generate(tmp_path, tmp_path / "api.h").s0().next is None
