"""The exceptions of this package."""

import tensorflowlite as tfl


class CancelledError(RuntimeError):
    """`cancel()` stopped the run."""


class UnsupportedError(NotImplementedError, ValueError):
    """The C API, or this version of the library, cannot do what was asked."""


def require(symbol: str, feature: str) -> None:
    library = tfl.load()
    if not library.exports(symbol):
        raise UnsupportedError(
            f"{library.path} (version {library.version}) is too old for {feature}: "
            f"it lacks {symbol}"
        )
