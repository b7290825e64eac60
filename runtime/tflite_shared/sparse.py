"""Turns TfLite's sparse formats into dense arrays."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Array, memory_for

_DENSE = 0


def to_dense(values: ArrayLike, shape: Sequence[int], sparsity: Mapping[str, Any]) -> Array:
    """Spread a sparse tensor's stored values over zeros.

    Each level is dense or compressed, in any order, with or without blocks.

    Args:
        values: The stored values, as `get_tensor` gives them.
        shape: The whole tensor's shape.
        sparsity: The `sparsity_parameters` of its details. If empty, the values are only reshaped.

    Returns:
        An array of that shape, with the values' dtype.

    Raises:
        ValueError: `sparsity` lacks a key, or does not fit the shape or the number of values.

    Example:
        >>> from tflite_numpy import to_dense
        >>> level = {"format": 1, "array_segments": [0, 2], "array_indices": [1, 3]}
        >>> to_dense([7, 9], [4], {"traversal_order": [0], "dim_metadata": [level]}).tolist()
        [0, 7, 0, 9]
    """
    values = np.asarray(values)
    if not sparsity:
        return values.reshape(shape)
    try:
        check_sparsity(shape, sparsity, values.size)
    except KeyError as key:
        raise ValueError(f"sparsity lacks {key}; give a tensor's sparsity_parameters") from None
    order, levels = list(sparsity["traversal_order"]), sparsity["dim_metadata"]
    along = dict(zip(order, _positions(levels), strict=True))
    index = [along[axis] for axis in range(len(shape))]
    for inner, axis in enumerate(sparsity.get("block_map", ()), len(shape)):
        index[axis] = index[axis] * levels[order.index(inner)]["dense_size"] + along[inner]
    with memory_for(shape):
        dense = np.zeros(shape, values.dtype)
    places = np.ravel_multi_index(index, dense.shape)
    dense.flat[places] = values.ravel()[: places.size]
    return dense


def check_sparsity(shape: Sequence[int], sparsity: Mapping[str, Any], stored: int) -> None:
    """Raise unless the levels place at most `stored` values, all inside the shape.

    This takes no more memory than the levels themselves, whatever sizes they claim.
    """
    order, levels = list(sparsity["traversal_order"]), sparsity["dim_metadata"]
    blocked, sizes = list(sparsity.get("block_map", ())), list(shape)
    if sorted(order) != list(range(len(shape) + len(blocked))) or len(levels) != len(order):
        raise ValueError(f"the traversal order {order} does not fit the shape {list(shape)}")
    for inner, axis in enumerate(blocked, len(shape)):
        block = levels[order.index(inner)].get("dense_size", 0)
        if not 0 <= axis < len(shape) or block < 1 or sizes[axis] % block:
            raise ValueError(f"the blocks are not dense, or do not fit the shape {list(shape)}")
        sizes[axis] //= block
        sizes.append(block)
    rows = 1
    for depth, (axis, level) in enumerate(zip(order, levels, strict=True)):
        if level["format"] == _DENSE:
            is_right, rows = level["dense_size"] == sizes[axis] >= 0, rows * sizes[axis]
        else:
            ends, at = np.asarray(level["array_segments"]), np.asarray(level["array_indices"])
            is_right = ends.size == rows + 1 and (ends[0], ends[-1]) == (0, at.size)
            is_right &= (np.diff(ends) >= 0).all() and ((at >= 0) & (at < sizes[axis])).all()
            rows = at.size
        if not is_right:
            raise ValueError(
                f"level {depth} of a sparse tensor does not fit its shape {list(shape)}"
            )
    if rows > stored:
        raise ValueError(f"the metadata places {rows} values, but {stored} are stored")


def _positions(levels: Sequence[Mapping[str, Any]]) -> list[Array]:
    """Return, for each level, where each stored value lies along it."""
    positions: list[Array] = []
    rows = 1
    for level in levels:
        if level["format"] == _DENSE:
            children = np.full(rows, level["dense_size"])
            here = np.tile(np.arange(level["dense_size"] if rows else 0), rows)
        else:
            children = np.diff(level["array_segments"])
            here = np.asarray(level["array_indices"], np.intp)
        positions = [*(np.repeat(outer, children) for outer in positions), here]
        rows = here.size
    return positions
