"""One call is one run, and gives Google's outputs, however their shapes depend on the data."""

import numpy as np
import pytest

import feature_models
from feature_models import add_places, fixed
from libraries import litert_refuses, unreadable_without, uses
from tflite_numpy import UnsupportedError, custom_op
from tiny_models import ModelBuilder
from toolkit import google

MASKS = [np.arange(8) < count for count in (1, 3, 3, 8, 2, 0, 5)]
GRID = np.arange(-6, 6, dtype=np.float32).reshape(3, 4)
IMAGE = GRID.reshape(1, 2, 2, 3)
BOXES = np.float32([[0, 0, 1, 1], [2, 2, 3, 3], [4, 4, 5, 5]])
ONE = np.float32(1)
# Each operator's inputs, of which a list holds the values of successive runs; its outputs' types;
# and its options.
SIZED_IN_A_RUN = {
    "ARG_MAX": ([GRID, [0, 1, 0]], ["INT32"], "ArgMaxOptions", {"outputType": 2}),
    "BROADCAST_TO": ([GRID[0], [[2, 4], [9, 4], [1, 4]]],),
    "EXPAND_DIMS": ([GRID, [0, 2, 1]],),
    "FILL": ([[[2, 2], [90, 3], [1, 0], [1, 1]], ONE],),
    "MEAN": ([GRID, [[0], [1], [0]]], ["FLOAT32"], "ReducerOptions"),
    "NON_MAX_SUPPRESSION_V4": ([BOXES, GRID[:, 0], [1, 3, 2], ONE / 2, -9 * ONE], ["INT32"] * 2),
    "PAD": ([GRID, [[[0, 0], [1, 1]], [[9, 9], [9, 9]], [[0, 0], [0, 0]]]],),
    "RANGE": ([np.int32(0), [3, 500, 0, 1], np.int32(1)], ["INT32"]),
    "REDUCE_MAX": ([GRID, [[0], [1], [0]]], ["FLOAT32"], "ReducerOptions"),
    "RESHAPE": ([GRID, [[2, 6], [12, 1], [4, 3]]],),
    "RESIZE_BILINEAR": ([IMAGE, [[2, 2], [9, 7], [1, 1]]],),
    "RESIZE_NEAREST_NEIGHBOR": ([IMAGE, [[2, 2], [9, 7], [1, 1]]],),
    "SCATTER_ND": ([np.int32([[0], [1]]), GRID[0, :2], [[2], [70], [3]]],),
    "SEGMENT_SUM": ([GRID, [[0, 0, 0], [0, 1, 2], [0, 1, 1]]],),
    "SLICE": ([GRID, np.int32([0, 0]), [[1, 1], [3, 4], [2, 1]]],),
    "SPLIT": ([[1, 2, 1], IMAGE], ["FLOAT32"] * 2, "SplitOptions", {"numSplits": 2}),
    "SPLIT_V": (
        [GRID, [[1, 3], [4, 0], [2, 2]], np.int32(1)],
        *(["FLOAT32"] * 2, "SplitVOptions", {"numSplits": 2}),
    ),
    "STRIDED_SLICE": (
        [GRID, np.int32([0, 0]), [[1, 1], [3, 4], [2, 1]], np.int32([1, 1])],
        *(["FLOAT32"], "StridedSliceOptions"),
    ),
    "TILE": ([GRID, [[1, 1], [20, 3], [1, 2]]],),
    "TOPK_V2": ([GRID, [1, 4, 2]], ["FLOAT32", "INT32"]),
    "TRANSPOSE": ([GRID, [[0, 1], [1, 0], [0, 1]]],),
    "UNIQUE": (
        [[[1, 1, 1], [1, 2, 3], [2, 1, 2]]],
        ["INT32"] * 2,
        "UniqueOptions",
        {"idxOutType": 2},
    ),
    "UNSORTED_SEGMENT_SUM": ([GRID, np.int32([0, 0, 0]), [1, 30, 2]],),
    "WHERE": ([[[1, 0, 0], [1, 1, 1], [0, 0, 0], [0, 1, 1]]], ["INT64"]),
}


def sized_by(op, then, inputs, kinds=("FLOAT32",), options=None, fields=None):
    """The file gives the outputs a placeholder for a shape, as converters do."""
    model = ModelBuilder()
    given = [
        model.tensor("given", np.shape(each[0]), "INT32")
        if isinstance(each, list)
        else fixed(model, each, each.dtype.name.upper())
        for each in inputs
    ]
    made = [
        model.tensor(f"made{n}", [1, 1], kind, shapeSignature=[-1, -1])
        for n, kind in enumerate(kinds)
    ]
    model.operator(op, given, made, options, 2 if op == "BROADCAST_TO" else 1, **fields or {})
    if then:
        model.operator(then, made[:1], [last := model.tensor("last", [1, 1], kinds[0])])
        made = [last, *made[1:]]
    ((varied, runs),) = (
        pair for pair in zip(given, inputs, strict=True) if isinstance(pair[1], list)
    )
    return model.subgraph([varied], made).build(), list(map(np.int32, runs))


def by_google(content, runs):
    without = google().OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    theirs = google().Interpreter(None, content, None, 1, without)
    theirs.allocate_tensors()
    for value in runs:
        theirs.set_tensor(theirs.get_input_details()[0]["index"], value)
        theirs.invoke()
        outputs = [  # Google's cannot read an empty tensor
            theirs.get_tensor(each["index"])
            if all(each["shape"])
            else np.zeros(each["shape"], each["dtype"])
            for each in theirs.get_output_details()
        ]
        yield outputs[0] if len(outputs) == 1 else tuple(outputs)


@pytest.mark.parametrize("then", [None, "NEG"])
@pytest.mark.parametrize("op", SIZED_IN_A_RUN)
def test_outputs_grow_and_shrink(load, op, then):
    content, runs = sized_by(op, then, *SIZED_IN_A_RUN[op])
    ours = load(content)
    for value, expected in zip(runs, by_google(content, runs), strict=True):
        found = ours(value)
        for one, other in (
            zip(found, expected, strict=True) if type(found) is tuple else [(found, expected)]
        ):
            np.testing.assert_allclose(one, other, 1e-5, strict=True)


@pytest.mark.parametrize(
    "kind", ["BOOL", "INT8", "UINT16", "FLOAT16", "FLOAT64", "UINT64", "COMPLEX64"]
)
def test_an_output_of_any_type_may_change_its_shape(load, kind):
    model, values = ModelBuilder(), np.arange(6).astype(kind.lower())
    x, size = model.tensor("x", [6], kind), model.tensor("size", [2], "INT32")
    model.operator("RESHAPE", [x, size], [y := model.tensor("y", [1, 1], kind)])
    ours = load(model.subgraph([x, size], [y]).build())
    for shape in ([2, 3], [6, 1]):
        np.testing.assert_array_equal(ours(values, shape), values.reshape(shape), strict=True)


def test_a_packed_output_may_change_its_shape(layer):
    model, values = ModelBuilder(), np.arange(-4, 5, dtype=np.int8)
    x, size = model.tensor("x", [9], "INT4"), model.tensor("size", [2], "INT32")
    model.operator("RESHAPE", [x, size], [y := model.tensor("y", [3, 3], "INT4")])
    with unreadable_without("INT4"):
        ours = layer.Interpreter(None, model.subgraph([x, size], [y]).build())
        for shape in ([3, 3], [9, 1]):
            np.testing.assert_array_equal(ours(values, shape), values.reshape(shape), strict=True)


def test_a_counter_counts_each_call_once(load):
    ours = load(feature_models.counter_beside_places())
    for runs, mask in enumerate(MASKS, 1):
        count, places = ours(mask)
        assert (count.item(), places.tolist()) == (runs, np.argwhere(mask).tolist())


def test_a_python_operator_runs_once_for_each_call(load):
    @custom_op("Sum", shapes=lambda step: step)
    class Sum:
        total = 0

        def __call__(self, step):
            self.total = self.total + step
            return self.total

    model = ModelBuilder()
    step, total = model.tensor("step", [1]), model.tensor("total", [1])
    model.operator("Sum", [step], [total])
    mask, places = add_places(model)
    ours = load(model.subgraph([step, mask], [total, places]).build(), custom_ops=[Sum])
    assert [ours([1], each)[0].item() for each in MASKS] == [1, 2, 3, 4, 5, 6, 7]


def test_a_seeded_stream_is_googles(load):
    model = ModelBuilder()
    drawn = model.tensor("drawn", [1])
    model.operator("RANDOM_UNIFORM", [fixed(model, [1])], [drawn], "RandomOptions", seed=7, seed2=7)
    mask, places = add_places(model)
    ours = load(content := model.subgraph([mask], [drawn, places]).build())
    stream = [ours(each)[0].item() for each in MASKS]
    assert stream == [each[0].item() for each in by_google(content, MASKS)]
    assert len(set(stream)) == len(MASKS)


def test_no_node_runs_after_an_operator_that_raised(load):
    model, results = ModelBuilder(), [[0], KeyError("once"), [0]]
    model.operator("CALL_ONCE", [], [], "CallOnceOptions", initSubgraphIndex=1)
    model.operator("Picky", [x := model.tensor("x", [1])], [y := model.tensor("y", [1])])
    count = feature_models.add_counter(model)
    content = feature_models.add_counters_start(model.subgraph([x], [count, y])).build()

    def picky(x):
        if isinstance(result := results.pop(), Exception):
            raise result
        return result

    ours = load(content, custom_ops={"Picky": picky})
    assert ours([0])[0] == 1
    with pytest.raises(KeyError):
        ours([0])
    assert ours([0])[0] == 2


def test_an_empty_input_keeps_the_state_or_is_refused(load):
    ours = load(feature_models.counter_beside_places())
    assert ours(MASKS[0])[0] == 1
    if load.name == "tflite_numpy":
        assert ours(MASKS[0][:0])[0] == 2
    else:
        with pytest.raises(UnsupportedError, match="lose its state; use tflite_numpy"):
            ours(MASKS[0][:0])
        assert ours(MASKS[0])[0] == 2


def test_an_output_ahead_of_a_dynamic_node_has_its_shape_before_the_run(layer):
    model = ModelBuilder()
    x, y = (model.tensor(name, [1], shapeSignature=[-1]) for name in "xy")
    model.operator("FLOOR_MOD", [x, x], [y])
    mask, places = add_places(model)
    ours = layer.Interpreter(None, model.subgraph([x, mask], [y, places]).build())
    ours.resize_tensor_input(x, [7])
    ours.allocate_tensors()
    assert ours.get_output_details()[0]["shape"].tolist() == [7]


def test_strings_whose_number_depends_on_the_data(layer):
    model = ModelBuilder()
    words = model.tensor("words", [8], "STRING")
    mask, places = add_places(model)
    model.operator(
        "GATHER", [words, places], [kept := model.tensor("kept", [1, 1], "STRING")], "GatherOptions"
    )
    ours = layer.Interpreter(None, model.subgraph([words, mask], [kept, places]).build())
    given = np.array([b"x" * 50 ** (n % 3) for n in range(8)], object)
    with litert_refuses(layer, "string"):
        for each in MASKS:
            assert ours(given, each)[0].ravel().tolist() == given[each].tolist()


@uses("profiles")
def test_a_profile_shows_only_the_models_own_nodes(layer):
    ours = layer.Interpreter(None, feature_models.positives(), xnnpack=False, profile=True)
    ours([1, 0, 1, 1])
    assert [(each.name, each.node) for each in ours.profile.events] == [("WHERE", 0), ("NEG", 1)]
