"""LiteRT 2.1.5 is too old for the layer, as a library and as a package, and is told so."""

from toolkit import bindgen, litert_library, model, python


def test_its_library_is_refused():
    code = f"""
        import pytest
        from litert_numpy import CompiledModel, Interpreter, UnsupportedError
        for load in (CompiledModel.from_file, Interpreter):
            error = pytest.raises(UnsupportedError, load, {str(model("hand_recrop"))!r})
            print("of litert-2.1.5" in str(error.value))
    """
    library = litert_library("ai-edge-litert-2.1.5")
    assert python(code, LITERT_C_LIBRARY=library).split() == ["True", "True"]


def test_its_package_is_refused(tmp_path):
    output = tmp_path / "litert_c"
    bindgen("generate", "--preset", "litert", "--release", "litert-2.1.5", "-o", output)
    code = "import pytest; print(pytest.raises(ImportError, __import__, 'litert_numpy').value)"
    assert "litert-2.1.6 or later" in python(code, tmp_path)
