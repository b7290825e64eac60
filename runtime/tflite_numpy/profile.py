"""Records the time that each operator takes."""

from __future__ import annotations

import itertools
import time

import tensorflowlite as tfl
from tflite_shared.profile import Event, Profile

from .errors import require


class Recorder:
    """Fills a profile from the runtime's callbacks."""

    def __init__(self, profile: Profile, options: tfl.TfLiteInterpreterOptions) -> None:
        self._profile = profile
        self._origin = time.perf_counter()
        self._open: dict[int, Event] = {}
        self._keys = itertools.count(1)
        self._latest = 0.0
        require("TfLiteInterpreterOptionsSetTelemetryProfiler", "profiling")
        profiler = tfl.TfLiteTelemetryProfilerStruct(
            ReportTelemetryEvent=_ignore,
            ReportTelemetryOpEvent=_ignore,
            ReportSettings=_ignore,
            ReportBeginOpInvokeEvent=self._begin,
            ReportEndOpInvokeEvent=self._end,
            ReportOpInvokeEvent=self._report,
        )
        tfl.TfLiteInterpreterOptionsSetTelemetryProfiler(options, profiler)

    def begin_run(self) -> None:
        self._tick()

    def _tick(self) -> float:
        self._latest = (time.perf_counter() - self._origin) * 1e6
        return self._latest

    def _begin(self, profiler: object, name: bytes, node: int, subgraph: int) -> int:
        key = next(self._keys) % 2**31 + 1
        self._open[key] = Event(_text(name), node, subgraph, self._tick(), 0, False)
        return key

    def _end(self, profiler: object, key: int) -> None:
        now = self._tick()
        if event := self._open.pop(key, None):
            self._profile.events.append(event._replace(duration=now - event.start))

    def _report(self, profiler: object, name: bytes, took: int, node: int, subgraph: int) -> None:
        # A delegate reports its operators when all have run, so lay them end to end.
        self._profile.events.append(Event(_text(name), node, subgraph, self._latest, took, True))
        self._latest += took


def _text(name: bytes | None) -> str:
    return (name or b"").decode(errors="replace")


def _ignore(*arguments: object) -> None:
    """The runtime calls every slot, so none may be NULL."""
