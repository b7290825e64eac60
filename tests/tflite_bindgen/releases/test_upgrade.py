import json
import re
import shutil
import signal
import subprocess

import pytest

from tflite_bindgen.releases.catalog import Catalog
from toolkit import fetched, gcc, python, snapshot

CURRENT = Catalog().current_name
MATRIX = pytest.mark.matrix


@pytest.mark.parametrize("root", ["tflite", pytest.param("tensorflow/lite", marks=MATRIX)])
def test_one_command_pins_records_regenerates_and_prints_the_diff(whole_checkout, upstream, root):
    done = whole_checkout("upgrade", "next", "--git", upstream(root).as_uri(), "--ref", "v1")
    assert done.status == 0, done.err
    assert done.out.startswith(f"## API changes in `tensorflowlite` from `{CURRENT}` to `next`")
    assert "| `TfLiteInterpreterInvoke` | function-removed |" in done.out
    assert f"headers gone since {CURRENT}: " in done.err
    assert '[functions."TfLiteOperatorCreate"] frees_with' in done.err
    assert "TfLiteRegistrationExternalCreate" not in done.err
    recorded = snapshot(whole_checkout.root / "headers" / "tflite" / "next")
    assert sorted(recorded) == [
        "api.json",
        f"include/{root}/c/c_api.h",
        f"include/{root}/core/c/c_api.h",
        "source.toml",
    ]
    assert b"Upstream" not in recorded["api.json"]
    assert b'["2.30.1", "2.30.1"]' in recorded["source.toml"]
    assert not (whole_checkout.root / "generated" / "tensorflowlite" / "common.py").exists()
    assert (
        whole_checkout("generate", "--check").status == whole_checkout("verify", "next").status == 0
    )
    assert whole_checkout("releases").out.splitlines()[-1].endswith("(checked in, fetched)")


def test_an_older_release_is_recorded_but_not_checked_in(whole_checkout):
    done = whole_checkout("upgrade", "tf-2.9.1", "--from", fetched("tf-2.9").include_dir)
    assert " from `tf-2.9` to `tf-2.9.1`\n\nNo changes.\n" in done.out
    assert f"the checked-in package is {CURRENT}" in done.err
    assert whole_checkout("generate", "--check").status == 0
    assert (
        str(fetched("tf-2.9").include_dir)
        not in (whole_checkout.root / "headers/tflite/tf-2.9.1/source.toml").read_text()
    )


def test_a_failed_upgrade_leaves_the_checkout_as_it_was(checkout, upstream, tmp_path):
    assert checkout("upgrade", "first", "--from", upstream()).status == 0
    broken = upstream(**{"c/common.h": "\nint broken(;"})
    before = snapshot(checkout.root)
    failures = {
        "tflite/c/common.h:2: ": ["next", "--from", broken],
        "v9": ["next", "--git", broken, "--ref", "v9"],
        "cannot fetch": ["next", "--git", tmp_path / "nowhere", "--ref", "v1"],
        "not a source tree": ["next", "--from", tmp_path],
        "cannot name a release": ["../next", "--from", broken],
        "go together": ["next", "--git", broken],
    }
    for cause, arguments in failures.items():
        done = checkout("upgrade", *arguments)
        assert (done.status, done.out, snapshot(checkout.root)) == (2, "", before)
        assert cause in done.err


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_upgrade_that_is_stopped_while_it_writes_leaves_it_too(checkout, upstream, stop):
    code = f"""
import os, signal, sys
from tflite_bindgen.cli import main
signal.signal(signal.SIGINT, signal.default_int_handler)
replace, stopped = os.replace, []
def replace_then_stop(source, destination):
    replace(source, destination)
    if os.path.basename(destination) == "api.json" and not stopped:
        stopped.append(True)
        os.kill(os.getpid(), {int(stop)})
os.replace = replace_then_stop
sys.exit(main())
"""
    checkout.add_generator()
    assert checkout("upgrade", "first", "--from", upstream()).status == 0
    before, tree = snapshot(checkout.root), upstream(**{"c/common.h": "int TfLiteAdded(void);"})
    command = [checkout.command[0], "-c", code, "upgrade", "next", "--from", tree]
    done = subprocess.run(
        command, env=checkout.environment, capture_output=True, text=True, check=False
    )
    assert (done.returncode, done.stderr.splitlines()[-1]) == (2, "tflite-bindgen: interrupted")
    assert snapshot(checkout.root) == before
    assert not (checkout.root / "headers" / "tflite" / "next").exists()


# By preset: the header with a function that the default library exports, and one with a record.
EDITED = {
    "tflite": ("tflite/core/c/c_api.h", "TfLiteSchemaVersion", "tflite/core/c/common.h"),
    "litert": ("litert/c/litert_options.h", "LiteRtCreateOptions", "litert/c/litert_layout.h"),
}
USES = {
    "tflite": """
        import tensorflowlite as t
        assert t.TfLiteSchemaVersion() == 3 and t.TfLiteQuantizationParams.sizeof() == 8
    """,
    "litert": """
        import litert_c as c
        assert c.LiteRtCreateOptions(c.LiteRtOptions()) == 0 and c.LiteRtLayout.sizeof() == 68
    """,
}


TOLD = {
    "none": "nothing tells",
    "add": "exports tell",
    "drop": "exports tell",
    "record": "warning: no export tells",
    "signature": "warning: no export tells",
}
# One case for each library always runs, and the rest is left to the matrix.
ALWAYS = [("tflite", "none"), ("litert", "record")]


@pytest.mark.parametrize(
    ("preset", "change"),
    [
        pytest.param(preset, change, marks=() if (preset, change) in ALWAYS else MATRIX)
        for preset in EDITED
        for change in TOLD
    ],
)
def test_the_default_library_works_after_an_upgrade(whole_checkout, tmp_path, preset, change):
    base, tree = fetched(Catalog(preset).current_name, Catalog(preset)), tmp_path / "tree"
    shutil.copytree(base.include_dir, tree)
    header, function, layouts = EDITED[preset]
    file, pattern, replacement = {
        "none": (header, r"\Z", ""),
        "add": (header, r"\Z", f"int {function}Anew(void);\n"),
        "drop": (header, rf"(?m)^\w.* {function}\(.*;", ""),
        "record": (layouts, r"} (TfLiteQuantizationParams|LiteRtLayout);", r"double more; \g<0>"),
        "signature": (header, rf"{function}\(.*\);", f"{function}(double a, int b);"),
    }[change]
    if (preset, change) == ("tflite", "record"):
        file = next(e for e in tree.rglob("*.h") if re.search(pattern, e.read_text("utf-8")))
    text, count = re.subn(pattern, replacement, (tree / file).read_text("utf-8"))
    assert count == 1
    (tree / file).write_text(text, "utf-8")

    done = whole_checkout("upgrade", "--preset", preset, "litert-99.0", "--from", tree)
    assert done.status == 0, done.err
    assert f"{TOLD[change]} a library of litert-99.0 from one of {base.name}" in done.err
    assert "the checked-in package is litert-99.0" in done.err
    path = (whole_checkout.root / "generated", whole_checkout.root / "runtime")
    python(USES[preset], *path, PYTHONWARNINGS="error")
    document = json.loads(whole_checkout("check-library", "--preset", preset, "--format=json").out)
    assert (document["bindings"], document["findings"]) == ("litert-99.0", [])
    if (preset, change) == ("tflite", "none"):
        assert document["fit"]["releases"][-1] == "litert-99.0"


def test_evidence_may_come_before_its_releases_and_a_rule_must_hold_in_one(checkout, tmp_path):
    preset, header = checkout.root / "headers/new/preset.toml", tmp_path / "new.h"
    preset.parent.mkdir()
    preset.write_text("""
        format = 2
        source = { package = "new_c", headers = ["new.h"] }
        functions.make.frees_with = "drop"
        evidence."1.0".like."2.0" = ["later"]
    """)

    def new(command, *arguments):
        return checkout(command, "--preset=new", *arguments)

    header.write_text("int *make(void); void drop(int *);")
    assert "until 2.0 is recorded" in new("upgrade", "1.0", "--from", tmp_path).err
    assert "no release 2.0 is recorded" in new("generate").err
    header.write_text("int later(void);")
    done = new("upgrade", "2.0", "--from", tmp_path, "--no-check-in")
    assert "does not know 2.0 until" in done.err
    assert new("generate", "--check").status == 0
    (tmp_path / "new.c").write_text("int later(void) { return 2; }")
    gcc("-shared", tmp_path / "new.c", "-o", tmp_path / "new.so")
    assert "bindings: 2.0" in new("check-library", "--release=2.0", tmp_path / "new.so").out
    done = new("upgrade", "2.0", "--from", tmp_path)
    assert done.status == new("generate").status == 0
    assert "exports tell a library of 2.0 from one of 1.0" in done.err

    preset.write_text(preset.read_text().replace("functions.make", "functions.maek"))
    done = new("generate")
    assert (done.status, f"{preset}: matches nothing" in done.err) == (2, True)
    done = new("upgrade", "3.0", "--from", tmp_path)
    assert (done.status, "maek" in done.err) == (0, True)
