"""A list is given its input's type, unless that would change an integer or drop a fraction."""

import numpy as np
import pytest

from feature_models import passthrough
from tflite_shared.conversion import as_input
from tflite_shared.elements import BY_NAME
from tiny_models import ModelBuilder


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ("INT8", [np.full(2, 200, np.uint8)]),
        ("INT8", [[1, 128]]),
        ("UINT8", [[-1, 0]]),
        ("UINT8", [np.int8([-1, 0])]),
        ("INT32", [[1.5, 0]]),
        ("INT32", [[float("nan"), 0]]),
        ("INT64", [[2**63, 0]]),
        ("INT64", [[2**53 + 1, 1.0]]),
        ("UINT64", [[2**64, 0]]),
        ("BOOL", [[2, 0]]),
        ("FLOAT32", [[2**24 + 1, 0.5]]),
        ("FLOAT32", [[1e40, 0]]),
        ("FLOAT32", [[1j, 0]]),
        ("FLOAT32", [["1", "2"]]),
        ("FLOAT32", [[None, 2]]),
        ("FLOAT64", [[2**53 + 1, 0.5]]),
        ("FLOAT16", [[2049, 0]]),
        ("FLOAT32", np.zeros((1, 2))),
    ],
)
def test_a_value_that_would_change_is_refused(load, kind, value):
    with pytest.raises(ValueError, match=kind.lower()):
        load(passthrough(kind, [1, 2]))(value)


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ("INT8", [np.uint8([127, 0])]),
        ("UINT8", [[255, True]]),
        ("INT32", [[3.0, -4]]),
        ("UINT64", [[2**64 - 1, 2**63]]),
        ("BOOL", [[1, 0]]),
        ("FLOAT32", [[2**30, 0.1]]),
        ("FLOAT32", [[1e30, float("inf")]]),
        ("FLOAT32", np.array([[1, 2]], ">f4")),
        ("COMPLEX64", [[1j, 2]]),
    ],
)
def test_a_value_that_fits_arrives(load, kind, value):
    expected = np.array(value, kind.lower())
    np.testing.assert_array_equal(load(passthrough(kind, [1, 2]))(value), expected, strict=True)


def test_a_signature_converts_in_the_same_way(layer):
    model = ModelBuilder()
    x = model.tensor("x", [1], "INT8")
    run = layer.Interpreter(None, model.subgraph([x], [x], "same").build()).get_signature_runner()
    assert run(x_key=[5, 6])["x_key"].tolist() == [5, 6]
    with pytest.raises(ValueError, match="cannot hold 200"):
        run(x_key=[np.uint8(200)])


def test_floats_are_not_taken_for_the_bits_of_a_narrow_float():
    element = BY_NAME["float8e5m2"]
    assert as_input([60], element, element.dtype, "x").tolist() == [60]
    with pytest.raises(ValueError, match="give its bits"):
        as_input([1.0], element, element.dtype, "x")
