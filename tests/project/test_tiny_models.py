"""Our writer of models, held against Google's reader."""

import importlib

import numpy as np
import pytest

import feature_models
import model_writer
import tiny_models
from toolkit import google

SAMPLES = {
    "bool": True,
    "byte": 3,
    "int": -7,
    "uint": 9,
    "long": -(2**40),
    "ulong": 2**40,
    "float": 0.5,
    "string": "text",
    "bytes": b"a\0c",
    "[int]": [1, -2],
    "[long]": [2**40],
    "[float]": [0.25],
}


@pytest.fixture
def schema():
    google()
    return importlib.import_module("ai_edge_litert.schema_py_generated")


def filled(table, unions):
    """Return a table with a value in every field, and no two numbers alike."""
    values = {}
    for slot, field in enumerate(model_writer.TABLES[table].split()):
        name, kind = field.split(":")
        if kind == "union":
            values[name] = (unions[table], filled(unions[table], unions))
        elif kind in SAMPLES:
            values[name] = (
                SAMPLES[kind] + slot
                if kind in ("byte", "int", "uint", "long", "ulong")
                else SAMPLES[kind]
            )
        else:
            inner = filled(kind.strip("[]"), unions)
            values[name] = [inner, {}] if kind.startswith("[") else inner
    values.pop("deprecatedTag", None)
    return values


def assert_reads(theirs, ours):
    if isinstance(ours, tuple):
        assert type(theirs).__name__ == f"{ours[0]}T"
        assert_reads(theirs, ours[1])
    elif isinstance(ours, dict):
        for name, value in ours.items():
            assert_reads(getattr(theirs, name), value)
    elif isinstance(ours, (list, bytes)):
        for pair in zip(theirs, ours, strict=True):
            assert_reads(*pair)
    else:
        assert theirs == (ours.encode() if isinstance(theirs, bytes) else ours)


@pytest.mark.parametrize("options", model_writer.OPTIONS)
def test_every_field_reads_back(schema, options):
    unions = {
        "Operator": options,
        "QuantizationParameters": "BlockwiseQuantization",
        "DimensionMetadata": "Int32Vector",
    }
    model = filled("Model", unions)
    assert_reads(schema.ModelT.InitFromPackedBuf(model_writer.write(model)), model)


def test_types_and_operators_have_the_schemas_numbers(schema):
    for number, name in enumerate(model_writer.TENSOR_TYPES):
        assert getattr(schema.TensorType, name) == number
    for name, code in vars(schema.BuiltinOperator).items():
        if code in tiny_models.BUILTINS.values():
            (read,) = schema.ModelT.InitFromPackedBuf(tiny_models.one_operator(name)).operatorCodes
            assert read.builtinCode == code, name


def test_a_constant_is_aligned():
    data = np.float64([np.pi]).tobytes()
    assert feature_models.constant("FLOAT64", [1], data).index(data) % 16 == 0


def test_what_the_writer_does_not_know_is_refused():
    with pytest.raises(ValueError, match="Tensor has no shape_signature"):
        feature_models.constant("INT8", [1], b"a", shape_signature=[1])
    with pytest.raises(ValueError, match="LSTMOptions"):
        tiny_models.one_operator("LSTM", options="LSTMOptions")
