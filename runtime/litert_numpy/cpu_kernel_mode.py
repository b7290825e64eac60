"""The sets of kernels that the CPU can use."""

import enum


class CpuKernelMode(enum.IntEnum):
    """Which kernels the CPU uses."""

    DELEGATE = 0
    """XNNPACK for the operators that it has, and `BUILTIN` for the rest. This is the default."""
    XNNPACK = 0
    """Another name for `DELEGATE`."""
    REFERENCE = 1
    """The plainest kernels, which are slow. LiteRT 2.2.0 uses `BUILTIN` instead."""
    BUILTIN = 2
    """TfLite's tuned kernels, without XNNPACK."""
