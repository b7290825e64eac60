"""What only the engine on TfLite's C API offers, or refuses."""

import numpy as np
import pytest

import tflite_numpy
from beside_google import both
from libraries import has, uses
from toolkit import ROOT, gcc, google, python


def test_an_accelerator_points_to_the_other_layer(tiny):
    with pytest.raises(tflite_numpy.UnsupportedError, match="hardware_accel; use litert_numpy"):
        tflite_numpy.Interpreter(model_content=tiny.add(), hardware_accel=2)


@pytest.mark.parametrize("viewed", [False, True])
def test_variables(models, viewed):
    def script(interpreter):
        interpreter.allocate_tensors()
        for step in range(5):
            interpreter.set_tensor(0, np.float32([[1, 2]]))
            interpreter.invoke()
            yield interpreter.tensor(5)().copy() if viewed else interpreter.get_tensor(1)
            if step == 2:
                interpreter.reset_all_variables()

    assert [each[0, 0] for each in both(tflite_numpy, script, models.recurrent())] == [
        1,
        2,
        3,
        1,
        2,
    ]


@pytest.mark.parametrize(
    "option",
    [
        "disable_delegate_clustering",
        "compress_quantization_zero_points",
        "disable_delegate_node_fusion",
        "force_delegate_node_profiling",
        "op_resolver_type",
    ],
)
def test_an_option_that_c_lacks_is_refused_by_name(tiny, option):
    name = f"experimental_{option}"
    value = google().OpResolverType.BUILTIN_REF if "resolver" in option else True
    with pytest.raises(tflite_numpy.UnsupportedError, match=name):
        tflite_numpy.Interpreter(model_content=tiny.add(), **{name: value})
    assert name in (ROOT / "docs" / "interpreter.md").read_text()


PLUGIN = """
    #include <stdio.h>
    #include <stdlib.h>
    #include <string.h>
    typedef struct { void *data; int (*prepare)(void *, void *); void *rest[5]; } delegate;
    static int prepare(void *context, void *self) { puts("prepared"); fflush(stdout); return 0; }
    void *tflite_plugin_create_delegate(char **keys, char **values, size_t n, void (*say)(char *)) {
        for (size_t i = 0; i < n; i++) printf("%s=%s\\n", keys[i], values[i]);
        fflush(stdout);
        if (n && !strcmp(keys[0], "fail")) { say("no device"); return 0; }
        delegate *made = calloc(1, sizeof *made);
        made->prepare = prepare;
        return made;
    }
    void tflite_plugin_destroy_delegate(void *made) {
        puts("destroyed"); fflush(stdout); free(made);
    }
"""


def test_load_delegate(tiny, tmp_path):
    google()
    (tmp_path / "plugin.c").write_text(PLUGIN)
    gcc("-shared", "-fPIC", tmp_path / "plugin.c", "-o", tmp_path / "plug in.so")
    script = f"""
        import numpy as np, pytest, tiny_models
        from MODULE import Interpreter, load_delegate
        path = {str(tmp_path / "plug in.so")!r}
        interpreter = Interpreter(model_content=tiny_models.add(),
                                  experimental_delegates=[load_delegate(path, {{"level": 3}})])
        interpreter.allocate_tensors()
        for index in (0, 1):
            interpreter.set_tensor(index, np.ones(4, "f"))
        interpreter.invoke()
        print(interpreter.get_tensor(2), flush=True)
        del interpreter
        pytest.raises(OSError, load_delegate, path + ".missing")
        print(pytest.raises(ValueError, load_delegate, path, {{"fail": ""}}).value, flush=True)
    """
    ours, theirs = (
        python(script.replace("MODULE", module)).splitlines()
        for module in ("tflite_numpy", "ai_edge_litert.interpreter")
    )
    assert ours == theirs[:7]
    assert ours[:4] == ["level=3", "prepared", "[2. 2. 2. 2.]", "destroyed"]


def test_denormals_are_kept_without_xnnpack(tiny):
    def script(interpreter):
        interpreter.allocate_tensors()
        for index in (0, 1):
            interpreter.set_tensor(index, np.full(4, 1e-40, np.float32))
        interpreter.invoke()
        yield interpreter.get_tensor(2)

    without = google().OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    if has("denormals"):
        assert both(tflite_numpy, script, tiny.add(), experimental_op_resolver_type=without)[
            0
        ].all()
    else:  # these have only the call that flushes them
        assert not next(script(tflite_numpy.Interpreter(None, tiny.add(), xnnpack=False))).any()


def test_a_plugin_is_a_delegate(tiny, tmp_path):
    (tmp_path / "plugin.c").write_text("""
        #include <stdlib.h>
        static int prepare(void *context, void *delegate) { return 0; }
        void *tflite_plugin_create_delegate(char **keys, char **values, size_t count, void *report)
        {
            void **made = calloc(16, sizeof *made);
            made[1] = prepare;
            return made;
        }
        void tflite_plugin_destroy_delegate(void *made) { free(made); }
    """)
    path = tmp_path / "plugin.so"
    gcc("-shared", "-fPIC", tmp_path / "plugin.c", "-o", path)
    Delegate = tflite_numpy.Delegate
    for each in (tflite_numpy.load_delegate(path), Delegate(path), Delegate(path, {"level": 3})):
        assert isinstance(each, Delegate)
        made = tflite_numpy.Interpreter(model_content=tiny.add(), experimental_delegates=[each])
        assert made([1] * 4, [2] * 4).tolist() == [3] * 4
    with pytest.raises(OSError, match="gone"):
        Delegate(library=tmp_path / "gone.so")


@pytest.mark.parametrize(("activation", "first"), [(0, -2.0), (1, 0.0)])
def test_the_buffer_example_declines_a_fused_activation(activation, first):
    model = f"""
import tiny_models
model = tiny_models.ModelBuilder()
x, y, z = (model.tensor(name, [4]) for name in "xyz")
model.operator("ADD", [x, y], [z], "AddOptions", fusedActivationFunction={activation})
tiny_models.add = model.subgraph([x, y], [z]).build
"""
    example = (ROOT / "examples/buffer_delegate.py").read_text().replace("[1, 2,", "[-1, 2,")
    assert str([first, 4.0, 6.0, 8.0]) in python(model + example)


@uses("profiles")
def test_xnnpacks_latest_features(tiny):
    options = {"experimental_default_delegate_latest_features": True, "profile": True}
    interpreter = tflite_numpy.Interpreter(model_content=tiny.add(), num_threads=2, **options)
    assert interpreter([1] * 4, [2] * 4).tolist() == [3] * 4
    assert any(event.delegated for event in interpreter.profile.events)
