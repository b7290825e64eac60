"""Takes in the weights that a model keeps in files of their own.

A library would look for them in the working folder, and they would change with those files.
"""

from __future__ import annotations

import os

from ..arrays import ALIGNMENT
from ..errors import ArgumentError
from .draft import Draft
from .model_file import ModelFile, reading
from .storage import Stored


def with_external_weights(file: ModelFile) -> ModelFile:
    with reading(str(file.stored)):
        groups = file.root.tables("external_buffer_groups", "ExternalBufferGroup")
        parts = {
            each.number("id"): each
            for each in file.root.tables("external_buffers", "ExternalBuffer")
        }
        if not parts:
            return file
        names = [each.text("name") for each in groups]
        paths = [_path_of(name, file.stored.path) for name in names]
        pieces = {
            key: (paths[each.number("group")], each.number("offset"), each.number("length"))
            for key, each in parts.items()
            if not each.text("packing")  # those are in a device's own layout, for it alone
        }
    draft = Draft(file)
    draft.root_changes["external_buffer_groups"] = [
        group.changed(name=path or name)
        for group, name, path in zip(groups, names, paths, strict=True)
    ]
    size = end = len(file.stored.data)
    starts, buffers = {}, {}
    for piece in dict.fromkeys(pieces.values()):
        _check_piece(*piece, names)
        starts[piece] = end + -end % ALIGNMENT
        buffers[piece] = draft.add_buffer(offset=starts[piece], size=piece[2])
        end = starts[piece] + piece[2]
    for graph in draft.graphs:
        for index, tensor in enumerate(graph.source.tensors):
            if (key := tensor.table.number("external_buffer")) and key in pieces:
                buffer = buffers[pieces[key]]
                graph.tensors[index] = tensor.table.changed(buffer=buffer, external_buffer=0)
    content = draft.content(spare=end - size)
    for (path, offset, length), start in starts.items():
        with open(path, "rb") as weights:
            weights.seek(offset)
            weights.readinto(content[len(content) - end + start :][:length])
    return ModelFile(Stored(content, file.stored.path))


def _path_of(name: str, model_path: str | None) -> str:
    """Return "" for a relative name in a model that has no folder."""
    if model_path is None:
        return name if os.path.isabs(name) else ""
    return os.path.join(os.path.dirname(os.path.abspath(model_path)), name)


def _check_piece(path: str, offset: int, length: int, names: list[str]) -> None:
    if not path:
        raise ArgumentError(
            f"the model keeps weights in {names} beside its file: load it by its path"
        )
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        raise ArgumentError(f"the model keeps weights in {path!r}, which cannot be read")
    if offset + length > os.path.getsize(path):
        raise ArgumentError(f"{path!r} is cut short: the model needs {offset + length} bytes of it")
