import gc

import numpy as np
import pytest

import tensorflowlite as tfl
from tflite_numpy import ClosedError, Delegate, Interpreter
from toolkit import model

X = np.float32([[1, -4, 9, -16]])


class Unary(Delegate):
    def __init__(self):
        self.ran = []

    def supports(self, node):
        return node.op in ("ABS", "NEG", "Custom")

    def run(self, node, x):
        self.ran.append(node)
        return np.abs(x) if node.op == "ABS" else -x


class Device:
    def __init__(self, values):
        self.values, self.shape = values, values.shape


class OnDevice(Unary):
    def __init__(self):
        super().__init__()
        self.live, self.reads = set(), 0

    def run(self, node, x):
        result = Device(super().run(node, x.values if isinstance(x, Device) else x))
        self.live.add(result)
        return result

    def read_buffer(self, buffer):
        assert buffer in self.live
        self.reads += 1
        return buffer.values

    def free_buffer(self, buffer):
        self.live.remove(buffer)


@pytest.mark.parametrize("xnnpack", [True, False])
@pytest.mark.parametrize("kind", [Unary, OnDevice])
def test_it_runs_the_nodes_that_it_chooses(models, kind, xnnpack):
    delegate = kind()
    content = models.chain("Custom", "ABS", "SQRT", "NEG")
    interpreter = Interpreter(None, content, [delegate], xnnpack=xnnpack)
    for rows in (1, 300, 2):
        assert interpreter(X.repeat(rows, 0)).tolist() == [[-1, -2, -3, -4]] * rows
    assert [node.index for node in delegate.ran] == [0, 1, 3] * 3


@pytest.mark.parametrize("ending", ["closed", "collected"])
def test_buffers_are_read_on_demand_and_freed_once(models, ending):
    delegate = OnDevice()
    interpreter = Interpreter(None, models.chain("NEG", "NEG", "ABS"), [delegate])
    for _ in range(5):
        assert interpreter(X).tolist() == [[1, 4, 9, 16]]
    assert (len(delegate.live), delegate.reads) == (1, 5)
    if ending == "closed":
        interpreter.close()
    del interpreter
    gc.collect()
    assert not delegate.live


def test_a_trained_model_with_its_additions_in_numpy():
    class Adder(Delegate):
        def supports(self, node):
            return node.op == "ADD" and not node.params(tfl.TfLiteAddParams).activation

        def run(self, node, left, right):
            with pytest.raises(TypeError, match="ADD are TfLiteAddParams"):
                node.params(tfl.TfLiteConvParams)
            self.last = node
            return left + right

    path, adder = model("face_detection_short_range"), Adder()
    image = np.random.default_rng(0).random((1, 128, 128, 3), np.float32)
    with Interpreter(path, experimental_delegates=[adder]) as interpreter:
        for ours, plain in zip(interpreter(image), Interpreter(path)(image), strict=True):
            np.testing.assert_allclose(ours, plain, atol=1e-2)
    with pytest.raises(ClosedError):
        adder.last.params(tfl.TfLiteAddParams)


def test_exceptions_reach_the_caller(models):
    class Failing(Unary):
        def run(self, node, x):
            raise LookupError("out of order")

    with pytest.raises(NotImplementedError, match="supports"):
        Interpreter(None, models.chain("NEG"), [Delegate()])
    with pytest.raises(LookupError, match="out of order"):
        Interpreter(None, models.chain("NEG"), [Failing()])(X)
    with pytest.raises(TypeError):
        Interpreter(None, models.chain("NEG"), ["gpu"])
