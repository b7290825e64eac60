"""The runtime of generated packages: JavaCPP's object model on top of ctypes."""

from .exports import *  # noqa: F403
from .exports import __all__ as __all__

INTERFACE = 2
"""The version of what generated code and the runtime agree on. A package needs exactly its own."""
