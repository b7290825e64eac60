"""Writes a .tflite file from dictionaries, with `flatbuffers` alone.

A table is a dictionary, a vector is a list, and a union is a pair: a table's name, and its fields.
Only the part of the schema that small models need is here; another table is one more line.
"""

import flatbuffers
import numpy as np
from flatbuffers import number_types

# In the order of their numbers.
TENSOR_TYPES = (
    *("FLOAT32", "FLOAT16", "INT32", "UINT8", "INT64", "STRING", "BOOL", "INT16", "COMPLEX64"),
    *("INT8", "FLOAT64", "COMPLEX128", "UINT64", "RESOURCE", "VARIANT", "UINT32", "UINT16"),
    *("INT4", "BFLOAT16", "INT2", "UINT4", "FLOAT8_E4M3FN", "FLOAT8_E5M2"),
)
SCALARS = {
    "bool": number_types.BoolFlags,
    "byte": number_types.Int8Flags,
    "int": number_types.Int32Flags,
    "uint": number_types.Uint32Flags,
    "long": number_types.Int64Flags,
    "ulong": number_types.Uint64Flags,
    "float": number_types.Float32Flags,
}
ELEMENTS = {"[int]": "<i4", "[long]": "<i8", "[float]": "<f4"}
ACTIVATION = "fusedActivationFunction:byte"
WINDOW = "padding:byte strideW:int strideH:int"
BIAS = "quantizedBiasType:byte"
DILATION = "dilationWFactor:int dilationHFactor:int"

# Each table's fields, in the order of their slots. A union takes two: its kind, then its value.
TABLES = {
    "Model": "version:uint operatorCodes:[OperatorCode] subgraphs:[SubGraph] description:string "
    "buffers:[Buffer] metadataBuffer:[int] metadata:[Metadata] signatureDefs:[SignatureDef] "
    "externalBufferGroups:[ExternalBufferGroup] externalBuffers:[ExternalBuffer]",
    "ExternalBufferGroup": "name:string",
    "ExternalBuffer": "id:uint group:uint offset:ulong length:ulong",
    "Metadata": "name:string buffer:uint",
    "Buffer": "data:bytes offset:ulong size:ulong",
    "OperatorCode": "deprecatedBuiltinCode:byte customCode:string version:int builtinCode:int",
    "SubGraph": "tensors:[Tensor] inputs:[int] outputs:[int] operators:[Operator] name:string",
    "Operator": "opcodeIndex:uint inputs:[int] outputs:[int] builtinOptions:union "
    "customOptions:bytes",
    "SignatureDef": "inputs:[TensorMap] outputs:[TensorMap] signatureKey:string "
    "deprecatedTag:string subgraphIndex:uint",
    "TensorMap": "name:string tensorIndex:uint",
    "Tensor": "shape:[int] type:byte buffer:uint name:string quantization:QuantizationParameters "
    "isVariable:bool sparsity:SparsityParameters shapeSignature:[int] hasRank:bool "
    "variantTensors:[VariantSubType] externalBuffer:uint",
    "VariantSubType": "shape:[int] type:byte hasRank:bool",
    "QuantizationParameters": "min:[float] max:[float] scale:[float] zeroPoint:[long] "
    "details:union quantizedDimension:int",
    "BlockwiseQuantization": "scales:int zeroPoints:int blockSize:int blockShape:[int]",
    "SparsityParameters": "traversalOrder:[int] blockMap:[int] dimMetadata:[DimensionMetadata]",
    "DimensionMetadata": "format:byte denseSize:int arraySegments:union arrayIndices:union",
    "Int32Vector": "values:[int]",
}
# The operators' options: each one's number in their union, and its fields.
OPTIONS = {
    "Conv2DOptions": (1, f"{WINDOW} {ACTIVATION} {DILATION} {BIAS}"),
    "DepthwiseConv2DOptions": (2, f"{WINDOW} depthMultiplier:int {ACTIVATION} {DILATION}"),
    "Pool2DOptions": (5, f"{WINDOW} filterWidth:int filterHeight:int {ACTIVATION}"),
    "RNNOptions": (7, f"{ACTIVATION} asymmetricQuantizeInputs:bool"),
    "FullyConnectedOptions": (
        8,
        f"{ACTIVATION} weightsFormat:byte keepNumDims:bool asymmetricQuantizeInputs:bool {BIAS}",
    ),
    "SoftmaxOptions": (9, "beta:float"),
    "ConcatenationOptions": (10, f"axis:int {ACTIVATION}"),
    "AddOptions": (11, f"{ACTIVATION} potScaleInt16:bool"),
    "ReshapeOptions": (17, "newShape:[int]"),
    "MulOptions": (21, ACTIVATION),
    "GatherOptions": (23, "axis:int batchDims:int"),
    "ReducerOptions": (27, "keepDims:bool"),
    "SubOptions": (28, f"{ACTIVATION} potScaleInt16:bool"),
    "DivOptions": (29, ACTIVATION),
    "StridedSliceOptions": (
        32,
        "beginMask:int endMask:int ellipsisMask:int newAxisMask:int shrinkAxisMask:int offset:bool",
    ),
    "SplitOptions": (35, "numSplits:int"),
    "CastOptions": (37, "inDataType:byte outDataType:byte"),
    "ArgMaxOptions": (40, "outputType:byte"),
    "TransposeConvOptions": (49, f"{WINDOW} {ACTIVATION} {BIAS}"),
    "UnidirectionalSequenceLSTMOptions": (
        71,
        (
            f"{ACTIVATION} cellClip:float projClip:float timeMajor:bool "
            "asymmetricQuantizeInputs:bool diagonalRecurrentTensors:bool"
        ),
    ),
    "SplitVOptions": (79, "numSplits:int"),
    "UniqueOptions": (80, "idxOutType:byte"),
    "IfOptions": (92, "thenSubgraphIndex:int elseSubgraphIndex:int"),
    "WhileOptions": (93, "condSubgraphIndex:int bodySubgraphIndex:int"),
    "BatchMatMulOptions": (101, "adjX:bool adjY:bool asymmetricQuantizeInputs:bool"),
    "CallOnceOptions": (103, "initSubgraphIndex:int"),
    "VarHandleOptions": (111, "container:string sharedName:string"),
    "RandomOptions": (114, "seed:long seed2:long"),
    "GeluOptions": (116, "approximate:bool"),
}
TABLES |= {name: fields for name, (_, fields) in OPTIONS.items()}
UNION_KINDS = {"Int32Vector": 1, "BlockwiseQuantization": 2}
UNION_KINDS |= {name: number for name, (number, _) in OPTIONS.items()}


def write(model):
    builder = flatbuffers.Builder(1024)
    builder.Finish(_table(builder, "Model", model), file_identifier=b"TFL3")
    return bytes(builder.Output())


def _table(builder, table, values):
    if table not in TABLES:
        raise ValueError(f"{table} is not among the tables of model_writer.py")
    fields = dict(field.split(":") for field in TABLES[table].split())
    if unknown := values.keys() - fields.keys():
        raise ValueError(f"{table} has no {min(unknown)} here, only {', '.join(fields)}")

    # What a table points to must be written before the table starts.
    slots = []
    for name, kind in fields.items():
        value = values.get(name)
        if kind == "union":
            kind, value = value or (None, None)
            slots.append(("byte", UNION_KINDS.get(kind)))
        is_inline = value is None or kind in SCALARS
        slots.append((kind, value if is_inline else _pointed_to(builder, kind, value)))

    builder.StartObject(len(slots))
    for slot, (kind, value) in enumerate(slots):
        if value is not None and kind in SCALARS:
            builder.Prepend(SCALARS[kind], value)
            builder.Slot(slot)
        elif value is not None:
            builder.PrependUOffsetTRelativeSlot(slot, value, 0)
    return builder.EndObject()


def _pointed_to(builder, kind, value):
    if kind == "string":
        return builder.CreateString(value)
    if kind == "bytes":
        content = bytes(value)
        builder.Prep(16, len(content))  # kernels read a constant where it lies in the file
        return builder.CreateByteVector(content)
    if kind in ELEMENTS:
        return builder.CreateNumpyVector(np.array(value, ELEMENTS[kind]))
    if not kind.startswith("["):
        return _table(builder, kind, value)
    offsets = [_table(builder, kind.strip("[]"), each) for each in value]
    builder.StartVector(4, len(offsets), 4)
    for offset in reversed(offsets):
        builder.PrependUOffsetTRelative(offset)
    return builder.EndVector()
