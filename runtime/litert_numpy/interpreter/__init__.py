"""The interface of `ai_edge_litert.interpreter`, on a compiled model."""

from tflite_shared.options import OpResolverType

from .classic import Interpreter, SignatureRunner, load_delegate

__all__ = ["Interpreter", "OpResolverType", "SignatureRunner", "load_delegate"]
