"""Builds small models for the examples and tests, with the schema that ai-edge-litert ships."""

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema


def _make(cls, **fields):
    made = cls()
    vars(made).update(fields)
    return made


class ModelBuilder:
    """Add tensors and operators, close each subgraph, then build."""

    def __init__(self):
        self._model = _make(
            schema.ModelT,
            version=3,
            buffers=[schema.BufferT()],
            operatorCodes=[],
            subgraphs=[],
            signatureDefs=[],
        )
        self._tensors, self._operators = [], []

    def tensor(self, name, shape, kind="FLOAT32", data=None, quantization=None, **fields):
        tensor = _make(schema.TensorT, name=name, shape=list(shape), **fields)
        tensor.type = getattr(schema.TensorType, kind)
        if data is not None:
            tensor.buffer = len(self._model.buffers)
            self._model.buffers.append(_make(schema.BufferT, data=np.frombuffer(data, np.uint8)))
        if quantization:
            tensor.quantization = _make(schema.QuantizationParametersT, **quantization)
        self._tensors.append(tensor)
        return len(self._tensors) - 1

    def operator(self, name, inputs, outputs, options=None, version=1, **fields):
        """`name` is a builtin such as "ADD", or else a custom operator with bytes as options."""
        code = getattr(schema.BuiltinOperator, name, schema.BuiltinOperator.CUSTOM)
        is_custom = code == schema.BuiltinOperator.CUSTOM
        self._model.operatorCodes.append(
            _make(
                schema.OperatorCodeT,
                builtinCode=code,
                deprecatedBuiltinCode=min(code, 127),
                customCode=name if is_custom else None,
                version=version,
            )
        )
        operator = _make(schema.OperatorT, inputs=inputs, outputs=outputs)
        operator.opcodeIndex = len(self._model.operatorCodes) - 1
        if is_custom:
            operator.customOptions = list(options) if options else None
        elif options:
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, options)
            operator.builtinOptions = _make(getattr(schema, f"{options}T"), **fields)
        self._operators.append(operator)

    def subgraph(self, inputs, outputs, signature=None):
        def named(indices):
            return [
                _make(schema.TensorMapT, name=f"{self._tensors[each].name}_key", tensorIndex=each)
                for each in indices
            ]

        if signature:
            self._model.signatureDefs.append(
                _make(
                    schema.SignatureDefT,
                    signatureKey=signature,
                    inputs=named(inputs),
                    outputs=named(outputs),
                    subgraphIndex=len(self._model.subgraphs),
                )
            )
        graph = _make(schema.SubGraphT, tensors=self._tensors, operators=self._operators)
        graph.inputs, graph.outputs = inputs, outputs
        self._model.subgraphs.append(graph)
        self._tensors, self._operators = [], []
        return self

    def build(self):
        builder = flatbuffers.Builder()
        builder.Finish(self._model.Pack(builder), file_identifier=b"TFL3")
        return bytes(builder.Output())


def one_operator(name, shape=(4,), inputs=1, outputs=1, options=None, kind="FLOAT32"):
    """Return a model of one operator whose inputs and outputs all have the same shape."""
    model = ModelBuilder()
    given = [model.tensor(f"x{index}", shape, kind) for index in range(inputs)]
    made = [model.tensor(f"y{index}", shape, kind) for index in range(outputs)]
    model.operator(name, given, made, options)
    return model.subgraph(given, made).build()


def add(shape=(4,)):
    return one_operator("ADD", shape, inputs=2, options="AddOptions")
