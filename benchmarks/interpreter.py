"""Times each layer's `Interpreter` beside Google's, on one thread."""

import subprocess
import sys
import tempfile
from pathlib import Path

from timing import begin, first_result, process, show, statement, take_turns
from workload import ROOT

FACES = ROOT / "build/models/face_detection_short_range.tflite"
POSE = ROOT / "build/models/pose_landmark_full.tflite"
GOOGLE = "ai_edge_litert.interpreter"
PROGRAM = """
import numpy as np
from {module} import Interpreter
it = Interpreter({model!r}, num_threads=1)
it.allocate_tensors()
given, made = it.get_input_details()[0], it.get_output_details()[0]
it.set_tensor(given["index"], np.zeros(given["shape"], np.float32))
it.invoke()
it.get_tensor(made["index"])
"""
WRITE_LARGE = """
import sys, numpy as np, tiny_models
rows, model = int(sys.argv[2]) * 64, tiny_models.ModelBuilder()
x, y = model.tensor("x", [1, 4096]), model.tensor("y", [1, rows])
weights = model.tensor("weights", [rows, 4096], data=b"")
model.model["buffers"][1].update(data=None, offset=4096, size=rows * 4096 * 4)
model.operator("FULLY_CONNECTED", [x, weights, -1], [y], "FullyConnectedOptions")
with open(sys.argv[1], "wb") as file:
    file.write(model.subgraph([x], [y]).build().ljust(4096, bytes(1)))
    np.ones((rows, 4096), np.float32).tofile(file)
"""
ROUND_TRIP = "it.set_tensor(given, x); it.invoke(); it.get_tensor(made)"
RESIZE = "it.resize_tensor_input(given, shape); it.allocate_tensors()"


def start():
    modules = ("tflite_numpy", "litert_numpy", GOOGLE)
    programs = (PROGRAM.format(module=each, model=str(FACES)) for each in modules)
    *layers, theirs = take_turns(*map(first_result, programs))
    for name, ours in zip(modules, layers, strict=False):
        show(f"`{name}`: process start to first result, beside ai-edge-litert", ours, theirs, 1.5)


def large_models():
    for mebibytes in (400, 1024):
        with tempfile.TemporaryDirectory() as folder:
            path = str(Path(folder, "large.tflite"))
            # In a child, since this process's peak memory would be that of each later one.
            write = [sys.executable, "-c", WRITE_LARGE, path, str(mebibytes)]
            subprocess.run(write, cwd=ROOT / "examples", check=True)
            modules = ("tflite_numpy", "litert_numpy", GOOGLE)
            programs = (PROGRAM.format(module=each, model=path) for each in modules)
            measures = (process([sys.executable, "-c", each]) for each in programs)
            *layers, theirs = take_turns(*measures, rounds=5)
        for name, ours in zip(modules, layers, strict=False):
            work = f"`{name}`: load and run {mebibytes} MiB of weights, beside ai-edge-litert"
            show(work, ours, theirs, 1.5)
            print(f"| The same, peak memory | | | {ours[0][1] / theirs[0][1]:.2f} | 1.1 |")


def calls():
    import numpy as np
    from ai_edge_litert import interpreter as google

    import litert_numpy
    import tflite_numpy

    sys.path.insert(0, str(ROOT / "examples"))
    import tiny_models

    def prepared(api, content):
        it = api.Interpreter(model_content=content, num_threads=1)
        it.allocate_tensors()
        given, made = it.get_input_details()[0], it.get_output_details()[0]
        x = np.random.default_rng(0).random(given["shape"], np.float32)
        names = {"it": it, "given": given["index"], "made": made["index"]}
        return {**names, "x": x, "shape": given["shape"].tolist()}

    def compare(work, code, content, number, limit):
        apis = (tflite_numpy, litert_numpy, google)
        measures = (statement(code, prepared(api, content), number) for api in apis)
        *layers, theirs = take_turns(*measures, rounds=100)
        for api, ours in zip(apis, layers, strict=False):
            show(f"`{api.__name__}`: {work}, beside ai-edge-litert", ours, theirs, limit)

    tiny = tiny_models.one_operator("ABS")
    compare("set, invoke and get on a tiny model", ROUND_TRIP, tiny, 1000, None)
    bound = tflite_numpy.Interpreter(model_content=tiny)
    for index in (0, 1):
        bound.bind(index, tflite_numpy.aligned_zeros(4))
    pair = take_turns(
        statement("it.invoke()", {"it": bound}, 1000),
        statement(ROUND_TRIP, prepared(google, tiny), 1000),
        rounds=100,
    )
    show("`tflite_numpy`: `invoke()` with bound arrays, beside the same round trip", *pair, 0.5)
    compare(f"`{POSE.stem}`", ROUND_TRIP, POSE.read_bytes(), 1, 1.05)
    for model, content, number in (("tiny", tiny, 50), ("trained", FACES.read_bytes(), 1)):
        for work, code, times, limit in (
            ("`get_tensor_details()`", "it.get_tensor_details()", number, 2),
            ("`get_output_details()`", "it.get_output_details()", 50, 2),
            ("resize to the same shape and allocate", RESIZE, 200, 3),
        ):
            compare(f"{work} on a {model} model", code, content, times, limit)


def main():
    start()
    large_models()
    calls()


if __name__ == "__main__":
    begin()
    main()
