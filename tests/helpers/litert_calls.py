"""What a raw program on litert_c writes for itself: status checks and out-parameters."""

import ctypes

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
