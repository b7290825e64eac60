"""The TfLite libraries that the tests run on, and what each is known to lack."""

import contextlib
import functools

import pytest

import litert_c
import tensorflowlite as tfl
from tflite_numpy import UnsupportedError
from toolkit import ROOT, gcc, old_library

OLD = ("2.9.0", "2.17.1")
# Written out, so that a feature which the bindings wrongly refuse fails a test.
_LACKING = {
    "2.9.0": {"signatures", "profiles", "cancellation", "today's scratch", "denormals"}
    | {"INT4", "BFLOAT16", "UINT4", "INT2", "blockwise", "XNNPACK's custom operators"},
    "2.17.1": {"UINT4", "INT2", "blockwise", "denormals"},
}


def library(version):
    if version == "2.9.0":
        return old_library()
    found = sorted((ROOT / "build" / "libraries").glob("pyopen-wakeword-*/*tensorflowlite_c*"))
    return found[0] if found else pytest.skip("the older libraries are not fetched; run make test")


def posing_as(version, real, folder):
    """Return a library that reports `version`, and is otherwise the library `real`."""
    (folder / "shim.c").write_text(f'const char *TfLiteVersion(void) {{ return "{version}"; }}')
    link = ["-Wl,--no-as-needed", real, f"-Wl,-rpath,{real.parent}"]
    gcc("-shared", "-fPIC", folder / "shim.c", *link, "-o", folder / "shim.so")
    return folder / "shim.so"


def has(feature):
    return feature not in _LACKING.get(tfl.load().version, ())


def refused_without(feature):
    """If the loaded library lacks the feature, the block must raise, and name the version."""
    if has(feature):
        return contextlib.nullcontext()
    return pytest.raises(UnsupportedError, match=f"version {tfl.load().version}")


def uses(feature):
    """`refused_without`, around a whole test."""

    def decorate(test):
        @functools.wraps(test)
        def run(*arguments, **fixtures):
            with refused_without(feature):
                test(*arguments, **fixtures)

        return run

    return decorate


def unreadable_without(element_type):
    """A library refuses a model with a type that it does not know."""
    if has(element_type):
        return contextlib.nullcontext()
    return pytest.raises(ValueError, match="Unsupported data type")


def litert_refuses(layer, kind):
    """If LiteRT's loaded library has no buffer for this kind of tensor, the block must raise."""
    if layer.__name__ == "litert_numpy" and kind:
        library = litert_c.load()
        is_older = not library.exports("LiteRtGetRuntimeAbiVersion")
        if "2.1.6" in str(library.path) if kind == "string" else is_older:
            return pytest.raises(UnsupportedError, match="use tflite_numpy")
    return contextlib.nullcontext()
