"""Runs a model through the generated functions, on a ramp of values, and prints its outputs."""

import sys

import numpy as np

import tensorflowlite as tfl


def run(path):
    with (
        tfl.TfLiteModelCreateFromFile(path) as model,
        tfl.TfLiteInterpreterCreate(model, None) as interpreter,
    ):
        assert tfl.TfLiteInterpreterAllocateTensors(interpreter) == tfl.kTfLiteOk
        tensor = tfl.TfLiteInterpreterGetInputTensor(interpreter, 0)
        image = np.linspace(0, 1, tensor.bytes // 4, dtype=np.float32)
        tfl.TfLiteTensorCopyFromBuffer(tensor, image, image.nbytes)
        assert tfl.TfLiteInterpreterInvoke(interpreter) == tfl.kTfLiteOk
        for index in range(tfl.TfLiteInterpreterGetOutputTensorCount(interpreter)):
            tensor = tfl.TfLiteInterpreterGetOutputTensor(interpreter, index)
            yield tensor.name.decode(), tensor.data.f.asNumpy(list(tensor.dims.data)).copy()


if __name__ == "__main__":
    print(f"TfLite {tfl.TfLiteVersion().decode()} runs {sys.argv[1]}")
    for name, values in run(sys.argv[1]):
        print(f"  {name} {values.shape}: {values.ravel()[:4]} ...")
