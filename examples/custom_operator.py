"""Prepare_Pointer_TfLiteOpaqueContext_TfLiteOpaqueNode: an operator in Python, with user_data."""

import tensorflowlite as tfl
import tiny_models


def values(tensor):
    data = tfl.FloatPointer.cast(tfl.TfLiteOpaqueTensorData(tensor))
    return data.asNumpy(tfl.TfLiteOpaqueTensorByteSize(tensor) // 4)


def int_array(context, size):
    if tfl.load().supports("TfLiteIntArrayCreate"):
        return tfl.TfLiteIntArrayCreate(size)
    # Windows' library does not export the function, but puts it in each context.
    return tfl.TfLiteContext.cast(context).TfLiteIntArrayCreate(size)


@tfl.Prepare_Pointer_TfLiteOpaqueContext_TfLiteOpaqueNode
def prepare(user_data, context, node):
    given = tfl.TfLiteOpaqueNodeGetInput(context, node, 0)
    shape = int_array(context, tfl.TfLiteOpaqueTensorNumDims(given))
    shape.data = [tfl.TfLiteOpaqueTensorDim(given, axis) for axis in range(shape.size)]
    output = tfl.TfLiteOpaqueNodeGetOutput(context, node, 0)
    return tfl.TfLiteOpaqueContextResizeTensor(context, output, shape)  # takes the shape over


def invoke(user_data, context, node):
    factor = tfl.FloatPointer.cast(user_data)[0]
    given = values(tfl.TfLiteOpaqueNodeGetInput(context, node, 0))
    values(tfl.TfLiteOpaqueNodeGetOutput(context, node, 0))[:] = given * factor
    return tfl.kTfLiteOk


def scale(content, factor, numbers):
    # Each object keeps what it borrows, so none of these needs a variable to stay alive.
    operator = tfl.TfLiteOperatorCreate(
        tfl.kTfLiteBuiltinCustom, "Scale", 1, tfl.FloatPointer([factor])
    )
    tfl.TfLiteOperatorSetPrepareWithData(operator, prepare)
    tfl.TfLiteOperatorSetInvokeWithData(operator, invoke)
    options = tfl.TfLiteInterpreterOptionsCreate()
    tfl.TfLiteInterpreterOptionsAddOperator(options, operator)
    model = tfl.TfLiteModelCreate(content, len(content))
    with tfl.TfLiteInterpreterCreate(model, options) as interpreter:
        tfl.TfLiteInterpreterAllocateTensors(interpreter)
        tfl.TfLiteInterpreterGetInputTensor(interpreter, 0).data.f[:4] = numbers
        tfl.TfLiteInterpreterInvoke(interpreter)
        return tfl.TfLiteInterpreterGetOutputTensor(interpreter, 0).data.f[:4]


if __name__ == "__main__":
    print(scale(tiny_models.one_operator("Scale"), 2.5, [1, 2, 3, 4]))
