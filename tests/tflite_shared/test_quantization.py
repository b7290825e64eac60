"""`quantize` and `dequantize`, beside the reference kernels of Google's interpreter."""

import json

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
