"""The time that each operator takes."""

from __future__ import annotations

import collections
import json
import os
from typing import Any, NamedTuple


class Event(NamedTuple):
    """One run of one operator. Times are in microseconds."""

    name: str
    node: int
    subgraph: int
    start: float
    duration: float
    delegated: bool
    """Inside a delegate, `node` is the delegate's own number and `start` an estimate."""


class Profile:
    """The events of every run since the model was loaded, or since `clear()`."""

    def __init__(self) -> None:
        self.events: list[Event] = []

    def clear(self) -> None:
        """Forget the events so far."""
        self.events.clear()

    def table(self) -> str:
        """Return a row for each operator, the slowest first."""
        durations = collections.defaultdict(list)
        for event in self.events:
            node = f"delegate {event.node}" if event.delegated else event.node
            place = f"{event.subgraph}:{node}"
            durations[event.name, place].append(event.duration)
        whole = self._busy_time() or 1
        rows = [("operator", "node", "runs", "mean us", "total us", "share")]
        for (name, place), each in sorted(durations.items(), key=lambda item: -sum(item[1])):
            total = sum(each)
            times = f"{total / len(each):.1f}", f"{total:.1f}", f"{total / whole:.1%}"
            rows.append((name, place, str(len(each)), *times))
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        line = "  ".join(
            f"{{:{side}{width}}}" for side, width in zip("<<>>>>", widths, strict=True)
        )
        return "\n".join(line.format(*row) for row in rows)

    __str__ = table

    def _busy_time(self) -> float:
        """Return the time in which any operator ran: a loop's event holds those of its body."""
        total = covered = 0.0
        for event in sorted(self.events, key=lambda each: each.start):
            end = event.start + event.duration
            total += max(end - max(covered, event.start), 0)
            covered = max(covered, end)
        return total

    def chrome_trace(self) -> dict[str, Any]:
        """Return the events in the JSON format of chrome://tracing and Perfetto."""
        events = [
            {
                "name": each.name,
                "cat": "delegate" if each.delegated else "operator",
                "ph": "X",
                "ts": each.start,
                "dur": each.duration,
                "pid": 0,
                "tid": 0,
                "args": {"node": each.node, "subgraph": each.subgraph},
            }
            for each in self.events
        ]
        return {"traceEvents": events}

    def save_chrome_trace(self, path: str | os.PathLike[str]) -> None:
        """Write `chrome_trace()` to a file."""
        with open(path, "w", encoding="utf-8") as file:
            file.write(json.dumps(self.chrome_trace()))
