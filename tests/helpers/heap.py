"""Counts malloc's bytes in use, which show a leak in far fewer cycles than resident memory does."""

import ctypes
import gc


class _Mallinfo(ctypes.Structure):
    _fields_ = (
        ("before", ctypes.c_int * 4),
        ("mapped", ctypes.c_int),
        ("between", ctypes.c_int * 2),
        ("in_use", ctypes.c_int),
        ("after", ctypes.c_int * 2),
    )


_mallinfo = ctypes.CFUNCTYPE(_Mallinfo)(("mallinfo", ctypes.CDLL(None)))


def bytes_in_use():
    """With PYTHONMALLOC=malloc, that includes Python's own objects."""
    gc.collect()
    figures = _mallinfo()
    return figures.in_use + figures.mapped
