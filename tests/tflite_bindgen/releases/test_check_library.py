import json

import pytest

from tflite_bindgen.model.targets import host_name
from tflite_bindgen.releases import sources
from tflite_bindgen.releases.catalog import Catalog
from tflite_bindgen.releases.exports import exported_symbols
from tflite_bindgen.support.errors import UnreachableError
from toolkit import bindgen, gcc, need, old_library, run


def checked(*arguments):
    """Return the exit status, the JSON document, and its declarations by name."""
    done = bindgen("check-library", "--format=json", *arguments)
    document = json.loads(done.out)
    listed = {each["name"]: (each["status"], each["reason"]) for each in document["declarations"]}
    return done.status, document, listed


def test_the_default_library_fits():
    done = bindgen("check-library")
    assert done.status == 0
    assert all(
        part in done.out
        for part in ("version: 2.23.0\n", "TfLiteAsyncKernelCreate: not exported", "best fit: ")
    )


def test_the_old_library_is_adapted_to():
    status, document, listed = checked(old_library())
    assert (status, document["format"], document["version"]) == (0, 1, "2.9.0")
    assert document["best_fit"] == "tf-2.9"
    assert listed["TfLiteInterpreterInvoke"] == ("works", "")
    assert listed["TfLiteOperatorCreate"] == ("absent", "not exported")
    assert listed["TfLiteTensorRealloc"][1].startswith("called as void (")
    assert listed["TfLiteXNNPackDelegateOptions.flags"] == ("adapted", "unsigned int at offset 4")
    assert listed["kTfLiteMaxExternalContexts"] == ("adapted", "4 (shown: 5)")
    assert checked(old_library(), "--release", "tf-2.9")[0] == 0
    status, document, _ = checked(old_library(), "--release", "tf-2.14.1")
    assert (status, document["findings"]) == (1, ["it is not of tf-2.14.1"])


@pytest.mark.parametrize(
    ("version", "verdict"), [("2.16.1", "1 of its exports cannot be used"), ("99.0", "assumed")]
)
def test_a_refused_export_or_an_assumed_fit_is_a_finding(tmp_path, version, verdict):
    (tmp_path / "lib.c").write_text(
        f'char *TfLiteVersion() {{ return "{version}"; }} void TfLiteNovel() {{}} '
        "void TfLiteXNNPackDelegateOptionsDefault() {}"
    )
    gcc("-shared", "-fPIC", tmp_path / "lib.c", "-o", tmp_path / "lib.so")
    done = bindgen("check-library", tmp_path / "lib.so")
    assert (done.status, done.out.endswith(f"{verdict}\n")) == (1, True)
    assert "not bound: 1\n  TfLiteNovel\nbest fit: " in done.out


def test_exports_are_those_that_nm_lists():
    listed = run(need("nm"), "-D", "--defined-only", old_library()).out
    names = [line.split()[2] for line in listed.splitlines()]
    assert exported_symbols(old_library()) == {
        spelled for each in names for spelled in (each.partition("@@")[0], each.replace("@@", "@"))
    }


@pytest.mark.matrix
def test_libraries_of_other_targets_are_read_without_loading(tmp_path):
    pin = Catalog().get("tf-2.9").pin
    try:
        package = sources.npm_package(pin.source["package"], tmp_path)
    except UnreachableError as error:
        pytest.skip(f"npm is out of reach: {error}")
    for target, library in pin.libraries.items():
        (tmp_path / target).write_bytes(package.member(library["path"]))
        out = bindgen("check-library", tmp_path / target).out
        assert "best fit: tf-2.9\n" in out
        assert "  function TfLiteInterpreterInvoke\n" in out
        assert ("version: unknown, since it does not load" in out) == (target != host_name())


@pytest.mark.parametrize("content", [None, b"", b"text", b"\x7fELF\2\1\1"])
def test_what_is_no_library_is_an_error(tmp_path, content):
    if content is not None:
        (tmp_path / "lib.so").write_bytes(content)
    done = bindgen("check-library", tmp_path / "lib.so")
    assert done.status == 2
    assert "lib.so" in done.err


def test_the_prefix_alone_does_not_make_a_library_fit(tmp_path):
    """Windows' litert-lm.dll is such a file."""
    (tmp_path / "lib.c").write_text("void LiteRtDispatchInitialize() {} void TfLiteVersion() {}")
    gcc("-shared", "-fPIC", tmp_path / "lib.c", "-o", tmp_path / "lib.so")
    done = bindgen("check-library", "--preset=litert", tmp_path / "lib.so")
    assert (done.status, done.out) == (2, "")
    assert "it exports none of the functions of litert_c" in done.err


def test_the_verdict_says_when_only_the_exports_were_seen(tmp_path):
    (tmp_path / "lib.c").write_text("extern int gone; int TfLiteModelDelete() { return gone; }")
    gcc("-shared", "-fPIC", tmp_path / "lib.c", "-o", tmp_path / "lib.so")
    done = bindgen("check-library", tmp_path / "lib.so")
    assert done.out.endswith("verdict: the bindings fit its exports, but it does not load here\n")
