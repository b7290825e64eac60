"""Runs LiteRT models on NumPy arrays, with the interface of `ai_edge_litert.compiled_model`."""

from litert_c import ClosedError
from tflite_shared.arrays import aligned_zeros
from tflite_shared.errors import CancelledError, UnsupportedError

from .compiled_model import CompiledModel
from .compiling import Acceleration
from .environment import Environment, EnvironmentOptions
from .errors import ArgumentError, FallbackWarning
from .options import (
    CpuKernelMode,
    CpuOptions,
    GpuOptions,
    HardwareAccelerator,
    IntelOpenVinoGraphBackend,
    IntelOpenVinoOptions,
    IntelOpenVinoPerformanceMode,
    Options,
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
from .runs import Run
from .tensor_buffer import TensorBuffer

__all__ = [
    "Acceleration",
    "ArgumentError",
    "CancelledError",
    "ClosedError",
    "CompiledModel",
    "CpuKernelMode",
    "CpuOptions",
    "Environment",
    "EnvironmentOptions",
    "FallbackWarning",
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
    "Run",
    "TensorBuffer",
    "UnsupportedError",
    "aligned_zeros",
]
