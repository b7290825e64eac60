"""TfLiteCustomAllocation: inference reads from and writes to aligned NumPy memory."""

import tensorflowlite as tfl
import tiny_models

content = tiny_models.add()
model = tfl.TfLiteModelCreate(content, len(content))
with tfl.TfLiteInterpreterCreate(model, None) as interpreter:
    # The runtime wants 64-byte alignment, which np.empty does not give.
    left, right, total = (tfl.FloatPointer(4, alignment=64).asNumpy() for _ in range(3))
    for index, array in enumerate([left, right, total]):
        allocation = tfl.TfLiteCustomAllocation(data=array, bytes=array.nbytes)
        status = tfl.TfLiteInterpreterSetCustomAllocationForTensor(
            interpreter, index, allocation, 0
        )
        assert status == tfl.kTfLiteOk
    # Only this call notices a buffer that is too small.
    assert tfl.TfLiteInterpreterAllocateTensors(interpreter) == tfl.kTfLiteOk

    left[:], right[:] = [1, 2, 3, 4], 10
    tfl.TfLiteInterpreterInvoke(interpreter)
print(total)
