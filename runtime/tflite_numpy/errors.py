"""Says which features the loaded library lacks."""

import tensorflowlite as tfl
from tflite_shared.errors import UnsupportedError


def supports(*names: str) -> bool:
    """Whether these functions, records, fields or constants can be used with the library."""
    return all(map(tfl.load().supports, names))


def require(name: str, feature: str) -> None:
    library = tfl.load()
    if library.supports(name):
        return
    subject = f"{library.path} (version {library.version})"
    if not library.exports(name) and name.startswith("TfLite") and not _is_record(name):
        raise UnsupportedError(f"{subject} does not offer {feature}: it lacks {name}")
    raise UnsupportedError(
        f"{subject} cannot be used for {feature}: the bindings do not know its {name}. "
        "Load another library, or record this one's headers with `tflite-bindgen upgrade`"
    )


def _is_record(name: str) -> bool:
    return isinstance(getattr(tfl, name.partition(".")[0], None), type)
