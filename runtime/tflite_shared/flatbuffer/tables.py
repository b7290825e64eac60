"""The tables of TfLite's schema: reading their fields, and writing changed copies."""

from __future__ import annotations

import struct
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from ..arrays import ALIGNMENT, Array
from ..errors import UnsupportedError

# The fields of each table in order. A number has its `struct` code; the rest are offsets.
_SCHEMA = {
    "Model": "version:I operator_codes subgraphs description buffers metadata_buffer metadata "
    "signature_defs external_buffer_groups external_buffers",
    "SubGraph": "tensors inputs outputs operators name debug_metadata_index:i",
    "Tensor": "shape type:b buffer:I name quantization is_variable:B sparsity shape_signature "
    "has_rank:B variant_tensors external_buffer:I",
    "Operator": "opcode_index:I inputs outputs builtin_options_type:B builtin_options "
    "custom_options custom_options_format:b mutating_variable_inputs intermediates "
    "large_custom_options_offset:Q large_custom_options_size:Q builtin_options_2_type:B "
    "builtin_options_2 debug_metadata_index:i",
    "OperatorCode": "deprecated_builtin_code:b custom_code version:i builtin_code:i",
    "Buffer": "data offset:Q size:Q",
    "Metadata": "name buffer:I",
    "ExternalBufferGroup": "name",
    "ExternalBuffer": "id:I group:I offset:Q length:Q packing",
    "SignatureDef": "inputs outputs signature_key deprecated_tag subgraph_index:I",
    "TensorMap": "name tensor_index:I",
    "Quantization": "min max scale zero_point details_type:B details quantized_dimension:i",
    "Blockwise": "scales:i zero_points:i block_size:i block_shape",
    "Sparsity": "traversal_order block_map dim_metadata",
    "Dimension": "format:b dense_size:i array_segments_type:B array_segments "
    "array_indices_type:B array_indices",
    "Indices": "values",
    "ReshapeOptions": "new_shape",
    "ShapeOptions": "out_type:b",
    # TFLITE_METADATA has a schema of its own. These are the first fields of its tables.
    "ModelMetadata": "name description version subgraph_metadata author license associated_files",
    "SubGraphMetadata": "name description input_tensor_metadata output_tensor_metadata "
    "associated_files",
    "TensorMetadata": "name description dimension_names content process_units stats "
    "associated_files",
    "AssociatedFile": "name description type:b",
    "ProcessUnit": "options_type:B options",
    "Normalization": "mean std",
}
_FIELDS = {
    kind: {
        each.partition(":")[0]: (slot, each.partition(":")[2])
        for slot, each in enumerate(fields.split())
    }
    for kind, fields in _SCHEMA.items()
}
_PREPEND = {"b": "Int8", "B": "Uint8", "i": "Int32", "I": "Uint32", "Q": "Uint64"}
_READ = {code: struct.Struct(f"<{code}").unpack_from for code in "bBHiIQ"}


class New:
    """A table to write. A field is a number, text, bytes, a tuple of int32 or a list of tables."""

    def __init__(self, kind: str, /, **fields: Any) -> None:
        self.kind, self.fields = kind, fields

    def changed(self, **changes: Any) -> New:
        return New(self.kind, **self.fields | changes)


class _Old(NamedTuple):
    """A field's value that stays where it is in the file."""

    position: int


class Table:
    """A table in a file. Reading outside the file raises `struct.error` or `ValueError`."""

    def __init__(self, data: memoryview, position: int, kind: str) -> None:
        self.data, self.position, self.kind = data, position, kind
        vtable = position - _READ["i"](data, position)[0]
        count = _READ["H"](data, vtable)[0] // 2 - 2
        self._offsets = struct.unpack_from(f"<{count}H", data, vtable + 4)

    def place(self, name: str | int) -> int:
        """Return where the field of this name or slot is stored, or 0 if it is absent."""
        slot = name if isinstance(name, int) else _FIELDS[self.kind][name][0]
        offset = self._offsets[slot] if slot < len(self._offsets) else 0
        return offset and self.position + offset

    def _target(self, name: str | int) -> int:
        place = self.place(name)
        return place and place + _READ["I"](self.data, place)[0]

    def number(self, name: str, default: int = 0) -> int:
        place = self.place(name)
        return _READ[_FIELDS[self.kind][name][1]](self.data, place)[0] if place else default

    def array(self, name: str | int, dtype: DTypeLike = np.int32) -> Array:
        start = self._target(name)
        return np.frombuffer(self.data, dtype, start and _READ["I"](self.data, start)[0], start + 4)

    def integers(self, name: str) -> tuple[int, ...]:
        start = self._target(name)
        count = start and _READ["I"](self.data, start)[0]
        return struct.unpack_from(f"<{count}i", self.data, start + 4)

    def text(self, name: str | int) -> str:
        return self.array(name, np.uint8).tobytes().decode(errors="replace")

    def table(self, name: str, kind: str) -> Table | None:
        return Table(self.data, start, kind) if (start := self._target(name)) else None

    def tables(self, name: str, kind: str) -> list[Table]:
        first = self._target(name) + 4
        offsets = enumerate(self.array(name, np.uint32).tolist())
        return [Table(self.data, first + 4 * place + offset, kind) for place, offset in offsets]

    def changed(self, **changes: Any) -> New:
        known = _FIELDS[self.kind]
        if any(self._offsets[len(known) :]):
            raise UnsupportedError(f"the model's {self.kind} table is of a newer schema than ours")
        kept = {
            name: self.number(name) if code else _Old(self._target(name))
            for name, (_, code) in known.items()
            if self.place(name)
        }
        return New(self.kind, **kept | changes)


def prefix(root: New) -> bytes:
    """Return the bytes that make `root` a file's root when they are put in front of it.

    Offsets only point forward, so new tables in front can share all that did not change.
    """
    import flatbuffers  # optional: most models are run as they are

    builder = flatbuffers.Builder()
    start = _write(builder, root)
    builder.Prep(ALIGNMENT, 8)  # so that the weights stay aligned
    builder.Finish(start, file_identifier=b"TFL3")
    return bytes(builder.Output())


def _write(builder: Any, value: Any) -> Any:
    if isinstance(value, Table | _Old):
        return -value.position  # the builder counts backward from its own end
    if isinstance(value, str):
        return builder.CreateString(value)
    if isinstance(value, bytes):
        builder.Prep(16, len(value))  # as the schema asks for a buffer's data
        return builder.CreateByteVector(value)
    if isinstance(value, tuple):
        return builder.CreateNumpyVector(np.array(value, np.int32))
    if isinstance(value, list):
        items = [_write(builder, each) for each in value]
        builder.StartVector(4, len(items), 4)
        for each in reversed(items):
            builder.PrependUOffsetTRelative(each)
        return builder.EndVector()
    if not isinstance(value, New):
        return value
    known = _FIELDS[value.kind]
    fields = {name: _write(builder, each) for name, each in value.fields.items()}
    builder.StartObject(len(known))
    for name, each in fields.items():
        slot, code = known[name]
        getattr(builder, f"Prepend{_PREPEND.get(code, 'UOffsetTRelative')}")(each)
        builder.Slot(slot)
    return builder.EndObject()
