import pytest

from tflite_bindgen.releases import sources
from tflite_bindgen.releases.catalog import Catalog
from tflite_bindgen.releases.exports import exported_symbols
from tflite_bindgen.support.errors import UnreachableError
from toolkit import bindgen, gcc, need, old_library, run


def test_the_default_library_fits():
    done = bindgen("check-library")
    assert done.status == 0
    assert all(
        part in done.out
        for part in ("version: 2.23.0", "  TfLiteAsyncKernelCreate\n", "best fit: litert-2.2.0")
    )


def test_the_old_library_fits_the_old_release():
    done = bindgen("check-library", old_library())
    assert done.status == 1
    assert all(
        part in done.out
        for part in ("version: 2.9.0", "  TfLiteOperatorCreate\n", "best fit: tf-2.9\n")
    )
    own = bindgen("check-library", old_library(), "--release", "tf-2.9")
    assert own.status == 0
    assert "  TfLiteXNNPackDelegateCreate\n" in own.out.partition("not bound")[2]


def test_a_version_outweighs_a_symbol(tmp_path):
    (tmp_path / "lib.c").write_text(
        'char *TfLiteVersion() { return "2.17.1"; } void TfLiteOperatorCreate() {} '
        "void TfLiteNovel() {}"
    )
    gcc("-shared", "-fPIC", tmp_path / "lib.c", "-o", tmp_path / "lib.so")
    assert (
        "not bound: 1\n  TfLiteNovel\nbest fit: tf-2.14.1\n"
        in bindgen("check-library", tmp_path / "lib.so").out
    )


def test_exports_are_those_that_nm_lists():
    listed = run(need("nm"), "-D", "--defined-only", old_library()).out
    assert exported_symbols(old_library()) == {
        line.split()[2].partition("@")[0] for line in listed.splitlines()
    }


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
        assert "  TfLiteInterpreterInvoke\n" not in out


@pytest.mark.parametrize("content", [None, b"", b"text", b"\x7fELF\2\1\1"])
def test_what_is_no_library_is_an_error(tmp_path, content):
    if content is not None:
        (tmp_path / "lib.so").write_bytes(content)
    done = bindgen("check-library", tmp_path / "lib.so")
    assert done.status == 2
    assert "lib.so" in done.err
