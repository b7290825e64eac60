"""The memory that a model reads its inputs from and writes its outputs to."""

from __future__ import annotations

import itertools
import math
import operator
from typing import TYPE_CHECKING, Any, TypedDict

import numpy as np
from numpy.typing import DTypeLike

import litert_c as lrt
from tflite_shared.arrays import Array, Shape, bytes_of
from tflite_shared.elements import Element
from tflite_shared.errors import ArgumentError, UnsupportedError

from .element_types import array_shape, dtype_of, element_of, name_of
from .errors import DestroyedError
from .runs import Run
from .storage import DeviceStorage, Storage, is_usable_in_place, wrap

if TYPE_CHECKING:
    from typing_extensions import Self

_ndarray = np.ndarray
_numbers = itertools.count(1)
EPOCH = [0]
"""Changes when any buffer is destroyed, lent to an asynchronous run, or filled to another shape.

While it stands still, a model need not look again at the buffers that it has checked.
"""


def new_epoch() -> None:
    EPOCH[0] = next(_numbers)


class BufferDetails(TypedDict):
    """What `TensorBuffer.get_tensor_details` tells."""

    dtype: str
    """NumPy's name for the type, or "unknown" for integers that are narrower than a byte."""
    shape: list[int]
    """The shape of the contents. A buffer from `create_from_host_memory` counts as flat."""


class TensorBuffer:
    """One tensor's memory, which a model reads an input from or writes an output to.

    Get one from `CompiledModel.create_input_buffers` and its kin, or from
    `create_from_host_memory`. Any buffer serves any model. After `destroy` or the end of a `with`
    block, every other member raises `ClosedError`.

    `write`, `read`, `numpy` and `capsule` wait for the asynchronous runs that were given the
    buffer, and raise such a run's error if nobody has seen it.

    Example:
        >>> import numpy as np
        >>> import tiny_models  # with PYTHONPATH=examples
        >>> from litert_numpy import CompiledModel
        >>> (buffer,) = CompiledModel.from_buffer(tiny_models.add()).create_output_buffers()
        >>> buffer.write(np.float32([1, 2, 3, 4]))
        >>> buffer.read(2, np.float32)
        array([1., 2.], dtype=float32)
    """

    __slots__ = ("__weakref__", "_is_callers", "_quick", "_shape", "_storage", "_user", "_writer")
    __array_ufunc__ = None  # or an array would equal a buffer with the same contents

    def __init__(self, storage: Storage, is_callers: bool = False) -> None:
        """Internal. A model creates buffers, and so does `create_from_host_memory`."""
        dtype_of(storage.element)  # raises for what no buffer holds
        self._storage: Storage | None = storage
        self._is_callers = is_callers
        """Whether the memory is a caller's array, which need not have its tensor's shape."""
        self._shape = storage.shape
        """The shape of the contents: the storage's, or that of an output that did not fill it."""
        self._quick: Array | None = None
        """The contents, while it is known that nothing stands in the way of using them."""
        self._user: Run[Any] | None = None
        """The latest asynchronous run that was given this buffer."""
        self._writer: Run[Any] | None = None
        """The latest asynchronous run that was given it as an output."""

    @classmethod
    def create_from_host_memory(cls, data_array: Array) -> TensorBuffer:
        """Make a buffer whose memory is your array.

        A model works on an array from `aligned_zeros` in place. It copies any other that it
        cannot use directly, before and after each run.

        Args:
            data_array: A C-contiguous array, in the tensor's shape or flat.

        Returns:
            A buffer that keeps the array alive.

        Raises:
            ArgumentError: It is no C-contiguous array, or its dtype is float64 or no tensor's.

        Example:
            >>> import tiny_models  # with PYTHONPATH=examples
            >>> from litert_numpy import CompiledModel, TensorBuffer, aligned_zeros
            >>> model = CompiledModel.from_buffer(tiny_models.negate())
            >>> x, y = aligned_zeros(2), aligned_zeros(2)
            >>> given, made = map(TensorBuffer.create_from_host_memory, (x, y))
            >>> x[:] = 1, 2
            >>> model.run_by_index(0, [given], [made])
            >>> y
            array([-1., -2.], dtype=float32)
        """
        _require_array(data_array)
        if data_array.dtype == np.float64:
            raise ArgumentError(
                "Unsupported dtype: float64, which is NumPy's default and hardly any model's; "
                "use astype(np.float32), or the buffers that the model creates"
            )
        element = element_of(data_array.dtype)
        if not data_array.flags.c_contiguous:
            raise ArgumentError("data_array must be C-contiguous to serve as a buffer")
        return cls(Storage(element, data_array.shape, bytes_of(data_array.view(_ndarray))), True)

    def write(self, data_array: Array) -> None:
        """Copy in an array that fills the buffer.

        Args:
            data_array: An array of the buffer's dtype. It has the buffer's shape, give or take
                dimensions of 1, or is flat.

        Raises:
            ArgumentError: It is no array, or its dtype or shape is wrong.
            ValueError: The buffer's memory is a read-only array.
        """
        array = self._quick
        if (
            array is not None
            and type(data_array) is _ndarray
            and data_array.dtype is array.dtype
            and data_array.shape == array.shape
        ):
            array[...] = data_array
            return
        storage = self._ready()
        _require_array(data_array)
        _check_dtype(storage, data_array.dtype)
        shape, given = array_shape(storage.element, storage.shape), data_array.shape
        sizes, given_sizes = ([size for size in each if size != 1] for each in (shape, given))
        either_is_flat = len(given_sizes) <= 1 or (self._is_callers and len(sizes) <= 1)
        if data_array.size != math.prod(shape) or not (given_sizes == sizes or either_is_flat):
            raise ArgumentError(
                f"the buffer has the shape {shape}, not {given}: give an array of that shape, "
                f"or a flat one of {math.prod(shape)} elements"
            )
        storage.store(bytes_of(np.ascontiguousarray(data_array)))
        self._fill(storage.element, storage.shape)

    def read(self, num_elements: int, output_dtype: DTypeLike) -> Array:
        """Copy out the first elements.

        Args:
            num_elements: How many.
            output_dtype: The buffer's own dtype; nothing is converted.

        Returns:
            A new flat array.

        Raises:
            ArgumentError: The dtype is another, or the count is negative or too large.
            TypeError: The count is no integer.
        """
        array = self._quick
        if array is not None and output_dtype is array.dtype.type and num_elements == array.size:
            return array.flatten()
        storage, count = self._ready(), operator.index(num_elements)
        try:
            dtype = np.dtype(output_dtype)
        except TypeError:
            raise ArgumentError(f"Unsupported dtype: {output_dtype}") from None
        _check_dtype(storage, dtype)
        held = math.prod(array_shape(storage.element, self._shape))
        if not 0 <= count <= held:
            raise ArgumentError(f"the tensor buffer has {held} elements, not {count}")
        size = count * dtype.itemsize
        return storage.access(lambda memory: memory[:size].copy(), writes=False).view(dtype)

    def numpy(self) -> Array:
        """Return the contents in their shape: a view of host memory, or a copy from a device.

        A view stays valid whatever becomes of the buffer and the model.
        """
        array = self._quick
        return self._contents(self._ready()) if array is None else array.view()

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        """Let `np.asarray` and `np.array` take the buffer.

        Args:
            dtype: The type to convert to; None keeps the buffer's.
            copy: True for a copy, False to refuse one from a device, and None for either.

        Returns:
            The contents, as `numpy` gives them.

        Raises:
            ValueError: `copy` is False, and the buffer is on a device.
        """
        if copy is False and not self.is_host_memory:
            raise ValueError("a buffer on a device cannot be read without a copy")
        array = np.asarray(self.numpy(), dtype)
        return array.copy() if copy else array

    @property
    def is_host_memory(self) -> bool:
        """Whether `numpy()` gives a view, and not a copy."""
        return self._alive().is_host

    def get_tensor_details(self) -> BufferDetails:
        """Return the dtype and the shape of the contents."""
        storage = self._alive()
        shape = [math.prod(self._shape)] if self._is_callers else list(self._shape)
        return {"dtype": name_of(storage.element), "shape": shape}

    @property
    def capsule(self) -> lrt.LiteRtTensorBufferT:
        """A native buffer with the same memory, for `litert_c`.

        Raises:
            UnsupportedError: The memory is an array that the library cannot use in place.
        """
        storage = self._ready()
        if isinstance(storage, DeviceStorage):
            return storage.native
        if not is_usable_in_place(storage):
            raise UnsupportedError("the library cannot use this array in place; see aligned_zeros")
        return wrap(storage)

    def destroy(self) -> None:
        """End the use of the buffer. Its memory stays for the views and runs that still need it."""
        new_epoch()
        self._storage = self._quick = None
        new_epoch()

    def close(self) -> None:
        """Do as `destroy` does."""
        self.destroy()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.destroy()

    def __repr__(self) -> str:
        if (storage := self._storage) is None:
            return "<TensorBuffer, destroyed>"
        place = "the host" if storage.is_host else "a device"
        return f"<TensorBuffer of {dtype_of(storage.element)} {storage.shape} on {place}>"

    def _alive(self) -> Storage:
        if self._storage is None:
            raise DestroyedError("this TensorBuffer has been destroyed")
        return self._storage

    def _ready(self) -> Storage:
        """Return the storage, once no asynchronous run is using it."""
        storage = self._alive()
        if (run := self._user) is not None:
            run._catch_up()
            if self._user is run:
                self._user = self._writer = None
        if self._user is None and storage.is_host and self._shape == storage.shape:
            array = storage.array
            self._quick = array if self._storage and self._user is None else None
        return storage

    def _contents(self, storage: Storage) -> Array:
        memory = storage.memory if storage.is_host else storage.access(np.copy, writes=False)
        used = memory[: storage.element.byte_count(self._shape)]
        return Storage(storage.element, self._shape, used).array

    def _fill(self, element: Element, shape: Shape) -> None:
        """Note the shape of what was put in. A caller's array that it fills keeps its own."""
        if (storage := self._storage) and self._is_callers:
            is_full = element.byte_count(shape) == storage.nbytes
            shape = storage.shape if is_full else array_shape(element, shape)
        if shape != self._shape:
            self._quick, self._shape = None, shape
            new_epoch()


def _require_array(data_array: object) -> None:
    if not isinstance(data_array, _ndarray):
        raise ArgumentError(f"data_array must be a NumPy array, not {type(data_array).__name__}")


def _check_dtype(storage: Storage, dtype: np.dtype[Any]) -> None:
    if dtype != (own := dtype_of(storage.element)):
        raise ArgumentError(f"Unsupported dtype: {dtype}, for a buffer of {own}")
