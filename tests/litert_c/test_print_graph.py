"""What examples/print_graph.py prints, against Google's schema classes."""

import ast
import importlib
import re
import sys

import flatbuffers
import numpy as np
import pytest
from flatbuffers import flexbuffers

from tiny_models import ModelBuilder
from toolkit import LITERT_LIBRARIES, ROOT, google, litert_library, model, python, run

google()
schema = importlib.import_module("ai_edge_litert.schema_py_generated")
OLDEST = "ai-edge-litert-2.1.5"
TYPES = {number: name.lower() for name, number in vars(schema.TensorType).items() if name.isupper()}
KINDS = {number: name for name, number in vars(schema.BuiltinOperator).items() if name.isupper()}
# The schema's name for an option, where LiteRT has another.
RENAMED = {
    "fused_activation": "fused_activation_function",
    "asymmetric_quantize_input": "asymmetric_quantize_inputs",
    "half_pixel_center": "half_pixel_centers",
    "dims": "squeeze_dims",
    **{f"dilation_{axis}": f"dilation_{axis}_factor" for axis in "dhw"},
}
# The operators whose options LiteRT has getters for, and the schema's table of those.
WITH_OPTIONS = {
    **dict.fromkeys(["AVERAGE_POOL_2D", "L2_POOL_2D", "MAX_POOL_2D"], "Pool2D"),
    **dict.fromkeys(["MEAN", "SUM"], "Reducer"),
    **dict.fromkeys(["REDUCE_ALL", "REDUCE_ANY", "REDUCE_MAX", "REDUCE_MIN"], "Reducer"),
    "BATCH_MATMUL": "BatchMatMul",
    **{
        name: name.title().replace("_", "")
        for name in (
            *("ADD", "CONCATENATION", "CONV_2D", "CONV_3D", "CUMSUM", "DEPTH_TO_SPACE", "DIV"),
            *("DEPTHWISE_CONV_2D", "FULLY_CONNECTED", "GATHER", "GELU", "LEAKY_RELU", "MUL"),
            *("MIRROR_PAD", "ONE_HOT", "PACK", "RESHAPE", "RESIZE_BILINEAR", "SOFTMAX", "SPLIT"),
            *("RESIZE_NEAREST_NEIGHBOR", "SPACE_TO_DEPTH", "SPLIT_V", "SQUEEZE", "STRIDED_SLICE"),
            *("SUB", "TRANSPOSE_CONV", "UNPACK"),
        )
    },
}


def plain(name):
    return name.replace("_", "").lower()


def has_getter(kind, field):
    if field == "quantizedBiasType":
        return kind == "FULLY_CONNECTED"
    return kind in WITH_OPTIONS and field not in ("potScaleInt16", "quantSpec")


@pytest.fixture(
    params=[
        pytest.param(each, marks=[pytest.mark.matrix] * (each != "ai-edge-litert"))
        for each in (OLDEST, *LITERT_LIBRARIES)
    ]
)
def library(request):
    return request.param


def printed(library, *paths):
    """Return, for each model, the lines of each subgraph."""
    program = f"""
        from print_graph import Model, lines
        print([list(lines(Model.create_from_file(None, e))) for e in {list(map(str, paths))}])
    """
    found = ast.literal_eval(python(program, LITERT_C_LIBRARY=litert_library(library)))
    texts = ("\n".join(each) for each in found)
    return [[part.splitlines() for part in text.split("\nsubgraph ")[1:]] for text in texts]


def listed(indices):
    return ", ".join(f"t{each}" for each in indices if each >= 0)


def tensor_line(file, index, tensor):
    kind, shape = TYPES[tensor.type], [] if tensor.shape is None else tensor.shape.tolist()
    line, it = f"  t{index} {tensor.name.decode()!r}: {kind}{shape}", tensor.quantization
    if it and it.details:
        line += f" scales=t{it.details.scales}"
        line += f" zero_points=t{it.details.zeroPoints}" * (it.details.zeroPoints >= 0)
        line += f" block_size={it.details.blockSize}"
    elif it and it.scale is not None and len(it.scale) == 1:
        line += f" scale={it.scale[0]:.9g} zero_point={it.zeroPoint[0]}"
    elif it and it.scale is not None and len(it.scale):
        line += f" scales=[{', '.join(f'{each:.9g}' for each in it.scale)}]"
        line += f" zero_points={it.zeroPoint.tolist()} axis={it.quantizedDimension}"
    if (data := file.buffers[tensor.buffer].data) is not None and len(data):
        is_packed = kind in ("int4", "bfloat16", "string")
        values = data if is_packed else data.view(kind)
        first = [*map(str, values[:4]), "..."][: len(values)]
        line += f" stores {len(values)} {'bytes' if is_packed else 'values'}: [{', '.join(first)}]"
    return line


def check_operator(library, file, graph, operator, text):
    code = file.operatorCodes[operator.opcodeIndex]
    kind = KINDS[max(code.builtinCode, code.deprecatedBuiltinCode)]
    call = ast.parse(re.sub(r"=\?(?=[,)])", "=...", text), mode="eval").body
    assert plain(call.func.id) == plain(kind).replace("stablehlo", "shlo")
    assert ", ".join(each.id for each in call.args) == listed(operator.inputs)
    shown = {plain(RENAMED.get(e.arg, e.arg)): ast.literal_eval(e.value) for e in call.keywords}
    expected = {
        plain(field): np.asarray([] if value is None else value).tolist()
        for field, value in getattr(operator.builtinOptions, "__dict__", {}).items()
        if has_getter(kind, field)
    }
    if kind in WITH_OPTIONS and operator.builtinOptions is None:
        fields = vars(getattr(schema, f"{WITH_OPTIONS[kind]}OptionsT")())
        expected = {plain(field): ... for field in fields if has_getter(kind, field)}
    if kind == "CUSTOM":
        content = b"" if operator.customOptions is None else bytes(operator.customOptions)
        expected = {"code": code.customCode.decode(), "options": content or []}
    if it := operator.builtinOptions2:
        expected = {"name": it.name.decode(), "attributes": bytes(it.compositeAttributes)}
        expected |= {"version": it.version}
        expected |= {"decompositionsubgraphindex": it.decompositionSubgraphIndex}
    is_old = library.endswith(("2.1.5", "2.1.6", "2.2.0"))
    if kind == "RESHAPE" and (is_old or operator.builtinOptions is None):
        # Up to 2.2.0, LiteRT looks only at a constant second input.
        data = [file.buffers[graph.tensors[each].buffer].data for each in operator.inputs[1:]]
        is_known = data and data[0] is not None
        expected = {"newshape": data[0].view(np.int32).tolist() if is_known else ...}
    if library == OLDEST:
        expected |= {"CUSTOM": {"options": ...}, "SPLIT_V": {"numsplits": ...}}.get(kind, {})
    assert shown == expected, text


def check(library, *paths):
    for path, graphs in zip(paths, printed(library, *paths), strict=True):
        file = schema.ModelT.InitFromPackedBuf(path.read_bytes(), 0)
        for number, (graph, (head, *lines)) in enumerate(zip(file.subgraphs, graphs, strict=True)):
            assert head == f"{number}: ({listed(graph.inputs)}) -> ({listed(graph.outputs)})"
            used = {*graph.inputs, *graph.outputs}
            used |= {each for op in graph.operators for each in (*op.inputs, *op.outputs)}
            blocks = (getattr(each.quantization, "details", None) for each in graph.tensors)
            used |= {each for it in blocks if it for each in (it.scales, it.zeroPoints)}
            tensors = [tensor_line(file, e, graph.tensors[e]) for e in sorted(used - {-1})]
            assert lines[: len(tensors)] == tensors
            # LiteRT promises no order, so an operator is known by its outputs.
            calls = dict(each.strip().split(" = ", 1) for each in lines[len(tensors) :])
            assert len(calls) == len(lines) - len(tensors) == len(graph.operators)
            for operator in graph.operators:
                check_operator(library, file, graph, operator, calls[listed(operator.outputs)])


def saved(folder, content):
    (folder / "model.tflite").write_bytes(content)
    return folder / "model.tflite"


def test_the_trained_models(library):
    paths = sorted(model("face_detection_short_range").parent.glob("*.tflite"))
    assert len(paths) > 10
    check(library, *paths)


def test_quantization_per_tensor_and_per_channel(library, tmp_path):
    made = ModelBuilder()
    x = made.tensor("x", [1, 2], "INT8", None, {"scale": [0.1], "zeroPoint": [-3]})
    y = made.tensor("y", [1, 3], "UINT8", None, {"scale": [1 / 3], "zeroPoint": [128]})
    z = made.tensor("z", [1, 3], "INT16", None, {"scale": [1e-12], "zeroPoint": [0]})
    rows = {"scale": [0.5, 0.2, 3e-7], "zeroPoint": [0, -1, 2**40]}
    columns = {"scale": [0.7, 9], "zeroPoint": [4, 5], "quantizedDimension": 1}
    for output, channels in ((y, rows), (z, columns)):
        w = made.tensor("w", [3, 2], "INT8", bytes([1, 255, 128, 4, 5, 6]), channels)
        b = made.tensor("b", [3], "INT32", np.int32([7, -8, 9]).tobytes(), rows)
        made.operator("FULLY_CONNECTED", [x, w, b], [output], "FullyConnectedOptions")
    check(library, saved(tmp_path, made.subgraph([x], [y, z]).build()))


@pytest.mark.parametrize("zero_points", [-1, 1])
def test_quantization_in_blocks(library, zero_points, tmp_path):
    if library == OLDEST:
        return  # which reads such a tensor as not quantized
    made = ModelBuilder()
    made.tensor("scales", [2, 1], "FLOAT16", np.float16([0.5, 2]).tobytes())
    made.tensor("zeros", [2, 1], "INT32", np.int32([1, 2]).tobytes())
    blocks = {"scales": 0, "zeroPoints": zero_points, "blockSize": 32}
    details = {"details": ("BlockwiseQuantization", blocks)}
    w, y = made.tensor("w", [2, 32], "INT4", bytes(range(32)), details), made.tensor("y", [2, 32])
    made.operator("DEQUANTIZE", [w], [y])
    check(library, saved(tmp_path, made.subgraph([], [y]).build()))


def test_the_weights_of_each_type(library, tmp_path):
    made = ModelBuilder()
    kinds = ["BOOL", "FLOAT16", "FLOAT32", "FLOAT64", "COMPLEX64", "INT4", "BFLOAT16", "STRING"]
    kinds += [f"{sign}INT{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64)]
    inputs = [made.tensor(kind, [2], kind, bytes([1, 0] * 7 + [1, 1])) for kind in kinds]
    made.operator("Many", inputs, [y := made.tensor("y", [])])
    check(library, saved(tmp_path, made.subgraph([], [y]).build()))


def test_absent_inputs_and_options_and_an_unusual_order(library, tmp_path):
    made = ModelBuilder()
    made.tensor("unused", [1])
    x = made.tensor("x\n'", [1, 2], shapeSignature=[-1, 2])
    shape = made.tensor("shape", [2], "INT32")
    a, b, c, d, e = (made.tensor(name, [1, 2]) for name in "abcde")
    made.operator("ADD", [a, b], [c])
    made.operator("Mine", [x, -1, shape], [a, b], b"\0 = \xff")
    made.operator("FULLY_CONNECTED", [x, c, -1], [d], "FullyConnectedOptions", keepNumDims=True)
    made.operator("RESHAPE", [d, shape], [e])
    made.subgraph([x, shape], [e, c], "first")
    made.operator("ABS", [made.tensor("p", [])], [made.tensor("q", [])])
    check(library, saved(tmp_path, made.subgraph([0], [1], "second").build()))


def test_each_option_of_each_operator(library, tmp_path):
    """One option at a time differs from its default, so that a getter of the wrong one shows."""
    made = ModelBuilder()
    made.operator("ABS", [made.tensor("x", [1])], [made.tensor("y", [1])])
    made.subgraph([0], [1])
    made.operator("ABS", [made.tensor("x", [1])], [made.tensor("y", [1])])
    file = schema.ModelT.InitFromPackedBuf(made.subgraph([0], [1]).build(), 0)
    graph = file.subgraphs[0]

    def add(kind, **fields):
        number = getattr(schema.BuiltinOperator, kind)
        code, operator = schema.OperatorCodeT(), schema.OperatorT()
        code.builtinCode, code.deprecatedBuiltinCode = number, min(number, 127)
        vars(operator).update(fields, opcodeIndex=len(file.operatorCodes))
        operator.inputs, operator.outputs = [0], [len(graph.tensors)]
        file.operatorCodes.append(code)
        graph.operators.append(operator)
        graph.tensors.append(graph.tensors[1])

    for kind, table in WITH_OPTIONS.items():
        make = getattr(schema, f"{table}OptionsT")
        number = getattr(schema.BuiltinOptions, f"{table}Options")
        for field, default in vars(make()).items():
            other = {type(None): [3, 2], bool: not default, float: 0.75}.get(type(default))
            setattr(options := make(), field, default + 1 if other is None else other)
            add(kind, builtinOptionsType=number, builtinOptions=options)
    composite = schema.StableHLOCompositeOptionsT()
    composite.name, composite.version, composite.decompositionSubgraphIndex = "mine", 7, 1
    composite.compositeAttributes = list(flexbuffers.Dumps({"a": 1}))
    number = schema.BuiltinOptions2.StableHLOCompositeOptions
    add("STABLEHLO_COMPOSITE", builtinOptions2Type=number, builtinOptions2=composite)
    builder = flatbuffers.Builder()
    builder.Finish(file.Pack(builder), b"TFL3")
    check(library, saved(tmp_path, builder.Output()))


def test_the_command(tmp_path, tiny):
    def command(*arguments):
        return run(sys.executable, ROOT / "examples/print_graph.py", *arguments)

    done = command(saved(tmp_path, tiny.add()))
    assert done.out.endswith("  t2 = Add(t0, t1, fused_activation=0)\n")
    for arguments in ([], [tmp_path / "absent"], [saved(tmp_path, b"no model")]):
        done = command(*arguments)
        assert (done.status, done.out) == (1, "")
        assert re.match("usage: |cannot read ", done.err.splitlines()[-1])
