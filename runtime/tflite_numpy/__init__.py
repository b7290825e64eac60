"""Runs TfLite models on NumPy arrays, with the interface of `ai_edge_litert.interpreter`."""

from tensorflowlite import ClosedError
from tflite_shared.arrays import aligned_zeros
from tflite_shared.operators import CustomOp, custom_op
from tflite_shared.options import OpResolverType
from tflite_shared.profile import Event, Profile

from .delegates import Delegate, Node
from .errors import CancelledError, UnsupportedError
from .interpreter import Interpreter, InterpreterWithCustomOps
from .native_delegates import load_delegate
from .signatures import SignatureRunner
from .sparse import to_dense

__all__ = [
    "CancelledError",
    "ClosedError",
    "CustomOp",
    "Delegate",
    "Event",
    "Interpreter",
    "InterpreterWithCustomOps",
    "Node",
    "OpResolverType",
    "Profile",
    "SignatureRunner",
    "UnsupportedError",
    "aligned_zeros",
    "custom_op",
    "load_delegate",
    "to_dense",
]
