"""TfLiteRegistration.Profiling_string_...: set, then called through the runtime's copy."""

import tensorflowlite as tfl
import tiny_models


@tfl.TfLiteRegistration.Profiling_string_TfLiteContext_TfLiteNode
def describe(context, node):
    return f"Identity over {context.tensors[node.inputs.data[0]].bytes} bytes"


def read_back(context, delegate):
    """Nothing in the C API calls profiling_string, but a delegate can reach it."""
    node, registration = tfl.PointerPointer(1), tfl.PointerPointer(1)
    context.GetNodeAndRegistration(context, 0, node, registration)
    theirs = registration.get(tfl.TfLiteRegistration).profiling_string
    assert theirs == describe
    print(theirs.call(context, node.get(tfl.TfLiteNode)).decode())
    return tfl.kTfLiteOk


options = tfl.TfLiteInterpreterOptionsCreate()
registration = tfl.TfLiteRegistration(
    invoke=lambda context, node: tfl.kTfLiteOk, profiling_string=describe
)
tfl.TfLiteInterpreterOptionsAddCustomOp(options, "Identity", registration, 1, 1)
tfl.TfLiteInterpreterOptionsAddDelegate(options, tfl.TfLiteDelegate(Prepare=read_back))
content = tiny_models.one_operator("Identity")
tfl.TfLiteInterpreterCreate(tfl.TfLiteModelCreate(content, len(content)), options).close()
