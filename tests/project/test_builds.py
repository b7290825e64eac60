"""What a missing function's error says of other libraries, against their export tables."""

import importlib.metadata
import json
import re

import pytest

from libraries import library
from tflite_bindgen.model.targets import host_name
from tflite_bindgen.releases.exports import exported_symbols
from toolkit import LITERT_LIBRARIES, gcc, litert_library, python

pytestmark = pytest.mark.skipif(host_name() != "linux-x86_64", reason="the facts are of Linux")


def installed(name):
    path = litert_library(name)
    return f"{name} {importlib.metadata.version(name)}", path


def libraries_of(package):
    """Return the libraries that the preset describes, and the others that the tests use."""
    described = dict([installed("litert-lm-api")])
    if package == "tensorflowlite":
        described["TfLite 2.17.1 of pyopen-wakeword 1.1.0"] = library("2.17.1")
        return described, [library("2.9.0")]
    described |= [installed("ai-edge-litert")]
    described["ai-edge-litert 2.1.5"] = litert_library("ai-edge-litert-2.1.5")
    return described, list(map(litert_library, LITERT_LIBRARIES))


@pytest.mark.parametrize("package", ["litert_c", "tensorflowlite"])
def test_each_function_is_said_to_be_in_just_the_libraries_that_export_it(package, tmp_path):
    described, others = libraries_of(package)
    # A library with none of the package's functions would not be loaded.
    kept = {"litert_c": "LiteRtDestroyModel", "tensorflowlite": "TfLiteModelDelete"}[package]
    (tmp_path / "empty.c").write_text(f"void {kept}(void) {{}}")
    gcc("-shared", tmp_path / "empty.c", "-o", tmp_path / "empty.so")
    said = json.loads(
        python(f"""
        import json, {package} as raw
        from {package}._names import EARLIER, MODULES
        empty, said = raw.load({str(tmp_path / "empty.so")!r}), {{}}
        for name in [*MODULES, *EARLIER]:
            found = getattr(raw, name, None)
            try:
                if hasattr(found, "_in_library_") and found.__name__ == name:
                    empty.bind(found)
            except raw.MissingSymbolError as error:
                said[name] = str(error)
        print(json.dumps(said))
        """)
    )
    assert len(said) > 330
    exports = {name: exported_symbols(path) for name, path in described.items()}
    anywhere = set().union(*map(exported_symbols, others))
    wrong = {}
    for function, message in said.items():
        claimed = set(re.findall(r"^  (.+) exports it on linux-x86_64", message, re.MULTILINE))
        having = {name for name, symbols in exports.items() if function in symbols}
        is_denied = "None of these" in message
        if claimed != having or is_denied == bool(having) or (is_denied and function in anywhere):
            wrong[function] = claimed ^ having
    assert wrong == {}


def test_the_error_leads_to_a_library_that_works_and_loads_no_other():
    code = """
        import importlib.util, pathlib, re, pytest, litert_c
        from litert_c import objects
        for use in (objects.CpuOptions.create, lambda: litert_c.LiteRtGetStatusString(0)):
            said = str(pytest.raises(litert_c.MissingSymbolError, use).value)
            assert "set LITERT_C_LIBRARY to its path, or call litert_c.load(path)" in said
        assert "liblitert-lm" not in pathlib.Path("/proc/self/maps").read_text()
        ((package, file),) = re.findall(r", in (\\w+)/(\\S+)\\.$", said, re.MULTILINE)
        litert_c.load(pathlib.Path(importlib.util.find_spec(package).origin).with_name(file))
        print(litert_c.LiteRtGetStatusString(0).decode())
    """
    assert python(code, LITERT_C_LIBRARY=litert_library("ai-edge-litert")) == "kLiteRtStatusOk\n"


def test_a_function_that_is_newer_than_the_library_names_its_releases():
    code = """
        import pytest, litert_c as lrt
        function = lrt.LrtSetCpuOptionsEnableYNNPack
        print(pytest.raises(lrt.MissingSymbolError, function, 0, 0).value)
    """
    said = python(
        code,
        LITERT_C_LIBRARY=litert_library("ai-edge-litert-2.1.6"),
    )
    assert "The library is of litert-2.1.6; the function is declared in litert-2.2.0" in said
