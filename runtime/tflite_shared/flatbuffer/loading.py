"""Opens a model from its path or its content."""

from __future__ import annotations

from ..errors import ArgumentError
from . import storage
from .external_weights import with_external_weights
from .model_file import ModelFile


def open_model(path: storage.ModelPath | None, content: storage.Content | None) -> ModelFile:
    """Return a model that can be run: one that holds all of its weights."""
    return with_external_weights(read_model(path, content))


def read_model(path: storage.ModelPath | None, content: storage.Content | None) -> ModelFile:
    if path and content is not None and len(content):
        raise ArgumentError("Can't both provide `model_path` and `model_content`")
    if path:
        return ModelFile(storage.from_path(path))
    if content is None:
        raise ArgumentError("`model_path` or `model_content` must be specified.")
    return ModelFile(storage.from_content(content))
