"""Prints each speed as a ratio to a peer's. The two take turns, and the median counts."""

import compileall
import ctypes
import os
import platform
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

import workload
from workload import ROOT, SCRIPTS

ROUNDS = 15
IMPORT = """
import ctypes, time
start = time.perf_counter()
{}
print(time.perf_counter() - start)
"""


def show(work, ours, theirs, limit=None):
    """Each side has a measurement for each round: seconds, or seconds and peak bytes."""

    def text(seconds, peak=None):
        scale, unit = next(
            each for each in [(1e-3, "ms"), (1e-6, "µs"), (0, "ns")] if seconds >= each[0]
        )
        memory = f", {peak / 2**20:.0f} MiB" if peak else ""
        return f"{seconds / (scale or 1e-9):.4g} {unit}{memory}"

    # Taken round by round, a ratio holds even while the machine's speed drifts.
    ratio = statistics.median(one[0] / other[0] for one, other in zip(ours, theirs, strict=True))
    ours, theirs = (map(statistics.median, zip(*side, strict=True)) for side in (ours, theirs))
    verdict = "" if limit is None else f"{limit}{'' if ratio <= limit else ' (missed)'}"
    print(f"| {work} | {text(*ours)} | {text(*theirs)} | {ratio:.2f} | {verdict} |", flush=True)


def take_turns(*measures, rounds=ROUNDS):
    results = [[measure() for measure in measures] for _ in range(rounds)]
    return list(zip(*results, strict=True))


def process(command, remove=None):
    def measure():
        if remove:
            shutil.rmtree(remove, ignore_errors=True)
        start = time.perf_counter()
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode not in (0, 1):
            sys.exit(f"{command[:2]} failed with status {child.returncode}")
        return time.perf_counter() - start, usage.ru_maxrss * (
            1 if sys.platform == "darwin" else 1024
        )

    return measure


def importing(statement, folder):
    command = [sys.executable, "-c", IMPORT.format(statement)]
    return lambda: (float(subprocess.check_output(command, cwd=folder)),)


def statement(code, names, number=20000):
    timer = timeit.Timer(code, globals=names)
    return lambda: (timer.timeit(number) / number,)


def generator(folder):
    release = workload.newest_fetched()
    headers, package = workload.headers_of(release), folder / "ours"
    larger = workload.multiplied(release, 10, folder / "larger")
    ours, theirs, tenfold, diff = take_turns(
        process(headers.ours(package), remove=package),
        process(headers.ctypesgen(folder / "theirs")),
        process(larger.ours(package), remove=package),
        process([SCRIPTS / "tflite-bindgen", "diff", "litert-2.1.0", "litert-2.2.0"]),
    )
    show(f"`generate` on the {release.name} headers, beside ctypesgen", ours, theirs, 0.6)
    show("Ten times the headers, beside once", tenfold, ours, 11)
    show("`diff litert-2.1.0 litert-2.2.0`, beside ctypesgen's generation", diff, theirs, 0.3)
    compileall.compile_file(folder / "theirs.py", quiet=1)
    bare, used, everything, theirs = take_turns(
        importing("import tensorflowlite", folder),
        importing("from tensorflowlite import TfLiteInterpreterInvoke, TfLiteTensor", folder),
        importing("from tensorflowlite import *", folder),
        importing("import theirs", folder),
    )
    show("`import tensorflowlite`, beside ctypesgen's module", bare, theirs, 0.5)
    show("The same, and getting a function and `TfLiteTensor`", used, theirs)
    show("The same, and getting every name", everything, theirs)


def calls():
    import tensorflowlite as tfl

    class Dims(ctypes.Structure):
        _fields_ = (("size", ctypes.c_int),)

    class Tensor(ctypes.Structure):
        _fields_ = (
            ("type", ctypes.c_int),
            ("data", ctypes.c_void_p),
            ("dims", ctypes.POINTER(Dims)),
            ("params", ctypes.c_int * 2),
            ("allocation_type", ctypes.c_int),
            ("bytes", ctypes.c_size_t),
        )

    library = ctypes.CDLL(tfl.load().path)
    scalar, count = (
        library.TfLiteIntArrayGetSizeInBytes,
        library.TfLiteInterpreterGetInputTensorCount,
    )
    scalar.argtypes, scalar.restype = [ctypes.c_int], ctypes.c_size_t
    count.argtypes, count.restype = [ctypes.c_void_p], ctypes.c_int
    model = tfl.TfLiteModelCreateFromFile(ROOT / "build/models/face_detection_short_range.tflite")
    handle = tfl.TfLiteInterpreterCreate(model, None)
    tensor = tfl.TfLiteInterpreterGetInputTensor(handle, 0)
    ours = {
        "scalar": tfl.TfLiteIntArrayGetSizeInBytes,
        "count": tfl.TfLiteInterpreterGetInputTensorCount,
        "handle": handle,
        "tensor": tensor,
    }
    theirs = {
        "scalar": scalar,
        "count": count,
        "handle": ctypes.c_void_p(handle.address),
        "tensor": Tensor.from_address(tensor.address),
    }
    for work, code, by_hand, limit in [
        ("A call with a scalar", "scalar(4)", None, 1.3),
        ("A call with a handle", "count(handle)", None, 2),
        ("Reading a number field", "tensor.bytes", None, None),
        ("Reading an enum field", "tensor.type", None, 3),
        ("Reading a pointer field", "tensor.dims.size", "tensor.dims.contents.size", 5),
    ]:
        pair = statement(code, ours), statement(by_hand or code, theirs)
        show(f"{work}, beside hand-written ctypes", *take_turns(*pair, rounds=100), limit)


def inference():
    import numpy as np
    from ai_edge_litert.interpreter import Interpreter as Google

    from tflite_numpy import Interpreter, aligned_zeros

    sys.path.insert(0, str(ROOT / "examples"))
    import tiny_models

    def round_trip(kind, number, **model):
        interpreter = kind(num_threads=1, **model)
        interpreter.allocate_tensors()
        given, result = interpreter.get_input_details()[0], interpreter.get_output_details()[0]
        x = np.random.default_rng(0).random(given["shape"], np.float32)
        code = f"it.set_tensor({given['index']}, x); it.invoke(); it.get_tensor({result['index']})"
        return statement(code, {"it": interpreter, "x": x}, number)

    tiny = tiny_models.one_operator("ABS")
    bound = Interpreter(model_content=tiny)
    for index in (0, 1):
        bound.bind(index, aligned_zeros(4))
    ours, zero_copy, theirs = take_turns(
        round_trip(Interpreter, 10000, model_content=tiny),
        statement("it.invoke()", {"it": bound}, 10000),
        round_trip(Google, 10000, model_content=tiny),
        rounds=100,
    )
    show("Set, invoke and get on a tiny model, beside ai-edge-litert", ours, theirs, 1.0)
    show("`invoke()` with bound arrays, beside the same round trip", zero_copy, theirs, 0.5)
    pose = str(ROOT / "build/models/pose_landmark_full.tflite")
    pair = (round_trip(kind, 2, model_path=pose) for kind in (Interpreter, Google))
    show("`pose_landmark_full`, beside ai-edge-litert", *take_turns(*pair, rounds=100), 1.05)


if __name__ == "__main__":
    print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores\n")
    print("| Work | Ours | Peer | Ratio | At most |\n|---|---|---|---|---|")
    # As pip does on installing, which the peers have had.
    for source in ("generator", "generated", "runtime"):
        compileall.compile_dir(ROOT / source, quiet=1)
    # Processes come first: a child's peak memory starts at its parent's.
    with tempfile.TemporaryDirectory() as scratch:
        generator(Path(scratch))
    calls()
    inference()
