"""Makes the names of Google's modules mean ours, for a program that asks."""

from __future__ import annotations

import importlib
import importlib.machinery
import importlib.util
import sys
from types import ModuleType


def alias(interpreter: ModuleType, tensorflow: bool) -> None:
    """Make later imports of Google's interpreter give a layer's `interpreter` module."""
    for package in ("tflite_runtime", "ai_edge_litert"):
        _attach(_package(package), "interpreter", interpreter)
    if not tensorflow or _is_installed("tensorflow"):
        return
    lite = _package("tensorflow.lite")
    vars(lite)["Interpreter"] = interpreter.Interpreter
    vars(_package("tensorflow.lite.experimental")).update(
        load_delegate=interpreter.load_delegate, OpResolverType=interpreter.OpResolverType
    )
    _attach(_package("tensorflow.lite.python"), "interpreter", interpreter)


def _is_installed(name: str) -> bool:
    if name in sys.modules:  # where `find_spec` raises for a module that has no spec
        return getattr(sys.modules[name], "__file__", None) is not None
    spec = importlib.util.find_spec(name)
    return spec is not None and spec.origin is not None  # a bare folder has no origin


def _package(name: str) -> ModuleType:
    """Return the installed package, or else an empty one."""
    parent, _, child = name.rpartition(".")
    if not parent and _is_installed(name):
        return importlib.import_module(name)
    if sys.modules.get(name) is None:
        spec = importlib.machinery.ModuleSpec(name, None, is_package=True)
        sys.modules[name] = importlib.util.module_from_spec(spec)
        if parent:
            _attach(_package(parent), child, sys.modules[name])
    return sys.modules[name]


def _attach(package: ModuleType, name: str, module: ModuleType) -> None:
    sys.modules[f"{package.__name__}.{name}"] = module
    setattr(package, name, module)
