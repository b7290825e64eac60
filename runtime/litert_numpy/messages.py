"""Collects what the library has to say."""

from __future__ import annotations

import re

import litert_c as lrt

_PLACE = r"(└ )?((ERROR|WARNING): )?(\[\S+:\d+\] ?|[EW]\d{4} .*?:\d+\] )?"
_NOISE = (
    r"INFO: |VERBOSE: |I\d{4} |=== Source|third_party/|\s+at |.*InitGoogle|.*artificially reduced"
)


def reported(model: lrt.LiteRtCompiledModelT) -> str:
    """Return, and forget, what a model's kernels and delegates have complained of."""
    with lrt.PointerPointer(1) as result:
        if lrt.LiteRtCompiledModelGetErrorMessages(model, result):
            return ""
        with result.get(lrt.BytePointer) as text:
            return complaints(text.getStringBytes().decode(errors="replace"))


def complaints(log: str) -> str:
    """Return the warnings and errors of a log on one line, each once, without their places."""
    kept = (line for line in log.splitlines() if not re.match(_NOISE, line))
    lines = (re.sub(_PLACE, "", line).strip() for line in kept)
    return " ".join(dict.fromkeys(filter(None, lines)))
