"""Damages small models, and runs each in a forked child with little memory and time.

`python tests/helpers/damage.py COUNT SEED` prints the cases that end badly.
"""

import os
import random
import resource
import signal
import sys

import numpy as np

import feature_models
import litert_numpy
import tflite_numpy
import tiny_models

SPARE_MEMORY, SECONDS = 2 << 30, 20
OPERATORS = {"Scale": lambda *inputs: 0}
LOADERS = {
    "tflite_numpy": lambda content: tflite_numpy.Interpreter(None, content, custom_ops=OPERATORS),
    "litert_numpy": lambda content: litert_numpy.Interpreter(None, content, custom_ops=OPERATORS),
    "CompiledModel": lambda content: litert_numpy.CompiledModel.from_buffer(
        content, custom_ops=OPERATORS
    ),
}
MODELS = {
    "add": tiny_models.add(),
    "operator": tiny_models.one_operator("Scale", options=b"\0\0\1\0\0\x24\1"),
    "signatures": feature_models.two_signatures(),
    "dynamic": feature_models.positives(),
    "quantized": feature_models.quantized(),
    "weights": feature_models.times(2, 2),
    "state": feature_models.counter_beside_places(),
    "strings": feature_models.passthrough("STRING", [2]),
    "sparse": feature_models.densify(np.float32([[1, 0, 0], [0, 2, 3]]), [0, 1], {1}, {}),
}


def use(loader, content):
    """Each step may be refused, but only with a ValueError or the library's RuntimeError."""

    def attempt(step, *arguments):
        try:
            return step(*arguments)
        except (ValueError, RuntimeError):
            return None

    attempt(tflite_numpy.list_operators, None, content)
    if (model := attempt(LOADERS[loader], content)) is None:
        return
    if loader == "CompiledModel":
        buffers = [
            attempt(make) for make in (model.create_input_buffers, model.create_output_buffers)
        ]
        if None not in buffers:
            attempt(model.run_by_index, 0, *buffers)
        return
    details = attempt(model.get_tensor_details) or []
    attempt(model.allocate_tensors), attempt(model.invoke)
    for each in details:
        if np.prod(each["shape"], dtype=float) < 1e6 or each["sparsity_parameters"]:
            attempt(model.get_dense_tensor, each["index"])


def outcome(loader, content):
    """Return "" if all went well."""
    if not (child := os.fork()):
        try:
            with open("/proc/self/statm") as sizes:
                limit = int(sizes.read().split()[0]) * resource.getpagesize() + SPARE_MEMORY
            resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
            signal.alarm(SECONDS)
            use(loader, content)
        except BaseException as error:  # noqa: BLE001
            print(repr(error), flush=True)
            os._exit(1)
        os._exit(0)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return signal.Signals(-code).name if code < 0 else "an exception" if code else ""


def main(count, seed):
    for loader in LOADERS:
        for content in MODELS.values():
            use(loader, content)  # so that each child finds the libraries loaded
    choose = random.Random(seed)
    for _ in range(count):
        name, loader = choose.choice(list(MODELS)), choose.choice(list(LOADERS))
        content = bytearray(MODELS[name])
        place = choose.randrange(len(content))
        content[place] = choose.choice([0, 1, 2, 4, 8, 0x7F, 0x80, 0xFF, choose.randrange(256)])
        if fault := outcome(loader, bytes(content)):
            print(f"{fault}: {loader}, {name}[{place}] = {content[place]}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
