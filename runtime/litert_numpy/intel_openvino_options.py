"""How Intel's OpenVINO runs a model."""

import dataclasses
import enum


class IntelOpenVinoGraphBackend(enum.IntEnum):
    """Which of Intel's processors runs the model."""

    CPU = 0
    """The main processor."""
    GPU = 1
    """The graphics processor."""
    NPU = 2
    """The neural processor."""


class IntelOpenVinoPerformanceMode(enum.IntEnum):
    """Whether one run or many should be quick."""

    LATENCY = 0
    """Each run ends as soon as it can."""
    THROUGHPUT = 1
    """As many runs a second as one device can do."""
    CUMULATIVE_THROUGHPUT = 2
    """As many runs a second as several devices can do."""


@dataclasses.dataclass
class IntelOpenVinoOptions:
    """Options that go to Intel's plug-in as they are. None keeps its default.

    Their effect is the plug-in's business, and has not been tried on its hardware.
    """

    GRAPH_BACKEND = IntelOpenVinoGraphBackend
    """Another name for `IntelOpenVinoGraphBackend`."""
    PERFORMANCE_MODE = IntelOpenVinoPerformanceMode
    """Another name for `IntelOpenVinoPerformanceMode`."""

    graph_backend: IntelOpenVinoGraphBackend | None = None
    """Which processor runs the model."""
    performance_mode: IntelOpenVinoPerformanceMode | None = None
    """Whether one run or many should be quick."""
    configs_map: dict[str, str] = dataclasses.field(default_factory=dict)
    """More of OpenVINO's properties, by name. A name has no "=", and neither has a line break."""
    enable_weight_sharing: bool | None = None
    """Whether the parts of a model keep one copy of the weights that they have in common."""
