"""The exceptions and warnings of this package."""

import litert_c as lrt
from tflite_shared.errors import UnsupportedError

_NO_REASON = (
    "the library gives no reason. Its log may, with Environment.create(verbose=True); or try the "
    "model in tflite_numpy"
)


class DestroyedError(lrt.ClosedError, RuntimeError):
    """A tensor buffer was used after `destroy()`."""


class FallbackWarning(RuntimeWarning):
    """An accelerator that was asked for left some of the model, or all of it, to the CPU."""


def describe(status: int, step: str, message: str = "") -> str:
    return f"{step} failed ({getattr(status, 'name', status)}): {message or _NO_REASON}"


def check(status: int, step: str) -> None:
    if status:
        raise RuntimeError(describe(status, step))


def require(symbol: str, feature: str) -> None:
    library = lrt.load()
    if not library.supports(symbol):
        cause = "the bindings do not know its" if library.exports(symbol) else "it lacks"
        raise UnsupportedError(f"{library.description} does not offer {feature}: {cause} {symbol}")
