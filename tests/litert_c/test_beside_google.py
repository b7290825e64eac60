import pytest

from toolkit import google, litert_library, model, python


@pytest.mark.matrix
def test_an_older_library_runs_after_googles_package_was_imported():
    google()
    code = f"""
        import ai_edge_litert.compiled_model, run_compiled_model
        print(len(list(run_compiled_model.run({str(model("face_detection_short_range"))!r}))))
    """
    assert python(code, LITERT_C_LIBRARY=litert_library("ai-edge-litert-2.1.6")) == "2\n"
