"""Describes a model in text: for `repr`, and for `python -m LAYER MODEL`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from .flatbuffer.model_file import ModelFile, reading
from .flatbuffer.ports import Port, read_signatures
from .metadata import Metadata, metadata_of

_LABELS_SHOWN = 3


def represent(owner: object, file: ModelFile | None) -> str:
    """Return the `repr` of what runs a model. One that is closed has no file."""
    if file is None:
        return f"<{type(owner).__name__}, closed>"
    shown = (
        f"{_plain(key)}({', '.join(inputs)}) -> ({', '.join(outputs)})"
        for key, inputs, outputs in _signatures(file, with_scales=False)
    )
    return f"<{type(owner).__name__} {'; '.join(shown)}>"


def describe(file: ModelFile) -> Iterator[str]:
    """Yield the lines that tell a model's signatures, operators and metadata."""
    for key, inputs, outputs in _signatures(file, with_scales=True):
        yield f"Signature {_plain(key)}" if key else "Main subgraph"
        yield from (f"  input  {each}" for each in inputs)
        yield from (f"  output {each}" for each in outputs)
    yield "Operators"
    for (op, is_custom), count in Counter((e.op, e.is_custom) for e in file.nodes()).most_common():
        yield f"  {count:5} {_plain(op)}{' (custom)' if is_custom else ''}"
    if metadata := metadata_of(file):
        yield "Metadata"
        yield from (f"  {_plain(line)}" for line in _metadata(metadata))


def _plain(text: str) -> str:
    """Escape what would break a line or command a terminal."""
    return text if text.isprintable() else repr(text)[1:-1]


def _signatures(file: ModelFile, with_scales: bool) -> Iterator[tuple[str, list[str], list[str]]]:
    for each in read_signatures(file):
        inputs, outputs = (
            [_tensor(port, with_scales) for port in side] for side in (each.inputs, each.outputs)
        )
        yield each.key if file.signatures else "", inputs, outputs


@reading()
def _tensor(port: Port, with_scales: bool) -> str:
    tensor = port.tensor
    text = f"{_plain(port.name)}: {tensor.element.name}{list(tensor.open_shape or tensor.shape)}"
    if not (with_scales and (table := tensor.quantization)):
        return text
    scales, zero_points = table.array("scale", "<f4"), table.array("zero_point", "<i8")
    if scales.size == zero_points.size == 1:
        return f"{text}, scale {scales[0]!s}, zero point {zero_points[0]}"
    return f"{text}, quantized by {'block' if tensor.blocks else 'channel'}"


def _metadata(metadata: Metadata) -> Iterator[str]:
    yield from filter(None, (metadata.name, metadata.description))
    for side, tensors in (("input ", metadata.inputs), ("output", metadata.outputs)):
        for each in tensors:
            yield f"{side} {': '.join(filter(None, (each.name, each.description)))}"
            if each.mean is not None:
                yield f"       mean {each.mean}, std {each.std}"
            if each.labels is not None:
                more = ", ..." if len(each.labels) > _LABELS_SHOWN else ""
                first = ", ".join(each.labels[:_LABELS_SHOWN])
                yield f"       labels ({len(each.labels)}): {first}{more}"
    for name, content in metadata.files.items():
        yield f"file   {name}, {len(content)} bytes"
