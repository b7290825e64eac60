"""Random calls on random small graphs give what Google's Interpreter does.

A graph may count its runs, size outputs by the data, and return an input, a constant or one tensor
twice. A model has several, each with its signature.
"""

import numpy as np
import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

import litert_numpy
from feature_models import add_counter, add_counters_start, fixed
from tiny_models import ModelBuilder
from toolkit import google

STEPS = st.tuples(
    st.sampled_from(["NEG", "ABS", "FLOOR", "double", "positive", "joined", "first", "count"]),
    st.integers(0, 9),
    st.integers(0, 9),
)
GRAPHS = st.tuples(st.lists(STEPS, max_size=5), st.lists(st.integers(0, 9), min_size=1, max_size=4))
# Small whole numbers, on which every kernel is exact. One is positive, so nothing is empty.
VALUES = st.lists(st.integers(-3, 3), max_size=40).map(lambda rest: np.float32([2, *rest]))


def add_step(model, step, one, other):
    """Return a new float vector."""

    def node(op, inputs, options=None, kind="FLOAT32", shape=(2,), **fields):
        made = model.tensor(op, shape, kind, shapeSignature=[-1, *shape[1:]])
        model.operator(op, inputs, [made], options, **fields)
        return made

    if step == "double":
        return node("ADD", [one, one], "AddOptions")
    if step == "joined":
        return node("CONCATENATION", [one, other], "ConcatenationOptions", shape=(4,))
    if step == "count":
        return node("CAST", [add_counter(model)], shape=(1,))
    if step == "first":
        ends = [fixed(model, [each]) for each in (0, 3, 1)]
        return node("STRIDED_SLICE", [one, *ends], "StridedSliceOptions")
    if step == "positive":
        places = node(
            "WHERE",
            [node("GREATER", [one, fixed(model, 0, "FLOAT32")], kind="BOOL")],
            kind="INT64",
            shape=(1, 1),
        )
        flat = node("RESHAPE", [places, fixed(model, [-1])], kind="INT64", shape=(1,))
        return node("GATHER", [one, flat], "GatherOptions", shape=(1,))
    return node(step, [one])


def build(graphs):
    model = ModelBuilder()
    for number, (steps, outputs) in enumerate(graphs):
        model.operator("CALL_ONCE", [], [], "CallOnceOptions", initSubgraphIndex=len(graphs))
        vectors = [model.tensor("x", [2], shapeSignature=[-1]), fixed(model, [5, -6], "FLOAT32")]
        for step, *picks in steps:
            vectors.append(
                add_step(model, step, *(vectors[-1 - each % len(vectors)] for each in picks))
            )
        chosen = [vectors[-1 - each % len(vectors)] for each in outputs]
        model.subgraph(vectors[:1], chosen, f"graph{number}")
        for place, output in enumerate(model.model["signatureDefs"][-1]["outputs"]):
            output["name"] = f"output{place}"
    return add_counters_start(model).build()


class BesideGoogle(RuleBasedStateMachine):
    def __init__(self, load):
        super().__init__()
        self._load = load

    @initialize(graphs=st.lists(GRAPHS, min_size=1, max_size=3))
    def load(self, graphs):
        content, self.count = build(graphs), len(graphs)
        without = google().OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
        self.ours, self.theirs = (
            self._load(content),
            google().Interpreter(None, content, None, 1, without),
        )

    @rule(
        number=st.integers(0, 2), x=VALUES, way=st.sampled_from(["call", "buffers", "background"])
    )
    def run(self, number, x, way):
        key, ours = f"graph{number % self.count}", self.ours
        expected = list(self.theirs.get_signature_runner(key)(x_key=x).values())
        if not isinstance(ours, litert_numpy.CompiledModel):
            is_plain = way == "call" and key == "graph0"
            found = ours(x) if is_plain else tuple(ours.get_signature_runner(key)(x_key=x).values())
        elif way == "buffers":
            host = litert_numpy.TensorBuffer.create_from_host_memory
            outputs = [host(litert_numpy.aligned_zeros(2000)) for _ in expected]
            ours.run_by_index(number % self.count, [host(x)], outputs)
            found = tuple(each.numpy() for each in outputs)
        else:
            found = (
                ours(x, signature=key)
                if way == "call"
                else ours.run_async(x, signature=key).result()
            )
        found = found if isinstance(found, tuple) else [found]
        assert [each.tolist() for each in found] == [each.tolist() for each in expected]

    @rule()
    def call_wrongly(self):
        with pytest.raises(ValueError):
            self.ours(np.ones((2, 2), np.float32))


def test_random_graphs_give_googles_results(load):
    google()
    examples = 10 * settings().max_examples
    effort = settings(max_examples=examples, stateful_step_count=12, phases=[Phase.generate])
    run_state_machine_as_test(lambda: BesideGoogle(load), settings=effort)
