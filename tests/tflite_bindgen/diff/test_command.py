import json
import os
import pty
import subprocess
import sys

import pytest

from toolkit import ROOT, bindgen, fetched


def between(old, new, *more):
    done = bindgen("diff", old, new, "--format=json", *more)
    return done.status, json.loads(done.out)


def by_symbol(document):
    return {(each["symbol"], each["kind"]): each for each in document["changes"]}


def test_the_xnnpack_options_grew():
    status, document = between("litert-2.1.0", "litert-2.2.0")
    change = by_symbol(document)["TfLiteXNNPackDelegateOptions", "record-grew"]
    assert (status, document["version"], change["abi"], change["python"]) == (1, 1, "break", "safe")
    assert change["moved"] == ["TfLiteXNNPackDelegateOptions: size 56 -> 64 bytes"]
    assert "TfLiteXNNPackDelegateOptionsDefault" in change["reaches"]
    text = bindgen("diff", "litert-2.1.0", "litert-2.2.0").out
    assert (
        text.index("Breaking")
        < text.index("56 -> 64")
        < text.index("only on windows-x86_64")
        < text.index("Safe")
    )


def test_the_allocator_was_added():
    status, document = between(
        "litert-2.1.6", ROOT / "headers" / "tflite" / "litert-2.2.0" / "api.json"
    )
    assert (status, by_symbol(document)["TfLiteAllocator", "type-added"]["abi"]) == (0, "safe")


def test_registration_external_became_operator():
    renames = {
        each["symbol"]: each["renamed_to"]
        for each in between("tf-2.14.1", "litert-2.2.0")[1]["changes"]
        if each["renamed_to"]
    }
    for ending in ("", "Create", "SetInvoke", "SetAsyncKernel"):
        assert renames[f"TfLiteRegistrationExternal{ending}"] == f"TfLiteOperator{ending}"


@pytest.mark.parametrize(
    ("name", "inner"), [("litert-2.2.0", "tflite"), ("tf-2.9", "tensorflow/lite"), ("tf-2.9", "")]
)
def test_a_tree_equals_its_record_with_no_compiler_at_hand(name, inner, monkeypatch):
    monkeypatch.setenv("PATH", "")
    status, document = between(name, fetched(name).include_dir / inner)
    assert (status, document["changes"]) == (0, [])


def test_headers_inside_two_trees():
    old, new = (
        fetched(name).include_dir / "tflite/c/common.h" for name in ("litert-2.1.6", "litert-2.2.0")
    )
    assert ("TfLiteAllocator", "type-added") in by_symbol(between(old, new)[1])


@pytest.mark.usefixtures("any_targets")
def test_the_threshold_and_accepted_findings(sides, tmp_path):
    pair = sides("void f(int); void gone(void);", "void f(unsigned);")
    accepted = tmp_path / "accepted.toml"
    accepted.write_text(
        '[[accept]]\nkind = "function-removed"\nsymbol = "gone"\nreason = "never shipped"\n'
    )
    for flags, status in {
        (): 1,
        ("--fail-on=never",): 0,
        ("--accept", accepted): 0,
        ("--accept", accepted, "--fail-on=review"): 1,
    }.items():
        assert bindgen("diff", *pair, *flags).status == status
    assert "accepted: never shipped" in bindgen("diff", *pair, "--accept", accepted).out
    assert "matches no change" in bindgen("diff", pair[0], pair[0], "--accept", accepted).err
    accepted.write_text('[[accept]]\nkind = "function-removed"\nsymbol = "gone"\n')
    assert bindgen("diff", *pair, "--accept", accepted)[::2] == (
        2,
        f"tflite-bindgen: {accepted}: entry 1 needs a reason\n",
    )


def test_a_failure_is_never_a_verdict(sides, tmp_path):
    for pair in (sides("int f(void);", "int f(;"), ("tf-2.9", "tf-0"), ("tf-2.9", tmp_path)):
        assert bindgen("diff", *pair)[:2] == (2, "")


def test_text_from_a_header_stays_text(sides):
    pair = sides('#define S "a"', r'#define S "<b>|`x`\033[2J\n# *y*"')
    (row,) = [
        line
        for line in bindgen("diff", *pair, "--format=markdown").out.splitlines()
        if "<b>" in line
    ]
    assert row.endswith(r'| `` "a" -> "<b>\|`x`\033[2J\012# *y*" ``<br>in `new.h:1` |')
    assert "\x1b" not in bindgen("diff", *pair).out


def test_colour_on_a_terminal():
    reader, terminal = pty.openpty()
    command = [sys.executable, "-m", "tflite_bindgen", "diff", "litert-2.0.3", "litert-2.1.0"]
    subprocess.run(command, stdout=terminal, env=os.environ | {"NO_COLOR": ""}, check=True)
    assert b"\x1b[32mSafe\x1b[0m" in os.read(reader, 9999)
    os.close(reader), os.close(terminal)


OLD = """
typedef struct { int a; int b; } pair; typedef struct { int b; } other;
typedef enum { ON, OFF } state;
pair *make(void); void gone(void); void same(void); void grown(int); void on(void (*done)(int));
"""
NEW = """
typedef struct { int a; } pair; typedef struct { int b; } other; typedef enum { ON } state;
pair *make(void); void same(void); void grown(int, int); void on(void (*ended)(int));
"""
USER = """\
import tensorflowlite as tfl
from tensorflowlite import gone as vanished, same  # broken
from elsewhere import grown

same(), grown(), "tfl.gone()"  # tfl.gone()
vanished()  # broken
tfl.grown(1)  # broken
getattr(tfl, "gone")  # broken
tfl.state.OFF  # broken
tfl.state.ON, tfl.pair(a=1).a, tfl.other(b=1).b
tfl.pair(b=1)  # broken
tfl.pair(1, 2)  # broken
with tfl.make() as made:
    made.b  # broken

@tfl.Done_int  # broken
def handler(vanished, typed: tfl.pair, unknown):
    vanished()
    typed[0].b  # broken
    unknown.b  # broken, possibly
"""


@pytest.mark.usefixtures("any_targets")
def test_uses_lists_the_broken_lines(sides, tmp_path):
    (tmp_path / "my code").mkdir()
    (tmp_path / "my code" / "user.py").write_bytes(
        b"\xef\xbb\xbf" + USER.replace("\n", "\r\n").encode()
    )
    (tmp_path / "my code" / "unrelated.py").write_text("def gone(x): return x.b\ngone(1)")
    pair = sides(OLD, NEW)
    uses = between(*pair, "--uses", tmp_path / "my code")[1]["uses"]
    expected = [
        (number, "possibly" not in line)
        for number, line in enumerate(USER.splitlines(), 1)
        if "# broken" in line
    ]
    assert [(use["line"], use["certain"]) for use in uses] == expected
    assert (
        "user.py:7: grown" in bindgen("diff", *pair, "--uses", tmp_path / "my code" / "user.py").out
    )
    (tmp_path / "my code" / "unrelated.py").write_text("\nprint 'old'")
    failed = bindgen("diff", *pair, "--uses", tmp_path / "my code")
    assert failed.status == 2
    assert "unrelated.py:2: " in failed.err
