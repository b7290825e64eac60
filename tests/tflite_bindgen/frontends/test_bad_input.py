import json

import pytest

from toolkit import DATA, ROOT, bindgen, generate, snapshot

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


def refused(folder, *arguments):
    """Run a command that must fail over earlier output; return its message."""
    bindgen("generate", DATA / "formats" / "api-1.json", "-o", folder / "out")
    before, done = snapshot(folder), bindgen(*arguments, "-o", folder / "out")
    assert (done.status, done.out, snapshot(folder)) == (2, "", before)
    assert "\x1b" not in done.err
    return done.err


@pytest.mark.parametrize("frontend", ["clang", "pycparser"])
@pytest.mark.parametrize("case", HEADERS)
def test_bad_header(tmp_path, case, frontend):
    content, *expected = HEADERS[case]
    (tmp_path / "bad.h").write_bytes(content if isinstance(content, bytes) else content.encode())
    message = refused(tmp_path, "generate", tmp_path / "bad.h", "--frontend", frontend)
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


RECORD = (ROOT / "headers" / "tflite" / "tf-2.9" / "api.json").read_text()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (RECORD[:5000], "damaged JSON"),
        ("", "damaged JSON"),
        ("[]", "not an api.json"),
        (RECORD.replace('"version": 1', '"version": 99'), "newer"),
        (RECORD.replace('"named": "TfLiteType"', '"named": "Gone"'), "unknown type Gone"),
        (RECORD.replace('"size": 112', '"size": "big"'), "expected int"),
        (RECORD.replace('"header"', '"heading"'), "lacks 'header'"),
        (
            RECORD.replace('"type": "float"', '"type": {"named": "struct TfLiteComplex64"}'),
            "contains itself",
        ),
        (json.dumps(json.loads(RECORD) | {"targets": ["plan9"]}), "unknown targets"),
        ("[" * 100_000, "limit"),
    ],
    ids=lambda value: value[:20] if len(value) < 30 else "record",
)
def test_bad_api_json(tmp_path, content, cause):
    (tmp_path / "api.json").write_text(content)
    message = refused(tmp_path, "generate", tmp_path / "api.json")
    assert "api.json" in message
    assert cause in message
    assert bindgen("diff", tmp_path / "api.json", "tf-2.9").status == 2


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (
            '\n[functions.f]\nfree_with = "g"',
            "preset.toml:3: functions.f.free_with: unknown key; did you mean frees_with?",
        ),
        ("defines = 3", "preset.toml:1: defines: expected a list"),
        ("\n[library", "not valid TOML"),
        ("format = 99", "newer"),
    ],
)
def test_bad_preset(tmp_path, content, cause):
    (tmp_path / "preset.toml").write_text(content)
    assert cause in refused(
        tmp_path, "generate", DATA / "mixer.h", "--config", tmp_path / "preset.toml"
    )


def test_a_preset_entry_that_matches_nothing_is_reported(tmp_path):
    (tmp_path / "preset.toml").write_bytes(
        b'\xef\xbb\xbf# caf\xe9\r\nfunctions.MixEngineCreate.frees_with = "Gone"\r\n'
    )
    done = bindgen(
        "generate", DATA / "mixer.h", "--config", tmp_path / "preset.toml", "-o", tmp_path / "out"
    )
    assert done.status == 0
    assert "matches nothing" in done.err
    assert "Gone" in done.err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--release", "tf-0"], "unknown release 'tf-0'; recorded: "),
        (["gone.h"], "gone.h: no such file"),
        ([DATA], "is not a file"),
        ([DATA / "mixer.h", "-I", "gone"], "no such include folder"),
        ([DATA / "mixer.h", "-D", "1=2"], "expected NAME"),
        ([DATA / "mixer.h", "--config", "gone.toml"], "gone.toml: No such file"),
    ],
)
def test_bad_arguments(tmp_path, arguments, cause):
    assert cause in refused(tmp_path, "generate", *arguments)


def test_the_folder_must_be_an_import_name(tmp_path):
    assert "import name" in bindgen("generate", DATA / "mixer.h", "-o", tmp_path / "my-package").err
