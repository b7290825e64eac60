"""What a model says of itself in TFLITE_METADATA, and the files in the zip archive at its end."""

from __future__ import annotations

import codecs
import io
from dataclasses import dataclass, field

import numpy as np

from .errors import ArgumentError
from .flatbuffer import storage
from .flatbuffer.model_file import ModelFile, contents_of, reading
from .flatbuffer.storage import Content, ModelPath
from .flatbuffer.tables import Table

LARGEST_ARCHIVE = 64 << 20
"""The most bytes that the files may have together, unpacked."""
_LABELS = (2, 3)  # in the schema's AssociatedFileType: those of an axis, and those of values
_NORMALIZATION = 1  # in the schema's union ProcessUnitOptions


@dataclass(frozen=True)
class TensorMetadata:
    """What a model says of one input or output. `Metadata` has one for each."""

    name: str
    """A name for people, which need not be the tensor's; empty if there is none."""
    description: str
    """What it holds; empty if the model does not say."""
    mean: list[float] | None
    """The model takes `(x - mean) / std`. One number, one for each channel, or None."""
    std: list[float] | None
    """What to divide by: one number, one for each channel, or None."""
    labels: list[str] | None = field(repr=False)
    """The lines of its first label file, by the class's index; None if it has no such file."""


@dataclass(frozen=True)
class Metadata:
    """What a model says of itself. Get one from `read_metadata`."""

    name: str
    """The model's name; empty if it has none."""
    description: str
    """What the model does; empty if it does not say."""
    inputs: list[TensorMetadata]
    """In the file's order, which is meant to be that of the main subgraph's inputs."""
    outputs: list[TensorMetadata]
    """In the file's order, which is meant to be that of the outputs, but need not be."""
    files: dict[str, bytes] = field(repr=False)
    """The content of each file that is packed with the model, by its name."""


def read_metadata(path: ModelPath | Content) -> Metadata | None:
    """Read the names, normalization, labels and files that a model carries.

    It loads no library, and writes nothing.

    Args:
        path: The path of a `.tflite` file, or its content as bytes.

    Returns:
        What it carries, or None if it has neither metadata nor an archive of files.

    Raises:
        ArgumentError: The model is missing or damaged; its archive is damaged, lacks a file that
            is named, or unpacks to more than 64 MiB; or a label file is not UTF-8.
        TypeError: `path` is neither a path nor bytes.

    Example:
        >>> from litert_numpy import read_metadata  # or tflite_numpy
        >>> metadata = read_metadata("build/models/hand_landmark_lite.tflite")
        >>> metadata.name, metadata.outputs[0].labels
        ('HandLandmarkDetector', ['Left', 'Right'])
    """
    if isinstance(path, Content):
        return metadata_of(ModelFile(storage.from_content(path)))
    return metadata_of(ModelFile(storage.from_path(path)))


def metadata_of(file: ModelFile) -> Metadata | None:
    files, model = _unpack(file.stored), str(file.stored)
    with reading(model):
        if (root := _root(file)) is None:
            return Metadata("", "", [], [], files) if files else None
        name, description = root.text("name"), root.text("description")
        graphs = root.tables("subgraph_metadata", "SubGraphMetadata")[:1]
        given, made = (
            [each for graph in graphs for each in graph.tables(side, "TensorMetadata")]
            for side in ("input_tensor_metadata", "output_tensor_metadata")
        )
        named = {each for owner in (root, *graphs, *given, *made) for each in _files_of(owner)}
        label_files = {each for each, kind in named if kind in _LABELS}
    if missing := sorted({each for each, _ in named} - files.keys()):
        raise ArgumentError(
            f"{model} names the file {missing[0]!r} and does not hold it: "
            "the archive at its end is missing or cut short"
        )
    labels = {each: _lines(files[each], f"{each!r} in {model}") for each in label_files}
    with reading(model):
        inputs, outputs = ([_tensor(each, labels) for each in side] for side in (given, made))
    return Metadata(name, description, inputs, outputs, files)


def _root(file: ModelFile) -> Table | None:
    for each in file.root.tables("metadata", "Metadata"):
        if each.text("name") == "TFLITE_METADATA":
            data = contents_of(file.buffers[each.number("buffer")]).data
            if data[4:8].tobytes() != b"M001":
                raise ValueError("the metadata lacks its identifier")
            return Table(data, int.from_bytes(data[:4], "little"), "ModelMetadata")
    return None


def _files_of(owner: Table) -> list[tuple[str, int]]:
    """Return the name and the kind of each file that a model, subgraph or tensor refers to."""
    tables = owner.tables("associated_files", "AssociatedFile")
    return [(each.text("name"), each.number("type")) for each in tables]


def _tensor(table: Table, labels: dict[str, list[str]]) -> TensorMetadata:
    mean = std = None
    for unit in table.tables("process_units", "ProcessUnit"):
        is_normalization = unit.number("options_type") == _NORMALIZATION
        if is_normalization and (options := unit.table("options", "Normalization")):
            mean, std = (options.array(each, np.float32).tolist() for each in ("mean", "std"))
            break
    first = next((labels[name] for name, kind in _files_of(table) if kind in _LABELS), None)
    return TensorMetadata(table.text("name"), table.text("description"), mean, std, first)


def _lines(content: bytes, file: str) -> list[str]:
    try:  # as bytes, since `str.splitlines` also ends a line at characters that a label may hold
        return [line.decode() for line in content.removeprefix(codecs.BOM_UTF8).splitlines()]
    except UnicodeDecodeError:
        raise ArgumentError(f"the label file {file} is not UTF-8") from None


def _unpack(stored: storage.Stored) -> dict[str, bytes]:
    import zipfile  # slow to import, and most programs do without
    import zlib

    source = str(stored.path) if stored.is_mapped else io.BytesIO(stored.data.obj)
    try:
        if not zipfile.is_zipfile(source):
            return {}
        with zipfile.ZipFile(source) as archive:
            members, files = [each for each in archive.infolist() if not each.is_dir()], {}
            if sum(each.file_size for each in members) > LARGEST_ARCHIVE:
                raise ValueError(f"it unpacks to more than {LARGEST_ARCHIVE >> 20} MiB")
            for each in members:
                # `zipfile` puts no bound on what the other methods unpack.
                if each.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise ValueError(f"{each.filename!r} is neither stored nor deflated")
                if each.filename in files:
                    raise ValueError(f"it has {each.filename!r} twice")
                with archive.open(each.filename) as member:
                    files[each.filename] = member.read(each.file_size + 1)
            return files
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        cause = str(error) or "it is cut short"
        raise ArgumentError(f"cannot read the archive at the end of {stored}: {cause}") from None
