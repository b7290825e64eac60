"""Random sequences of calls, wrong ones among them, give Google's results and exception types.

Each deliberate difference is named where it is allowed for, in a comment that begins "Differs".
"""

import numpy as np
import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from tiny_models import ModelBuilder
from toolkit import google

RESOLVERS = st.sampled_from(["AUTO", "BUILTIN_WITHOUT_DEFAULT_DELEGATES"])
# Most pairs of these can be added; (3,) fits no other but (1,).
SHAPES = st.sampled_from([(2,), (1,), (3,), (3, 2), (1, 2), (40, 2)])
SEEDS = st.integers(0, 9)
RARELY = st.sampled_from([False] * 5 + [True])
A, B, CONSTANT, INNER, OUT = range(5)
ABSENT = 99


def add_subgraph(model, kind, key):
    """Every kind numbers its tensors alike. In "where", the output's shape depends on the data."""
    a, b = (model.tensor(name, [2], shapeSignature=[-1]) for name in "ab")
    model.tensor("constant", [1], data=np.float32([len(key)]).tobytes())
    inner = model.tensor("inner", [2], shapeSignature=[-1])
    if kind == "where":
        out, places = (model.tensor(name, [1, 1], "INT64") for name in ("out", "places"))
        model.operator("MUL", [a, b], [inner], "MulOptions")
        model.operator("WHERE", [inner], [places])
        model.operator("NEG", [places], [out])
    else:
        out = model.tensor("out", [2], shapeSignature=[-1])
        model.operator(kind.upper(), [a, b], [inner], f"{kind.title()}Options")
        model.operator("ADD", [inner, CONSTANT], [out], "AddOptions")
    model.subgraph([a, b], [out], key)


def values(shape, seed, dtype=np.float32):
    """Small whole numbers, on which every kernel is exact."""
    return np.random.default_rng(seed).integers(-2, 3, shape).astype(dtype)


def plain(value):
    """Return something that `==` compares whole, types included."""
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.tolist()
    if isinstance(value, dict):
        return [(key, plain(each)) for key, each in value.items()]
    return list(map(plain, value)) if isinstance(value, list | tuple) else value


class BesideGoogle(RuleBasedStateMachine):
    """Memory that nothing has written holds anything, so only `defined` tensors are compared."""

    def __init__(self, package):
        super().__init__()
        self.package = package
        self.defined = {CONSTANT}
        self.is_allocated = False

    @initialize(kinds=st.permutations(["add", "sub", "where"]), resolver=RESOLVERS)
    def load(self, kinds, resolver):
        model = ModelBuilder()
        for kind, key in zip(kinds, ["first", "second", "the_third"], strict=True):
            add_subgraph(model, kind, key)
        self.ours, self.theirs = (
            each.Interpreter(
                model_content=model.build(),
                experimental_op_resolver_type=each.OpResolverType[resolver],
            )
            for each in (self.package, google())
        )

    def both(self, call):
        """Make a call on each, compare, and return whether it succeeded."""
        try:
            expected = call(self.theirs)
        except (ValueError, RuntimeError, TypeError) as error:
            with pytest.raises(type(error)):
                call(self.ours)
            return False
        assert plain(call(self.ours)) == plain(expected)
        return True

    def shape(self, index):
        return tuple(self.theirs.get_input_details()[index]["shape"])

    @rule(index=st.sampled_from([A, B, A, B, ABSENT]), shape=SHAPES, strict=RARELY)
    def resize(self, index, shape, strict):
        if strict and index != ABSENT and len(self.shape(index)) != 1:
            # Differs: after a change of rank, our strict resize still allows what the model
            # declares. Google's demands the new rank, to which the declaration does not apply.
            return
        is_new = index != ABSENT and shape != self.shape(index)
        if self.both(lambda it: it.resize_tensor_input(index, shape, strict)):
            self.defined = {CONSTANT}
            self.is_allocated &= not is_new

    @rule()
    def allocate(self):
        self.is_allocated = self.both(lambda it: it.allocate_tensors())
        self.defined = {CONSTANT}

    @rule(index=st.sampled_from([A, B]), seed=SEEDS, through_view=st.booleans())
    def write(self, index, seed, through_view):
        if not self.is_allocated:
            return
        value = values(self.shape(index), seed)
        if through_view:
            assert self.both(lambda it: np.copyto(it.tensor(index)(), value))
        else:
            assert self.both(lambda it: it.set_tensor(index, value))
        self.defined = self.defined - {OUT} | {index}

    @rule(index=st.sampled_from([A, B]), mistake=st.sampled_from(["type", "rank", "size", "index"]))
    def write_wrongly(self, index, mistake):
        shape = self.shape(index)
        shape = {"rank": (1, *shape), "size": (*shape[:-1], 7)}.get(mistake, shape)
        value = values(shape, 0, np.int32 if mistake == "type" else np.float32)
        assert not self.both(
            lambda it: it.set_tensor(ABSENT if mistake == "index" else index, value)
        )

    @rule(seed=SEEDS)
    def invoke(self, seed):
        for index in sorted({A, B} - self.defined):
            self.write(index, seed + index, through_view=False)
        if self.both(lambda it: it.invoke()):
            self.defined = {CONSTANT, OUT}  # Google's may reuse an input's memory
            self.read(OUT)

    @rule(seed=SEEDS)
    def allocate_and_invoke(self, seed):
        self.allocate()
        self.invoke(seed)

    @rule(index=st.sampled_from([A, B, CONSTANT, OUT, ABSENT]))
    def read(self, index):
        if index in self.defined or index == ABSENT:
            self.both(lambda it: it.get_tensor(index))

    @rule(subgraph=st.integers(0, 3))
    def read_a_constant(self, subgraph):
        self.both(lambda it: it.get_tensor(CONSTANT, subgraph))

    @rule()
    def describe(self):
        assert self.both(lambda it: (it.get_signature_list(), it.num_subgraphs()))
        assert self.both(lambda it: it.get_input_details())
        if OUT in self.defined:
            assert self.both(lambda it: it.get_output_details())

    @rule(key=st.sampled_from(["first", "second", "the_third"]), a=SHAPES, b=SHAPES, seed=SEEDS)
    def call_signature(self, key, a, b, seed):
        inputs = {"a_key": values(a, seed), "b_key": values(b, seed + 1)}
        if not self.both(lambda it: it.get_signature_runner(key)(**inputs)):
            # The next good call must bring the two together again.
            assert a != b
            self.call_signature(key, a, a, seed)
            return
        assert self.both(lambda it: it.get_signature_runner(key).get_input_details())
        assert self.both(lambda it: it.get_signature_runner(key).get_output_details())
        if key == "first":
            self.defined, self.is_allocated = {CONSTANT, OUT}, True

    @rule(
        key=st.sampled_from(["first", "second", "absent", None]),
        names=st.sampled_from([["a_key"], ["a_key", "c_key"], ["a_key", "b_key", "c_key"]]),
    )
    def call_signature_wrongly(self, key, names):
        inputs = dict.fromkeys(names, values((2,), 0))
        assert not self.both(lambda it: it.get_signature_runner(key)(**inputs))
        if key in ("first", "second"):
            # Differs: Google's resizes the inputs that come before a wrong name, and we none.
            self.call_signature(key, (2,), (2,), 0)


def test_random_calls_give_googles_results_and_exceptions(layer):
    google()
    # Shrinking takes minutes, and a failure prints its 25 steps at most.
    examples = 10 * settings().max_examples
    effort = settings(max_examples=examples, stateful_step_count=25, phases=[Phase.generate])
    run_state_machine_as_test(lambda: BesideGoogle(layer), settings=effort)
