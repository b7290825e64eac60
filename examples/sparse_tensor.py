"""TfLiteDimensionMetadata: walks a model's sparse tensor, and checks it against DENSIFY."""

import sys

import numpy as np

import tensorflowlite as tfl


def coordinates(sparsity, level=0, row=0):
    """Yield the position of each stored value, in traversal order."""
    if level == len(sparsity.dim_metadata):
        yield ()
        return
    dimension = sparsity.dim_metadata[level]
    if dimension.format == tfl.kTfLiteDimDense:
        children = [
            (row * dimension.dense_size + each, each) for each in range(dimension.dense_size)
        ]
    else:
        stored = range(*dimension.array_segments.data[row : row + 2])
        children = [(each, dimension.array_indices.data[each]) for each in stored]
    for child, index in children:
        yield from ((index, *rest) for rest in coordinates(sparsity, level + 1, child))


def densify(tensor):
    sparsity = tensor.sparsity
    # `bytes` is the compressed size. The model's weights are 16-bit floats.
    values = tensor.data.ui16.asNumpy(tensor.bytes // 2)
    dense = np.zeros(list(tensor.dims.data), np.uint16)
    blocked = list(sparsity.block_map.data) if sparsity.block_map else []
    for position, value in zip(coordinates(sparsity), values, strict=True):
        index = [0] * dense.ndim
        for level, axis in enumerate(sparsity.traversal_order.data):
            if axis < dense.ndim:
                index[axis] = position[level]
            else:
                outer, size = blocked[axis - dense.ndim], sparsity.dim_metadata[level].dense_size
                index[outer] = index[outer] * size + position[level]
        dense[tuple(index)] = value
    return dense


def densify_nodes(interpreter):
    """Return the input and output of each DENSIFY, from a delegate that takes over nothing."""
    found = []

    def prepare(context, delegate):
        plan, node, registration = (tfl.PointerPointer(1) for _ in range(3))
        context.GetExecutionPlan(context, plan)
        for index in plan.get(tfl.TfLiteIntArray).data:
            context.GetNodeAndRegistration(context, index, node, registration)
            if registration.get(tfl.TfLiteRegistration).builtin_code == tfl.kTfLiteBuiltinDensify:
                found.append(
                    (
                        node.get(tfl.TfLiteNode).inputs.data[0],
                        node.get(tfl.TfLiteNode).outputs.data[0],
                    )
                )
        return tfl.kTfLiteOk

    tfl.TfLiteInterpreterModifyGraphWithDelegate(interpreter, tfl.TfLiteDelegate(Prepare=prepare))
    return found


with tfl.TfLiteInterpreterCreate(tfl.TfLiteModelCreateFromFile(sys.argv[1]), None) as interpreter:
    pairs = densify_nodes(interpreter)[:8]
    tfl.TfLiteInterpreterAllocateTensors(interpreter)
    tfl.TfLiteInterpreterInvoke(interpreter)
    for indices in pairs:
        sparse, dense = (tfl.TfLiteInterpreterGetTensor(interpreter, each) for each in indices)
        ours = densify(sparse)
        assert np.array_equal(ours, dense.data.ui16.asNumpy(ours.shape))
print(f"{len(pairs)} sparse tensors equal DENSIFY's")
