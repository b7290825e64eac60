"""What a `CompiledModel` has beyond Google's: names, threads, a reset, and its `repr`."""

import copy
import os
import pickle

import numpy as np
import pytest

from litert_numpy import ArgumentError, CompiledModel, Options


@pytest.fixture
def minus(tiny):
    """Its inputs' names are not in the order of the alphabet."""
    model = tiny.ModelBuilder()
    self, a, y = (model.tensor(name, [1], shapeSignature=[-1]) for name in ("self", "a", "y"))
    model.operator("SUB", [self, a], [y], "SubOptions")
    return model.subgraph([self, a], [y]).build()


def test_inputs_go_by_name_too(minus):
    model = CompiledModel.from_buffer(minus)
    assert model(a=[1], self=[5]) == model([5], a=[1]) == model([5], [1]) == [4]
    assert model.run_async(a=[1], self=[5]).result() == [4]
    for given, named in [([], {"a": 1}), ([1], {"self": 1}), ([1], {"b": 1}), ([1, 1], {"a": 1})]:
        with pytest.raises(ArgumentError, match=r"takes \['self', 'a'\], each once"):
            model(*given, **named)


def test_details_are_of_the_first_signature_and_have_the_scale(models):
    model = CompiledModel.from_buffer(models.quantized(blockwise=False))
    assert model.get_input_tensor_details()["x"]["quantization"] == (0.0, 0)
    assert model.get_output_tensor_details()["q"]["quantization"] == (np.float32(0.1), -3)


def test_num_threads_is_short_for_options(minus):
    before = set(os.listdir("/proc/self/task"))
    with CompiledModel.from_buffer(minus, num_threads=3) as model:
        assert model([2], [1]) == [1]
        assert len(set(os.listdir("/proc/self/task")) - before) >= 2
    with pytest.raises(ValueError, match="either options or num_threads"):
        CompiledModel.from_buffer(minus, options=Options(), num_threads=2)
    with pytest.raises(ValueError, match="num_threads"):
        CompiledModel.from_buffer(minus, num_threads=0)


@pytest.mark.parametrize("size", [8, 3, 0])
def test_a_reset_starts_a_counter_again(models, size):
    model, mask = CompiledModel.from_buffer(models.counter_beside_places()), np.ones(size, bool)
    for _ in range(2):
        model.reset_state()
        assert [model(mask)[0].item() for _ in range(3)] == [1, 2, 3]
    model.run_async(mask)
    model.reset_state()
    assert model.get_input_tensor_details()["mask_key"]["shape"] == [size]
    count, places = model(mask)
    assert (count.item(), len(places)) == (1, size)


def test_buffers_serve_across_a_reset(tiny, models):
    builder = tiny.ModelBuilder()
    builder.operator("CALL_ONCE", [], [], "CallOnceOptions", initSubgraphIndex=1)
    count, x = models.add_counter(builder), builder.tensor("x", [1], "INT32")
    builder.operator("ADD", [x, count], [y := builder.tensor("y", [1], "INT32")], "AddOptions")
    model = CompiledModel.from_buffer(models.add_counters_start(builder.subgraph([x], [y])).build())
    inputs, outputs = model.create_input_buffers(), model.create_output_buffers()
    inputs[0].write(np.int32([10]))
    for _ in range(2):
        for expected in (11, 12, 13):
            model.run_by_index(0, inputs, outputs)
            assert outputs[0].numpy() == [expected]
        assert model([20]) == [24]
        model.reset_state()


def test_a_repr_shows_the_signatures(load, minus, models):
    with load(minus) as model:
        name = type(model).__name__
        assert repr(model) == f"<{name} (self: float32[-1], a: float32[-1]) -> (y: float32[-1])>"
    assert repr(model) == f"<{name}, closed>"
    assert "; minus(b_key: float32[-1], a_key: " in repr(load(models.two_signatures()))


@pytest.mark.parametrize("duplicate", [pickle.dumps, copy.deepcopy])
def test_pickling_says_what_to_do_instead(load, minus, duplicate):
    with pytest.raises(TypeError, match="Pass its path or its bytes"):
        duplicate(load(minus))
