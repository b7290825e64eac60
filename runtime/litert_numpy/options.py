"""All the options for compiling one model."""

from __future__ import annotations

import dataclasses

from .cpu_options import CpuKernelMode, CpuOptions
from .gpu_options import GpuOptions
from .hardware_accelerator import HardwareAccelerator
from .intel_openvino_options import (
    IntelOpenVinoGraphBackend,
    IntelOpenVinoOptions,
    IntelOpenVinoPerformanceMode,
)
from .qualcomm_options import (
    QualcommBackend,
    QualcommDspPerformanceMode,
    QualcommGraphIOTensorMemType,
    QualcommGraphPriority,
    QualcommHtpPerformanceMode,
    QualcommLogLevel,
    QualcommOptimizationLevel,
    QualcommOptions,
    QualcommProfiling,
)

__all__ = [
    "CpuKernelMode",
    "CpuOptions",
    "GpuOptions",
    "HardwareAccelerator",
    "IntelOpenVinoGraphBackend",
    "IntelOpenVinoOptions",
    "IntelOpenVinoPerformanceMode",
    "Options",
    "QualcommBackend",
    "QualcommDspPerformanceMode",
    "QualcommGraphIOTensorMemType",
    "QualcommGraphPriority",
    "QualcommHtpPerformanceMode",
    "QualcommLogLevel",
    "QualcommOptimizationLevel",
    "QualcommOptions",
    "QualcommProfiling",
]


@dataclasses.dataclass(init=False)
class Options:
    """Which accelerators may take a model, and a group of options for each.

    A model copies and checks them when it is compiled, so a later change does not reach it.

    Example:
        >>> import tiny_models  # with PYTHONPATH=examples
        >>> from litert_numpy import CompiledModel, CpuKernelMode, CpuOptions, Options
        >>> cpu = CpuOptions(num_threads=2, kernel_mode=CpuKernelMode.BUILTIN)
        >>> model = CompiledModel.from_buffer(tiny_models.add(), options=Options(cpu_options=cpu))
        >>> model.is_fully_accelerated()
        False
    """

    hardware_accelerators: HardwareAccelerator
    """The processors that may run the model."""
    cpu_options: CpuOptions
    """For the operators that run on the CPU."""
    gpu_options: GpuOptions
    """For those that run on the GPU."""
    qualcomm_options: QualcommOptions
    """For Qualcomm's NPU."""
    intel_openvino_options: IntelOpenVinoOptions
    """For Intel's OpenVINO."""

    def __init__(
        self,
        hardware_accelerators: HardwareAccelerator = HardwareAccelerator.CPU,
        cpu_options: CpuOptions | None = None,
        gpu_options: GpuOptions | None = None,
        qualcomm_options: QualcommOptions | None = None,
        intel_openvino_options: IntelOpenVinoOptions | None = None,
    ) -> None:
        """Gather the options. A group that is None gets its defaults.

        Args:
            hardware_accelerators: The processors that may run the model, joined with `|`.
            cpu_options: For the operators that run on the CPU.
            gpu_options: For those that run on the GPU.
            qualcomm_options: For Qualcomm's NPU.
            intel_openvino_options: For Intel's OpenVINO.
        """
        self.hardware_accelerators = hardware_accelerators
        self.cpu_options = cpu_options or CpuOptions()
        self.gpu_options = gpu_options or GpuOptions()
        self.qualcomm_options = qualcomm_options or QualcommOptions()
        self.intel_openvino_options = intel_openvino_options or IntelOpenVinoOptions()

    @classmethod
    def create(cls) -> Options:
        """Return the default options."""
        return cls()


def check_groups(options: Options) -> None:
    """Raise unless each group is of its class. One may have been set after `__init__`."""
    for name, default in vars(Options()).items():
        group, kind = getattr(options, name), type(default)
        if dataclasses.is_dataclass(kind) and not isinstance(group, kind):
            raise TypeError(f"{name} takes litert_numpy's {kind.__name__}, not {group!r}")
