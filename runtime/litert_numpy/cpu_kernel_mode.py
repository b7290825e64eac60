"""The sets of kernels that the CPU can use."""

import enum


class CpuKernelMode(enum.IntEnum):
    """XNNPACK where it can, which is the default; the plainest kernels; or TfLite's tuned ones."""

    DELEGATE = 0
    XNNPACK = 0
    REFERENCE = 1
    BUILTIN = 2
