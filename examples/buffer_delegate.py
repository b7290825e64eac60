"""TfLiteOpaqueDelegateBuilder.FreeBufferHandle_...: a delegate that holds its own buffers."""

import tensorflowlite as tfl
import tiny_models

Builder = tfl.TfLiteOpaqueDelegateBuilder
buffers = {}


def values(tensor):
    return tfl.FloatPointer.cast(tfl.TfLiteOpaqueTensorData(tensor)).asNumpy(4)


def add(context, node):
    left, right = (values(tfl.TfLiteOpaqueNodeGetInput(context, node, each)) for each in (0, 1))
    output = tfl.TfLiteTensor.cast(tfl.TfLiteOpaqueNodeGetOutput(context, node, 0))
    buffers[output.buffer_handle] = left + right
    output.data_is_stale = True  # without this, the runtime never asks for the data
    return tfl.kTfLiteOk


def is_plain_add(context, index):
    node, operator = tfl.PointerPointer(1), tfl.PointerPointer(1)
    tfl.TfLiteOpaqueContextGetNodeAndRegistration(context, index, node, operator)
    if tfl.TfLiteOperatorGetBuiltInCode(operator.get(tfl.TfLiteOperator)) != tfl.kTfLiteBuiltinAdd:
        return False
    params = tfl.TfLiteOpaqueNodeGetBuiltinData(node.get(tfl.TfLiteOpaqueNode))
    # `add` would leave out a fused activation, such as ReLU.
    return tfl.TfLiteAddParams.cast(params).activation == tfl.kTfLiteActNone


def take_over(context, delegate, data):
    plan = tfl.PointerPointer(1)
    tfl.TfLiteOpaqueContextGetExecutionPlan(context, plan)
    nodes = plan.get(tfl.TfLiteIntArray)
    if not all(is_plain_add(context, index) for index in nodes.data[: nodes.size]):
        return tfl.kTfLiteOk  # the runtime keeps the nodes
    kernel = tfl.TfLiteOperatorCreate(tfl.kTfLiteBuiltinDelegate, "PythonAdd", 1, None)
    tfl.TfLiteOperatorSetInvoke(kernel, add)
    # The runtime owns the kernel from here on.
    return tfl.TfLiteOpaqueContextReplaceNodeSubsetsWithDelegateKernels(
        context, kernel, nodes, delegate
    )


def copy_out(context, delegate, data, handle, tensor):
    values(tensor)[:] = buffers[handle]
    return tfl.kTfLiteOk


class Free(
    Builder.FreeBufferHandle_TfLiteOpaqueContext_TfLiteOpaqueDelegateStruct_Pointer_IntPointer
):
    def call(self, context, delegate, data, handle):
        print("freed", handle[0])
        buffers.pop(handle[0], None)
        handle[0] = tfl.kTfLiteNullBufferHandle


builder = Builder(Prepare=take_over, CopyFromBufferHandle=copy_out, FreeBufferHandle=Free())
if tfl.load().supports("TfLiteOpaqueDelegateCreate"):
    delegate = tfl.TfLiteOpaqueDelegateCreate(builder)
else:  # Windows' library does not export the function, which makes just this
    delegate = tfl.TfLiteDelegate(opaque_delegate_builder=builder)
options = tfl.TfLiteInterpreterOptionsCreate()
tfl.TfLiteInterpreterOptionsAddDelegate(options, delegate)
content = tiny_models.add()
with tfl.TfLiteInterpreterCreate(
    tfl.TfLiteModelCreate(content, len(content)), options
) as interpreter:
    tfl.TfLiteInterpreterAllocateTensors(interpreter)
    output = tfl.TfLiteInterpreterGetOutputTensor(interpreter, 0)
    tfl.TfLiteInterpreterSetBufferHandle(interpreter, output, 7, delegate)
    tfl.TfLiteInterpreterSetBufferHandle(interpreter, output, 8, delegate)  # frees 7
    for index in (0, 1):
        tfl.TfLiteInterpreterGetInputTensor(interpreter, index).data.f[:4] = [1, 2, 3, 4]
    tfl.TfLiteInterpreterInvoke(interpreter)
    print(output.data.f[:4])
# Deleting the interpreter freed 8.
