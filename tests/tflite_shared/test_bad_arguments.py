"""The functions that need no model say what is wrong with an argument."""

import numpy as np
import pytest

from tflite_numpy import CustomOp, aligned_zeros, custom_op, load_delegate, to_dense

ONE_LEVEL = {"traversal_order": [0], "dim_metadata": [{"format": 0, "dense_size": 2}]}


@pytest.mark.parametrize(
    ("mistake", "error", "words"),
    [
        (lambda: aligned_zeros(-1), ValueError, "negative"),
        (lambda: aligned_zeros((2, 2.5)), TypeError, "integer"),
        (lambda: custom_op(np.sin), TypeError, "name the operator"),
        (lambda: custom_op("Sin", shapes=(4,))(np.sin), TypeError, "callable shapes"),
        (lambda: CustomOp("Sin", 3), TypeError, "callable function"),
        (lambda: to_dense([1, 2], [2], {"name": "x"}), ValueError, "sparsity_parameters"),
        (lambda: load_delegate("plugin.so", ["usb"]), TypeError, "a dictionary"),
    ],
)
def test_a_mistake_is_named(mistake, error, words):
    with pytest.raises(error, match=words):
        mistake()


def test_sparse_values_may_be_a_list():
    assert to_dense([1, 2], [2], ONE_LEVEL).tolist() == [1, 2]
