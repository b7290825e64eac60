"""The runtime of generated packages: JavaCPP's object model on top of ctypes."""

from . import exports
from .exports import *  # noqa: F403

__all__ = [name for name in dir(exports) if not name.startswith("_")]

INTERFACE = 3
"""The version of what generated code and the runtime agree on. A package needs exactly its own."""
