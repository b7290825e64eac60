"""The exceptions that both NumPy layers raise."""

from tflite_ffi import ClosedError

__all__ = ["ArgumentError", "CancelledError", "ClosedError", "UnsupportedError"]


class CancelledError(RuntimeError):
    """`cancel()` stopped the run."""


class UnsupportedError(NotImplementedError, ValueError):
    """The C API, or this version of the library, cannot do what was asked."""


class ArgumentError(ValueError, RuntimeError):
    """A wrong model, name, index, buffer, count, shape or dtype.

    Google's package raises one base or the other for these, so a script may catch either.
    """
