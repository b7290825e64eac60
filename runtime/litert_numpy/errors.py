"""The exceptions and warnings of this package."""

import contextlib
from collections.abc import Iterator

import litert_c as lrt
from tflite_shared.errors import ArgumentError as ArgumentError  # noqa: PLC0414
from tflite_shared.errors import UnsupportedError


class DestroyedError(lrt.ClosedError, RuntimeError):
    """A tensor buffer was used after `destroy()`."""


class FallbackWarning(RuntimeWarning):
    """An accelerator that was asked for left some of the model, or all of it, to the CPU."""


def describe(status: int, step: str, message: str = "") -> str:
    summary = f"{step} failed ({getattr(status, 'name', status)})"
    return f"{summary}: {message}" if message else summary


def check(status: int, step: str) -> None:
    if status:
        raise RuntimeError(describe(status, step))


@contextlib.contextmanager
def loading_a_model() -> Iterator[None]:
    """Before LiteRT 2.1.6, a model was loaded without an environment."""
    try:
        yield
    except lrt.IncompatibleLibraryError as error:
        library = lrt.load()
        raise UnsupportedError(
            f"litert_numpy cannot load a model with {library.description}, which is {library.fit}; "
            "it needs the library of LiteRT 2.1.6 or later"
        ) from error


def require(symbol: str, feature: str) -> None:
    library = lrt.load()
    if not library.supports(symbol):
        cause = "the bindings do not know its" if library.exports(symbol) else "it lacks"
        raise UnsupportedError(f"{library.description} does not offer {feature}: {cause} {symbol}")
