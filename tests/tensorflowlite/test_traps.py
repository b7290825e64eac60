"""The traps of the real runtime, each in a process of its own."""

import pytest

import forking
from toolkit import python

PRELUDE = """
import gc, numpy as np, pytest, tiny_models
from tensorflowlite import *

def interpreter_for(content, *operators, delegate=None):
    with (TfLiteInterpreterOptionsCreate() as options,
          TfLiteModelCreate(bytearray(content), len(content)) as model):
        for operator in operators:
            TfLiteInterpreterOptionsAddOperator(options, operator)
        if delegate:
            TfLiteInterpreterOptionsAddDelegate(options, delegate)
        return TfLiteInterpreterCreate(model, options)

def custom(invoke, name="Custom"):
    operator = TfLiteOperatorCreate(kTfLiteBuiltinCustom, "".join(name), 1, None)
    TfLiteOperatorSetInvoke(operator, invoke)
    return operator

def churn():
    gc.collect()
    return [bytearray(b"\\xff" * size) for size in range(1, 2000)]
"""


@pytest.fixture(scope="module")
def trap():
    with forking.after(PRELUDE, PYTHONMALLOC="debug") as run:
        yield run


def test_a_raising_callback_stops_the_graph(trap):
    code = """
        model = tiny_models.ModelBuilder()
        a, b, c = (model.tensor(name, [1]) for name in "abc")
        model.operator("First", [a], [b])
        model.operator("Second", [b], [c])
        first = custom(lambda *_: 1 / 0, "First")
        second = custom(lambda *_: print("ran") or 0, "Second")
        interpreter = interpreter_for(model.subgraph([a], [c]).build(), first, second)
        TfLiteInterpreterAllocateTensors(interpreter)
        for _ in range(50):
            pytest.raises(ZeroDivisionError, TfLiteInterpreterInvoke, interpreter)
    """
    assert trap(code) == ""


def test_callbacks_names_and_buffers_outlive_their_variables(trap):
    code = """
        operator = custom(lambda *_: print("ran") or kTfLiteOk)
        junk = churn()
        print(TfLiteOperatorGetCustomName(operator))
        interpreter = interpreter_for(tiny_models.one_operator("Custom"), operator)
        TfLiteOperatorDelete(operator)
        junk = churn()
        TfLiteInterpreterAllocateTensors(interpreter), TfLiteInterpreterInvoke(interpreter)
        print(TfLiteInterpreterGetInputTensor(interpreter, 0).name)
    """
    assert trap(code) == "b'Custom'\nran\nb'x0'\n"


def test_a_resolver_returns_a_record_pointer(trap):
    code = """
        content, options = tiny_models.one_operator("Custom"), TfLiteInterpreterOptionsCreate()
        find = lambda data, name, version: TfLiteRegistration(
            invoke=lambda *_: print(name) or kTfLiteOk,
            builtin_code=kTfLiteBuiltinCustom, custom_name=name, version=1)
        TfLiteInterpreterOptionsSetOpResolver(options, None, find, None)
        interpreter = TfLiteInterpreterCreate(TfLiteModelCreate(content, len(content)), options)
        del options, find
        junk = churn()
        TfLiteInterpreterAllocateTensors(interpreter), TfLiteInterpreterInvoke(interpreter)
    """
    assert trap(code) == "b'Custom'\n"


def test_what_would_crash_the_runtime_is_refused(trap):
    code = """
        options = TfLiteInterpreterOptionsCreate()
        nameless = TfLiteOperatorCreate(kTfLiteBuiltinAdd, None, 1, None)
        print(pytest.raises(ValueError, TfLiteInterpreterOptionsAddOperator, options,
            nameless).value)
        print(pytest.raises(ValueError, TfLiteInterpreterOptionsSetTelemetryProfiler, options,
            TfLiteTelemetryProfilerStruct()).value)
        interpreter = interpreter_for(tiny_models.add())
        for index in (-1, 2, 10**8):
            pytest.raises(IndexError, TfLiteInterpreterGetInputTensor, interpreter, index)
            pytest.raises(IndexError, TfLiteInterpreterGetOutputTensor, interpreter, index)
            pytest.raises(IndexError, TfLiteInterpreterResizeInputTensor, interpreter, index,
                [1], 1)
        assert TfLiteInterpreterGetTensor(interpreter, 10**8) is None
    """
    name, slot = trap(code).splitlines()
    assert "TfLiteOperatorGetCustomName(registration) must not be NULL" in name
    assert "profiler.ReportTelemetryEvent must not be NULL" in slot


def test_the_runtime_owns_a_delegates_kernel_and_init_gets_its_parameters(trap):
    code = """
        def init(context, buffer, length):
            print(length, list(TfLiteOpaqueDelegateParams.cast(buffer).nodes_to_replace.data))

        def prepare(context, delegate, data):
            with TfLiteOperatorCreate(kTfLiteBuiltinDelegate, "Kernel", 1, None) as kernel:
                TfLiteOperatorSetInit(kernel, init)
                TfLiteOperatorSetInvoke(kernel, lambda *_: print("ran") or kTfLiteOk)
                status = TfLiteOpaqueContextReplaceNodeSubsetsWithDelegateKernels(context,
                    kernel, TfLiteIntArray(data=[0]), delegate)
                TfLiteOperatorDelete(kernel)
            return status

        delegate = TfLiteOpaqueDelegateCreate(TfLiteOpaqueDelegateBuilder(Prepare=prepare))
        with interpreter_for(tiny_models.add(), delegate=delegate) as interpreter:
            junk = churn()
            TfLiteInterpreterAllocateTensors(interpreter), TfLiteInterpreterInvoke(interpreter)
    """
    assert trap(code) == "0 [0]\nran\n"


def test_an_operators_options_arrive_whole(trap):
    code = """
        operator = custom(lambda *_: kTfLiteOk)
        TfLiteOperatorSetInit(operator, lambda context, buffer, length: print(bytes(buffer)))
        interpreter_for(tiny_models.one_operator("Custom", options=b"a\\0b"), operator)
    """
    assert trap(code) == "b'a\\x00b'\n"


def test_custom_allocations_are_kept_and_checked_where_the_runtime_checks(trap):
    code = """
        interpreter = interpreter_for(tiny_models.add())
        def allocate(data, size):
            return TfLiteInterpreterSetCustomAllocationForTensor(interpreter, 0,
                TfLiteCustomAllocation(data, size), 0).name
        print(allocate(FloatPointer(1, alignment=64), 4),
              TfLiteInterpreterAllocateTensors(interpreter).name)
        print(allocate(FloatPointer([1, 2, 3, 4], alignment=64), 16))
        print(allocate(FloatPointer(8, alignment=64).getPointer(1), 16))
        junk = churn()
        print(TfLiteInterpreterGetInputTensor(interpreter, 0).data.f[:4])
    """
    assert trap(code) == "kTfLiteOk kTfLiteError\nkTfLiteOk\nkTfLiteError\n[1.0, 2.0, 3.0, 4.0]\n"


def test_the_error_reporters_message_can_be_formatted(trap):
    code = """
        report = lambda data, template, arguments: print(data == 42, arguments.format(template))
        print(TfLiteModelCreateFromFileWithErrorReporter("/no/such.tflite", report, 42))
    """
    assert trap(code).startswith("True Could not open '/no/such.tflite'")


def test_views_after_deletion_raise_and_arrays_stay_valid(trap):
    code = """
        delegate = TfLiteXNNPackDelegateCreate(TfLiteXNNPackDelegateOptionsDefault())
        interpreter = interpreter_for(tiny_models.add(), delegate=delegate)
        TfLiteInterpreterAllocateTensors(interpreter)
        tensor = TfLiteInterpreterGetInputTensor(interpreter, 0)
        dims, data, array = tensor.dims, TfLiteTensorData(tensor), tensor.data.f.asNumpy(4)
        array[:] = 3
        TfLiteInterpreterDelete(interpreter)
        for use in (lambda: tensor.bytes, lambda: dims.size, lambda: bytes(data),
            lambda: TfLiteInterpreterInvoke(interpreter)):
            pytest.raises(ClosedError, use)
        junk = churn()
        print(array)
    """
    assert trap(code) == "[3. 3. 3. 3.]\n"


def test_hundreds_of_cycles_leave_memory_flat():
    code = """
        import gc, custom_operator, heap, tiny_models
        from tensorflowlite import Pointer
        content = tiny_models.one_operator("Scale")
        for cycles in (200, 500):
            for _ in range(cycles):
                assert custom_operator.scale(content, 2, [1, 2, 3, 4]) == [2, 4, 6, 8]
            print(heap.bytes_in_use(), Pointer.totalCount(), len(gc.get_objects()))
    """
    printed = python(code, PYTHONMALLOC="malloc")
    before, after = (list(map(int, line.split())) for line in printed.splitlines())
    assert after[0] - before[0] < 500 * 100
    assert after[1] == before[1]
    assert after[2] - before[2] < 100


def test_collecting_a_handle_imports_nothing():
    # Before Python 3.12, that would break an import which the collection interrupts.
    code = """
        import gc, importlib
        from tensorflowlite import Pointer, TfLiteInterpreterOptionsCreate

        cycle = [TfLiteInterpreterOptionsCreate()]
        cycle.append(cycle)
        real, imported, before = importlib.import_module, [], Pointer.totalCount()
        importlib.import_module = lambda name: imported.append(name) or real(name)
        del cycle
        gc.collect()
        print(before - Pointer.totalCount(), imported)
    """
    assert python(code) == "1 []\n"
