"""Runs TfLite models on NumPy arrays, with the interface of `ai_edge_litert.interpreter`.

Start with `Interpreter`. `custom_op` and `Delegate` run parts of a model in Python, and
`read_metadata` gives its labels.
"""

from tflite_shared import aliases as _aliases
from tflite_shared.arrays import Outputs, aligned_zeros
from tflite_shared.errors import ArgumentError, CancelledError, ClosedError, UnsupportedError
from tflite_shared.metadata import Metadata, TensorMetadata, read_metadata
from tflite_shared.operators import CustomOp, custom_op
from tflite_shared.options import OpResolverType
from tflite_shared.profile import Event, Profile
from tflite_shared.quantization import dequantize, quantize
from tflite_shared.sparse import to_dense

from . import interpreter
from .delegates import Delegate, Node, load_delegate
from .interpreter import Interpreter, InterpreterWithCustomOps, SignatureRunner
from .listing import Operator, list_operators

__version__ = "0.1.0"
__all__ = [
    "ArgumentError",
    "CancelledError",
    "ClosedError",
    "CustomOp",
    "Delegate",
    "Event",
    "Interpreter",
    "InterpreterWithCustomOps",
    "Metadata",
    "Node",
    "OpResolverType",
    "Operator",
    "Outputs",
    "Profile",
    "SignatureRunner",
    "TensorMetadata",
    "UnsupportedError",
    "aligned_zeros",
    "custom_op",
    "dequantize",
    "install_aliases",
    "list_operators",
    "load_delegate",
    "quantize",
    "read_metadata",
    "to_dense",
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
