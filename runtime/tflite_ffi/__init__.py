"""The runtime of generated packages: JavaCPP's object model on top of ctypes.

Its modules are imported when a name is first used, so a package checks `INTERFACE` for free.
"""

INTERFACE = 2
"""The version of what generated code and the runtime agree on. A package needs exactly its own."""

TYPE_CHECKING = False  # importing typing would take longer than all the rest
if TYPE_CHECKING:
    from .exports import *  # noqa: F403
    from .exports import __all__ as __all__
else:

    def __getattr__(name):
        import importlib

        exports = importlib.import_module(f"{__name__}.exports")
        if name != "__all__" and name not in exports.__all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        home = importlib.import_module(f"{__name__}.{exports.LATER.get(name, 'exports')}")
        return globals().setdefault(name, getattr(home, name))

    def __dir__():
        return ["INTERFACE", *__getattr__("__all__")]
