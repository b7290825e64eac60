"""Tries each row of the table of features in docs/interpreter.md on the loaded library."""

import os

import numpy as np

import feature_models
import tensorflowlite as tfl
from tflite_numpy import Delegate, Interpreter, UnsupportedError

X = np.float32([[1, -4, 9, -16]])


class Negate(Delegate):
    def supports(self, node):
        return node.op == "NEG"

    def run(self, node, x):
        return -2 * x


class Device:
    shape = X.shape


class OnDevice(Negate):
    def run(self, node, x):
        return Device()

    def read_buffer(self, buffer):
        return -2 * X


def chain(*operators, **options):
    return Interpreter(model_content=feature_models.chain(*operators), **options)


def inference():
    interpreter = chain("NEG", "ABS")
    for x in (X, X.repeat(99, 0)):
        assert np.array_equal(interpreter(x), abs(x))


def xnnpack(**options):
    before = set(os.listdir("/proc/self/task"))
    interpreter = chain("NEG", "ABS", num_threads=3, **options)
    assert np.array_equal(interpreter(X), abs(X))
    assert len(set(os.listdir("/proc/self/task")) - before) == 2
    try:
        interpreter.get_tensor(1)
    except ValueError:
        return  # the tensor between the two operators is inside the delegate
    raise AssertionError("XNNPACK was not applied")


def signatures():
    runner = Interpreter(None, feature_models.two_signatures()).get_signature_runner("minus")
    (result,) = runner(a_key=X[0], b_key=2 * X[0]).values()
    assert np.array_equal(result, -X[0])


def custom_operators():
    assert np.array_equal(chain("Twice", custom_ops={"Twice": lambda x: 2 * x})(X), 2 * X)


def delegate(kind):
    assert np.array_equal(chain("NEG", experimental_delegates=[kind()])(X), -2 * X)


def profiles():
    interpreter = chain("NEG", xnnpack=False, profile=True)
    interpreter(X)
    assert [event.name for event in interpreter.profile.events] == ["NEG"]


FEATURES = {
    "Inference and resizing": inference,
    "XNNPACK with threads": xnnpack,
    "XNNPACK's latest features": lambda: xnnpack(
        experimental_default_delegate_latest_features=True
    ),
    "Signatures beyond the first subgraph": signatures,
    "Custom operators": custom_operators,
    "Python delegates": lambda: delegate(Negate),
    "Python delegates with buffers": lambda: delegate(OnDevice),
    "Profiles": profiles,
    "Cancellation": lambda: chain("NEG").cancel(),
}


def main():
    for name, attempt in FEATURES.items():
        try:
            attempt()
        except UnsupportedError as error:
            assert f"version {tfl.load().version}" in str(error)
            print(f"{name}: no")
        else:
            print(f"{name}: yes")
