"""Runs LiteRT models on NumPy arrays, with the interface of `ai_edge_litert.compiled_model`.

Start with `CompiledModel`. `Interpreter` is for programs that were written for that interface, and
`read_metadata` gives a model's labels.
"""

from tflite_shared import aliases as _aliases
from tflite_shared.arrays import Outputs, aligned_zeros
from tflite_shared.errors import ArgumentError, CancelledError, ClosedError, UnsupportedError
from tflite_shared.metadata import Metadata, TensorMetadata, read_metadata
from tflite_shared.operators import CustomOp, custom_op
from tflite_shared.options import OpResolverType
from tflite_shared.profile import Event, Profile
from tflite_shared.quantization import dequantize, quantize

from . import interpreter
from .compiled_model import CompiledModel
from .compiling import Acceleration
from .environment import Environment, EnvironmentOptions
from .errors import FallbackWarning
from .interpreter import Interpreter, InterpreterWithCustomOps, SignatureRunner, load_delegate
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

__version__ = "0.1.0"
__all__ = [
    "Acceleration",
    "ArgumentError",
    "CancelledError",
    "ClosedError",
    "CompiledModel",
    "CpuKernelMode",
    "CpuOptions",
    "CustomOp",
    "Environment",
    "EnvironmentOptions",
    "Event",
    "FallbackWarning",
    "GpuOptions",
    "HardwareAccelerator",
    "IntelOpenVinoGraphBackend",
    "IntelOpenVinoOptions",
    "IntelOpenVinoPerformanceMode",
    "Interpreter",
    "InterpreterWithCustomOps",
    "Metadata",
    "OpResolverType",
    "Options",
    "Outputs",
    "Profile",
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
    "SignatureRunner",
    "TensorBuffer",
    "TensorMetadata",
    "UnsupportedError",
    "aligned_zeros",
    "custom_op",
    "dequantize",
    "install_aliases",
    "load_delegate",
    "quantize",
    "read_metadata",
]


def install_aliases(*, tensorflow: bool = False) -> None:
    """Make later imports of Google's interpreter give this one, in this process.

    That is `tflite_runtime.interpreter` and `ai_edge_litert.interpreter`. An installed package
    keeps its other modules.

    Args:
        tensorflow: Whether to stand in for `tensorflow.lite` too, if TensorFlow is absent.
            `import tensorflow` then succeeds.
    """
    _aliases.alias(interpreter, tensorflow)
