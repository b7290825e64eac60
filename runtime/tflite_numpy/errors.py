"""The exceptions of this package."""

import tensorflowlite as tfl
from tflite_shared.errors import CancelledError, UnsupportedError

__all__ = ["CancelledError", "UnsupportedError", "require"]


def require(symbol: str, feature: str) -> None:
    library = tfl.load()
    if not library.exports(symbol):
        raise UnsupportedError(
            f"{library.path} (version {library.version}) is too old for {feature}: "
            f"it lacks {symbol}"
        )
