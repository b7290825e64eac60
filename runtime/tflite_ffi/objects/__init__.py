"""What a package's module `objects` is written in. Importing `tflite_ffi` does not import it."""

from .base import ArrayObject, Indexed, Object, StatusError
from .functions import Functions
from .hints import Address, Buffer, Text
from .values import adapted, copied, items, lend, memory, table, text, whole_text, wrapped

__all__ = [
    "Address",
    "ArrayObject",
    "Buffer",
    "Functions",
    "Indexed",
    "Object",
    "StatusError",
    "Text",
    "adapted",
    "copied",
    "items",
    "lend",
    "memory",
    "table",
    "text",
    "whole_text",
    "wrapped",
]
