"""The part of a compiled model that describes, resizes and makes buffers for its tensors."""

from __future__ import annotations

from collections.abc import Sequence

from tflite_shared.arrays import Shape, as_shape
from tflite_shared.details import SignatureNames
from tflite_shared.errors import ArgumentError
from tflite_shared.flatbuffer.ports import Port, Signature
from tflite_shared.turns import Turns

from .buffer_runs import BufferRun
from .compiling import Acceleration
from .details import SignatureDetails, TensorDetails, tensor_details
from .element_types import check_rank, dtype_of
from .entries import Entry
from .options import (
    HardwareAccelerator,
)
from .requirements import BufferRequirements, create_storage, requirements
from .runs import Queue
from .session import Session
from .signatures import at, check_shape, named, names_of
from .tensor_buffer import TensorBuffer


class ModelPorts:
    """A compiled model's signatures, and their inputs and outputs."""

    _turns: Turns
    _queue: Queue
    _session: Session
    _signatures: list[Signature]
    _acceleration: Acceleration
    _latest: BufferRun | None
    """The buffers that ran last, if nothing has happened to the model since."""

    def _all_signatures(self) -> list[Signature]:
        self._turns.check_open()
        return self._signatures

    def _signature(self, index: int) -> Signature:
        return at(self._all_signatures(), index, "signature")

    def _named(self, key: str) -> Signature:
        if (index := self.get_signature_index(key)) < 0:
            known = list(self.get_signature_list())
            raise ArgumentError(f"Unknown signature: {key}; there are {known}")
        return self._signatures[index]

    def get_num_signatures(self) -> int:
        """Return how many signatures there are. A model that declares none has one."""
        return len(self._all_signatures())

    def get_signature_by_index(self, index: int) -> SignatureDetails:
        """Describe one signature.

        Args:
            index: Which signature; 0 is the first.

        Returns:
            Its key, and the names of its inputs and outputs in order.

        Raises:
            ArgumentError: The index is out of range.
        """
        found = self._signature(index)
        inputs, outputs = names_of(found.inputs), names_of(found.outputs)
        return {"key": found.key, "inputs": inputs, "outputs": outputs}

    def get_signature_list(self) -> dict[str, SignatureNames]:
        """Return the names of the inputs and outputs of each signature, by its key."""
        return {
            each.key: {"inputs": names_of(each.inputs), "outputs": names_of(each.outputs)}
            for each in self._all_signatures()
        }

    def get_signature_index(self, key: str) -> int:
        """Find a signature by its key.

        Args:
            key: The signature's key; "" is the first.

        Returns:
            Its index, or -1 if the model has no such signature.
        """
        if not isinstance(key, str):
            raise TypeError(f"a signature's key is a str, not {type(key).__name__}")
        for signature in self._all_signatures():
            if not key or key == signature.key:
                return signature.number
        return -1

    def _prepared(self, port: Port) -> Entry:
        """During a turn, let a port's subgraph catch up with any resize."""
        entry, self._latest = self._session.entries[port.subgraph], None
        # Inputs are resized one by one, so on the CPU they need not fit together yet.
        if not port.is_input or self._acceleration.used != HardwareAccelerator.CPU:
            self._session.prepare(entry, entry.inputs)
        return entry

    def _details(self, port: Port) -> TensorDetails:
        def read() -> TensorDetails:
            entry = self._session.entries[port.subgraph] if port.is_input else self._prepared(port)
            return tensor_details(entry, port.tensor_index)

        return self._turns.take(read)

    def _requirements(self, port: Port) -> BufferRequirements:
        dtype_of(port.tensor.element)  # raises for what no buffer holds
        session, index = self._session, port.tensor_index
        return self._turns.take(lambda: requirements(session, self._prepared(port), index))

    def _new_buffer(self, port: Port) -> TensorBuffer:
        session, index = self._session, port.tensor_index
        storage = self._turns.take(lambda: create_storage(session, self._prepared(port), index))
        return TensorBuffer(storage)

    def get_input_tensor_details(self, signature_key: str = "") -> dict[str, TensorDetails]:
        """Describe the inputs of a signature.

        Args:
            signature_key: The signature's key; "" is the first.

        Returns:
            The details of each input, with its present shape, by its name.

        Raises:
            ArgumentError: The key is unknown.
        """
        return {port.name: self._details(port) for port in self._named(signature_key).inputs}

    def get_output_tensor_details(self, signature_key: str = "") -> dict[str, TensorDetails]:
        """Describe the outputs of a signature.

        Args:
            signature_key: The signature's key; "" is the first.

        Returns:
            The details of each output, with its latest known shape, by its name.

        Raises:
            ArgumentError: The key is unknown.
            RuntimeError: The inputs' shapes do not fit together, or an operator is missing.
        """
        return {port.name: self._details(port) for port in self._named(signature_key).outputs}

    def get_input_buffer_requirements(
        self, input_index: int, signature_index: int = 0
    ) -> BufferRequirements:
        """Tell what buffer suits an input.

        Args:
            input_index: The input's place in its signature.
            signature_index: Which signature; 0 is the first.

        Returns:
            The size, and the kinds of memory.

        Raises:
            ArgumentError: An index is out of range.
            UnsupportedError: The input holds strings.
        """
        ports = self._signature(signature_index).inputs
        return self._requirements(at(ports, input_index, "input"))

    def get_output_buffer_requirements(
        self, output_index: int, signature_index: int = 0
    ) -> BufferRequirements:
        """Tell what buffer suits an output.

        Args:
            output_index: The output's place in its signature.
            signature_index: Which signature; 0 is the first.

        Returns:
            The size, and the kinds of memory.

        Raises:
            ArgumentError: An index is out of range.
            UnsupportedError: The output holds strings.
            RuntimeError: The inputs' shapes do not fit together, or an operator is missing.
        """
        ports = self._signature(signature_index).outputs
        return self._requirements(at(ports, output_index, "output"))

    def create_input_buffers(self, signature_index: int = 0) -> list[TensorBuffer]:
        """Make a buffer for each input, in the memory that its accelerator prefers.

        Args:
            signature_index: Which signature; 0 is the first.

        Returns:
            The new buffers, in the signature's order.

        Raises:
            ArgumentError: The index is out of range.
            UnsupportedError: An input holds strings.
        """
        return list(map(self._new_buffer, self._signature(signature_index).inputs))

    def create_output_buffers(self, signature_index: int = 0) -> list[TensorBuffer]:
        """Make a buffer for each output, in the memory that its accelerator prefers.

        Args:
            signature_index: Which signature; 0 is the first.

        Returns:
            The new buffers, in the signature's order.

        Raises:
            ArgumentError: The index is out of range.
            UnsupportedError: An output holds strings.
            RuntimeError: The inputs' shapes do not fit together, or an operator is missing.
        """
        return list(map(self._new_buffer, self._signature(signature_index).outputs))

    def create_input_buffer_by_name(self, signature_key: str, input_name: str) -> TensorBuffer:
        """Make a buffer for one input, in the memory that its accelerator prefers.

        Args:
            signature_key: The signature's key; "" is the first.
            input_name: The input's name in that signature.

        Returns:
            The new buffer.

        Raises:
            ArgumentError: The key or the name is unknown.
            UnsupportedError: The input holds strings.
        """
        return self._new_buffer(named(self._named(signature_key).inputs, input_name, "input"))

    def create_output_buffer_by_name(self, signature_key: str, output_name: str) -> TensorBuffer:
        """Make a buffer for one output, in the memory that its accelerator prefers.

        Args:
            signature_key: The signature's key; "" is the first.
            output_name: The output's name in that signature.

        Returns:
            The new buffer.

        Raises:
            ArgumentError: The key or the name is unknown.
            UnsupportedError: The output holds strings.
            RuntimeError: The inputs' shapes do not fit together, or an operator is missing.
        """
        return self._new_buffer(named(self._named(signature_key).outputs, output_name, "output"))

    def resize_input_tensor(
        self, input_index: int, dims: Sequence[int], signature_index: int = 0, strict: bool = True
    ) -> None:
        """Give an input a new shape, which buffers that are created later will have.

        Whether the inputs' shapes fit together shows only when the model is next prepared.

        Args:
            input_index: The input's place in its signature.
            dims: The new shape.
            signature_index: Which signature; 0 is the first.
            strict: Whether only the dimensions that the model leaves open may change.

        Raises:
            ArgumentError: An index is out of range, `dims` is no shape or has more than 8
                dimensions, or `strict` forbids it.

        Example:
            >>> import tiny_models  # with PYTHONPATH=examples
            >>> from litert_numpy import CompiledModel
            >>> model = CompiledModel.from_buffer(tiny_models.negate())
            >>> model.resize_input_tensor(0, [5])
            >>> model.create_output_buffers()
            [<TensorBuffer of float32 (5,) on the host>]
        """
        port = at(self._signature(signature_index).inputs, input_index, "input")
        self._resize(port, as_shape(dims), strict)

    def resize_input_tensor_by_name(
        self, signature_key: str, input_name: str, dims: Sequence[int], strict: bool = True
    ) -> None:
        """Give an input a new shape, as `resize_input_tensor` does.

        Args:
            signature_key: The signature's key; "" is the first.
            input_name: The input's name in that signature.
            dims: The new shape.
            strict: Whether only the dimensions that the model leaves open may change.

        Raises:
            ArgumentError: The key or the name is unknown, `dims` is no shape or has more than 8
                dimensions, or `strict` forbids it.
        """
        port = named(self._named(signature_key).inputs, input_name, "input")
        self._resize(port, as_shape(dims), strict)

    def _resize(self, port: Port, shape: Shape, strict: bool) -> None:
        def resize() -> None:
            entry, self._latest = self._session.entries[port.subgraph], None
            if strict:
                check_shape(entry, port, shape)
            if shape != entry.shape(port.tensor_index):
                entry.resize(port.tensor_index, shape)

        check_rank(shape)
        self._queue.drain()
        self._turns.take(resize)
