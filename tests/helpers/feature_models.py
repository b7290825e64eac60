"""Small models that each use one feature of the runtime."""

import numpy as np

from tiny_models import ModelBuilder


def passthrough(kind, shape):
    """RESHAPE to the same shape, which takes any type."""
    model = ModelBuilder()
    x, y = model.tensor("x", shape, kind), model.tensor("y", shape, kind)
    size = model.tensor("size", [len(shape)], "INT32", np.array(shape, np.int32).tobytes())
    model.operator("RESHAPE", [x, size], [y])
    return model.subgraph([x], [y]).build()


def constant(kind, shape, data, **fields):
    model = ModelBuilder()
    x, y = model.tensor("x", [1]), model.tensor("y", [1])
    model.tensor("constant", shape, kind, data, **fields)
    model.operator("NEG", [x], [y])
    return model.subgraph([x], [y]).build()


def chain(*operators, shape=(1, 4), signature=(-1, 4)):
    """x0 -> x1 -> ..., through operators of one input."""
    model = ModelBuilder()
    tensors = [
        model.tensor(f"x{index}", shape, shapeSignature=list(signature))
        for index in range(len(operators) + 1)
    ]
    for index, name in enumerate(operators):
        model.operator(name, [tensors[index]], [tensors[index + 1]])
    return model.subgraph(tensors[:1], tensors[-1:]).build()


def positives():
    """The negated places of the true inputs: the output's shape depends on the data."""
    model = ModelBuilder()
    mask = model.tensor("mask", [4], "BOOL", shapeSignature=[-1])
    places, negated = (model.tensor(name, [1, 1], "INT64") for name in ("places", "negated"))
    model.operator("WHERE", [mask], [places])
    model.operator("NEG", [places], [negated])
    return model.subgraph([mask], [negated]).build()


def two_signatures():
    model = ModelBuilder()
    for key, name in (("plus", "ADD"), ("minus", "SUB")):
        b, a, out = (model.tensor(each, [2], shapeSignature=[-1]) for each in ("b", "a", "out"))
        model.operator(name, [a, b], [out], f"{name.title()}Options")
        model.subgraph([b, a], [out], key)
    return model.build()


def recurrent():
    """An RNN whose state adds up its inputs."""
    model = ModelBuilder()
    one = np.eye(2, dtype=np.float32).tobytes()
    x, y = model.tensor("x", [1, 2]), model.tensor("y", [1, 2])
    weights = [model.tensor(name, [2, 2], data=one) for name in ("input", "recurrent")]
    bias = model.tensor("bias", [2], data=bytes(8))
    state = model.tensor("state", [1, 2], isVariable=True)
    model.operator("RNN", [x, *weights, bias, state], [y], "RNNOptions")
    return model.subgraph([x], [y]).build()


def quantized(blockwise=True):
    model = ModelBuilder()
    x, y = model.tensor("x", [2, 3]), model.tensor("y", [2, 3])
    q = model.tensor("q", [2, 3], "INT8", quantization={"scale": [0.1], "zeroPoint": [-3]})
    per_axis = {"scale": [0.5, 1, 2], "zeroPoint": [0, 0, 0], "quantizedDimension": 1}
    model.tensor("weights", [2, 3], "INT8", bytes(range(6)), per_axis)
    scales = model.tensor("scales", [2, 1], "FLOAT16", np.float16([0.5, 2]).tobytes())
    blocks = ("BlockwiseQuantization", {"scales": scales, "zeroPoints": -1, "blockSize": 32})
    if blockwise:
        model.tensor("blocks", [2, 32], "INT4", bytes(range(32)), {"details": blocks})
    model.operator("QUANTIZE", [x], [q])
    model.operator("DEQUANTIZE", [q], [y])
    return model.subgraph([x], [q, y]).build()


def _level(compressed, size, segments, indices):
    if not compressed:
        return {"denseSize": size}
    return {
        "format": 1,  # SPARSE_CSR
        "arraySegments": ("Int32Vector", {"values": segments}),
        "arrayIndices": ("Int32Vector", {"values": indices}),
    }


def densify(dense, order, compressed, blocks):
    """Store an array sparsely, as tensor 0, and DENSIFY it. `blocks` maps an axis to a size."""
    sizes = [blocks.get(axis, 1) for axis in range(dense.ndim)]
    split = [each for n, size in zip(dense.shape, sizes, strict=True) for each in (n // size, size)]
    axes = [2 * axis for axis in range(dense.ndim)] + [2 * axis + 1 for axis in blocks]
    unblocked = [2 * axis + 1 for axis in range(dense.ndim) if axis not in blocks]
    tree = dense.reshape(split).transpose([axes[each] for each in order] + unblocked)
    rows, levels = [tree], []
    for depth in range(len(order)):
        is_compressed = order[depth] in compressed
        kept = [
            [i for i, part in enumerate(row) if part.any() or not is_compressed] for row in rows
        ]
        segments = np.cumsum([0, *map(len, kept)]).tolist()
        indices = [index for each in kept for index in each]
        levels.append(_level(is_compressed, tree.shape[depth], segments, indices))
        rows = [row[index] for row, each in zip(rows, kept, strict=True) for index in each]
    sparsity = {"traversalOrder": order, "dimMetadata": levels, "blockMap": list(blocks) or None}
    model = ModelBuilder()
    stored = model.tensor("stored", dense.shape, data=np.array(rows).tobytes(), sparsity=sparsity)
    whole = model.tensor("whole", dense.shape)
    model.operator("DENSIFY", [stored], [whole])
    return model.subgraph([], [whole]).build()


def fixed(model, values, kind="INT32"):
    """Add a constant."""
    array = np.array(values, kind.lower())
    return model.tensor("fixed", array.shape, kind, array.tobytes())


def add_counter(model):
    """Count the runs in a resource variable, which `add_counters_start` must set to 0."""
    handle = model.tensor("handle", [], "RESOURCE")
    old, new = model.tensor("old", [1], "INT32"), model.tensor("count", [1], "INT32")
    model.operator("VAR_HANDLE", [], [handle], "VarHandleOptions", sharedName="count")
    model.operator("READ_VARIABLE", [handle], [old])
    model.operator("ADD", [old, fixed(model, [1])], [new], "AddOptions")
    model.operator("ASSIGN_VARIABLE", [handle, new], [])
    return new


def add_counters_start(model):
    handle = model.tensor("handle", [], "RESOURCE")
    model.operator("VAR_HANDLE", [], [handle], "VarHandleOptions", sharedName="count")
    model.operator("ASSIGN_VARIABLE", [handle, fixed(model, [0])], [])
    return model.subgraph([], [])


def add_places(model):
    """Add a mask of 8, and its true places."""
    mask = model.tensor("mask", [8], "BOOL", shapeSignature=[-1])
    wide, places = (model.tensor(kind, [1, 1], kind) for kind in ("INT64", "INT32"))
    model.operator("WHERE", [mask], [wide])
    model.operator("CAST", [wide], [places])
    return mask, places


def counter_beside_places():
    model = ModelBuilder()
    model.operator("CALL_ONCE", [], [], "CallOnceOptions", initSubgraphIndex=1)
    count, (mask, places) = add_counter(model), add_places(model)
    return add_counters_start(model.subgraph([mask], [count, places], "main")).build()


def times(factor, size=16):
    """A FULLY_CONNECTED whose weights multiply each input by `factor`."""
    model = ModelBuilder()
    x, y = model.tensor("x", [1, size]), model.tensor("y", [1, size])
    weights = fixed(model, np.eye(size) * factor, "FLOAT32")
    model.operator("FULLY_CONNECTED", [x, weights, -1], [y], "FullyConnectedOptions")
    return model.subgraph([x], [y]).build()
