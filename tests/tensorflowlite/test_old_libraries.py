"""Tries the preset's evidence on the libraries that it is about, each in a process of its own."""

import pytest

from libraries import OLD, library
from toolkit import google, need, python, run

pytestmark = pytest.mark.matrix


def on(version, code):
    google()
    imports = "import numpy as np, pytest, tiny_models, tensorflowlite as tfl"
    script = f"\n        {imports}{code}"
    return python(script, TENSORFLOWLITE_LIBRARY=library(version)).splitlines()


@pytest.mark.parametrize("version", OLD)
def test_every_export_can_be_used(version):
    symbols = run(need("nm"), "-D", "--defined-only", library(version)).out.split()
    names = [each.partition("@")[0] for each in symbols if each.startswith("TfLite")]
    printed = on(
        version,
        f"""
        print(*(e for e in {names} if not (hasattr(tfl, e) and tfl.load().supports(e))))
        """,
    )
    assert len(names) > 50
    assert printed == ["TfLiteOperatorCreateWithData" if version == "2.17.1" else ""]


@pytest.mark.parametrize(("version", "size", "flags"), [("2.9.0", 8, 0), ("2.17.1", 32, 3)])
def test_xnnpacks_options(version, size, flags):
    code = """
        options = tfl.TfLiteXNNPackDelegateOptionsDefault()
        print(options.sizeof(), options.num_threads, options.flags)
        pytest.raises(tfl.IncompatibleLibraryError, setattr, options, "runtime_flags", 1)
        options.flags, options.num_threads = tfl.TFLITE_XNNPACK_DELEGATE_FLAG_QU8, 2
        delegate = tfl.TfLiteXNNPackDelegateCreate(options)
        assert tfl.TfLiteXNNPackDelegateGetThreadPool(delegate)
        if tfl.load().exports("TfLiteXNNPackDelegateGetFlags"):
            assert tfl.TfLiteXNNPackDelegateGetFlags(delegate) == 2
            assert tfl.TfLiteXNNPackDelegateGetOptions(delegate).num_threads == 2
    """
    assert on(version, code) == [f"{size} 0 {flags}"]


def test_nnapis_options():
    code = """
        options = tfl.TfLiteNnapiDelegateOptionsDefault()
        print(options.sizeof(), options.disallow_nnapi_cpu, options.max_number_delegated_partitions)
    """
    assert on("2.17.1", code) == ["56 1 3"]


@pytest.mark.parametrize("suffix", ["", "WithData"])
def test_an_operator_has_its_user_data(suffix):
    code = f"""
        operator = tfl.TfLiteOperatorCreate(32, "Sinh", 1, 345)
        print(int(tfl.TfLiteOperatorGetUserData(operator)))
        def step(*arguments):
            print(*map(int, arguments[:-2]), tfl.TfLiteOpaqueNodeNumberOfInputs(arguments[-1]))
            return tfl.kTfLiteOk
        tfl.TfLiteOperatorSetPrepare{suffix}(operator, step)
        tfl.TfLiteOperatorSetInvoke{suffix}(operator, step)
        options = tfl.TfLiteInterpreterOptionsCreate()
        tfl.TfLiteInterpreterOptionsAddOperator(options, operator)
        content = tiny_models.one_operator("Sinh")
        made = tfl.TfLiteInterpreterCreate(tfl.TfLiteModelCreate(content, len(content)), options)
        assert not tfl.TfLiteInterpreterAllocateTensors(made)
        assert not tfl.TfLiteInterpreterInvoke(made)
    """
    assert on("2.17.1", code) == ["345", *["345 1" if suffix else "1"] * 2]


@pytest.mark.parametrize("version", OLD)
def test_the_types_are_those_that_the_library_names(version):
    code = """
        import ctypes
        name_of = ctypes.CDLL(str(tfl.load().path)).TfLiteTypeGetName
        name_of.restype = ctypes.c_char_p
        print([e.name for e in tfl.TfLiteType if name_of(int(e)) != b"Unknown type"])
        print([e.name for e in tfl.TfLiteType if tfl.load().supports(e.name)])
    """
    named, supported = on(version, code)
    assert named == supported


# An operator, the name of its options, and a field in the schema and in C.
LAST_FIELDS = [
    ("CONV_2D", "Conv2D", "dilationHFactor", "Conv", "dilation_height_factor"),
    ("CONV_2D", "Conv2D", "quantizedBiasType", "Conv", "quantized_bias_type"),
    ("FULLY_CONNECTED", "FullyConnected", "quantizedBiasType", None, "quantized_bias_type"),
    ("TRANSPOSE_CONV", "TransposeConv", "strideH", None, "stride_height"),
    ("TRANSPOSE_CONV", "TransposeConv", "fusedActivationFunction", None, "activation"),
    ("TRANSPOSE_CONV", "TransposeConv", "quantizedBiasType", None, "quantized_bias_type"),
    ("STRIDED_SLICE", "StridedSlice", "offset", None, "offset"),
    ("GATHER", "Gather", "batchDims", None, "batch_dims"),
    ("BATCH_MATMUL", "BatchMatMul", "asymmetricQuantizeInputs", None, "asymmetric_quantize_inputs"),
    ("GELU", "Gelu", "approximate", None, "approximate"),
    ("RANDOM_UNIFORM", "Random", "seed2", None, "seed2"),
    (
        "UNIDIRECTIONAL_SEQUENCE_LSTM",
        "UnidirectionalSequenceLSTM",
        "diagonalRecurrentTensors",
        None,
        "diagonal_recurrent_tensors",
    ),
]


@pytest.mark.parametrize(
    ("version", "refused"),
    [
        ("2.9.0", "activation diagonal_recurrent_tensors offset quantized_bias_type"),
        ("2.17.1", ""),
    ],
)
def test_the_newest_fields_of_builtins_parameters(version, refused):
    code = f"""
        from ai_edge_litert import schema_py_generated as schema
        from tflite_numpy import Delegate, Interpreter
        class Reader(Delegate):
            def supports(self, node):
                self.node = node
        refused = set()
        for op, options, theirs, record, ours in {LAST_FIELDS}:
            model, reader = tiny_models.ModelBuilder(), Reader()
            x, y = model.tensor("x", [1]), model.tensor("y", [1])
            is_flag = type(getattr(getattr(schema, options + "OptionsT")(), theirs)) is bool
            given = True if is_flag else 2
            model.operator(op, [x], [y], options + "Options", **{{theirs: given}})
            interpreter = Interpreter(None, model.subgraph([x], [y]).build(), [reader])
            params = reader.node.params(getattr(tfl, f"TfLite{{record or options}}Params"))
            try:
                value = getattr(params, ours)
            except tfl.IncompatibleLibraryError:
                refused.add(ours)
            else:
                assert value == given, (op, ours, value)
        print(*sorted(refused))
    """
    assert on(version, code) == [refused]
