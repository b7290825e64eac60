import sys

import numpy as np
import pytest

import run_model
from toolkit import ROOT, bindgen, google, model, old_library, python, run


def expected(path):
    peer = google()
    interpreter = peer.Interpreter(
        str(path),
        experimental_op_resolver_type=peer.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
    )
    interpreter.allocate_tensors()
    (given,) = interpreter.get_input_details()
    interpreter.set_tensor(
        given["index"],
        np.linspace(0, 1, given["shape"].prod(), dtype=np.float32).reshape(given["shape"]),
    )
    interpreter.invoke()
    return {
        each["name"]: interpreter.get_tensor(each["index"])
        for each in interpreter.get_output_details()
    }


def assert_same(ours, theirs):
    assert list(ours) == list(theirs)
    for name, values in theirs.items():
        np.testing.assert_allclose(ours[name], values, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("name", ["face_detection_short_range", "hand_recrop"])
def test_the_raw_functions_give_googles_outputs(name):
    assert_same(dict(run_model.run(model(name))), expected(model(name)))


@pytest.mark.matrix
def test_bindings_for_tf_2_9_run_on_its_own_library(tmp_path):
    path = model("face_detection_short_range")
    assert (
        bindgen(
            "generate",
            "--release",
            "tf-2.9",
            "--library",
            old_library(),
            "-o",
            tmp_path / "tensorflowlite",
        ).status
        == 0
    )
    code = f"""
        import numpy, run_model
        numpy.savez({str(tmp_path / "out.npz")!r}, **dict(run_model.run({str(path)!r})))
        print(run_model.tfl.TfLiteVersion(), hasattr(run_model.tfl, "TfLiteOperator"))
    """
    assert python(code, tmp_path, PYTHONWARNINGS="error") == "b'2.9.0' False\n"
    assert_same(dict(np.load(tmp_path / "out.npz")), expected(path))


EXAMPLES = {
    "custom_allocation": "[11. 12. 13. 14.]\n",
    "sparse_tensor": "8 sparse tensors equal DENSIFY's\n",
    "custom_operator": "[2.5, 5.0, 7.5, 10.0]\n",
    "buffer_delegate": "freed 7\n[2.0, 4.0, 6.0, 8.0]\nfreed 8\n",
    "profiling_string": "Identity over 16 bytes\n",
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_example(name):
    done = run(
        sys.executable,
        "-Xdev",
        ROOT / "examples" / f"{name}.py",
        model("face_detection_full_range_sparse"),
    )
    assert (done.status, done.out) == (0, EXAMPLES[name]), done.err
