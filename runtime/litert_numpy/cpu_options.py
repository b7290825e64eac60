"""How the CPU runs a model."""

import dataclasses
import os

from .cpu_kernel_mode import CpuKernelMode

__all__ = ["CpuKernelMode", "CpuOptions"]


@dataclasses.dataclass
class CpuOptions:
    """Options for the operators that run on the CPU."""

    num_threads: int = 0
    """How many threads share a run; 0 leaves that to the library."""
    kernel_mode: CpuKernelMode | None = None
    """Which kernels to use; None is XNNPACK's."""
    enable_ynnpack: bool = False
    """Offer the operators to YNNPACK first, in a library that has it."""
    xnnpack_flags: int | None = None
    """XNNPACK's `TFLITE_XNNPACK_DELEGATE_FLAG_*` bits."""
    xnnpack_weight_cache_path: str | os.PathLike[str] = ""
    """A file in which XNNPACK keeps the packed weights for the next load of the same model."""
