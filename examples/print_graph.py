"""Prints a model's graph as LiteRT reads it: operators, options, tensors and weights.

`t7` is tensor 7 of the file's subgraph; one that nothing uses is not shown. Operators come in
LiteRT's order, so they have no numbers. Their options are those that LiteRT has a getter for: an
enum is the schema's number, and `?` stands where the getter fails or the library lacks it.
"""

import re
import sys

import numpy as np

import litert_c as lrt
from litert_c.objects import Model, Op, StatusError, Tensor

KINDS = {code: re.sub("kLiteRtOpCode(Tfl)?", "", code.name) for code in lrt.LiteRtOpCode}
# `Op.split_v_num_splits_option` is SplitV's `num_splits`. The longest kind that fits comes last.
OPTIONS = {
    name: (code, match[1])
    for code, kind in sorted(KINDS.items(), key=lambda each: len(each[1]))
    for name in vars(Op)
    if (match := re.fullmatch("_?".join(kind.lower()) + "_(.+?)(_option)?", name))
}


def options(op):
    own = op.code
    for name, (code, label) in OPTIONS.items():
        if code == own:
            try:
                value = getattr(op, name)
            except (StatusError, lrt.MissingSymbolError):
                yield f"{label}=?"
                continue
            if isinstance(value, memoryview):
                value = bytes(value) if value and value.format == "B" else value.tolist()
            yield f"{label}={value!r}"


def block_tensors(tensor):
    """A tensor that is quantized in blocks has its scales, and any zero points, in others."""
    if tensor.quantization_type_id != lrt.kLiteRtQuantizationBlockWise:
        return {}
    it = tensor.block_wise_quantization
    found = {"scales": it.scales, "zero_points": it.zero_points}
    return {name: Tensor(handle) for name, handle in found.items() if handle}


def quantization(tensor):
    match tensor.quantization_type_id:
        case lrt.kLiteRtQuantizationPerTensor:
            it = tensor.per_tensor_quantization
            yield f"scale={it.scale:.9g} zero_point={it.zero_point}"
        case lrt.kLiteRtQuantizationPerChannel:
            it = tensor.per_channel_quantization
            scales = ", ".join(f"{each:.9g}" for each in it.scales)
            yield f"scales=[{scales}] zero_points={it.zero_points[:]} axis={it.quantized_dimension}"
        case lrt.kLiteRtQuantizationBlockWise:
            yield from (f"{name}=t{each.index}" for name, each in block_tensors(tensor).items())
            yield f"block_size={tensor.block_wise_quantization.block_size}"


def weights(tensor, element):
    """Show what is stored. For a sparse tensor, that is fewer values than its shape has."""
    if stored := tensor.weights.bytes:
        is_plain = re.fullmatch(r"bool|(u?int|float|complex)(8|16|32|64|128)", element)
        values = np.frombuffer(stored, element if is_plain else np.uint8)
        first = ", ".join(map(str, values[:4])) + ", ..." * (values.size > 4)
        yield f"stores {values.size} {'values' if is_plain else 'bytes'}: [{first}]"


def describe(tensor):
    ranked = tensor.ranked_tensor_type
    element = re.sub("kLiteRtElementType(Tf)?", "", ranked.element_type.name).lower()
    shape = ranked.layout.dimensions[: ranked.layout.rank]
    facts = [f"{element}{shape}", *quantization(tensor), *weights(tensor, element)]
    return f"t{tensor.index} {tensor.name!r}: {' '.join(facts)}"


def listed(tensors, *more):
    return ", ".join([*(f"t{each.index}" for each in tensors), *more])


def lines(model):
    yield "# LiteRT drops an optional input that is absent, so the later ones move up."
    for number, graph in enumerate(model.subgraphs):
        yield f"subgraph {number}: ({listed(graph.inputs)}) -> ({listed(graph.outputs)})"
        used = {*graph.inputs, *graph.outputs}
        used |= {each for op in graph.ops for each in (*op.inputs, *op.outputs)}
        used |= {other for each in used for other in block_tensors(each).values()}
        for tensor in sorted(used, key=lambda each: each.index):
            yield f"  {describe(tensor)}"
        for op in graph.ops:
            kind = KINDS.get(op.code, f"Builtin{op.code:d}")
            yield f"  {listed(op.outputs)} = {kind}({listed(op.inputs, *options(op))})"


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: print_graph.py MODEL")
    try:
        print("\n".join(lines(Model.create_from_file(None, sys.argv[1]))))
    except StatusError as error:
        sys.exit(f"cannot read {sys.argv[1]}: {error}")
