"""Turns what a caller passes into an array of a tensor's type, without changing a value."""

from __future__ import annotations

from typing import Any

import numpy as np

from .arrays import Array
from .elements import Element
from .errors import ArgumentError


def as_input(value: Any, element: Element, dtype: np.dtype[Any], tensor: str) -> Array:
    """Give Python's numbers and lists the dtype of a tensor. An array keeps the one that it has."""
    if hasattr(value, "dtype"):
        return np.asarray(value)
    if dtype.kind in "SO":
        return np.asarray(value, object)
    if element.ml_name and dtype.kind in "iu" and np.asarray(value).dtype.kind == "f":
        raise ArgumentError(f"{tensor} is {element.name}: give its bits as {dtype}, not floats")
    return convert_exactly(value, dtype, tensor)


def convert_exactly(value: Any, dtype: np.dtype[Any], tensor: str) -> Array:
    """Floats may be rounded to a float. No integer changes, and no fraction is dropped."""
    given = np.asarray(value)
    is_float = dtype.kind not in "biu"
    if given.dtype == dtype and not is_float:
        return given
    if given.dtype.kind in "SUO" or (given.dtype.kind == "c" and dtype.kind != "c"):
        what = "these objects" if given.dtype.kind == "O" else given.dtype
        raise ArgumentError(f"{tensor} is {dtype}, which cannot hold {what}")
    with np.errstate(all="ignore"):
        result = given.astype(dtype)
        changed = np.isfinite(given) & ~np.isfinite(result) if is_float else result != given
    if changed.any():
        raise ArgumentError(f"{tensor} is {dtype}, which cannot hold {given[changed][0]}")
    # A float holds large integers only roughly, and so does the array of a mixed list.
    exact_below = _first_gap(dtype if is_float else np.dtype(np.float64))
    if (large := np.abs(given.real.astype(np.float64)) >= exact_below).any():
        numbers = np.asarray(value, object)[large]
        for number, held in zip(numbers, result[large].tolist(), strict=True):
            if isinstance(number, int | np.integer) and int(number) != held:
                raise ArgumentError(f"{tensor} is {dtype}, which cannot hold {number}")
    return result


def _first_gap(dtype: np.dtype[Any]) -> float:
    """Return a size below which a float type holds every integer."""
    is_numpys_own = dtype.kind in "fc" and dtype.itemsize > 1
    return 2.0 ** (np.finfo(dtype).nmant + 1) if is_numpys_own else 8
