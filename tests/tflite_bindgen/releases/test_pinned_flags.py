"""`upgrade` keeps a build's flags in the pin, so that `verify` parses alike."""

import shutil

import pytest

from tflite_bindgen.releases.pin import Pin

HEADER = """
#include <dep.h>
#include <own.h>
#ifdef _REENTRANT
dep_t threaded(char (*)[WIDTH + FORCED]);
#endif
"""
FILES = {
    "c/c_api.h": HEADER,
    "deps/dep.h": "typedef short dep_t; int dep_work(void);",
    "more/own.h": "int own(void);",
    "more/forced.h": "#define FORCED 2",
}


@pytest.mark.parametrize("kind", ["local", "git"])
def test_flags_are_pinned_without_this_machines_paths(checkout, upstream, kind):
    tree = upstream(**FILES)
    top = f"{tree}/" if kind == "local" else ""
    source = ["--from", tree] if kind == "local" else ["--git", tree, "--ref", "v1"]
    source += ["--target", "linux-x86_64"]
    flags = [f"-I{top}tflite/more", f"-I{top}tflite/core", "-include", "forced.h"]
    flags += ["-isystem", f"{top}tflite/deps", "-pthread", "-Wall", "-DWIDTH=3"]
    done = checkout("upgrade", "litert-1", *source, *flags)
    assert done.status == 0, done.err
    folder = checkout.root / "headers/tflite/litert-1"
    pin, record = Pin.load(folder / "source.toml"), (folder / "api.json").read_text()
    assert " ".join(pin.flags) == (
        "-Itflite/more -Itflite/core -includeforced.h -isystemtflite/deps -pthread -DWIDTH=3"
    )
    assert "threaded" in record and '"own"' in record and "dep_work" not in record

    done = checkout("diff", "litert-1", tree, "--fail-on", "safe")
    assert done.status == 0, done
    assert checkout("upgrade", "litert-2", *source).status == 0
    assert Pin.load(folder.with_name("litert-2") / "source.toml").flags == pin.flags
    shutil.rmtree(folder / "include" if kind == "git" else tree)
    done = checkout("verify", "litert-1")
    assert done.status == 0, done
