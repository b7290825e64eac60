"""Records the time that each operator of a compiled model takes."""

from __future__ import annotations

import litert_c as lrt
from tflite_shared.errors import UnsupportedError
from tflite_shared.profile import Event, Profile

from .compiling import Compiled
from .operators import original_name


class Recorder:
    """Moves the library's events into a profile. The model needs `enable_profiling`."""

    def __init__(self, compiled: Compiled, profile: Profile) -> None:
        self.profile, self._node_numbers = profile, compiled.variant.node_numbers
        self._profiler = lrt.LiteRtProfilerT()
        lrt.LiteRtCompiledModelGetProfiler(compiled.handle, self._profiler)
        if not self._profiler or lrt.LiteRtStartProfiler(self._profiler):
            raise UnsupportedError(f"{lrt.load().path} gives no profiler; use tflite_numpy")
        self._origin: float | None = None

    def collect(self) -> None:
        """Call it after each run: the library's buffer overwrites old events when it is full."""
        count = lrt.IntPointer(1)
        lrt.LiteRtGetNumProfilerEvents(self._profiler, count)
        if not count[0]:
            return
        native = lrt.ProfiledEventData.array(count[0])
        if status := lrt.LiteRtGetProfilerEvents(self._profiler, count[0], native):
            raise RuntimeError(f"cannot read the profile: {lrt.LiteRtStatus(status).name}")
        events = self._convert([native[place] for place in range(count[0])])
        lrt.LiteRtStartProfiler(self._profiler)  # afresh; a reset would also stop it
        self.profile.events += events

    def _convert(self, native: list[lrt.ProfiledEventData]) -> list[Event]:
        if self._origin is None:  # go on where the profile ends
            ends = (each.start + each.duration for each in self.profile.events)
            self._origin = native[0].start_timestamp_us - max(ends, default=0)
        events, latest = [], 0.0
        inner = lrt.DELEGATE_OPERATOR_INVOKE_EVENT, lrt.DELEGATE_PROFILED_OPERATOR_INVOKE_EVENT
        for each in native:
            start, took = each.start_timestamp_us - self._origin, each.elapsed_time_us
            if each.start_timestamp_us:
                latest = start
            else:  # a delegate reports its operators when all have run, so lay them end to end
                start, latest = latest, latest + took
            delegated = each.event_type in inner
            if delegated or each.event_type == lrt.OPERATOR_INVOKE_EVENT:
                name = original_name((each.tag or b"").decode(errors="replace"))
                node, subgraph = each.event_metadata1, each.event_metadata2
                if delegated or (node := self._number_in_file(node, subgraph)) >= 0:
                    events.append(Event(name, node, subgraph, start, took, delegated))
        return events

    def _number_in_file(self, node: int, subgraph: int) -> int:
        """Return -1 for a node that was added. A delegate's come after those of the file."""
        numbers = self._node_numbers[subgraph]
        if node >= len(numbers):
            return node - numbers.count(None)
        return -1 if (number := numbers[node]) is None else number
