"""`quantize` and `dequantize`, beside the reference kernels of Google's interpreter."""

import copy
import json
import pickle

import numpy as np
import pytest

from litert_numpy import CompiledModel, Interpreter, UnsupportedError, dequantize, quantize
from toolkit import google

SHAPE = [2, 3, 200]
PER_TENSOR = {"scale": [0.1], "zeroPoint": [3]}
PER_CHANNEL = {"scale": [0.5, 0.1, 3], "zeroPoint": [0, 1, 2], "quantizedDimension": 1}


def there_and_back(tiny, kind, quantization):
    model = tiny.ModelBuilder()
    x, y = model.tensor("x", SHAPE), model.tensor("y", SHAPE)
    q = model.tensor("q", SHAPE, kind, quantization=quantization)
    model.operator("QUANTIZE", [x], [q])
    model.operator("DEQUANTIZE", [q], [y])
    return model.subgraph([x], [q, y]).build()


def details_of(tiny, kind, quantization=None, shape=SHAPE):
    model = tiny.ModelBuilder()
    x = model.tensor("x", shape, kind, quantization=quantization)
    return Interpreter(None, model.subgraph([x], [x]).build()).get_input_details()[0]


@pytest.mark.parametrize(
    ("kind", "quantization"),
    [
        *((kind, each) for kind in ("INT8", "UINT8") for each in (PER_TENSOR, PER_CHANNEL)),
        ("INT16", {"scale": [0.001], "zeroPoint": [0]}),
    ],
)
def test_they_round_and_saturate_as_the_kernels_do(layer, tiny, kind, quantization):
    content = there_and_back(tiny, kind, quantization)
    scales = np.float32(quantization["scale"])[:, None]
    values = (np.random.default_rng(0).normal(size=SHAPE) * 30).astype(np.float32)
    values[0] = np.arange(-50, 50, 0.5, dtype=np.float32) * scales  # every other one is a tie
    theirs = google().Interpreter(None, content, None, 1, google().OpResolverType.BUILTIN_REF)
    theirs.allocate_tensors()
    theirs.set_tensor(0, values)
    theirs.invoke()
    stored, real = (theirs.get_tensor(each["index"]) for each in theirs.get_output_details())
    assert stored.min() == np.iinfo(stored.dtype).min
    for details in (
        theirs.get_output_details()[0],
        layer.Interpreter(None, content).get_output_details()[0],
        json.loads(json.dumps(CompiledModel.from_buffer(content).get_output_tensor_details()["q"])),
    ):
        np.testing.assert_array_equal(layer.quantize(values, details), stored, strict=True)
        np.testing.assert_array_equal(layer.dequantize(stored, details), real, strict=True)


@pytest.mark.parametrize("kind", ["INT8", "UINT8", "INT32", "INT64"])
def test_any_number_saturates_and_any_shape_serves(tiny, kind):
    details, limits = details_of(tiny, kind, PER_TENSOR), np.iinfo(kind.lower())
    low, high, huge = quantize([-np.inf, np.inf, 1e300], details).tolist()
    assert (low, float(high), huge) == (limits.min, pytest.approx(limits.max, rel=1e-15), high)
    assert quantize(1, details).tolist() == 13
    assert dequantize(13, details).tolist() == 1


def test_a_tensor_with_no_scale_keeps_its_values(tiny):
    floats, integers = details_of(tiny, "FLOAT32"), details_of(tiny, "INT64")
    for convert in (quantize, dequantize):
        np.testing.assert_array_equal(convert([0.25], floats), np.float32([0.25]), strict=True)
        assert convert([2**60 + 1], integers).tolist() == [2**60 + 1]


def test_what_has_no_right_answer_is_refused(tiny):
    whole, channels = (details_of(tiny, "INT8", each) for each in (PER_TENSOR, PER_CHANNEL))
    negative = details_of(tiny, "INT8", {"scale": [-1], "zeroPoint": [0]})
    for convert, values, details, cause in [
        (quantize, [np.nan], whole, "cannot hold nan"),
        (quantize, ["1"], whole, "real numbers"),
        (quantize, [1.0], negative, "not a positive number"),
        (quantize, [1.0], details_of(tiny, "INT8"), "has no scale"),
        (quantize, np.zeros((3, 3)), channels, "3 scales along dimension 1 of 3"),
        (dequantize, np.zeros((2, 1, 200), np.int8), channels, "does not fit"),
        (dequantize, np.uint8([200]), whole, "cannot hold 200"),
        (dequantize, [0.5], whole, "cannot hold 0.5"),
    ]:
        with pytest.raises(ValueError, match=cause):
            convert(values, details)
    with pytest.raises(TypeError, match="one tensor"):
        quantize([1.0], [whole])
    whole["quantization_parameters"]["block_size"] = 32
    with pytest.raises(UnsupportedError, match="by blocks"):
        dequantize([1], whole)


@pytest.mark.parametrize("kind", ["INT4", "UINT4"])
def test_narrow_integers_saturate_as_the_kernels_do(tiny, kind):
    content = there_and_back(tiny, kind, {"scale": [0.5], "zeroPoint": [0]})
    values = (np.random.default_rng(0).normal(size=SHAPE) * 5).astype(np.float32)
    interpreter, compiled = Interpreter(None, content), CompiledModel.from_buffer(content)
    for run, details in (
        (interpreter, interpreter.get_output_details()[0]),
        (compiled, json.loads(json.dumps(compiled.get_output_tensor_details()["q"]))),
    ):
        stored, real = run(values)
        np.testing.assert_array_equal(quantize(values, details), stored, strict=True)
        np.testing.assert_array_equal(dequantize(stored, details), real, strict=True)


@pytest.mark.parametrize(
    ("kind", "ends"), [("INT4", [-8, 7]), ("UINT4", [0, 15]), ("INT2", [-2, 1])]
)
def test_a_copy_of_the_details_knows_a_narrow_type(tiny, kind, ends):
    own = details_of(tiny, kind, {"scale": [1], "zeroPoint": [0]})
    for details in (own, dict(own), copy.deepcopy(own), pickle.loads(pickle.dumps(own))):
        assert quantize([-99, 99], details).tolist() == ends
        with pytest.raises(ValueError, match=f"{kind.lower()}, which cannot hold 16"):
            dequantize([16], details)


def test_a_compiled_model_takes_and_gives_narrow_integers_packed(tiny):
    model = tiny.ModelBuilder()
    x = model.tensor("x", [5], "INT2", quantization={"scale": [2], "zeroPoint": [0]})
    model.operator("DEQUANTIZE", [x], [y := model.tensor("y", [5])])
    compiled = CompiledModel.from_buffer(model.subgraph([x], [y]).build())
    details = compiled.get_input_tensor_details()["x"]
    packed = quantize([-9, -2, 0, 2, 9], details)
    assert compiled(packed).tolist() == dequantize(packed, details).tolist() == [-4, -2, 0, 2, 2]
    with pytest.raises(ValueError, match="packed in 2 flat bytes"):
        dequantize([0] * 5, details)
    with pytest.raises(ValueError, match="has the shape"):
        quantize([0] * 6, details)


@pytest.mark.parametrize(
    ("kind", "quantization", "cause"),
    [
        ("FLOAT8_E4M3FN", PER_TENSOR, "ml_dtypes.float8_e4m3fn"),
        ("FLOAT8_E5M2", None, "ml_dtypes.float8_e5m2"),
        ("STRING", None, "no numbers"),
    ],
)
def test_float8_and_strings_are_refused(tiny, kind, quantization, cause):
    model = tiny.ModelBuilder()
    x = model.tensor("x", [1], kind, quantization=quantization)
    compiled = CompiledModel.from_buffer(model.subgraph([x], [x]).build())
    for details in (details_of(tiny, kind, quantization), compiled.get_input_tensor_details()["x"]):
        for convert in (quantize, dequantize):
            with pytest.raises(UnsupportedError, match=cause):
                convert([56], details)
