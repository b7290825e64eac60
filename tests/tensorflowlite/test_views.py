"""Memory that the real library moves or frees while its owner lives, each case in a child."""

import pytest

import forking
import libraries
import pairs
from toolkit import bind, litert_library, python

PRELUDE = """
import ctypes, gc, tflite_pairs
from pytest import raises
from tensorflowlite import *
from tflite_world import ints

Allocate, Invoke = TfLiteInterpreterAllocateTensors, TfLiteInterpreterInvoke
Input, Output = TfLiteInterpreterGetInputTensor, TfLiteInterpreterGetOutputTensor
Resize = TfLiteInterpreterResizeInputTensor

def interpreter_for(scene="static", options=None):
    content = tflite_pairs.model_of(scene)
    return TfLiteInterpreterCreate(TfLiteModelCreate(content, len(content)), options)

def allocated(scene="static"):
    assert Allocate(interpreter := interpreter_for(scene)) == kTfLiteOk
    return interpreter

def closed(*views):
    for view in views:
        raises(ClosedError, bytes, view)

def out(cls, getter, *arguments, count=False):
    place = PointerPointer(1)
    assert getter(*arguments, place, *[IntPointer(1)] * count) == kTfLiteOk
    return place.get(cls)

def succeeding(function):
    return lambda *given: function(*given[:2]) or kTfLiteOk

def in_kernel(prepare=lambda *_: None, invoke=lambda *_: None, runs=1):
    options = TfLiteInterpreterOptionsCreate()
    kernel = TfLiteRegistration(prepare=succeeding(prepare), invoke=succeeding(invoke))
    TfLiteInterpreterOptionsAddCustomOp(options, "Custom", kernel, 1, 1)
    assert Allocate(interpreter := interpreter_for("invoke", options)) == kTfLiteOk
    for _ in range(runs):
        assert Invoke(interpreter) == kTfLiteOk
    return interpreter

def opaque(function):
    return lambda context, node: function(
        TfLiteOpaqueContext.cast(context), TfLiteOpaqueNode.cast(node))

def in_delegate(prepare, scene="static"):
    in_main = lambda context, delegate: context.tensors_size > 1 and prepare(context, delegate)
    delegate = TfLiteDelegate(Prepare=succeeding(in_main))
    assert TfLiteInterpreterModifyGraphWithDelegate(interpreter_for(scene), delegate) == kTfLiteOk
"""
ON_EVERY_LIBRARY = {
    "a resize closes data and shape, but not the tensor": """
        tensor = Input(interpreter := allocated(), 0)
        views = tensor.data.f, tensor.dims, tensor.dims.data, TfLiteTensorData(tensor)
        Resize(interpreter, 0, [1 << 20], 1)
        closed(*views)
        Allocate(interpreter)
        assert list(tensor.dims.data) == [len(tensor.data.f)] == [1 << 20]
    """,
    "an array stops a resize, which does nothing": """
        tensor = Input(interpreter := allocated(), 0)
        for hold in (lambda: tensor.data.f.asNumpy()[1:], lambda: tensor.dims.data.asBuffer(),
                     lambda: TfLiteTensorData(tensor).asByteBuffer()):
            array = hold()
            raises(BufferError, Resize, interpreter, 0, [8], 1)
            assert tensor.bytes == 16 and Invoke(interpreter) == kTfLiteOk
            del array
        assert Resize(interpreter, 0, [8], 1) == kTfLiteOk
    """,
    "another interpreter's array stops nothing": """
        array = Input(allocated(), 0).data.f.asNumpy()
        assert Resize(allocated(), 0, [8], 1) == kTfLiteOk
    """,
    "arrays on static tensors are kept across runs": """
        interpreter = allocated()
        x, y, z = (each.data.f.asNumpy() for each in
            (Input(interpreter, 0), Input(interpreter, 1), Output(interpreter, 0)))
        shape = Output(interpreter, 0).dims.data.asNumpy()
        for number in range(3):
            x[:], y[:] = [1, 2, 3, 4], number
            assert Invoke(interpreter) == kTfLiteOk
            assert list(z - number) == [1, 2, 3, 4] and list(shape) == [4]
    """,
    "a run closes what a dynamic tensor moves": """
        interpreter = allocated("dynamic")
        repeats, output = Input(interpreter, 1), Output(interpreter, 0)
        repeats.data.i32[0] = 1
        Invoke(interpreter)
        views = output.data.f, output.dims
        repeats.data.i32[0] = 1 << 20
        Invoke(interpreter)
        closed(*views)
        assert len(output.data.f) == 4 << 20
    """,
    "a run that had to move an array's memory says so": """
        interpreter = allocated("dynamic")
        repeats = Input(interpreter, 1).data.i32.asNumpy()
        repeats[0], before = 1 << 20, repeats.ctypes.data
        try:
            Invoke(interpreter)
        except BufferError as error:
            assert "must not be used again" in str(error)
        else:
            assert int(Input(interpreter, 1).data.i32) == before
    """,
    "a tensor is closed only if the tensors moved": """
        few, many = interpreter_for(), interpreter_for("new")
        kept, moved = Input(few, 0), Input(many, 0)
        before, union = int(moved), moved.data
        Allocate(few), Allocate(many)
        assert kept == Input(few, 0) and len(kept.data.f) == 4
        if int(Input(many, 0)) != before:
            closed(moved, union)
    """,
    "a delegate closes the arena's views": """
        data = Output(interpreter := allocated(), 0).data.f
        delegate, array = TfLiteXNNPackDelegateCreate(None), data.asNumpy()
        raises(BufferError, TfLiteInterpreterModifyGraphWithDelegate, interpreter, delegate)
        del array
        assert TfLiteInterpreterModifyGraphWithDelegate(interpreter, delegate) == kTfLiteOk
        closed(data)
    """,
    "a kernel resizes its output while it reads its input": """
        def invoke(context, node):
            given, made = context.tensors[0], context.tensors[6]
            array, shape, dims = given.data.f.asNumpy(), given.dims.data.asNumpy(), made.dims
            assert context.ResizeTensor(context, made, ints(4)) == kTfLiteOk
            closed(dims)
            made.data.f.asNumpy()[:] = array
        in_kernel(invoke=invoke, runs=3)
    """,
    "a kernel's array stops its resize": """
        def invoke(context, node):
            array, size = context.tensors[6].data.f.asNumpy(), ints(8)
            error = raises(BufferError, context.ResizeTensor, context, context.tensors[6], size)
            assert "TfLiteContext.ResizeTensor" in str(error.value)
            assert size.size == 1 and context.tensors[6].bytes == 16
        in_kernel(invoke=invoke)
    """,
    "adding tensors closes them only if they moved": """
        def prepare(context, node):
            tensor = context.tensors[0]
            context.AddTensors(context, 1, None)
            assert tensor.bytes == 16
            context.AddTensors(context, 1000, None)
            closed(tensor)
            assert context.tensors[0].bytes == 16
        in_kernel(prepare)
    """,
    "a second plan or preview closes the first": """
        def prepare(context, delegate):
            plan = lambda: out(TfLiteIntArray, context.GetExecutionPlan, context)
            first, second = plan(), plan()
            closed(first)
            array = second.data.asNumpy()
            raises(BufferError, plan)
            preview = lambda: out(TfLiteDelegateParams, context.PreviewDelegatePartitioning,
                context, second, count=True)
            nodes = (partition := preview()).nodes_to_replace
            assert list(preview().nodes_to_replace.data) == list(array) == [0, 1]
            closed(partition, nodes)
        in_delegate(prepare)
    """,
    "replacing nodes closes them only if they moved": """
        def prepare(context, delegate):
            def node():
                context.GetNodeAndRegistration(context, 1, place := PointerPointer(1),
                    PointerPointer(1))
                return place.get(TfLiteNode)
            before = int(first := node())
            inputs = first.inputs.data.asNumpy()
            context.ReplaceNodeSubsetsWithDelegateKernels(context, TfLiteRegistration(),
                TfLiteIntArray(data=[0]), delegate)
            assert bool(first) == (int(node()) == before)
        in_delegate(prepare), in_delegate(prepare, "new")
    """,
    "a kernel cannot write to a constant": """
        def prepare(context, node):
            raises(TypeError, context.tensors[3].data.f.put, 1.0)
        in_kernel(prepare)
    """,
    "a profiling string does not pile up": """
        kernel = TfLiteRegistration(profiling_string=lambda *_: "x" * 10000)
        def describe(count):
            for _ in range(count):
                kernel.profiling_string(TfLiteContext(), TfLiteNode())
            gc.collect()
            return len(gc.get_objects())
        assert -describe(100) + describe(1000) < 100
    """,
}
WITH_THE_OPAQUE_API = {
    "a constant is read-only, and is kept across anything": """
        tensor = TfLiteInterpreterGetTensor(interpreter := interpreter_for(), 3)
        views = tensor.data.f, FloatPointer.cast(TfLiteTensorData(tensor))
        arrays = [each.asNumpy() for each in (*views, tensor.dims.data)]
        for view, array in zip(views, arrays):
            raises(TypeError, view.put, 1.0)
            assert not array.flags.writeable
        raises(ValueError, TfLiteTensorCopyFromBuffer, tensor, bytes(4), 4)
        Resize(interpreter, 0, [1 << 20], 1), Allocate(interpreter), Invoke(interpreter)
        TfLiteInterpreterModifyGraphWithDelegate(interpreter, TfLiteXNNPackDelegateCreate(None))
        assert views[0][0] == views[1][0] == arrays[0][0] == 0
    """,
    "an array on a constant outlasts a move of the tensors": """
        weights = TfLiteInterpreterGetTensor(interpreter := interpreter_for("new"), 3)
        array = weights.data.f.asNumpy()
        assert Allocate(interpreter) == kTfLiteOk and array[0] == 0
    """,
    "the opaque API writes to no constant": """
        def prepare(context, node):
            tensor = TfLiteOpaqueContextGetOpaqueTensor(context, 3)
            raises(TypeError, TfLiteOpaqueTensorData(tensor).zero)
            raises(ValueError, TfLiteOpaqueTensorCopyFromBuffer, tensor, bytes(4), 4)
        in_kernel(opaque(prepare))
    """,
    "a runner and its interpreter move each other's memory": """
        runner = TfLiteInterpreterGetSignatureRunner(interpreter := allocated(), "main")
        data = TfLiteSignatureRunnerGetInputTensor(runner, "x_key").data.f
        Resize(interpreter, 0, [8], 1), Allocate(interpreter)
        closed(data)
        array = Input(interpreter, 0).data.f.asNumpy()
        raises(BufferError, TfLiteSignatureRunnerResizeInputTensor, runner, "x_key", [16], 1)
        assert TfLiteSignatureRunnerInvoke(runner) == kTfLiteOk
    """,
    "two runners share memory, and an array outlasts its runner": """
        interpreter = allocated()
        one, other = (TfLiteInterpreterGetSignatureRunner(interpreter, "main") for _ in range(2))
        data = TfLiteSignatureRunnerGetInputTensor(one, "x_key").data.f
        TfLiteSignatureRunnerResizeInputTensor(other, "x_key", [8], 1)
        TfLiteSignatureRunnerAllocateTensors(other)
        closed(data)
        array = TfLiteSignatureRunnerGetInputTensor(one, "x_key").data.f.asNumpy()
        one.close()
        raises(BufferError, Resize, interpreter, 0, [16], 1)
    """,
    "a custom allocation replaces the arena's view, and stays": """
        tensor = Input(interpreter := allocated(), 0)
        old, memory = tensor.data.f, FloatPointer([1, 2, 3, 4], alignment=64)
        TfLiteInterpreterSetCustomAllocationForTensor(interpreter, 0,
            TfLiteCustomAllocation(memory, 16), 0)
        closed(old)
        arrays = memory.asNumpy(), tensor.data.f.asNumpy()
        assert Allocate(interpreter) == Invoke(interpreter) == kTfLiteOk
        assert list(arrays[1]) == [1, 2, 3, 4]
    """,
    "new temporaries close the old": """
        def prepare(context, node):
            TfLiteOpaqueNodeSetTemporaries(node, [4], 1)
            old = out(IntPointer, TfLiteOpaqueNodeTemporaries, node, count=True)
            inputs = out(IntPointer, TfLiteOpaqueNodeInputs, node, count=True).asNumpy()
            TfLiteOpaqueNodeSetTemporaries(node, None, 0)
            closed(old)
        in_kernel(opaque(prepare))
    """,
    "new strings close the old, and the quantization": """
        def invoke(context, node):
            words = TfLiteOpaqueContextGetOpaqueTensor(context, 5)
            both = TfLiteOpaqueTensorGetQuantization(words), TfLiteTensor.cast(words).quantization
            params = [each.params for each in both]
            TfLiteOpaqueTensorWriteString(words, "first", 5)
            old = out(BytePointer, TfLiteOpaqueTensorGetString, words, 0, count=True)
            array = old.asNumpy()
            raises(BufferError, TfLiteOpaqueTensorWriteString, words, "second", 6)
            assert bytes(array) == b"first"
            del array
            TfLiteOpaqueTensorWriteString(words, "second", 6)
            closed(old, *params)
        in_kernel(invoke=opaque(invoke))
    """,
    "a builder refuses another tensor's quantization": """
        def invoke(context, node):
            words = TfLiteOpaqueContextGetOpaqueTensor(context, 5)
            builder = TfLiteOpaqueTensorBuilderCreate()
            copy = TfLiteOpaqueTensorGetQuantization(words)
            for its in (copy, TfLiteTensor.cast(words).quantization):
                raises(TypeError, TfLiteOpaqueTensorBuilderSetQuantization, builder, its)
        in_kernel(invoke=opaque(invoke))
    """,
    "a delegate without Prepare is refused": """
        idle = TfLiteOpaqueDelegateCreate(TfLiteOpaqueDelegateBuilder())
        for delegate in (idle, TfLiteDelegate()):
            options = TfLiteInterpreterOptionsCreate()
            raises(ValueError, TfLiteInterpreterOptionsAddDelegate, options, delegate)
    """,
    "an opaque kernel with a dynamic output runs again and again": """
        def prepare(context, node):
            made = TfLiteOpaqueNodeGetOutput(context, node, 0)
            TfLiteOpaqueTensorSetAllocationTypeToDynamic(made)
        values = lambda tensor: FloatPointer.cast(TfLiteOpaqueTensorData(tensor)).asNumpy()
        sizes = [4096, 64, 8]
        def invoke(context, node):
            given = values(TfLiteOpaqueNodeGetInput(context, node, 0))
            made, size = TfLiteOpaqueNodeGetOutput(context, node, 0), sizes.pop()
            assert TfLiteOpaqueContextResizeTensor(context, made, ints(size)) == kTfLiteOk
            values(made)[:] = len(given)
        interpreter = in_kernel(opaque(prepare), opaque(invoke), runs=3)
        assert Output(interpreter, 0).data.f[:] == [4] * 4096
        array = TfLiteInterpreterGetTensor(interpreter, 6).data.f.asNumpy()
        raises(BufferError, Invoke, interpreter)
    """,
    "a shape got through a context goes with either API's resize": """
        def prepare(context, node):
            dims, others = context.tensors[6].dims, context.tensors[0].dims
            context = TfLiteOpaqueContext.cast(context)
            tensor = TfLiteOpaqueContextGetOpaqueTensor(context, 6)
            TfLiteOpaqueContextResizeTensor(context, tensor, ints(4))
            closed(dims)
            assert others.size == 1
        in_kernel(prepare)
    """,
}
ON_A_NEW_LIBRARY = {
    "a plug-in's delegate goes to its destroy, after its last user": """
        freed = []
        destroy = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(freed.append)
        spare = TfLiteDelegate(Prepare=lambda *_: kTfLiteOk)
        create = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p)(lambda _: int(spare))
        plugin = TfLiteDelegatePlugin(TfLiteDelegatePluginCreateFunc(create),
            TfLiteDelegatePluginDestroyFunc(destroy))
        interpreter, delegate = interpreter_for(), plugin.create(b"settings")
        TfLiteInterpreterModifyGraphWithDelegate(interpreter, delegate)
        plugin.destroy(delegate)
        assert not freed
        interpreter.close()
        assert freed == [int(spare)]
        plugin.create(b"settings").close()
        assert len(freed) == 2
    """,
    "growing a dynamic tensor closes its data, and no other's": """
        tensor = TfLiteTensor(allocation_type=kTfLiteDynamic)
        TfLiteTensorRealloc(16, tensor)
        views = tensor.data.f, TfLiteTensorData(tensor)
        array = views[1].asByteBuffer()
        raises(BufferError, TfLiteTensorRealloc, 1 << 20, tensor)
        del array
        TfLiteTensorRealloc(1 << 20, tensor)
        closed(*views)
        TfLiteTensorFree(tensor)
        array = (tensor := Input(allocated(), 0)).data.f.asNumpy()
        assert TfLiteTensorRealloc(1 << 20, tensor) == kTfLiteOk
    """,
    "nothing is copied into a constant": """
        weights = TfLiteInterpreterGetTensor(interpreter := allocated(), 3)
        raises(ValueError, TfLiteTensorCopy, Input(interpreter, 1), weights)
        assert TfLiteTensorCopy(weights, Input(interpreter, 1)) == kTfLiteOk
    """,
    "the shape that stands in for a signature goes with it": """
        shape = TfLiteTensorGetDimsSignature(Input(interpreter := allocated(), 1))
        Resize(interpreter, 1, [4], 1)
        closed(shape)
    """,
}
CASES = ON_EVERY_LIBRARY | WITH_THE_OPAQUE_API | ON_A_NEW_LIBRARY
ON_OLD_LIBRARIES = [(version, case) for version in libraries.OLD for case in ON_EVERY_LIBRARY]
ON_OLD_LIBRARIES += [("2.17.1", case) for case in WITH_THE_OPAQUE_API]


@pytest.fixture(scope="module")
def check():
    with forking.checking(PRELUDE, CASES) as check:
        yield check


@pytest.mark.parametrize("case", CASES)
def test(check, case):
    check(case)


@pytest.mark.matrix
@pytest.mark.parametrize(("version", "case"), ON_OLD_LIBRARIES)
def test_an_old_library(check, version, case):
    check(case, TENSORFLOWLITE_LIBRARY=libraries.library(version))


def test_each_view_is_unchanged_or_closed_after_each_call(tmp_path):
    library = {"TENSORFLOWLITE_LIBRARY": litert_library("litert-lm-api")}
    program = "import pairs; pairs.main('tflite_pairs', '*')"
    *faults, count = python(program, **library, **pairs.environment(tmp_path)).splitlines()
    assert not faults, "\n".join(faults)
    assert int(count) >= 230


def test_the_sweep_finds_a_move_that_no_contract_lists(tmp_path):
    header = """
        typedef struct list list;
        list *list_Create(void);
        const int *items(const list *l);
        void grow(list *l);
    """
    source = """
        #include <stdlib.h>
        struct list { int *items; };
        list *list_Create(void) { static list l; l.items = calloc(1, 4); return &l; }
        const int *items(const list *l) { return l->items; }
        void grow(list *l) { l->items = realloc(l->items, 8); }
    """
    package = bind(tmp_path, header, source)
    (tmp_path / "small_world.py").write_text(
        f"""import {package.__name__} as package, pairs, world
class World(pairs.Pairs, world.BaseWorld):
    package, list = package, package.list_Create()
"""
    )
    program = "import pairs; pairs.main('small_world', '*')"
    printed = python(program, tmp_path, **pairs.environment(tmp_path))
    assert printed == "grow: freed the open view l_ > items()\n2\n"
