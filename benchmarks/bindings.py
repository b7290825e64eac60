"""Times importing a generated package, its calls and its fields, beside other bindings."""

import compileall
import ctypes
import subprocess
import sys
import tempfile
from pathlib import Path

import workload
from timing import begin, show, statement, take_turns
from workload import ROOT

IMPORT = """
import ctypes, time
start = time.perf_counter()
{}
print(time.perf_counter() - start)
"""
CDEF = """
struct Dims { int size; };
struct Tensor {
    int type; void *data; struct Dims *dims; int params[2]; int allocation_type; size_t bytes;
};
size_t TfLiteIntArrayGetSizeInBytes(int);
int TfLiteInterpreterGetInputTensorCount(struct Interpreter *);
"""


def importing(statement, folder):
    command = [sys.executable, "-c", IMPORT.format(statement)]
    return lambda: (float(subprocess.check_output(command, cwd=folder)),)


def imports(folder):
    headers = workload.headers_of(workload.newest_fetched())
    subprocess.run(headers.ctypesgen(folder / "theirs"), capture_output=True, check=True)
    compileall.compile_file(folder / "theirs.py", quiet=1)
    bare, used, everything, theirs = take_turns(
        importing("import tensorflowlite", folder),
        importing("from tensorflowlite import TfLiteInterpreterInvoke, TfLiteTensor", folder),
        importing("from tensorflowlite import *", folder),
        importing("import theirs", folder),
    )
    show("`import tensorflowlite`, beside ctypesgen's module", bare, theirs, 0.5)
    show("The same, and getting a function and `TfLiteTensor`", used, theirs, 0.7)
    show("The same, and getting every name", everything, theirs, 1.2)


def through_cffi(path, handle, tensor):
    """Return the same names as `calls` has, in cffi's ABI mode, which needs no compiler either."""
    import cffi

    ffi = cffi.FFI()
    ffi.cdef(CDEF)
    library = ffi.dlopen(path)
    return {
        "library": library,  # which closes when it is collected
        "scalar": library.TfLiteIntArrayGetSizeInBytes,
        "count": library.TfLiteInterpreterGetInputTensorCount,
        "handle": ffi.cast("struct Interpreter *", int(handle)),
        "tensor": ffi.cast("struct Tensor *", int(tensor)),
    }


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
    cffis = through_cffi(tfl.load().path, handle, tensor)
    for work, code, by_hand, limit in [
        ("A call with a scalar", "scalar(4)", None, 1.3),
        ("A call with a handle", "count(handle)", None, 2.2),
        ("Reading a number field", "tensor.bytes", None, None),
        ("Reading an enum field", "tensor.type", None, 3),
        ("Reading a pointer field", "tensor.dims.size", "tensor.dims.contents.size", 5),
    ]:
        sides = [(code, ours), (by_hand or code, theirs), (code, cffis)]
        assert len({eval(*side) for side in sides}) == 1
        mine, by_ctypes, by_cffi = take_turns(*(statement(*side) for side in sides), rounds=100)
        show(f"{work}, beside hand-written ctypes", mine, by_ctypes, limit)
        show(f"{work}, beside cffi", mine, by_cffi)


def main():
    with tempfile.TemporaryDirectory() as scratch:
        imports(Path(scratch))
    calls()


if __name__ == "__main__":
    begin()
    main()
