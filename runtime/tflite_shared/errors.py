"""The exceptions that both NumPy layers raise."""

from tflite_ffi import ClosedError

__all__ = ["NO_PICKLING", "ArgumentError", "CancelledError", "ClosedError", "UnsupportedError"]

NO_PICKLING = (
    "a loaded model cannot be pickled or copied, since the library holds its state. Pass its path "
    "or its bytes, and load it again: with multiprocessing, in the pool's initializer"
)


class CancelledError(RuntimeError):
    """`cancel()` stopped the run."""


class UnsupportedError(NotImplementedError, ValueError):
    """The C API, or this version of the library, cannot do what was asked."""


class ArgumentError(ValueError, RuntimeError):
    """A wrong model, name, index, buffer, count, shape or dtype.

    Google's package raises one base or the other for these, so a script may catch either.
    """
