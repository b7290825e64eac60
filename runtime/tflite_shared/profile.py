"""The time that each operator takes."""

from __future__ import annotations

import collections
import json
import os
from typing import NamedTuple, TypedDict


class Event(NamedTuple):
    """One run of one operator, in the `events` of a `Profile`."""

    name: str
    """The operator's name; inside a delegate, the name that the delegate gives it."""
    node: int
    """The node's index in its subgraph."""
    subgraph: int
    """The subgraph's index."""
    start: float
    """When it began, in microseconds. Only differences between starts have a meaning."""
    duration: float
    """How long it took, in microseconds."""
    delegated: bool
    """Whether it ran inside a delegate, where `node` is the delegate's and `start` an estimate."""


class TraceEvent(TypedDict):
    """An `Event` in the JSON format of chrome://tracing and Perfetto."""

    name: str
    """The operator's name."""
    cat: str
    """Either "operator", or "delegate" for one inside a delegate."""
    ph: str
    """Always "X": an event that has a start and a duration."""
    ts: float
    """The start, in microseconds."""
    dur: float
    """The duration, in microseconds."""
    pid: int
    """Always 0."""
    tid: int
    """Always 0."""
    args: dict[str, int]
    """The event's "node" and "subgraph"."""


class ChromeTrace(TypedDict):
    """A profile that `json.dump` can write for chrome://tracing and Perfetto."""

    traceEvents: list[TraceEvent]
    """One for each of the profile's events, in their order."""


class Profile:
    """The time that each operator took, in every run since loading or since `clear`.

    Get one from the `profile` of a model or an interpreter that was made with `profile=True`.

    Example:
        >>> import tiny_models  # with PYTHONPATH=examples
        >>> from litert_numpy import Interpreter  # or tflite_numpy
        >>> interpreter = Interpreter(None, tiny_models.negate(), xnnpack=False, profile=True)
        >>> outputs = interpreter([1, 2])
        >>> [event.name for event in interpreter.profile.events]
        ['NEG']
    """

    events: list[Event]
    """The events so far. It grows with each run."""

    def __init__(self) -> None:
        """Internal. Pass `profile=True` to a model or an interpreter."""
        self.events = []

    def clear(self) -> None:
        """Forget the events so far."""
        self.events.clear()

    def table(self) -> str:
        """Return a text with a row for each operator, the slowest first. `str` gives it too."""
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

    def chrome_trace(self) -> ChromeTrace:
        """Return the events in the JSON format of chrome://tracing and Perfetto."""
        events: list[TraceEvent] = [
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
        """Write `chrome_trace` as JSON.

        Args:
            path: The file to write, or to replace.

        Raises:
            OSError: The file cannot be written.
        """
        with open(path, "w", encoding="utf-8") as file:
            file.write(json.dumps(self.chrome_trace()))
