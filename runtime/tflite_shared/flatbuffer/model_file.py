"""A model's tensors, nodes and signatures, as its file has them."""

from __future__ import annotations

import contextlib
import math
import struct
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Shape
from ..elements import BY_NAME, UNKNOWN, Element
from ..errors import ArgumentError
from .builtin_names import BUILTIN_NAMES
from .storage import Stored
from .tables import Table

_TYPES = (
    "float32 float16 int32 uint8 int64 string bool int16 complex64 int8 float64 complex128 uint64 "
    "resource variant uint32 uint16 int4 bfloat16 int2 uint4 float8e4m3fn float8e5m2"
)
TYPE_CODES = {name: code for code, name in enumerate(_TYPES.split())}
_ELEMENTS = {code: BY_NAME[name] for name, code in TYPE_CODES.items()}
_BLOCKWISE = 2  # in the schema's union QuantizationDetails
_NOTHING = np.empty(0, np.uint8)


class _Damage(ValueError):
    """A fault in a model that can be named."""


@contextlib.contextmanager
def reading(model: str = "the file") -> Iterator[None]:
    """Turn whatever a damaged model leads to into one clear error."""
    try:
        yield
    except (struct.error, ValueError, LookupError, OverflowError) as error:
        cause = error if isinstance(error, _Damage) else "it is cut short or damaged"
        raise damaged(model, str(cause)) from None


def damaged(model: str, cause: str) -> ArgumentError:
    return ArgumentError(
        f"The model is not a valid Flatbuffer buffer: {model} is not a whole TfLite model: {cause}"
    )


def contents_of(
    table: Table, inside: str = "data", offset: str = "offset", size: str = "size"
) -> Array:
    """A large model keeps its data behind the tables, and says where."""
    if (start := table.number(offset)) > 1:
        return np.frombuffer(table.data, np.uint8, table.number(size), start)
    return table.array(inside, np.uint8)


class Tensor:
    def __init__(self, table: Table, buffers: list[Array]) -> None:
        self.table, self.name = table, table.text("name")
        self.shape: Shape = table.integers("shape")
        self.open_shape: Shape = table.integers("shape_signature")
        """The shape with -1 for each open dimension, or () if the model does not say."""
        self.element: Element = _ELEMENTS.get(table.number("type"), UNKNOWN)
        self.is_variable = bool(table.number("is_variable"))
        self.is_sparse = bool(table.place("sparsity"))
        self.memory = buffers[buffer] if (buffer := table.number("buffer")) else _NOTHING
        self.is_constant = self.memory.size > 0 and not self.is_variable
        self.quantization = self.blocks = None
        if quantization := table.table("quantization", "Quantization"):
            if quantization.number("details_type") == _BLOCKWISE:
                self.blocks = quantization.table("details", "Blockwise")
            if self.blocks or quantization.array("scale").size:
                self.quantization = quantization

    def __str__(self) -> str:
        return f"tensor {self.name!r}"

    def decode(self, memory: Array, shape: Shape) -> Array:
        """Return a copy of the values in some bytes. Of a sparse tensor, only some are stored."""
        count = math.prod(shape)
        values = self.element.decode(memory, count)
        return values if self.is_sparse else values[:count].reshape(shape)

    @reading()
    def values(self) -> Array:
        """Return a copy of a constant."""
        return self.decode(self.memory, self.shape)


class Node:
    def __init__(self, table: Table, codes: list[Table]) -> None:
        self.table, self.code = table, codes[table.number("opcode_index")]
        self.inputs, self.outputs = table.integers("inputs"), table.integers("outputs")
        # Old files have only the deprecated field, and it cannot hold the new codes.
        number = max(self.code.number("builtin_code"), self.code.number("deprecated_builtin_code"))
        builtin = BUILTIN_NAMES.get(number, str(number))
        self.is_custom = builtin == "CUSTOM"
        self.op = self.code.text("custom_code") if self.is_custom else builtin
        """A builtin's name or, if that is too new, its number; or a custom operator's name."""

    @reading()
    def custom_options(self) -> bytes:
        place = "large_custom_options_offset", "large_custom_options_size"
        return contents_of(self.table, "custom_options", *place).tobytes()


class Subgraph:
    def __init__(self, table: Table, buffers: list[Array], codes: list[Table]) -> None:
        self.table, self.name = table, table.text("name")
        self.inputs, self.outputs = table.integers("inputs"), table.integers("outputs")
        self.tensors = [Tensor(each, buffers) for each in table.tables("tensors", "Tensor")]
        self.nodes = [Node(each, codes) for each in table.tables("operators", "Operator")]
        self.check_indices(self.inputs + self.outputs, "a subgraph")
        for tensor in self.tensors:
            if blocks := tensor.blocks:
                self.check_indices([blocks.number("scales")], str(tensor))
                self.check_indices({blocks.number("zero_points")} - {-1}, str(tensor))
        for node in self.nodes:
            self.check_indices((i for i in node.inputs + node.outputs if i != -1), node.op)

    def check_indices(self, indices: Iterable[int], user: str) -> None:
        for index in indices:
            if not 0 <= index < len(self.tensors):
                raise _Damage(f"{user} names the tensor {index} of {len(self.tensors)}")


class Signature(NamedTuple):
    """An entry point. Its tensors' indices are sorted by their names."""

    subgraph: int
    inputs: dict[str, int]
    outputs: dict[str, int]


class ModelFile:
    def __init__(self, stored: Stored) -> None:
        self.stored, data = stored, stored.data
        with reading(str(stored)):
            if data[4:8].tobytes() != b"TFL3":
                raise _Damage("it lacks the identifier TFL3")
            self.root = root = Table(data, int.from_bytes(data[:4], "little"), "Model")
            self.buffers = root.tables("buffers", "Buffer")
            self.codes = root.tables("operator_codes", "OperatorCode")
            contents = list(map(contents_of, self.buffers))
            graphs = root.tables("subgraphs", "SubGraph")
            self.subgraphs = [Subgraph(each, contents, self.codes) for each in graphs]
            if not self.subgraphs:
                raise _Damage("it has no subgraph")
            self.signatures = dict(
                map(self._signature, root.tables("signature_defs", "SignatureDef"))
            )

    def _signature(self, table: Table) -> tuple[str, Signature]:
        key, subgraph = table.text("signature_key"), table.number("subgraph_index")
        inputs, outputs = (
            dict(sorted((each.text("name"), each.number("tensor_index")) for each in pairs))
            for pairs in (table.tables("inputs", "TensorMap"), table.tables("outputs", "TensorMap"))
        )
        named = [*inputs.values(), *outputs.values()]
        self.subgraphs[subgraph].check_indices(named, f"the signature {key!r}")
        return key, Signature(subgraph, inputs, outputs)

    def nodes(self) -> Iterator[Node]:
        return (node for graph in self.subgraphs for node in graph.nodes)
