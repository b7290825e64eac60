"""Runs a model through LiteRT's own C API, on a ramp of values, and prints its outputs."""

import ctypes
import sys

import numpy as np

import litert_c as lrt


def check(status):
    if status != lrt.kLiteRtStatusOk:
        raise RuntimeError(f"LiteRT failed with {status!r}")


def get(kind, function, *arguments):
    """Call a function whose last parameter is its result."""
    result = kind()
    check(function(*arguments, result))
    return result


def quiet_environment():
    options = lrt.LiteRtEnvOption.array(2)
    settings = {
        lrt.kLiteRtEnvOptionTagMinLoggerSeverity: 4,
        lrt.kLiteRtEnvOptionTagAutoRegisterAccelerators: lrt.kLiteRtHwAcceleratorCpu,
    }
    for index, (tag, number) in enumerate(settings.items()):
        options[index].tag = tag
        options[index].value = lrt.LiteRtAny(type=lrt.kLiteRtAnyTypeInt, int_value=number)
    return get(lrt.LiteRtEnvironment, lrt.LiteRtCreateEnvironment, len(settings), options)


def cpu_options():
    options = get(lrt.LiteRtOptions, lrt.LiteRtCreateOptions)
    check(lrt.LiteRtSetOptionsHardwareAccelerators(options, lrt.kLiteRtHwAcceleratorCpu))
    return options


def buffers(env, compiled, signature, count_of, tensor_of, requirements_of):
    for index in range(get(ctypes.c_size_t, count_of, signature).value):
        tensor = get(lrt.LiteRtTensor, tensor_of, signature, index)
        type_ = get(lrt.LiteRtRankedTensorType, lrt.LiteRtGetRankedTensorType, tensor)
        needs = get(lrt.LiteRtTensorBufferRequirements, requirements_of, compiled, 0, index)
        create = lrt.LiteRtCreateManagedTensorBufferFromRequirements
        yield get(lrt.LiteRtTensorBuffer, create, env, type_, needs)


def floats(buffer):
    """Return a view of a buffer in host memory."""
    type_ = get(lrt.LiteRtRankedTensorType, lrt.LiteRtGetTensorBufferTensorType, buffer)
    memory = lrt.PointerPointer(1)
    check(lrt.LiteRtGetTensorBufferHostMemory(buffer, memory))
    return lrt.FloatPointer(memory[0]).asNumpy(list(type_.layout.dimensions)[: type_.layout.rank])


def run(path):
    env = quiet_environment()
    model = get(lrt.LiteRtModel, lrt.LiteRtCreateModelFromFile, env, path)
    compiled = get(
        lrt.LiteRtCompiledModel, lrt.LiteRtCreateCompiledModel, env, model, cpu_options()
    )
    signature = get(lrt.LiteRtSignature, lrt.LiteRtGetModelSignature, model, 0)
    inputs = list(
        buffers(
            env,
            compiled,
            signature,
            lrt.LiteRtGetNumSignatureInputs,
            lrt.LiteRtGetSignatureInputTensorByIndex,
            lrt.LiteRtGetCompiledModelInputBufferRequirements,
        )
    )
    outputs = list(
        buffers(
            env,
            compiled,
            signature,
            lrt.LiteRtGetNumSignatureOutputs,
            lrt.LiteRtGetSignatureOutputTensorByIndex,
            lrt.LiteRtGetCompiledModelOutputBufferRequirements,
        )
    )
    image = floats(inputs[0])
    image.flat = np.linspace(0, 1, image.size, dtype=np.float32)
    check(lrt.LiteRtRunCompiledModel(compiled, 0, len(inputs), inputs, len(outputs), outputs))
    for index, buffer in enumerate(outputs):
        name = lrt.PointerPointer(1)
        check(lrt.LiteRtGetSignatureOutputName(signature, index, name))
        yield name.getString(), floats(buffer).copy()


if __name__ == "__main__":
    print(f"LiteRT's compiled model runs {sys.argv[1]}")
    for name, values in run(sys.argv[1]):
        print(f"  {name} {values.shape}: {values.ravel()[:4]} ...")
