"""Builds small models for the examples and tests."""

import model_writer
from tensorflowlite import TfLiteBuiltinOperator

# The schema's CONV_2D is the header's kTfLiteBuiltinConv2d.
BUILTINS = {
    name.removeprefix("kTfLiteBuiltin").upper(): int(code)
    for name, code in TfLiteBuiltinOperator.__members__.items()
}


class ModelBuilder:
    """Add tensors and operators, close each subgraph, then build.

    `fields` are the schema's, as model_writer.py names them. `model` is what will be written.
    """

    def __init__(self):
        self.model = {
            "version": 3,
            "buffers": [{}],
            "operatorCodes": [],
            "subgraphs": [],
            "signatureDefs": [],
        }
        self._tensors, self._operators = [], []

    def _add(self, vector, **fields):
        self.model[vector].append(fields)
        return len(self.model[vector]) - 1

    def tensor(self, name, shape, kind="FLOAT32", data=None, quantization=None, **fields):
        fields.update(name=name, shape=list(shape), type=model_writer.TENSOR_TYPES.index(kind))
        if data is not None:
            fields["buffer"] = self._add("buffers", data=data)
        self._tensors.append({**fields, "quantization": quantization or None})
        return len(self._tensors) - 1

    def operator(self, name, inputs, outputs, options=None, version=1, **fields):
        """`name` is a builtin such as "ADD", or else a custom operator with bytes as options."""
        code = BUILTINS.get(name.replace("_", ""), BUILTINS["CUSTOM"])
        is_custom = code == BUILTINS["CUSTOM"]
        index = self._add(
            "operatorCodes",
            builtinCode=code,
            deprecatedBuiltinCode=min(code, 127),
            customCode=name if is_custom else None,
            version=version,
        )
        operator = {"opcodeIndex": index, "inputs": inputs, "outputs": outputs}
        if options and is_custom:
            operator["customOptions"] = options
        elif options:
            operator["builtinOptions"] = (options, fields)
        self._operators.append(operator)

    def subgraph(self, inputs, outputs, signature=None):
        def named(indices):
            return [
                {"name": f"{self._tensors[each]['name']}_key", "tensorIndex": each}
                for each in indices
            ]

        index = self._add(
            "subgraphs",
            tensors=self._tensors,
            operators=self._operators,
            inputs=inputs,
            outputs=outputs,
        )
        if signature:
            self._add(
                "signatureDefs",
                signatureKey=signature,
                inputs=named(inputs),
                outputs=named(outputs),
                subgraphIndex=index,
            )
        self._tensors, self._operators = [], []
        return self

    def build(self):
        return model_writer.write(self.model)


def one_operator(name, shape=(4,), inputs=1, outputs=1, options=None, kind="FLOAT32"):
    """Return a model of one operator whose inputs and outputs all have the same shape."""
    model = ModelBuilder()
    given = [model.tensor(f"x{index}", shape, kind) for index in range(inputs)]
    made = [model.tensor(f"y{index}", shape, kind) for index in range(outputs)]
    model.operator(name, given, made, options)
    return model.subgraph(given, made).build()


def add(shape=(4,)):
    return one_operator("ADD", shape, inputs=2, options="AddOptions")


def negate():
    """Return a model whose signature "negate" takes `x_key`, of any length, and gives `y_key`."""
    model = ModelBuilder()
    x, y = (model.tensor(name, [1], shapeSignature=[-1]) for name in "xy")
    model.operator("NEG", [x], [y])
    return model.subgraph([x], [y], "negate").build()


def quantized_relu():
    """Return a model from four int8 values to four, in steps of 0.5."""
    model, steps = ModelBuilder(), {"scale": [0.5], "zeroPoint": [0]}
    x, y = (model.tensor(name, [4], "INT8", quantization=steps) for name in "xy")
    model.operator("RELU", [x], [y])
    return model.subgraph([x], [y]).build()
