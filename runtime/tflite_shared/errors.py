"""The exceptions that both NumPy layers raise."""


class CancelledError(RuntimeError):
    """`cancel()` stopped the run."""


class UnsupportedError(NotImplementedError, ValueError):
    """The C API, or this version of the library, cannot do what was asked."""
