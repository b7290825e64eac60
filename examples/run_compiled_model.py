"""Runs a model through LiteRT's own C API, on a ramp of values, and prints its outputs."""

import sys

import numpy as np

import litert_c as lrt
from litert_c.objects import CompiledModel, Environment, Model, Options, TensorBuffer

SETTINGS = {
    lrt.kLiteRtEnvOptionTagMinLoggerSeverity: 4,  # no log
    lrt.kLiteRtEnvOptionTagAutoRegisterAccelerators: lrt.kLiteRtHwAcceleratorCpu,
}


def setting(tag, number):
    value = lrt.LiteRtAny(type=lrt.kLiteRtAnyTypeInt, int_value=number)
    return lrt.LiteRtEnvOption(tag=tag, value=value)


def floats(buffer):
    """Return a view of a buffer in host memory."""
    layout = buffer.tensor_type.layout
    return np.ndarray(layout.dimensions[: layout.rank], np.float32, buffer.host_memory)


def run(path):
    env = Environment.create([setting(*each) for each in SETTINGS.items()])
    model = Model.create_from_file(env, path)
    options = Options.create()
    options.set_hardware_accelerators(lrt.kLiteRtHwAcceleratorCpu)
    compiled = CompiledModel.create(env, model, options)

    def buffers(tensors, requirements):
        create = TensorBuffer.create_managed_from_requirements
        return [
            create(env, tensor.ranked_tensor_type, requirements(0, index))
            for index, tensor in enumerate(tensors)
        ]

    signature = model.signatures[0]
    inputs = buffers(signature.input_tensors, compiled.get_input_buffer_requirements)
    outputs = buffers(signature.output_tensors, compiled.get_output_buffer_requirements)
    image = floats(inputs[0])
    image.flat = np.linspace(0, 1, image.size, dtype=np.float32)
    compiled.run(0, inputs, outputs)
    for name, buffer in zip(signature.output_names, outputs, strict=True):
        yield name, floats(buffer).copy()


if __name__ == "__main__":
    print(f"LiteRT's compiled model runs {sys.argv[1]}")
    for name, values in run(sys.argv[1]):
        print(f"  {name} {values.shape}: {values.ravel()[:4]} ...")
