"""The kinds of processor that can run a model, under the name of Google's module."""

from tflite_shared.options import HardwareAccelerator

__all__ = ["HardwareAccelerator"]
