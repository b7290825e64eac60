"""Mistakes that would end the process or corrupt it, each on the real library in a child."""

import pytest

import forking
import libraries
from tflite_bindgen.presets.ledger import unapplied
from tflite_bindgen.releases.catalog import Catalog
from tflite_bindgen.surface.surface import Surface
from toolkit import ROOT

PRELUDE = """
import gc, pytest, tiny_models
from pytest import raises
from tensorflowlite import *

def interpreter_for(content=tiny_models.add(), options=None):
    return TfLiteInterpreterCreate(TfLiteModelCreate(content, len(content)), options)

def allocated():
    interpreter = interpreter_for()
    TfLiteInterpreterAllocateTensors(interpreter)
    return interpreter, TfLiteInterpreterGetInputTensor(interpreter, 0)

def with_operator(operator, **model):
    options = TfLiteInterpreterOptionsCreate()
    TfLiteInterpreterOptionsAddOperator(options, operator)
    return interpreter_for(tiny_models.one_operator("Custom", **model), options)

def run(interpreter):
    with interpreter:
        churn = gc.collect(), [bytearray(b"\\xff" * size) for size in range(1, 2000)]
        assert TfLiteInterpreterAllocateTensors(interpreter) == kTfLiteOk
        assert TfLiteInterpreterInvoke(interpreter) == kTfLiteOk

def operator_that_runs(code=kTfLiteBuiltinCustom):
    operator = TfLiteOperatorCreate(code, "Custom", 1, None)
    TfLiteOperatorSetInvoke(operator, lambda *_: kTfLiteOk)
    return operator

def in_opaque_kernel(prepare, **model):
    operator = operator_that_runs()
    TfLiteOperatorSetPrepare(operator, lambda *given: prepare(*given) or kTfLiteOk)
    run(with_operator(operator, **model))

def with_registration(**callbacks):
    options = TfLiteInterpreterOptionsCreate()
    registration = TfLiteRegistration(invoke=lambda *_: kTfLiteOk, **callbacks)
    TfLiteInterpreterOptionsAddCustomOp(options, "Custom", registration, 1, 1)
    return interpreter_for(tiny_models.one_operator("Custom"), options)

def in_kernel(prepare):
    run(with_registration(prepare=lambda *given: prepare(*given) or kTfLiteOk))

def from_c(record):
    return record.cast(Pointer.calloc(1, record.sizeof()))
"""
ON_EVERY_LIBRARY = {
    "NULL raises where C would follow it": """
        raises((TypeError, ValueError), TfLiteInterpreterInvoke, None)
        raises((TypeError, ValueError), TfLiteTensorData, None)
        raises(TypeError, TfLiteModelCreateFromFile, None)
        raises((ValueError, IncompatibleLibraryError), TfLiteInterpreterModifyGraphWithDelegate,
            interpreter_for(), TfLiteDelegate())
    """,
    "NULL passes where C looks for it": """
        for delete in (TfLiteModelDelete, TfLiteInterpreterDelete, TfLiteInterpreterOptionsDelete,
                       TfLiteXNNPackDelegateDelete):
            delete(None)
        assert TfLiteInterpreterCreate(None, None) is None
        assert TfLiteModelCreate(None, 0) is TfLiteModelCreate(None, 64) is None
        assert TfLiteXNNPackDelegateGetThreadPool(None) is None
        options = TfLiteInterpreterOptionsCreate()
        TfLiteInterpreterOptionsSetErrorReporter(options, None, None)
        TfLiteInterpreterOptionsSetOpResolver(options, None, None, None)
        TfLiteInterpreterOptionsAddBuiltinOp(options, kTfLiteBuiltinSub, None, 1, 1)
        interpreter = interpreter_for(options=options)
        assert TfLiteInterpreterResizeInputTensor(interpreter, 0, None, 0) == kTfLiteOk
        assert TfLiteInterpreterModifyGraphWithDelegate(interpreter, None) != kTfLiteOk
    """,
    "a tensor's shape is not given to another": """
        def prepare(context, node):
            given, made = (context.tensors[side.data[0]] for side in (node.inputs, node.outputs))
            raises(TypeError, context.ResizeTensor, context, made, given.dims)
            raises(TypeError, setattr, made, "dims", given.dims)
        in_kernel(prepare)
    """,
    "a buffer is as long as its count": """
        interpreter, tensor = allocated()
        for copy in (TfLiteTensorCopyFromBuffer, TfLiteTensorCopyToBuffer):
            raises(ValueError, copy, tensor, FloatPointer(3), 16)
            raises(ValueError, copy, tensor, None, 16)
            assert copy(tensor, FloatPointer(4), 16) == kTfLiteOk
            assert copy(tensor, FloatPointer(4), 12) == kTfLiteError
        raises(ValueError, TfLiteInterpreterResizeInputTensor, interpreter, 0, [1, 2], 400)
        raises(ValueError, TfLiteInterpreterResizeInputTensor, interpreter, 0, [1, 2], -1)
        raises(ValueError, TfLiteModelCreate, b"abcd", 1 << 30)
    """,
    "a tensor is allocated before it is copied": """
        tensor = TfLiteInterpreterGetInputTensor(interpreter_for(), 0)
        for copy in (TfLiteTensorCopyFromBuffer, TfLiteTensorCopyToBuffer):
            raises(ValueError, copy, tensor, FloatPointer(4), 16)
            assert copy(TfLiteTensor(), None, 0) == kTfLiteOk
    """,
    "a tensor's dimensions and data end": """
        interpreter, tensor = allocated()
        assert (TfLiteTensorDim(tensor, 0), len(bytes(TfLiteTensorData(tensor)))) == (4, 16)
        for index in (9, 1, -1):
            raises(IndexError, TfLiteTensorDim, tensor, index)
        raises(IndexError, lambda: tensor.data.f[1 << 30])
        raises(IndexError, lambda: FloatPointer.cast(TfLiteTensorData(tensor))[4])
    """,
    "a context's functions are checked": """
        def prepare(context, node):
            output = context.tensors[node.outputs.data[0]]
            raises((TypeError, ValueError), context.ResizeTensor, context, output, None)
            raises((TypeError, ValueError), context.AddTensors, None, 1, None)
            raises(TypeError, context.ResizeTensor, context, output, TfLiteIntArray(data=[4]))
            raises((TypeError, ValueError), context.ReportError, context, "%s %s", 1)
            raises(TypeError, setattr, node, "temporaries", TfLiteIntArray(data=[0]))
            raises(TypeError, context.GetExecutionPlan, context, TfLiteIntArray(size=4))
        in_kernel(prepare)
    """,
    "a context keeps an external one": """
        def prepare(context, node):
            context.SetExternalContext(context, kTfLiteEdgeTpuContext,
                TfLiteExternalContext(type=kTfLiteEdgeTpuContext))
            gc.collect()
            kept = context.GetExternalContext(context, kTfLiteEdgeTpuContext)
            assert kept.type == kTfLiteEdgeTpuContext
        in_kernel(prepare)
    """,
    "an operator's init may raise": """
        freed = []
        raises(ZeroDivisionError, with_registration, init=lambda *_: 1 / 0,
            free=lambda context, data: freed.append(data))
        gc.collect()
        assert not any(freed)
    """,
    "a delegate's init may raise": """
        def prepare(context, delegate):
            kernel = TfLiteRegistration(init=lambda *_: 1 / 0, custom_name="Kernel")
            return context.ReplaceNodeSubsetsWithDelegateKernels(context, kernel,
                TfLiteIntArray(data=[0]), delegate)
        with interpreter_for() as interpreter:
            raises(ZeroDivisionError, TfLiteInterpreterModifyGraphWithDelegate, interpreter,
                TfLiteDelegate(Prepare=prepare))
    """,
    "a resolver's results last": """
        model = tiny_models.ModelBuilder()
        tensors = [model.tensor(str(number), [1]) for number in range(101)]
        for number in range(100):
            model.operator(f"Op{number}", [tensors[number]], [tensors[number + 1]])
        options, ran = TfLiteInterpreterOptionsCreate(), []
        find = lambda data, name, version: TfLiteRegistration(
            invoke=lambda *_: ran.append(name) or kTfLiteOk,
            builtin_code=kTfLiteBuiltinCustom, custom_name=name, version=1)
        TfLiteInterpreterOptionsSetOpResolver(options, None, find, None)
        run(interpreter_for(model.subgraph(tensors[:1], tensors[-1:]).build(), options))
        assert len(set(ran)) == 100
    """,
}
WITH_THE_OPAQUE_API = {
    "NULL passes there too": """
        assert TfLiteOpaqueTensorData(None) is TfLiteOperatorGetUserData(None) is None
        assert TfLiteOpaqueDelegateCreate(None) is TfLiteOpaqueDelegateGetData(None) is None
        assert TfLiteOperatorGetVersion(None) == -1
        for delete in (TfLiteOperatorDelete, TfLiteOpaqueDelegateDelete,
                       TfLiteSignatureRunnerDelete, TfLiteOpaqueTensorBuilderDelete):
            delete(None)
        interpreter, tensor = allocated()
        assert TfLiteInterpreterSetCustomAllocationForTensor(interpreter, 0, None, 0)
        assert TfLiteInterpreterSetBufferHandle(interpreter, None, kTfLiteNullBufferHandle, None)
        assert TfLiteInterpreterGetSignatureRunner(interpreter, b"") is None
        if TfLiteVersion() == b"2.17.1":
            raises(MissingSymbolError, TfLiteInterpreterGetSignatureRunner, interpreter, None)
        else:
            assert TfLiteInterpreterGetSignatureRunner(interpreter, None)
    """,
    "a tensor's index is checked": """
        interpreter, tensor = allocated()
        allocation = TfLiteCustomAllocation(FloatPointer(4, alignment=64), 16)
        for index in (-1, 3, 1 << 30):
            raises(IndexError, TfLiteInterpreterSetCustomAllocationForTensor, interpreter, index,
                allocation, 0)
            raises(IndexError, TfLiteInterpreterEnsureTensorDataIsReadable, interpreter, index)
        outs = IntPointer(1), PointerPointer(1)
        raises(IndexError, TfLiteInterpreterGetBufferHandle, interpreter, -1, *outs)
        assert TfLiteInterpreterGetBufferHandle(interpreter, 3, *outs) == kTfLiteError
        allocation.bytes = 64
        raises(ValueError, TfLiteInterpreterSetCustomAllocationForTensor, interpreter, 0,
            allocation, 0)
        assert len(TfLiteInterpreterInputTensorIndices(interpreter)) == 2
    """,
    "so is each index in a kernel": """
        def prepare(context, node):
            tensor = TfLiteOpaqueNodeGetOutput(context, node, 0)
            assert TfLiteOpaqueNodeGetInput(context, node, 9) is None
            raises(ValueError, TfLiteOpaqueTensorGetStringCount, tensor)
            raises(ValueError, TfLiteOpaqueTensorWriteString, tensor, b"ab", 400)
            raises(ValueError, TfLiteOpaqueNodeSetTemporaries, node, [0], 400)
            raises((TypeError, ValueError), TfLiteOpaqueContextReportError, context, "%s", 1)
            TfLiteOpaqueTensorWriteString(tensor, b"a\\0b", 3)
            text, length = PointerPointer(1), IntPointer(1)
            TfLiteOpaqueTensorGetString(tensor, 0, text, length)
            assert length[0] == 3
            for index in (-1, 2, 1 << 30):
                raises(IndexError, TfLiteOpaqueTensorGetString, tensor, index, text, length)
                raises(IndexError, TfLiteOpaqueTensorDim, tensor, index)
                raises(IndexError, TfLiteOpaqueTensorGetDimSignature, tensor, index, length)
                raises(IndexError, TfLiteOpaqueContextGetOpaqueTensor, context, index)
        in_opaque_kernel(prepare, kind="STRING")
    """,
    "a builder's data becomes the tensor's": """
        def prepare(context, node):
            with TfLiteOpaqueTensorBuilderCreate() as builder:
                TfLiteOpaqueTensorBuilderSetAllocationType(builder, kTfLiteDynamic)
                raises(TypeError, TfLiteOpaqueTensorBuilderSetData, builder, BytePointer(64))
                TfLiteOpaqueTensorBuilderSetData(builder, Pointer.malloc(64))
                raises(TypeError, TfLiteOpaqueTensorBuilderSetQuantization, builder,
                    TfLiteQuantization(kTfLiteAffineQuantization, TfLiteAffineQuantization()))
                TfLiteOpaqueTensorBuilderSetQuantization(builder, TfLiteQuantization(
                    kTfLiteAffineQuantization, from_c(TfLiteAffineQuantization)))
                return TfLiteOpaqueContextAddTensor(context, builder, None)
        in_opaque_kernel(prepare)
    """,
    "a delegate's operator is freed once on each path": """
        def through_the_opaque_api(context, delegate, *data):
            return TfLiteOpaqueContextReplaceNodeSubsetsWithDelegateKernels(
                TfLiteOpaqueContext.cast(context), operator_that_runs(kTfLiteBuiltinDelegate),
                TfLiteIntArray(data=[0]), delegate)
        def through_the_context(context, delegate, *data):
            context = TfLiteContext.cast(context)
            kernel = TfLiteRegistration(
                registration_external=operator_that_runs(kTfLiteBuiltinDelegate))
            return context.ReplaceNodeSubsetsWithDelegateKernels(context, kernel,
                TfLiteIntArray(data=[0]), delegate)
        for prepare in (through_the_opaque_api, through_the_context):
            for delegate in (TfLiteDelegate(Prepare=prepare),
                    TfLiteOpaqueDelegateCreate(TfLiteOpaqueDelegateBuilder(Prepare=prepare))):
                options = TfLiteInterpreterOptionsCreate()
                TfLiteInterpreterOptionsAddDelegate(options, delegate)
                run(interpreter_for(options=options))
    """,
    "an operator's user data is kept": """
        data = TfLiteOperatorGetUserData(
            TfLiteOperatorCreate(kTfLiteBuiltinCustom, "Custom", 1, IntPointer([7])))
        gc.collect()
        assert IntPointer.cast(data)[0] == 7
    """,
}
WITH_THE_ALLOCATORS = {
    "a tensor's parts are freed once": """
        tensor, dims = TfLiteTensor(), TfLiteIntArrayCreate(2)
        tensor.dims = dims
        TfLiteTensorFree(tensor)
        raises(ClosedError, lambda: dims.size)
        target = TfLiteTensor(dims=TfLiteIntArrayCreate(1))
        TfLiteTensorCopy(TfLiteTensor(dims=TfLiteIntArray(data=[3, 4])), target)
        assert list(target.dims.data) == [3, 4]
        TfLiteTensorFree(target), TfLiteTensorFree(None)
        sparsity = from_c(TfLiteSparsity)
        sparsity.block_map = TfLiteIntArrayCreate(2)
        TfLiteSparsityFree(sparsity)
        raises(ClosedError, TfLiteSparsityFree, sparsity)
    """,
    "C may not free Python's memory": """
        raises(TypeError, TfLiteTensorFree, TfLiteTensor(dims=TfLiteIntArray(size=2)))
        raises(TypeError, TfLiteTensorCopy, TfLiteTensor(),
            TfLiteTensor(dims=TfLiteIntArray(size=2)))
        raises(TypeError, TfLiteSparsityFree, TfLiteSparsity())
        raises(ValueError, TfLiteQuantizationFree, TfLiteQuantization(kTfLiteAffineQuantization))
        tensor = TfLiteTensor(allocation_type=kTfLiteDynamic)
        tensor.data.raw = BytePointer(8)
        raises(TypeError, TfLiteTensorDataFree, tensor)
        raises(TypeError, TfLiteTensorRealloc, 64, tensor)
    """,
    "a reset tensor takes a dynamic buffer, and borrows any other": """
        def reset(buffer, kind):
            TfLiteTensorReset(kTfLiteInt8, "t", TfLiteIntArrayCreate(0), TfLiteQuantizationParams(),
                buffer, 8, kind, None, False, tensor)
        tensor = TfLiteTensor()
        raises(TypeError, reset, BytePointer(8), kTfLiteDynamic)
        raises(ValueError, reset, BytePointer(4), kTfLiteMmapRo)
        reset(BytePointer(8), kTfLiteMmapRo)
        reset(Pointer.malloc(8), kTfLiteDynamic)
        TfLiteTensorRealloc(1 << 20, tensor)
        TfLiteTensorFree(tensor)
    """,
    "a refusal says what would do": """
        interpreter = interpreter_for()
        with raises(IndexError, match="is -1, but it must be at least 0 and below 2147483648"):
            TfLiteInterpreterGetBufferHandle(interpreter, -1, IntPointer(1), PointerPointer(1))
        with raises(TypeError, match="pass an IntPointer, or an array of int"):
            TfLiteInterpreterResizeInputTensor(interpreter, 0, FloatPointer(1), 1)
    """,
    "a tensor's quantization must have its parameters": """
        tensor = TfLiteTensor(quantization=TfLiteQuantization(kTfLiteAffineQuantization))
        raises(ValueError, TfLiteTensorClone, tensor)
        raises(ValueError, TfLiteTensorReset, kTfLiteInt8, None, None, TfLiteQuantizationParams(),
            None, 0, kTfLiteMemNone, None, False, tensor)
    """,
    "an input that is reset without a shape can be resized": """
        interpreter = interpreter_for()
        tensor = TfLiteInterpreterGetInputTensor(interpreter, 0)
        shape = list(tensor.dims.data)
        TfLiteTensorReset(tensor.type, None, None, TfLiteQuantizationParams(), None, 0,
            kTfLiteArenaRw, None, False, tensor)
        assert TfLiteTensorNumDims(tensor) == -1
        TfLiteInterpreterResizeInputTensor(interpreter, 0, shape, len(shape))
        run(interpreter)
    """,
    "a delegate's failed init stops the graph's change": """
        def prepare(context, delegate):
            kernel = TfLiteRegistration(init=lambda *_: 1 / 0)
            raises(ZeroDivisionError, context.ReplaceNodeSubsetsWithDelegateKernels, context,
                kernel, TfLiteIntArray(data=[0]), delegate)
            return kTfLiteError
        options, messages = TfLiteInterpreterOptionsCreate(), []
        TfLiteInterpreterOptionsSetErrorReporter(options,
            lambda data, template, values: messages.append(values.format(template)), None)
        TfLiteInterpreterOptionsAddDelegate(options, TfLiteDelegate(Prepare=prepare))
        assert interpreter_for(options=options) is None
        assert "Failed to initialize kernel." in messages
    """,
    "a clone keeps what it shares": """
        clone = TfLiteTensorClone(allocated()[1])
        gc.collect()
        assert clone.name == b"x0"
        TfLiteTensorFree(clone)
    """,
    "a node's temporaries are freed once": """
        def prepare(context, node):
            TfLiteIntArrayFree(node.temporaries)
            node.temporaries = TfLiteIntArrayCreate(0)
        in_kernel(prepare)
    """,
}
CASES = ON_EVERY_LIBRARY | WITH_THE_OPAQUE_API | WITH_THE_ALLOCATORS
ON_OLD_LIBRARIES = [(version, case) for version in libraries.OLD for case in ON_EVERY_LIBRARY]
ON_OLD_LIBRARIES += [("2.17.1", case) for case in WITH_THE_OPAQUE_API]


@pytest.fixture(scope="module")
def check():
    with forking.checking(PRELUDE, CASES, PYTHONMALLOC="debug") as check:
        yield check


@pytest.mark.parametrize("case", CASES)
def test(check, case):
    check(case)


@pytest.mark.matrix
@pytest.mark.parametrize(("version", "case"), ON_OLD_LIBRARIES)
def test_an_old_library(check, version, case):
    check(case, TENSORFLOWLITE_LIBRARY=libraries.library(version))


def test_every_pointer_of_every_release_has_a_contract():
    catalog = Catalog()
    every = [
        Surface(api, catalog.preset).contracts
        for release in catalog.all()
        for api in release.recording().values()
    ]
    for contracts in every:
        found = contracts.at | contracts.of_record
        assert {name: each.gaps for name, each in found.items() if each.gaps} == {}
    short = unapplied([contracts.ledger for contracts in every])
    assert [str(each) for each in short if not each.applies_elsewhere] == []
    report = (ROOT / "generated" / "tensorflowlite" / "REPORT.md").read_text()
    assert "## Pointers without a contract\n\nNone.\n" in report
    assert "does not apply" not in report
