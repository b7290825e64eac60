"""Files that change, weights in other files, and damaged or odd models."""

import os

import numpy as np
import pytest
from hypothesis import settings

import feature_models
import litert_c
from feature_models import chain, fixed, times
from libraries import unreadable_without
from tflite_numpy import UnsupportedError, list_operators
from tiny_models import ModelBuilder, one_operator
from toolkit import python

ONES = np.ones((1, 16), np.float32)
LARGE = 129 << 20


def test_a_model_does_not_change_with_its_file(load, tmp_path):
    (file := tmp_path / "José's model.tflite").write_bytes(times(2, 256))
    ours = load(file)
    for content in (times(5, 256), b""):
        file.write_bytes(content)
        assert (ours(ONES.repeat(16, 1)) == 2).all()


@pytest.mark.parametrize("change", ["written", "cut", "replaced"])
def test_a_large_file_that_changes_raises(load, tmp_path, change):
    (file := tmp_path / "large.tflite").write_bytes(times(2))
    os.truncate(file, LARGE)
    os.utime(file, (0, 0))
    ours = load(file)
    assert [ours(ONES)[0, 0] for _ in range(3)] == [2] * 3
    if change == "replaced":
        (new := tmp_path / "new").write_bytes(times(5))
        new.replace(file)
        assert ours(ONES)[0, 0] == 2
        return
    with file.open("r+b" if change == "written" else "wb") as opened:
        opened.write(times(5) if change == "written" else b"")
    with pytest.raises(RuntimeError, match="large.tflite' was written to"):
        ours(ONES)
    ours.close()


def test_a_large_file_that_was_cut_is_not_read_for_a_resize(load, tmp_path):
    (file := tmp_path / "large.tflite").write_bytes(chain("NEG"))
    os.truncate(file, LARGE)
    ours = load(file)
    os.truncate(file, 0)
    with pytest.raises(RuntimeError, match="was written to"):
        ours(np.ones((0, 4), np.float32))


def with_external_weights(operator):
    model = ModelBuilder()
    x, y, z = (model.tensor(name, [4]) for name in "xyz")
    model.operator("ADD", [x, model.tensor("w", [4], externalBuffer=7)], [y], "AddOptions")
    model.operator(operator, [y], [z])
    model.model["externalBufferGroups"] = [{"name": "weights.bin"}]
    model.model["externalBuffers"] = [{"id": 7, "offset": 4, "length": 16}]
    return model.subgraph([x], [z]).build()


@pytest.mark.parametrize("operator", ["ABS", "Python"])
def test_external_weights_come_from_the_models_folder(load, operator, tmp_path, monkeypatch):
    (tmp_path / "é").mkdir()
    (tmp_path / "é/m.tflite").write_bytes(with_external_weights(operator))
    np.float32([0, 10, 20, 30, 40]).tofile(tmp_path / "é/weights.bin")
    np.full(5, 999, np.float32).tofile(tmp_path / "weights.bin")
    monkeypatch.chdir(tmp_path)
    ours = load("é/m.tflite", custom_ops={"Python": abs})
    monkeypatch.chdir("/")
    (tmp_path / "é/weights.bin").write_bytes(bytes(8))
    assert ours([1] * 4).tolist() == [11, 21, 31, 41]
    with pytest.raises(ValueError, match="weights.bin' is cut short"):
        load(tmp_path / "é/m.tflite")
    (tmp_path / "é/weights.bin").unlink()
    with pytest.raises(ValueError, match="weights.bin', which cannot be read"):
        load(tmp_path / "é/m.tflite")
    with pytest.raises(ValueError, match="load it by its path"):
        load(with_external_weights(operator))
    assert len(list_operators(tmp_path / "é/m.tflite")) == 2


def test_a_damaged_model_is_refused_or_runs():
    code = f"import damage; damage.main({25 * settings().max_examples}, seed=1)"
    assert python(code) == ""


def test_a_sparse_tensor_that_claims_a_huge_size_is_refused_before_it_is_unpacked(load):
    model = ModelBuilder()
    levels = [{"denseSize": 0x04000003}, {"denseSize": 4}]
    sparsity = {"traversalOrder": [0, 1], "dimMetadata": levels}
    stored = model.tensor("stored", [3, 4], data=bytes(48), sparsity=sparsity)
    model.operator("DENSIFY", [stored], [whole := model.tensor("whole", [3, 4])])
    with pytest.raises(ValueError, match="level 0 of a sparse tensor"):
        load(model.subgraph([], [whole]).build())()


def test_an_operator_code_that_no_node_uses_does_not_count(load):
    model = ModelBuilder()
    x, y = model.tensor("x", [2]), model.tensor("y", [2])
    model.operator("NEG", [x], [y])
    model.model["operatorCodes"].append({"builtinCode": 32, "customCode": "DISPATCH_OP"})
    found = load(model.subgraph([x], [y, y]).build())([1, 2])
    assert [each.tolist() for each in found] == [[-1, -2]] * 2


@pytest.mark.parametrize("op", ["ADD", "SUB", "MUL", "DIV", "SQUARED_DIFFERENCE", "LESS", "RELU"])
def test_a_kernel_that_would_abort_or_give_zeros_without_a_scale_is_refused(load, op):
    inputs = [[1] * 4] * (1 if op == "RELU" else 2)
    with pytest.raises(UnsupportedError, match=f"{op} needs .* one positive scale"):
        load(one_operator(op, inputs=len(inputs), kind="INT8"))(*inputs)


def test_a_scale_may_be_negative_where_the_kernel_allows_it(layer):
    model, quantization = ModelBuilder(), {"scale": [-2], "zeroPoint": [0]}
    q, x = model.tensor("q", [2], "INT8", quantization=quantization), model.tensor("x", [2])
    model.operator("DEQUANTIZE", [q], [x], version=2)
    ours = layer.Interpreter(None, model.subgraph([q], [x]).build(), xnnpack=False)
    assert ours([1, -3]).tolist() == [-2, 6]


def by_blocks(op, scales=(4, 2), **blocks):
    model = ModelBuilder()
    details = {"scales": fixed(model, np.full(scales, 2), "FLOAT16"), "zeroPoints": -1, **blocks}
    quantization = {"details": ("BlockwiseQuantization", details)}
    weights = model.tensor("weights", [4, 64], "INT4", b"\x11" * 128, quantization)
    x, y = model.tensor("x", [1, 64]), model.tensor("y", [1, 4])
    if op == "FULLY_CONNECTED":
        model.operator(op, [x, weights, -1], [y], "FullyConnectedOptions")
    else:
        model.operator(op, [weights] if op == "DEQUANTIZE" else [weights, weights], [y])
    return model.subgraph([x], [y]).build()


@pytest.mark.parametrize("op", ["ADD", "DEQUANTIZE"])
def test_blocks_are_refused_where_a_kernel_does_not_know_them(load, op):
    with pytest.raises(ValueError, match=f"{op} cannot take .* by blocks|Unsupported data type"):
        load(by_blocks(op, blockSize=32))(ONES.repeat(4, 1))


@pytest.mark.parametrize(("shape", "scales"), [([1, 32], [4, 2]), ([2, 32], [2, 2])])
def test_blocks_of_a_shape_are_described_and_run_or_are_refused(layer, shape, scales):
    with unreadable_without("INT4"):
        ours = layer.Interpreter(None, by_blocks("FULLY_CONNECTED", scales, blockShape=shape))
        found = ours.get_tensor_details()[1]["quantization_parameters"]
        assert (found["block_size"], found["block_shape"].tolist()) == (32, shape)
        assert found["scales"].tolist() == [2] * np.prod(scales)
        if layer.__name__ == "litert_numpy" and litert_c.load().exports(
            "LiteRtGetRuntimeAbiVersion"
        ):
            assert ours(ONES.repeat(4, 1)).tolist() == [[128] * 4]
        else:
            with pytest.raises(UnsupportedError, match="2.4.1 or later"):
                ours(ONES.repeat(4, 1))


@pytest.mark.parametrize(("scale", "zero_point"), [(0, 0), (np.nan, 0), (-1, 0), (1, 128)])
def test_a_quantization_on_which_xnnpack_would_crash_is_refused(load, scale, zero_point):
    model, quantization = ModelBuilder(), {"scale": [scale], "zeroPoint": [zero_point]}
    x, q = model.tensor("x", [2]), model.tensor("q", [2], "INT8", quantization=quantization)
    model.operator("QUANTIZE", [x], [q])
    with pytest.raises(ValueError, match="damaged"):
        load(model.subgraph([x], [q]).build())([1, 2])


def test_a_signature_that_leaves_a_tensor_unnamed_runs(load):
    model = ModelBuilder()
    model.operator("NEG", [model.tensor("x", [2])], [model.tensor("y", [2])])
    del model.subgraph([0], [1], "main").model["signatureDefs"][0]["inputs"][0]["name"]
    assert load(model.build())([1, 2]).tolist() == [-1, -2]


def test_a_variable_without_a_handle_is_refused(load):
    model = ModelBuilder()
    handle, value = model.tensor("handle", [], "RESOURCE"), model.tensor("value", [1])
    model.operator("READ_VARIABLE", [handle], [value])
    with pytest.raises(ValueError, match="nothing gives a READ_VARIABLE node its variable"):
        load(model.subgraph([], [value]).build())()


@pytest.mark.parametrize("length", [2, 2**24])
def test_a_read_of_more_than_a_variable_holds_is_refused(load, length):
    model = ModelBuilder()
    model.operator("CALL_ONCE", [], [], "CallOnceOptions", initSubgraphIndex=1)
    handle, value = model.tensor("handle", [], "RESOURCE"), model.tensor("value", [length], "INT32")
    model.operator("VAR_HANDLE", [], [handle], "VarHandleOptions", sharedName="count")
    model.operator("READ_VARIABLE", [handle], [value])
    content = feature_models.add_counters_start(model.subgraph([], [value])).build()
    with pytest.raises(ValueError, match="larger than the variable that it reads"):
        load(content)()
